//! Defines a refusal, which tells a sender what was wrong with an upload.

use serde::{Deserialize, Serialize};

use crate::names::shortened;
use crate::{ReasonCode, limits};

/// A reader's description of a problem is cut to this length.
const MAX_PROBLEM_CHARS: usize = 4000;

/// A sender's mistake, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub code: ReasonCode,
    pub message: String,
}

impl Refusal {
    /// The refusal for a file that a reader could not get through.
    pub fn unreadable(problem: &str) -> Self {
        ReasonCode::UnreadableFile.because(shortened(problem, MAX_PROBLEM_CHARS))
    }

    /// The refusal for the file called `name`, which has more than `limit` bytes.
    pub fn too_large(name: &str, limit: u64) -> Self {
        let limit = limits::describe(limit);
        Self::unreadable(&format!("{name} is over the limit of {limit}. {}", limits::ADVICE))
    }
}

impl ReasonCode {
    /// The refusal with this code, and with `message` for the sender.
    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into() }
    }
}
