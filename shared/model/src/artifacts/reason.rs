//! Defines the file in quarantine that says why an upload was refused.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ReasonCode, UploadId};

/// The content of `reason.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub upload_id: UploadId,
    pub status: ReasonStatus,
    pub reason_code: ReasonCode,
    pub message: String,
    pub detected_at_utc: Timestamp,
    pub landing_path: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReasonStatus {
    Quarantined,
    Rejected,
    /// The refusal no longer holds: the upload was opened again, by a late file, a resend or a replay.
    Superseded,
}
