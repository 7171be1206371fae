//! The claim on an upload id: one transaction gives a judged package its place, or finds the id taken.
//!
//! Invariants:
//! - An id belongs to one upload record. Until that upload's files are pinned, a mended package may take the
//!   record over. From then on the claim is permanent, and a package with other contents is a duplicate.
//! - Each state of a package is refused at most once, so a repeated event changes nothing. Only an operator's
//!   replay has it judged again.
//! - The transaction that pins the files also claims the batch id, and fixes the place of all that is corrected.

use fleet_model::ReasonCode::{DuplicateBatchId, MissingUploadManifest};
use fleet_model::artifacts::Corrected;
use fleet_model::paths::Landing;
use fleet_model::stage::Run;
use fleet_model::{Position, Refusal, Status};
use fleet_store::records::{BatchClaim, Package, PendingPackage, Upload};
use fleet_store::{PackageFiles, Record, Registry, Result, Transaction};
use jiff::Timestamp;
use serde_json::json;

use super::correction;
use super::judgement::Judgement;
use crate::diagnostics::{record_refusal, record_run};

pub enum Claimed {
    /// Now or earlier, the package got its verdict, or turned out to be the same upload sent again.
    Judged,
    TakenByAnotherPackage,
    /// The upload's own manifest has been overwritten with one that says something else.
    TakenByEarlierManifest,
    /// What the package corrects has moved meanwhile, so it must be judged again.
    TargetMoved,
}

pub fn claim(
    registry: &Registry,
    landing: &Landing,
    files: &PackageFiles,
    judgement: &Judgement,
    run: &Run,
) -> Result<Claimed> {
    let fingerprint = files.fingerprint();
    registry.transact(|transaction| {
        let now = transaction.now;
        let holder: Option<Upload> = transaction.get(&Upload::key_at(landing))?;
        let mut upload = holder.unwrap_or_else(|| new_upload(landing, files, now));
        if upload.judged.contains(&fingerprint) {
            return Ok(Claimed::Judged);
        }
        if let Some(pinned) = &upload.package {
            return Ok(if is_same_upload(pinned, files, judgement) {
                Claimed::Judged
            } else if upload.landing == *landing {
                Claimed::TakenByEarlierManifest
            } else {
                Claimed::TakenByAnotherPackage
            });
        }
        if correction::has_any_moved(&judgement.targets, transaction)? {
            return Ok(Claimed::TargetMoved);
        }

        if upload.status.is_refused() {
            upload.reopen(now);
        }
        upload.landing = landing.clone();
        upload.version = judgement.version.clone();
        match admit(&mut upload, judgement, transaction)? {
            Ok(package) => {
                correction::fix_places(&judgement.targets, &landing.upload_id, transaction)?;
                upload.package = Some(package);
                mark_validated(&mut upload, run, now);
            }
            Err(refusal) => {
                upload.remember_judged(fingerprint.clone());
                record_refusal(&mut upload, run, &refusal, now);
            }
        }
        transaction.put(&upload);
        Ok(Claimed::Judged)
    })
}

/// Gives the package a record while it waits, so that it has a status and others can name it.
pub fn hold_id_while_waiting(registry: &Registry, landing: &Landing, files: &PackageFiles) -> Result<()> {
    registry.transact(|transaction| {
        if transaction.get::<Upload>(&Upload::key_at(landing))?.is_none() {
            transaction.put(&new_upload(landing, files, transaction.now));
        }
        Ok(())
    })
}

/// Moves on an upload that has no new manifest to be judged by, as after a replay.
pub fn resume(registry: &Registry, landing: &Landing, run: &Run) -> Result<()> {
    registry.transact(|transaction| {
        let holder: Option<Upload> = transaction.get(&Upload::key_at(landing))?;
        let Some(mut upload) = holder.filter(|upload| upload.landing == *landing) else { return Ok(()) };
        if upload.status == Status::Uploaded {
            if upload.package.is_some() {
                mark_validated(&mut upload, run, transaction.now);
            } else {
                let refusal =
                    MissingUploadManifest.because("The manifest has been removed. Upload it again.");
                record_refusal(&mut upload, run, &refusal, transaction.now);
            }
        }
        transaction.put(&upload);
        transaction.delete(PendingPackage::key_of(landing));
        Ok(())
    })
}

fn new_upload(landing: &Landing, files: &PackageFiles, now: Timestamp) -> Upload {
    let order = files.order(landing);
    Upload::claim(landing.clone(), order, now)
}

fn is_same_upload(pinned: &Package, files: &PackageFiles, judgement: &Judgement) -> bool {
    // Another execution may have accepted this very manifest. Later stages notice a file that has changed since.
    pinned.has_manifest(&files.manifest)
        || judgement.package.as_ref().is_ok_and(|package| package.identity() == pinned.identity())
}

/// Places the upload in the order, refused or not. Returns its package if it also gets its batch id.
fn admit(
    upload: &mut Upload,
    judgement: &Judgement,
    transaction: &mut Transaction,
) -> Result<std::result::Result<Package, Refusal>> {
    let place_refusal = take_place(upload, judgement);
    let package = match &judgement.package {
        Ok(package) => package,
        Err(refusal) => return Ok(Err(refusal.clone())),
    };
    if let Some(refusal) = place_refusal {
        return Ok(Err(refusal));
    }
    match claim_batch_id(&upload.landing, transaction)? {
        Some(refusal) => Ok(Err(refusal)),
        None => Ok(Ok(package.clone())),
    }
}

/// Puts the upload after what it corrects, or else in a place of its own. Returns a refusal if it cannot go there.
fn take_place(upload: &mut Upload, judgement: &Judgement) -> Option<Refusal> {
    let target = judgement.targets.first();
    let position = match target {
        Some(target) => Position::correcting(&target.position, upload.order.clone()),
        None if judgement.package.is_ok() => Position::original(upload.order.clone()),
        // A refused manifest that names no target says nothing of where the upload belongs.
        None => return None,
    };
    if let Some(corrected_by) = &upload.corrected_by
        && position.place != upload.position.place
    {
        return Some(correction::already_corrected(&upload.landing.upload_id, corrected_by));
    }
    upload.corrects = target.map(|target| Corrected {
        upload_id: target.landing.upload_id.clone(),
        batch_id: target.landing.batch_id(),
    });
    upload.position = position;
    if upload.position.is_backdated_too_often() {
        return Some(correction::backdated_too_often());
    }
    None
}

fn claim_batch_id(landing: &Landing, transaction: &mut Transaction) -> Result<Option<Refusal>> {
    let claim = BatchClaim {
        tenant_id: landing.tenant_id.clone(),
        batch_id: landing.batch_id(),
        upload_id: landing.upload_id.clone(),
    };
    if let Some(other) = transaction.get::<BatchClaim>(&claim.key())?
        && other != claim
    {
        return Ok(Some(DuplicateBatchId.because(format!(
            "This upload would be {}, which upload {} already is. Send it under a new upload_id.",
            claim.batch_id, other.upload_id
        ))));
    }
    transaction.put(&claim);
    Ok(None)
}

fn mark_validated(upload: &mut Upload, run: &Run, now: Timestamp) {
    let data = upload.package.as_ref().map(|package| &package.data);
    let details = json!({"bytes": data.map(|pin| pin.object.size), "sha256": data.map(|pin| &pin.sha256)});
    upload.advance(Status::ManifestValidated, now);
    record_run(upload, run.with_results(Vec::new(), details), now);
}
