//! Finds the upload that a package corrects, and so the place that it takes in the order.
//!
//! A correction shares the place of what it corrects, for good. So the claim that accepts one also fixes the place
//! of each upload that it corrects through a refused manifest. If one of those moved later, both would be live.

use fleet_model::ReasonCode::InvalidUploadManifest;
use fleet_model::paths::Landing;
use fleet_model::{Position, Refusal, UploadId, limits, manifest};
use fleet_store::records::Upload;
use fleet_store::{Record, Registry, Result, Services, Transaction};

use crate::landing::manifest_bytes;

/// This many refused manifests in a row are followed back. One transaction must be able to write them all.
const MAX_REFUSED_LINKS: usize = 12;

pub enum CorrectionTarget {
    /// The upload that is named, and then each that a refused manifest names in turn. Each has the position
    /// that it would have had if its manifest had been accepted.
    Found(Vec<Upload>),
    /// The dataset has no upload of this id, which the package or a refused manifest before it names.
    Unknown(UploadId),
}

pub fn find_target(services: &Services, landing: &Landing, named: &UploadId) -> Result<CorrectionTarget> {
    let Some(target) = upload_in_dataset(&services.registry, landing, named)? else {
        return Ok(CorrectionTarget::Unknown(named.clone()));
    };
    let mut chain = vec![target];
    while chain.len() <= MAX_REFUSED_LINKS
        && let Some(next) = named_by_refused_manifest(services, &chain[chain.len() - 1])?
    {
        let closes_a_circle =
            next == landing.upload_id || chain.iter().any(|link| link.landing.upload_id == next);
        if closes_a_circle {
            break;
        }
        match upload_in_dataset(&services.registry, landing, &next)? {
            Some(earlier) => chain.push(earlier),
            None => return Ok(CorrectionTarget::Unknown(next)),
        }
    }
    for index in (1..chain.len()).rev() {
        let order = chain[index - 1].order.clone();
        chain[index - 1].position = Position::correcting(&chain[index].position, order);
    }
    Ok(CorrectionTarget::Found(chain))
}

fn upload_in_dataset(registry: &Registry, landing: &Landing, id: &UploadId) -> Result<Option<Upload>> {
    let upload: Option<Upload> = registry.get(&Upload::key_of(&landing.tenant_id, id))?;
    Ok(upload.filter(|upload| upload.landing.dataset == landing.dataset && upload.reruns_upload.is_none()))
}

/// An upload whose place is not fixed may be a correction that was never recorded as one, so its manifest is asked.
fn named_by_refused_manifest(services: &Services, upload: &Upload) -> Result<Option<UploadId>> {
    if upload.has_fixed_place() {
        return Ok(None);
    }
    let bytes = manifest_bytes(&*services.objects, &upload.landing)?;
    Ok(bytes.and_then(|bytes| manifest::named_target(&bytes)))
}

/// Whether one of the targets has been fixed in another place since they were found.
pub fn has_any_moved(targets: &[Upload], transaction: &mut Transaction) -> Result<bool> {
    for found in targets.iter().filter(|target| !target.has_fixed_place()) {
        if let Some(latest) = transaction.get::<Upload>(&found.key())?
            && latest.has_fixed_place()
            && latest.position.place != found.position.place
        {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn fix_places(targets: &[Upload], correction: &UploadId, transaction: &mut Transaction) -> Result<()> {
    for found in targets.iter().filter(|target| !target.has_fixed_place()) {
        if let Some(mut latest) = transaction.get::<Upload>(&found.key())?
            && !latest.has_fixed_place()
        {
            latest.position = found.position.clone();
            latest.corrected_by = Some(correction.clone());
            transaction.put(&latest);
        }
    }
    Ok(())
}

pub fn already_corrected(upload_id: &UploadId, correction: &UploadId) -> Refusal {
    InvalidUploadManifest.because(format!(
        "Upload {correction} has already corrected {upload_id}, so `correction` can no longer change. Send the \
         file under a new upload_id."
    ))
}

pub fn unknown_target(landing: &Landing, named: &UploadId, unknown: &UploadId) -> Refusal {
    let through =
        if named == unknown { String::new() } else { format!(", which was to correct \"{unknown}\"") };
    InvalidUploadManifest.because(format!(
        "Fix the manifest: correction.correction_of_upload_id is \"{named}\"{through}, but dataset {} has no such upload.",
        landing.dataset
    ))
}

pub fn backdated_too_often() -> Refusal {
    InvalidUploadManifest.because(format!(
        "More than {} corrections in a row are dated before the upload that they correct, which is the limit. \
         Send this one under a new upload_id, with the present time as its received_at.",
        limits::BACKDATED_CORRECTIONS
    ))
}
