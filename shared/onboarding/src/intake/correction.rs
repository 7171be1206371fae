//! Finds the upload that a package corrects, and so the place that it takes in the order.

use fleet_model::ReasonCode::InvalidUploadManifest;
use fleet_model::paths::Landing;
use fleet_model::{Position, Refusal, UploadId, limits, manifest};
use fleet_store::Result;
use fleet_store::records::{CorrectionChain, Upload};

use crate::Onboarding;

/// How many refused manifests in a row are followed back.
const MOST_REFUSED_LINKS: usize = 50;

pub enum Target {
    /// With the position that it has, or would have had if its manifest had been accepted.
    Found(Box<Upload>),
    /// The dataset has no upload of this id, which the package or a refused manifest before it names.
    Unknown(UploadId),
}

impl Onboarding {
    pub(super) fn correction_target(&self, landing: &Landing, id: &UploadId) -> Result<Target> {
        let Some(mut target) = self.upload_in_dataset(landing, id)? else {
            return Ok(Target::Unknown(id.clone()));
        };
        // An upload whose files were never pinned may be a correction that was not recorded as one.
        let mut chain = vec![target.clone()];
        while let Some(last) = chain.last().filter(|last| last.package.is_none())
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
        let mut links = chain.into_iter().rev();
        if let Some(first) = links.next() {
            target.position =
                links.fold(first.position, |before, link| Position::correcting(&before, link.order));
        }
        Ok(Target::Found(Box::new(target)))
    }

    fn upload_in_dataset(&self, landing: &Landing, id: &UploadId) -> Result<Option<Upload>> {
        let upload: Option<Upload> = self.services.registry.get(&Upload::key_of(&landing.tenant_id, id))?;
        Ok(upload
            .filter(|upload| upload.landing.dataset == landing.dataset && upload.reruns_upload.is_none()))
    }

    fn named_by_manifest(&self, landing: &Landing) -> Result<Option<UploadId>> {
        let objects = &*self.services.objects;
        let Some(object) = objects.head(&landing.manifest())? else { return Ok(None) };
        let bytes = objects.read(&object, limits::MANIFEST_BYTES)?;
        Ok(bytes.and_then(|bytes| manifest::named_target(&bytes)))
    }

    /// A mended manifest may not take its upload away from a correction of it, since both would then be live.
    pub(super) fn check_move(&self, known: &Upload, target: Option<&Upload>) -> Result<Option<Refusal>> {
        let place = &known.position.place;
        if target.map_or(&known.order, |target| &target.position.place) == place {
            return Ok(None);
        }
        let Landing { tenant_id, upload_id, .. } = &known.landing;
        let Some(chain) = CorrectionChain::read_if_corrected(&self.services.registry, tenant_id, place)?
        else {
            return Ok(None);
        };
        let corrects_it =
            |member: &&Upload| member.corrects.as_ref().is_some_and(|it| it.upload_id == *upload_id);
        Ok(chain.members().find(corrects_it).map(|correction| {
            InvalidUploadManifest.because(format!(
                "Upload {} has already corrected {upload_id}, so `correction` can no longer change. Send the file \
                 under a new upload_id.",
                correction.sent_as()
            ))
        }))
    }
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
