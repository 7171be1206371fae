//! Brings a version's uploads and its table in line with an amendment or a reopening.
//!
//! Invariants:
//! - The write that decides also records that a follow-up is owed, and that record goes only once all of it is
//!   done. Every step is therefore safe to repeat, which the sweep does after a crash.
//! - A published upload keeps its verdict and its package in raw. A rerun, which is a record of its own, takes its
//!   file through the stages.
//! - A refused upload whose very file has been sent again stays refused, so that no row is loaded twice.

mod load_rule;
mod reconsider;
mod terms;

use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{FollowUp, SchemaVersion, Upload, VersionsListed};
use fleet_store::{Cause, Record, Registry, Result, Services};

use crate::resends::{self, Resend};
use crate::{contracts, versions};
use load_rule::RuleStored;
use reconsider::Reconsideration;
use terms::Terms;

/// Does what the version's last amendment or reopening still owes, if it owes anything.
pub fn finish(services: &Services, id: &SchemaKey) -> Result<()> {
    let Some(version) = versions::find(&services.registry, id)? else { return Ok(()) };
    let Some(follow_up) = &version.follow_up else { return Ok(()) };
    let terms = Terms {
        is_open: version.status.is_open(),
        reprocess: follow_up.reprocess,
        contract: Some(&version.contract),
    };
    VersionsListed::ensure(&services.registry, &id.tenant_id)?;
    let uploads = versions::pinned_uploads(&services.registry, id)?;
    let resends = resends_among(services, &version, &uploads, &terms)?;

    // A rerun starts from the upload's package in raw, and an amended rule is stored beside such a package.
    let mut needs_packages_in_raw = follow_up.reprocess;
    if follow_up.changes_load_rule {
        needs_packages_in_raw |=
            load_rule::apply(services, &version, &follow_up.audit)? == RuleStored::NoBatchYet;
    }

    let mut is_finished = true;
    for upload in &uploads {
        if resends.iter().any(|resend| resend.leaves_refused(&upload.landing.upload_id)) {
            continue;
        }
        if needs_packages_in_raw && is_being_published_under_old_contract(upload, &version) {
            is_finished = false;
            continue;
        }
        follow_up_upload(services, &version, follow_up, &terms, upload)?;
    }
    if is_finished {
        mark_finished(&services.registry, &version)?;
    }
    Ok(())
}

/// The resends among the refused uploads that a reopening of the version would judge again.
pub fn resends_on_reopening(services: &Services, version: &SchemaVersion) -> Result<Vec<Resend>> {
    // A version whose contract cannot be read is stopped here, before the reopening is written.
    contracts::current(&*services.objects, version)?;
    let terms = Terms { is_open: true, reprocess: false, contract: Some(&version.contract) };
    let uploads = versions::pinned_uploads(&services.registry, &version.id)?;
    resends_among(services, version, &uploads, &terms)
}

/// The resends among the refused uploads that reprocessing under `contract` would judge again.
pub fn resends_on_reprocessing(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Vec<Resend>> {
    let present = contracts::current(&*services.objects, version)?;
    let hash = if contract.says_the_same_as(&present) { Some(&version.contract) } else { None };
    let terms = Terms { is_open: true, reprocess: true, contract: hash };
    let uploads = versions::pinned_uploads(&services.registry, &version.id)?;
    resends_among(services, version, &uploads, &terms)
}

fn resends_among(
    services: &Services,
    version: &SchemaVersion,
    uploads: &[Upload],
    terms: &Terms,
) -> Result<Vec<Resend>> {
    let mut files = Vec::new();
    for upload in uploads {
        if upload.reruns_upload.is_none()
            && terms.lifts_refusal(upload)
            && let Some(file) = resends::file_of_upload(services, upload)?
        {
            files.push(file);
        }
    }
    resends::find(&services.registry, &version.id.tenant_id, &files)
}

fn is_being_published_under_old_contract(upload: &Upload, version: &SchemaVersion) -> bool {
    let is_outdated = upload.verdict.as_ref().is_some_and(|verdict| verdict.contract != version.contract);
    is_outdated && upload.hold.is_none() && !upload.status.is_published()
}

fn follow_up_upload(
    services: &Services,
    version: &SchemaVersion,
    follow_up: &FollowUp,
    terms: &Terms,
    upload: &Upload,
) -> Result<()> {
    let in_raw =
        if follow_up.reprocess { versions::package_in_raw(&*services.objects, upload)? } else { None };
    let reconsideration = Reconsideration { version, terms, audit: &follow_up.audit, in_raw };
    let to_start = services.registry.transact(|transaction| match transaction.get(&upload.key())? {
        Some(latest) => reconsideration.apply(latest, transaction),
        None => Ok(None),
    })?;
    let Some(record) = to_start else { return Ok(()) };

    // The execution starts at landing, since only manifest-check takes a reopened upload on from `Uploaded`.
    let cause = Cause::FollowUp { audit: &follow_up.audit, attempt: record.attempt };
    services.start(&Message::new(Entry::Landing, record.landing.manifest()), cause)
}

/// A later amendment may have recorded a follow-up of its own meanwhile, which must stay.
fn mark_finished(registry: &Registry, version: &SchemaVersion) -> Result<()> {
    registry.transact(|transaction| {
        if let Some(latest) = transaction.get::<SchemaVersion>(&version.key())?
            && latest.follow_up == version.follow_up
        {
            transaction.put(&SchemaVersion { follow_up: None, ..latest });
        }
        Ok(())
    })
}
