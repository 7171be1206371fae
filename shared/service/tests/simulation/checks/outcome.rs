//! Checks that each package ended as its kind demands, and that its sender was told.

use fleet_model::{ReasonCode, Status};
use fleet_service::{Target, targets, versions};
use fleet_store::records::{EventDetail, SchemaStatus, UnclaimedRefusal, Upload};

use crate::scenario::{Action, Package, PackageKind};
use crate::scheduler::Run;

#[derive(Debug, PartialEq)]
enum Ending {
    Reached(Status),
    Refused(ReasonCode),
}

/// Returns the package's upload if it was published.
pub fn check(run: &Run, package: &Package) -> Option<Upload> {
    let landing = package.landing();
    let Some(target) = targets::find_by_key(&run.ports().fleet(), &landing.manifest()).unwrap() else {
        panic!("{} is lost", package.id);
    };
    check_sender_was_told(run, package, target.status());

    let upload = match target {
        Target::Upload(upload) => *upload,
        Target::UnclaimedRefusal(unclaimed) => {
            check_unclaimed_refusal(run, package, &unclaimed);
            return None;
        }
        Target::Batch(_) => unreachable!("a key in landing never leads to another source's batch"),
    };
    assert_eq!(upload.landing, landing, "{} was neither claimed nor refused", package.id);

    let ending = match upload.refusal() {
        Some(refusal) => Ending::Refused(refusal.code),
        None => Ending::Reached(upload.status),
    };
    if has_lost_a_race(package, &upload, &ending) {
        return None;
    }
    assert_eq!(ending, expected_ending(run, package, &upload), "the end of {}", package.id);

    if !upload.status.is_published() {
        return None;
    }
    check_publication(run, package, &upload);
    Some(upload)
}

fn check_sender_was_told(run: &Run, package: &Package, status: Status) {
    let state = run.world.state();
    let expected = status.for_customer();
    let has_event = state.events.iter().any(|event| match &event.detail {
        EventDetail::UploadStatusChanged { upload_id, customer_status, .. } => {
            *upload_id == package.id && *customer_status == expected
        }
        _ => false,
    });
    assert!(has_event, "no event says that {} is {expected:?}", package.id);

    if status.is_refused() {
        // A mail names its upload only in its text.
        let sentence = format!("Upload {} was refused", package.id);
        let has_mail = state.mail.iter().any(|mail| mail.text.contains(&sentence));
        assert!(has_mail, "the sender of {} was not told", package.id);
    }
}

fn check_unclaimed_refusal(run: &Run, package: &Package, unclaimed: &UnclaimedRefusal) {
    if unclaimed.refusal.code == ReasonCode::DuplicateUploadId {
        let landing = package.landing();
        let registry = run.world.direct_registry();
        let holder = Upload::require(&registry, &landing.tenant_id, &landing.upload_id).unwrap();
        assert_ne!(holder.landing, landing, "it is its own duplicate");
    } else {
        assert_eq!(package.kind, PackageKind::NoManifest);
        assert_eq!(unclaimed.refusal.code, ReasonCode::MissingUploadManifest);
    }
}

/// Whether the upload was refused for a reason that depends on the schedule.
fn has_lost_a_race(package: &Package, upload: &Upload, ending: &Ending) -> bool {
    match ending {
        // The file may have been replaced before it was read.
        Ending::Refused(ReasonCode::FileHashMismatch) => package.kind == PackageKind::Replaced,
        // A correction may overtake its target.
        Ending::Refused(ReasonCode::InvalidUploadManifest) => {
            package.corrects.is_some() && upload.corrects.is_none()
        }
        _ => false,
    }
}

fn expected_ending(run: &Run, package: &Package, upload: &Upload) -> Ending {
    match (package.kind, schema_status(run, upload)) {
        (PackageKind::BadManifest | PackageKind::IncompleteManifest, _) => {
            Ending::Refused(ReasonCode::InvalidUploadManifest)
        }
        (PackageKind::Unreadable, _) => Ending::Refused(ReasonCode::UnreadableFile),
        (_, Some(SchemaStatus::Pending)) => {
            let was_approved = run.scenario.has_action(package.tenant, &Action::Approve(package.version));
            assert!(!was_approved, "an approval was lost");
            Ending::Reached(Status::WaitingForSchemaApproval)
        }
        (_, Some(SchemaStatus::Rejected)) => Ending::Refused(ReasonCode::SchemaVersionNotApproved),
        (PackageKind::BadRow, _) => Ending::Refused(ReasonCode::RowValidationFailed),
        (PackageKind::Drifted, _) => Ending::Refused(ReasonCode::SchemaDriftDetected),
        _ => Ending::Reached(Status::StandardEtlSucceeded),
    }
}

fn schema_status(run: &Run, upload: &Upload) -> Option<SchemaStatus> {
    let batch = upload.batch()?;
    let version = versions::find(&run.ports().fleet(), &batch.schema).unwrap()?;
    Some(version.status)
}

fn check_publication(run: &Run, package: &Package, upload: &Upload) {
    let services = run.ports().services();
    let key = upload.batch().unwrap().raw("original/original.csv");
    let original = services.objects.get(&key).unwrap();
    assert_eq!(original, Some(package.csv().into_bytes()));

    let corrected = upload.corrects.as_ref().map(|target| &target.upload_id);
    assert_eq!(corrected, package.corrects.as_ref());

    let publications = upload.history.iter().filter(|change| change.status == Status::PublishedToRaw).count();
    assert_eq!(publications, 1);
}
