//! Defines how the state machine reports a stage that it has given up on.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::message::Message;
use super::name::Stage;

/// A stage that will not be retried again, as the state machine hands it to `record-failure`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub stage: Stage,
    pub message: Message,
    pub error: CaughtError,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cause = self.error.cause.as_deref().unwrap_or_default();
        write!(f, "{} failed for {}: {cause}", self.stage, self.message.key)
    }
}

/// An error in the shape in which a `Catch` of Step Functions passes it on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct CaughtError {
    /// The name of the kind of error.
    pub error: String,
    #[serde(default)]
    pub cause: Option<String>,
}
