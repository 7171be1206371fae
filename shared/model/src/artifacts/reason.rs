//! Defines the file in quarantine that says why an upload was refused.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{ReasonCode, UploadId, Version};

/// The content of `reason.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    pub upload_id: UploadId,
    pub status: ReasonStatus,
    pub reason_code: ReasonCode,
    pub message: String,
    pub detected_at_utc: Timestamp,
    pub landing_path: String,
    /// The version that the upload was judged under, if its manifest does not name that one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen_version: Option<Version>,
    /// This is set if a person ended the upload, and no fault of its file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ended_by: Option<Ending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ending {
    /// Its sender took it back.
    Withdrawal,
    /// An operator refused it while it was held.
    Discard,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReasonStatus {
    Quarantined,
    Rejected,
    /// The refusal no longer holds: the upload was opened again, by a late file, a resend or a replay.
    Superseded,
}
