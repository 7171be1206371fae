//! Finds the upload that a package corrects, and so the place that it takes in the order.
//!
//! A correction shares the place of what it corrects, for good. So the claim that accepts one also fixes the place
//! of each upload that it corrects through a refused manifest. If one of those moved later, both would be live.

use fleet_model::ReasonCode::InvalidUploadManifest;
use fleet_model::paths::Landing;
use fleet_model::{Position, Refusal, UploadId, limits, manifest};
use fleet_store::records::Upload;
use fleet_store::{Record, Result, Transaction};

use crate::Onboarding;

/// How many refused manifests in a row are followed back. One transaction writes them all.
const MOST_REFUSED_LINKS: usize = 12;

pub enum Target {
    /// The upload that is named, and then each that a refused manifest names in turn. Each has the position
    /// that it would have had if its manifest had been accepted.
    Found(Vec<Upload>),
    /// The dataset has no upload of this id, which the package or a refused manifest before it names.
    Unknown(UploadId),
}

impl Onboarding {
    pub(super) fn correction_target(&self, landing: &Landing, id: &UploadId) -> Result<Target> {
        let Some(target) = self.upload_in_dataset(landing, id)? else {
            return Ok(Target::Unknown(id.clone()));
        };
        // An upload whose files were never pinned may be a correction that was not recorded as one.
        let mut chain = vec![target];
        while let Some(last) = chain.last().filter(|last| !last.has_fixed_place())
            && chain.len() <= MOST_REFUSED_LINKS
            && let Some(named) = self.named_by_manifest(&last.landing)?
        {
            if named == landing.upload_id || chain.iter().any(|link| link.landing.upload_id == named) {
                break;
            }
            match self.upload_in_dataset(landing, &named)? {
                Some(earlier) => chain.push(earlier),
                None => return Ok(Target::Unknown(named)),
            }
        }
        for index in (1..chain.len()).rev() {
            let order = chain[index - 1].order.clone();
            chain[index - 1].position = Position::correcting(&chain[index].position, order);
        }
        Ok(Target::Found(chain))
    }

    fn upload_in_dataset(&self, landing: &Landing, id: &UploadId) -> Result<Option<Upload>> {
        let upload: Option<Upload> = self.services.registry.get(&Upload::key_of(&landing.tenant_id, id))?;
        Ok(upload
            .filter(|upload| upload.landing.dataset == landing.dataset && upload.reruns_upload.is_none()))
    }

    fn named_by_manifest(&self, landing: &Landing) -> Result<Option<UploadId>> {
        Ok(self.manifest_bytes(landing)?.and_then(|bytes| manifest::named_target(&bytes)))
    }

    /// What is in landing now, which need not be a manifest at all.
    pub(crate) fn manifest_bytes(&self, landing: &Landing) -> Result<Option<Vec<u8>>> {
        let objects = &*self.services.objects;
        let Some(object) = objects.head(&landing.manifest())? else { return Ok(None) };
        objects.read(&object, limits::MANIFEST_BYTES)
    }
}

/// Whether one of the targets has been fixed in another place since they were found.
pub fn has_any_moved(targets: &[Upload], transaction: &mut Transaction) -> Result<bool> {
    for found in targets.iter().filter(|target| !target.has_fixed_place()) {
        let present: Option<Upload> = transaction.get(&found.key())?;
        if present.is_some_and(|it| it.has_fixed_place() && it.position.place != found.position.place) {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn fix_places(targets: &[Upload], correction: &UploadId, transaction: &mut Transaction) -> Result<()> {
    for found in targets.iter().filter(|target| !target.has_fixed_place()) {
        let present: Option<Upload> = transaction.get(&found.key())?;
        if let Some(mut target) = present.filter(|present| !present.has_fixed_place()) {
            target.position = found.position.clone();
            target.corrected_by = Some(correction.clone());
            transaction.put(&target);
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
