//! Defines an upload's statuses, and the reason codes that lead to the refused ones.

use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

/// How far an upload has come. The statuses are declared in the order of progress, so that a later one compares
/// greater.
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

// These are the few statuses that a sender is shown. A doc comment here would become part of the API's schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub enum CustomerStatus {
    Uploaded,
    Rejected,
    WaitingForSchemaApproval,
    AcceptedForEtl,
    Loaded,
}

impl Status {
    /// The status that the sender is shown.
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

    /// Whether the upload's batch is in raw, however its load has gone.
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

// A reason code says why an upload was refused. A test checks that docs/runbook.md has a row for each.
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
    /// The statuses that an upload refused for this reason passes through. It stays in the last of them.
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

    /// The status in which an upload refused for this reason stays.
    pub fn final_status(self) -> Status {
        let statuses = self.statuses();
        statuses[statuses.len() - 1]
    }
}

/// Implements `FromStr` through `Deserialize`, so that people type a variant under its stored name.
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

#[cfg(test)]
mod tests {
    use super::*;

    const UNDECIDED: [Status; 8] = [
        Status::Uploaded,
        Status::ManifestValidated,
        Status::Profiled,
        Status::WaitingForSchemaApproval,
        Status::SchemaApproved,
        Status::ValidationRunning,
        Status::Validated,
        Status::ReadyToPublish,
    ];
    const REFUSED: [Status; 4] =
        [Status::SchemaDriftDetected, Status::ValidationFailed, Status::Quarantined, Status::Rejected];
    const PUBLISHED: [Status; 4] = [
        Status::PublishedToRaw,
        Status::StandardEtlQueued,
        Status::StandardEtlFailed,
        Status::StandardEtlSucceeded,
    ];

    #[test]
    fn each_status_is_undecided_or_refused_or_published() {
        for status in [UNDECIDED.as_slice(), REFUSED.as_slice(), PUBLISHED.as_slice()].concat() {
            assert_eq!(status.is_undecided(), UNDECIDED.contains(&status), "{status}");
            assert_eq!(status.is_refused(), REFUSED.contains(&status), "{status}");
            assert_eq!(status.is_published(), PUBLISHED.contains(&status), "{status}");
        }
    }

    #[test]
    fn a_sender_is_shown_progress_but_not_a_failed_load() {
        let cases = [
            (Status::ReadyToPublish, CustomerStatus::Uploaded),
            (Status::WaitingForSchemaApproval, CustomerStatus::WaitingForSchemaApproval),
            (Status::Quarantined, CustomerStatus::Rejected),
            (Status::StandardEtlFailed, CustomerStatus::AcceptedForEtl),
            (Status::StandardEtlSucceeded, CustomerStatus::Loaded),
        ];
        for (status, shown) in cases {
            assert_eq!(status.for_customer(), shown, "{status}");
        }
    }

    #[test]
    fn a_refusal_ends_in_quarantine_unless_its_version_is_not_approved() {
        let cases = [
            (ReasonCode::SchemaVersionNotApproved, vec![Status::Rejected]),
            (ReasonCode::SchemaDriftDetected, vec![Status::SchemaDriftDetected, Status::Quarantined]),
            (ReasonCode::SchemaValidationFailed, vec![Status::ValidationFailed, Status::Quarantined]),
            (ReasonCode::RowValidationFailed, vec![Status::ValidationFailed, Status::Quarantined]),
            (ReasonCode::UnreadableFile, vec![Status::Quarantined]),
        ];
        for (code, statuses) in cases {
            assert_eq!(code.statuses(), statuses.as_slice(), "{code}");
            assert_eq!(Some(&code.final_status()), statuses.last(), "{code}");
        }
    }
}
