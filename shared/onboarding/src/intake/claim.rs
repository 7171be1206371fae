//! The claim on an upload id: one transaction gives a judged package its place, or finds the id taken.

use fleet_model::ReasonCode::{DuplicateBatchId, MissingUploadManifest};
use fleet_model::artifacts::Corrected;
use fleet_model::paths::Landing;
use fleet_model::stage::Run;
use fleet_model::{Order, Position, Refusal, Status, Version};
use fleet_store::records::{BatchClaim, Landed, Package, Upload};
use fleet_store::{Result, Transaction};
use jiff::Timestamp;
use serde_json::json;

use super::{Snapshot, correction};
use crate::{Onboarding, job};

pub struct Judgement {
    pub version: Option<Version>,
    /// The upload that this one corrects, and those that it corrects through that one's refused manifest.
    pub targets: Vec<Upload>,
    pub package: std::result::Result<Package, Refusal>,
}

pub enum Claimed {
    /// Now or earlier, the package got its verdict or turned out to be a resend.
    Judged,
    /// `is_same_package` if the upload's own manifest was overwritten.
    Duplicate { is_same_package: bool },
    /// What the package corrects has moved meanwhile, so it must be judged again.
    TargetMoved,
}

fn first_claim(landing: &Landing, snapshot: &Snapshot, now: Timestamp) -> Upload {
    let order = Order::new(landing.received_at, snapshot.manifest.modified, landing.upload_id.as_str());
    Upload::claim(landing.clone(), order, now)
}

impl Onboarding {
    pub(super) fn claim_while_waiting(&self, landing: &Landing, snapshot: &Snapshot) -> Result<()> {
        self.services.registry.transact(|transaction| {
            if transaction.get::<Upload>(&Upload::key_at(landing))?.is_none() {
                transaction.put(&first_claim(landing, snapshot, transaction.now));
            }
            Ok(())
        })
    }

    pub(super) fn claim(
        &self,
        landing: &Landing,
        snapshot: &Snapshot,
        judgement: &Judgement,
        run: &Run,
    ) -> Result<Claimed> {
        let fingerprint = snapshot.fingerprint();
        self.services.registry.transact(|transaction| {
            let (known, now) = (transaction.get::<Upload>(&Upload::key_at(landing))?, transaction.now);
            let mut upload = known.unwrap_or_else(|| first_claim(landing, snapshot, now));
            if upload.judged.contains(&fingerprint) {
                return Ok(Claimed::Judged);
            }
            if let Some(pinned) = &upload.package {
                // Another execution has accepted this very manifest. Later stages notice a file that changed since.
                if pinned.manifest_object == snapshot.manifest {
                    return Ok(Claimed::Judged);
                }
                let is_resend =
                    judgement.package.as_ref().is_ok_and(|package| package.identity() == pinned.identity());
                let is_same_package = upload.landing == *landing;
                return Ok(if is_resend { Claimed::Judged } else { Claimed::Duplicate { is_same_package } });
            }
            if correction::has_any_moved(&judgement.targets, transaction)? {
                return Ok(Claimed::TargetMoved);
            }
            if upload.status.is_refused() {
                upload.reopen(now);
            }
            upload.landing = landing.clone();
            upload.version = judgement.version.clone();
            let verdict = match (&judgement.package, take_place(&mut upload, judgement)) {
                (Err(refusal), _) => Err(refusal.clone()),
                (Ok(_), Err(refusal)) => Err(refusal),
                (Ok(package), Ok(())) => claim_batch_id(landing, transaction)?.map_or(Ok(package), Err),
            };
            match verdict {
                Ok(package) => {
                    correction::fix_places(&judgement.targets, &landing.upload_id, transaction)?;
                    upload.package = Some(package.clone());
                    validated(&mut upload, run, now);
                }
                Err(refusal) => {
                    upload.remember_judged(fingerprint.clone());
                    job::refuse(&mut upload, run, &refusal, now);
                }
            }
            transaction.put(&upload);
            Ok(Claimed::Judged)
        })
    }

    /// For an upload that has no new manifest to be judged by.
    pub(super) fn resume_claim(&self, landing: &Landing, run: &Run) -> Result<()> {
        self.services.registry.transact(|transaction| {
            let upload: Option<Upload> = transaction.get(&Upload::key_at(landing))?;
            let Some(mut upload) = upload.filter(|upload| upload.landing == *landing) else { return Ok(()) };
            if upload.status == Status::Uploaded && upload.package.is_some() {
                validated(&mut upload, run, transaction.now);
            } else if upload.status == Status::Uploaded {
                let refusal =
                    MissingUploadManifest.because("The manifest has been removed. Upload it again.");
                job::refuse(&mut upload, run, &refusal, transaction.now);
            }
            transaction.put(&upload);
            transaction.delete(Landed::key_of(landing));
            Ok(())
        })
    }
}

/// Puts the upload after what it corrects, or else in a place of its own.
fn take_place(upload: &mut Upload, judgement: &Judgement) -> std::result::Result<(), Refusal> {
    let target = judgement.targets.first();
    let position = match target {
        Some(target) => Position::correcting(&target.position, upload.order.clone()),
        None if judgement.package.is_ok() => Position::original(upload.order.clone()),
        // A refused manifest that names no target says nothing of where the upload belongs.
        None => return Ok(()),
    };
    if let Some(corrected_by) = &upload.corrected_by
        && position.place != upload.position.place
    {
        return Err(correction::already_corrected(&upload.landing.upload_id, corrected_by));
    }
    upload.corrects = target.map(|target| Corrected {
        upload_id: target.landing.upload_id.clone(),
        batch_id: target.landing.batch_id(),
    });
    upload.position = position;
    if upload.position.is_backdated_too_often() {
        return Err(correction::backdated_too_often());
    }
    Ok(())
}

fn validated(upload: &mut Upload, run: &Run, now: Timestamp) {
    let data = upload.package.as_ref().map(|package| &package.data);
    let details = json!({"bytes": data.map(|pin| pin.object.size), "sha256": data.map(|pin| &pin.sha256)});
    upload.advance(Status::ManifestValidated, now);
    job::record(upload, run.succeeded(Vec::new(), details), now);
}

fn claim_batch_id(landing: &Landing, transaction: &mut Transaction) -> Result<Option<Refusal>> {
    let Landing { tenant_id, upload_id, .. } = landing.clone();
    let claim = BatchClaim { tenant_id, batch_id: landing.batch_id(), upload_id };
    match transaction.get::<BatchClaim>(&BatchClaim::key_of(&claim.tenant_id, &claim.batch_id))? {
        Some(other) if other != claim => Ok(Some(DuplicateBatchId.because(format!(
            "This upload would be {}, which upload {} already is. Send it under a new upload_id.",
            claim.batch_id, other.upload_id
        )))),
        _ => {
            transaction.put(&claim);
            Ok(None)
        }
    }
}
