//! Makes the record of a package in landing that is not in raw, and gives it the refusal that quarantine has.

use fleet_model::artifacts::{Action, Actor, Ending, Reason, ReasonStatus};
use fleet_model::manifest;
use fleet_model::paths::{self, Landing};
use fleet_model::report::{ValidationReport, Validity};
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{Recovery, SchemaVersion, UnclaimedRefusal, Upload};
use fleet_store::{PackageFiles, Result, Services};
use jiff::{SignedDuration, Timestamp};

use super::inbox_file;
use crate::stages::manifest_check;
use crate::{landing, quarantine};

/// What has been found of a package.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Found {
    /// The registry had all that the bucket says of it.
    Known,
    Refused,
    /// It has no verdict, and needs an execution.
    Undecided,
    /// It needs an execution too, but may have had a verdict once.
    InDoubt,
}

/// No refusal expires from quarantine sooner than this.
const SHORTEST_RETENTION: SignedDuration = SignedDuration::from_hours(24);

/// Packages must be taken in the order of their arrival, so that each correction finds what it corrects.
pub fn take_unpublished(services: &Services, landing: &Landing, actor: &Actor) -> Result<Found> {
    let (registry, objects) = (&services.registry, &*services.objects);
    let holder: Option<Upload> = registry.get(&Upload::key_at(landing))?;
    let is_taken_by_another =
        holder.as_ref().is_some_and(|upload| upload.landing != *landing && upload.package.is_some());
    let own = holder.filter(|upload| upload.landing == *landing);
    if own.as_ref().is_some_and(|upload| upload.status.is_published())
        || registry.get::<UnclaimedRefusal>(&UnclaimedRefusal::key_of(landing))?.is_some()
    {
        return Ok(Found::Known);
    }
    let reason = quarantine::reason_of(objects, landing, &landing.quarantine())?;
    let is_refused = own.as_ref().is_some_and(|upload| upload.status.is_refused());
    if is_refused && !own.as_ref().zip(reason.as_ref()).is_some_and(|(own, reason)| is_ahead(reason, own)) {
        return Ok(Found::Known);
    }

    let Some(files) = PackageFiles::read(objects, landing)? else { return Ok(Found::Known) };
    if let Ok(manifest) = manifest::check(&files.manifest_bytes, landing).manifest {
        inbox_file::take(registry, landing, &manifest)?;
    }
    if is_refused {
        reopen(services, landing)?;
    }
    if own.as_ref().is_none_or(|upload| upload.package.is_none()) {
        landing::note_pending(registry, landing, services.now())?;
        manifest_check::run(services, &Message::new(Entry::Landing, landing.manifest()))?;
    }
    let arrived_at = files.manifest.modified;
    if own.is_none() {
        date_by_arrival(services, landing, arrived_at)?;
    }
    let may_have_expired =
        own.is_none() && reason.is_none() && arrived_at + SHORTEST_RETENTION < services.now();
    if let Some(reason) = reason.filter(|reason| is_in_force(reason, own.as_ref(), &files)) {
        refuse(services, landing, &reason, actor)?;
    }

    let latest: Option<Upload> = registry.get(&Upload::key_at(landing))?;
    Ok(match latest {
        _ if is_taken_by_another => Found::Known,
        Some(upload) if upload.status.is_refused() => Found::Refused,
        Some(upload) if is_unjudged(&upload) && (may_have_expired || was_accepted(services, landing)?) => {
            put_in_doubt(services, landing)?;
            Found::InDoubt
        }
        _ if own.is_some() && !is_refused => Found::Known,
        _ => Found::Undecided,
    })
}

fn is_unjudged(upload: &Upload) -> bool {
    upload.verdict.is_none() && upload.recovery.is_none()
}

/// An upload that was accepted and is not in raw was held, unless it was just about to be published.
fn was_accepted(services: &Services, landing: &Landing) -> Result<bool> {
    // The package need not say under which version it was judged.
    let of_dataset = SchemaVersion::all_of(&landing.tenant_id, Some(&landing.dataset));
    for version in services.registry.all::<SchemaVersion>(&of_dataset)? {
        let key = landing.batch(&version.id.schema_version).validation(paths::VALIDATION_REPORT);
        let report: Option<ValidationReport> = services.objects.get_json(&key)?;
        if report.is_some_and(|report| report.status == Validity::Valid) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn date_by_arrival(services: &Services, landing: &Landing, arrived_at: Timestamp) -> Result<()> {
    change(services, landing, |upload, _| upload.created_at = upload.created_at.min(arrived_at))
}

fn put_in_doubt(services: &Services, landing: &Landing) -> Result<()> {
    change(services, landing, |upload, _| upload.recovery = Some(Recovery::InDoubt))
}

/// Does nothing if another package holds the upload id.
fn change(services: &Services, landing: &Landing, apply: impl Fn(&mut Upload, Timestamp)) -> Result<()> {
    services.registry.transact(|transaction| {
        let holder: Option<Upload> = transaction.get(&Upload::key_at(landing))?;
        if let Some(mut upload) = holder.filter(|upload| upload.landing == *landing) {
            apply(&mut upload, transaction.now);
            transaction.put(&upload);
        }
        Ok(())
    })
}

/// Whether the refused upload has been opened again since the registry last knew of it.
fn is_ahead(reason: &Reason, upload: &Upload) -> bool {
    let Some(refused) = upload.refused.as_ref().filter(|refused| refused.filed) else { return false };
    reason.status == ReasonStatus::Superseded || reason.detected_at_utc > refused.at
}

/// A package that has been mended since it was refused is owed another verdict, as is one that has been opened again.
fn is_in_force(reason: &Reason, known: Option<&Upload>, files: &PackageFiles) -> bool {
    let was_lifted = known
        .and_then(|upload| upload.refused.as_ref())
        .is_some_and(|refused| reason.detected_at_utc <= refused.at);
    let is_mended =
        [&files.manifest].into_iter().chain(&files.files).any(|file| file.modified > reason.detected_at_utc);
    reason.status != ReasonStatus::Superseded && !was_lifted && !is_mended
}

fn reopen(services: &Services, landing: &Landing) -> Result<()> {
    change(services, landing, |upload, now| {
        if upload.status.is_refused() {
            upload.reopen(now);
            upload.judged.clear();
        }
    })
}

fn refuse(services: &Services, landing: &Landing, reason: &Reason, actor: &Actor) -> Result<()> {
    services.registry.transact(|transaction| {
        let holder: Option<Upload> = transaction.get(&Upload::key_at(landing))?;
        let undecided = holder.filter(|upload| upload.landing == *landing && upload.can_be_withdrawn());
        let Some(mut upload) = undecided else { return Ok(()) };

        let at = reason.detected_at_utc;
        if reason.chosen_version.is_some() {
            upload.version = reason.chosen_version.clone();
        }
        if let Some(batch) = upload.batch() {
            upload.report = services.objects.get_json(&batch.validation(paths::VALIDATION_REPORT))?;
        }
        upload.verdict = None;
        upload.hold = None;
        match reason.ended_by {
            Some(Ending::Withdrawal) => upload.withdraw(actor.did("withdraw", at)),
            Some(Ending::Discard) | None => upload.refuse(reason.reason_code.because(&reason.message), at),
        }
        if reason.ended_by == Some(Ending::Discard) {
            upload.note(actor.did(Action::Discard, at));
        }
        if let Some(refused) = &mut upload.refused {
            refused.filed = true;
        }
        transaction.put(&upload);
        Ok(())
    })
}
