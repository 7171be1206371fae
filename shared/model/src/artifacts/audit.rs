//! Defines the entries of an audit trail, which say who did what, when and why.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::names::shortened;

/// A longer reason is cut to this length.
const MAX_REASON_CHARS: usize = 1000;

/// One entry of an audit trail. It is also the content of `retraction.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The stored name of an [`Action`], or else a description for people to read.
    pub action: String,
    pub by: String,
    pub at_utc: Timestamp,
    pub reason: Option<String>,
}

impl Audit {
    pub fn is(&self, action: Action) -> bool {
        self.action == action.stored_name()
    }
}

/// The actions that a rule looks for in an audit trail. No rule may depend on the text of any other action.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Action {
    /// An operator changed a version's draft.
    Edit,
    /// An operator undid a rejection or a deprecation.
    Reopen,
    /// An operator refused a held upload.
    Discard,
}

impl Action {
    fn stored_name(self) -> &'static str {
        match self {
            Self::Edit => "edit",
            Self::Reopen => "reopen",
            Self::Discard => "discard",
        }
    }
}

impl From<Action> for String {
    fn from(action: Action) -> Self {
        action.stored_name().into()
    }
}

/// Who is asking for a change, and why.
#[derive(Debug, Clone)]
pub struct Actor {
    pub name: String,
    pub reason: Option<String>,
}

impl Actor {
    /// As much of a reason as a record keeps.
    pub fn bounded_reason(reason: &str) -> String {
        shortened(reason, MAX_REASON_CHARS)
    }

    /// The audit entry which says that this actor did `action`.
    pub fn did(&self, action: impl Into<String>, at_utc: Timestamp) -> Audit {
        let reason = self.reason.as_deref().map(Self::bounded_reason);
        Audit { action: action.into(), by: self.name.clone(), at_utc, reason }
    }
}
