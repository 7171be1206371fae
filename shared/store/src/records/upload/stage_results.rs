//! What the stages find out about an upload, and keep in its record.

use fleet_model::paths::Landing;
use fleet_model::{DateRange, Digest, Refusal, Status, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Checksum, Pin};

/// A `StatusChange` says when an upload entered a status.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StatusChange {
    pub status: Status,
    pub at_utc: Timestamp,
}

/// A `VersionChoice` says how Fleet came to the version of an upload that was sent as `auto`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct VersionChoice {
    /// The versions that the head of the file matched, but that it then turned out to have drifted from.
    pub left: Vec<Version>,
    /// If the upload opens a version, the approved one that its file is most like.
    pub previous: Option<Version>,
    pub review: Review,
    /// The sheets of a workbook that have rows, by which the next one is seen to have gained a sheet.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sheets: Vec<String>,
}

/// When a version that an upload opens is approved without a reviewer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    /// Only the dataset's policy may approve it, as for a version that its sender declared.
    #[default]
    Usual,
    /// It is also approved if its contract is the previous one, saved in another way.
    UnlessResaved,
    /// The file is the previous version's own Excel template, filled in, so its columns are read as before.
    UnlessTemplate,
    /// An operator has rejected or deprecated its layout, which must not come back by itself.
    Always,
}

/// A `Profiled` holds what the later stages need to know of the profile stage's findings.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Profiled {
    /// The hash of the structure that was found in the file.
    pub schema_hash: Digest,
    /// The hash of the approved contract that the file was read with, if there was one.
    pub contract: Option<Digest>,
    /// The refusal that is due, if the file's structure has drifted from that contract.
    pub drift: Option<Refusal>,
    /// The percentage of empty cells in each of that contract's columns, in the contract's order.
    pub percent_empty: Vec<u8>,
    /// Only the file's head has been read, and it fits the contract. Validation completes the profile.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_head_only: bool,
}

/// A `Hold` keeps a valid upload waiting for an operator, because it would drop more of its table's rows than the
/// dataset's policy allows, or load rows a second time.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Hold {
    /// How many rows the held upload has in the table or in the partition, or how many keys it deletes.
    pub rows: u64,
    /// How many rows that table or partition has now. It is 0 where no rows are replaced.
    pub replaced_rows: u64,
    /// This is `None` if the upload replaces the whole table.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<HoldCause>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HoldCause {
    /// The partition that would lose the most rows, with its values in quotes unless they are sensitive.
    Partition(String),
    Deletes,
    /// The records are those of this upload, which is live.
    Repeat(UploadId),
    /// The upload is [in doubt](Recovery::InDoubt).
    LostVerdict,
}

/// A `Recovery` says how an upload came back into a registry that had lost it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recovery {
    /// It was found in raw, so its history does not say when it was first loaded.
    Published,
    /// It may have been held or refused, and so is held if it is valid now.
    InDoubt,
}

impl Hold {
    /// What the upload would do, worded to follow "it would".
    pub fn effect(&self) -> String {
        let Self { rows, replaced_rows, .. } = self;
        let present = if *replaced_rows == 1 { "1 row".to_owned() } else { format!("{replaced_rows} rows") };
        match &self.cause {
            None => format!("replace {present} with {rows}"),
            Some(HoldCause::Partition(name)) => format!("replace the {present} of {name} with {rows}"),
            Some(HoldCause::Deletes) => format!("delete {rows} of the table's {present}"),
            Some(HoldCause::LostVerdict) => "load rows that may have been held back or refused before".into(),
            Some(HoldCause::Repeat(upload_id)) => {
                format!("load the rows of upload {upload_id} a second time")
            }
        }
    }

    /// The upload whose records the held one repeats, if that is why it is held.
    pub fn repeated_upload(&self) -> Option<&UploadId> {
        match &self.cause {
            Some(HoldCause::Repeat(upload_id)) => Some(upload_id),
            _ => None,
        }
    }
}

/// A `Verdict` says that validation has accepted an upload, and with which records.
///
/// One conditional write fixes it, so of two validations only one counts. Publish copies these records and no others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    /// The hash of the contract that the rows were checked against.
    pub contract: Digest,
    /// The number of that contract's approval, among those of its entity.
    pub approval_number: u32,
    /// Which revision of its version that contract is.
    #[serde(default = "fleet_model::artifacts::first_revision")]
    pub revision: u32,
    /// The pin of the file of accepted records, in the ready zone.
    pub records: Pin,
    /// The checksum of that file, by which the conversion to Parquet checks it quickly.
    pub checksum: Option<Checksum>,
    /// What the records have in the contract's period column, if it has one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<RowPeriod>,
}

/// A `RowPeriod` is the time that an upload's rows cover.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RowPeriod {
    /// The target name of the column that dates them.
    pub column: String,
    pub range: DateRange,
}

/// A `Refused` says why and when an upload was refused.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refused {
    pub refusal: Refusal,
    /// The package that was refused. The upload may have been taken over by another package since.
    pub landing: Landing,
    pub at: Timestamp,
    /// Whether quarantine shows the refusal as it stands now, which is either in force or superseded.
    pub filed: bool,
}
