//! An upload's statuses, and the reasons for refusing one.

use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// Declared in the order of progress, so that a later status compares greater.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    Uploaded,
    ManifestValidated,
    Profiled,
    WaitingForSchemaApproval,
    SchemaApproved,
    SchemaDriftDetected,
    ValidationRunning,
    ValidationFailed,
    Validated,
    ReadyToPublish,
    PublishedToRaw,
    StandardEtlQueued,
    StandardEtlFailed,
    StandardEtlSucceeded,
    Quarantined,
    Rejected,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum CustomerStatus {
    Uploaded,
    Rejected,
    WaitingForSchemaApproval,
    AcceptedForEtl,
    Loaded,
}

impl Status {
    pub fn for_customer(self) -> CustomerStatus {
        use Status::*;
        match self {
            Uploaded | ManifestValidated | Profiled | SchemaApproved | ValidationRunning | Validated
            | ReadyToPublish => CustomerStatus::Uploaded,
            WaitingForSchemaApproval => CustomerStatus::WaitingForSchemaApproval,
            SchemaDriftDetected | ValidationFailed | Quarantined | Rejected => CustomerStatus::Rejected,
            PublishedToRaw | StandardEtlQueued | StandardEtlFailed => CustomerStatus::AcceptedForEtl,
            StandardEtlSucceeded => CustomerStatus::Loaded,
        }
    }

    pub fn is_refused(self) -> bool {
        self.for_customer() == CustomerStatus::Rejected
    }

    pub fn is_published(self) -> bool {
        matches!(self.for_customer(), CustomerStatus::AcceptedForEtl | CustomerStatus::Loaded)
    }

    /// Whether the upload has yet to be either refused or published.
    pub fn is_undecided(self) -> bool {
        !self.is_refused() && !self.is_published()
    }

    /// The number that stands for this status in an event's id. A new status takes the next free one, wherever
    /// it is declared.
    pub fn event_number(self) -> u8 {
        match self {
            Self::Uploaded => 0,
            Self::ManifestValidated => 1,
            Self::Profiled => 2,
            Self::WaitingForSchemaApproval => 3,
            Self::SchemaApproved => 4,
            Self::SchemaDriftDetected => 5,
            Self::ValidationRunning => 6,
            Self::ValidationFailed => 7,
            Self::Validated => 8,
            Self::ReadyToPublish => 9,
            Self::PublishedToRaw => 10,
            Self::StandardEtlQueued => 11,
            Self::StandardEtlFailed => 12,
            Self::StandardEtlSucceeded => 13,
            Self::Quarantined => 14,
            Self::Rejected => 15,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum ReasonCode {
    MissingUploadManifest,
    InvalidUploadManifest,
    UnknownCompanyId,
    UnknownTenantId,
    CompanyTenantMismatch,
    UnsupportedFileType,
    UnreadableFile,
    MissingDataFile,
    MultipleDataFilesNotSupported,
    MissingSchemaVersion,
    SchemaVersionNotApproved,
    SchemaDriftDetected,
    SchemaValidationFailed,
    RowValidationFailed,
    FileHashMismatch,
    DuplicateUploadId,
    DuplicateBatchId,
}

impl ReasonCode {
    /// The statuses that an upload refused for this reason passes through, the last being final.
    pub fn statuses(self) -> &'static [Status] {
        match self {
            Self::SchemaVersionNotApproved => &[Status::Rejected],
            Self::SchemaDriftDetected => &[Status::SchemaDriftDetected, Status::Quarantined],
            Self::SchemaValidationFailed | Self::RowValidationFailed => {
                &[Status::ValidationFailed, Status::Quarantined]
            }
            _ => &[Status::Quarantined],
        }
    }

    pub fn final_status(self) -> Status {
        self.statuses()[self.statuses().len() - 1]
    }

    pub fn because(self, message: impl Into<String>) -> Refusal {
        Refusal { code: self, message: message.into() }
    }
}

/// A sender's mistake, and what to do about it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Refusal {
    pub code: ReasonCode,
    pub message: String,
}

macro_rules! parse_as_stored {
    ($($name:ident),*) => {$(
        impl FromStr for $name {
            type Err = serde::de::value::Error;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                Self::deserialize(text.into_deserializer())
            }
        }
    )*};
}

parse_as_stored!(Status, CustomerStatus, ReasonCode);
crate::display_as_stored!(Status, CustomerStatus, ReasonCode);
