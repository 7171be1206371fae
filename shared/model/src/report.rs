//! Defines the report of what validation found. Its size does not grow with the number of bad rows.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::paths::SchemaKey;
use crate::{BatchId, Digest, UploadId};

/// The content of `validation-report.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ValidationReport {
    pub batch_id: BatchId,
    pub upload_id: UploadId,
    #[serde(flatten)]
    pub schema: SchemaKey,
    pub internal_contract_id: String,
    pub status: Validity,
    pub validated_at_utc: Timestamp,
    #[serde(flatten)]
    pub findings: Findings,
}

/// Whether a file as a whole passed validation.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Validity {
    Valid,
    Invalid,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Findings {
    /// Accepted, rejected, dropped and filtered rows together.
    pub total_rows: u64,
    pub accepted_rows: u64,
    pub rejected_rows: u64,
    pub duplicates_dropped: u64,
    /// The rows that the contract's `where` does not keep. Absent if there are none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub filtered_rows: u64,
    /// The good rows that delete their key, any dropped as duplicates included. Absent if there are none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub delete_rows: u64,
    /// The rows below the header that the contract leaves out, such as totals and notes. Absent if there are none.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub skipped_rows: u64,
    /// The sender's edits, with which the file was read. Absent if there are none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<AppliedEdits>,
    pub warnings: Vec<String>,
    /// The most frequent first.
    pub errors: Vec<ErrorGroup>,
    /// Errors in groups too rare to be listed. `rejected-rows.jsonl` has them all.
    pub errors_not_listed: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct AppliedEdits {
    /// Where the raw package has them.
    pub relative_path: String,
    pub sha256: Digest,
    /// How many cells they change.
    pub cells: u64,
}

/// All errors of one column against one rule.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct ErrorGroup {
    /// Absent when the fault lies in a whole row or file, or was found by an expression.
    pub column: Option<String>,
    /// The name of the derived column or the check that found the errors, or `where`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expression: Option<String>,
    pub rule: String,
    pub count: u64,
    pub examples: Vec<String>,
}

impl ErrorGroup {
    /// The name of the column or the expression that the errors are of, unless they are of whole rows.
    pub fn subject(&self) -> Option<&str> {
        self.column.as_deref().or(self.expression.as_deref())
    }
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}
