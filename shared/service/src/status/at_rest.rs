//! Decides whether an upload is at rest: whether nothing more will happen to it until someone acts.
//!
//! This is the only place that decides it. The API's `at_rest`, the pages that follow an upload, and
//! `fleet upload --wait` on a stack all use its answer. Embedded, that command runs the work itself until none is left.

use fleet_model::{CustomerStatus, Status};
use fleet_store::records::ApiUpload;

/// What decides whether an upload or a batch is at rest.
#[derive(Debug, Clone, Copy)]
pub struct Situation {
    pub status: Status,
    /// A stage has failed for good.
    pub has_fault: bool,
    /// The upload is valid, and waits for an operator to release it.
    pub is_held: bool,
    /// The batch has its Parquet, and found no warehouse to load.
    pub awaits_warehouse: bool,
    pub has_warehouse: bool,
}

pub fn is_at_rest(situation: Situation) -> bool {
    if situation.has_fault || situation.is_held {
        return true;
    }
    match situation.status.for_customer() {
        CustomerStatus::Uploaded => false,
        CustomerStatus::WaitingForSchemaApproval | CustomerStatus::Rejected | CustomerStatus::Loaded => true,
        // A failed batch without a fault is a retracted one that could not be converted, and has been given up.
        CustomerStatus::AcceptedForEtl if situation.status == Status::StandardEtlFailed => true,
        // Once there is a warehouse, the sweep loads a batch that waited for one.
        CustomerStatus::AcceptedForEtl => situation.awaits_warehouse && !situation.has_warehouse,
    }
}

/// An upload that was started through the API waits for its sender until it is completed.
pub fn is_started_upload_at_rest(upload: &ApiUpload) -> bool {
    upload.manifest.is_none()
}

#[cfg(test)]
mod tests {
    use fleet_model::Status::*;

    use super::*;

    fn at(status: Status) -> Situation {
        Situation { status, has_fault: false, is_held: false, awaits_warehouse: false, has_warehouse: true }
    }

    #[test]
    fn an_upload_rests_where_it_ends_or_needs_a_person() {
        let moving = [
            Uploaded,
            ManifestValidated,
            Profiled,
            SchemaApproved,
            ValidationRunning,
            Validated,
            ReadyToPublish,
            PublishedToRaw,
            StandardEtlQueued,
        ];
        let resting = [
            WaitingForSchemaApproval,
            SchemaDriftDetected,
            ValidationFailed,
            Quarantined,
            Rejected,
            StandardEtlFailed,
            StandardEtlSucceeded,
        ];
        for status in moving {
            assert!(!is_at_rest(at(status)), "{status}");
            assert!(is_at_rest(Situation { has_fault: true, ..at(status) }), "{status} with a fault");
        }
        for status in resting {
            assert!(is_at_rest(at(status)), "{status}");
        }
        assert!(is_at_rest(Situation { is_held: true, ..at(ReadyToPublish) }));
    }

    #[test]
    fn a_queued_batch_rests_only_with_its_parquet_written_and_no_warehouse_to_load() {
        for (awaits_warehouse, has_warehouse, expected) in
            [(true, false, true), (true, true, false), (false, false, false), (false, true, false)]
        {
            let situation = Situation { awaits_warehouse, has_warehouse, ..at(StandardEtlQueued) };
            assert_eq!(is_at_rest(situation), expected, "{situation:?}");
        }
    }
}
