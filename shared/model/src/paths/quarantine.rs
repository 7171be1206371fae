//! Spells the keys of one refused package's folder in quarantine.

use serde::{Deserialize, Serialize};

/// The folder that holds a refused package's files, and the reason for the refusal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quarantine(String);

impl Quarantine {
    pub(super) fn new(root: String) -> Self {
        Self(root)
    }

    pub fn root(&self) -> &str {
        &self.0
    }

    pub fn reason(&self) -> String {
        format!("{}reason.json", self.0)
    }

    pub fn manifest(&self) -> String {
        format!("{}upload-manifest.json", self.0)
    }

    /// The key of the copy of the sender's file that is called `name`.
    pub fn original(&self, name: &str) -> String {
        format!("{}original/{name}", self.0)
    }
}
