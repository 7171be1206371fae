//! Defines the record of a stage that failed through no mistake of the sender's.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::stage::Stage;

/// A failure that is not the sender's. The registry keeps it, and it is also part of `error.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub stage: Stage,
    pub error: String,
    pub message: String,
    pub failed_at_utc: Timestamp,
}
