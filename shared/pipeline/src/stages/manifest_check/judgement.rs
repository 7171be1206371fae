//! Judges a package as it lies in landing: its manifest, what it corrects, and its files. Nothing is written here.

use fleet_model::ReasonCode::MissingDataFile;
use fleet_model::paths::Landing;
use fleet_model::stage::Message;
use fleet_model::{Refusal, Version, manifest};
use fleet_store::records::{Package, Upload};
use fleet_store::{PackageFiles, Result, Services};

use super::correction::{self, CorrectionTarget};

/// Embedded, a wait lets the rest of the queue go first, so a few are allowed however old the manifest is.
const WAITS_FOR_UNKNOWN_TARGET: u32 = 2;
/// These waits are bounded too, because two uploads may each claim to correct the other.
const WAITS_FOR_UNDECIDED_TARGET: u32 = 25;

pub struct Judgement {
    pub version: Option<Version>,
    /// The upload that this one corrects, and then those that it corrects through that one's refused manifest.
    pub targets: Vec<Upload>,
    pub package: std::result::Result<Package, Refusal>,
}

/// Returns None while something that the manifest names may still be on its way.
pub fn judge(
    services: &Services,
    message: &Message,
    landing: &Landing,
    files: &PackageFiles,
) -> Result<Option<Judgement>> {
    let checked = manifest::check(&files.manifest_bytes, landing);
    let version = checked.version;
    let manifest = match checked.manifest {
        Ok(manifest) => manifest,
        Err(refusal) => {
            let targets = targets_of_refused_manifest(services, landing, files)?;
            return Ok(Some(Judgement { version, targets, package: Err(refusal) }));
        }
    };

    let is_fresh = services.now().duration_since(files.manifest.modified) < services.settings.file_wait;
    let may_wait = |max_waits: u32| is_fresh || message.waits < max_waits;
    let mut targets = Vec::new();
    if let Some(named) = manifest.corrects() {
        match correction::find_target(services, landing, named)? {
            CorrectionTarget::Unknown(_) if may_wait(WAITS_FOR_UNKNOWN_TARGET) => return Ok(None),
            CorrectionTarget::Unknown(unknown) => {
                let refusal = correction::unknown_target(landing, named, &unknown);
                return Ok(Some(Judgement { version, targets, package: Err(refusal) }));
            }
            CorrectionTarget::Found(found)
                if !is_decided(&found[0]) && may_wait(WAITS_FOR_UNDECIDED_TARGET) =>
            {
                return Ok(None);
            }
            CorrectionTarget::Found(found) => targets = found,
        }
    }

    let package = files.pin(&*services.objects, landing, &manifest)?;
    let lacks_a_file = package.as_ref().is_err_and(|refusal| refusal.code == MissingDataFile);
    if lacks_a_file && is_fresh {
        return Ok(None);
    }
    Ok(Some(Judgement { version, targets, package }))
}

fn is_decided(upload: &Upload) -> bool {
    upload.package.is_some() || upload.status.is_refused()
}

/// A refused manifest still takes its place, so that a correction of it ends the rows that it was to end.
fn targets_of_refused_manifest(
    services: &Services,
    landing: &Landing,
    files: &PackageFiles,
) -> Result<Vec<Upload>> {
    let named = manifest::named_target(&files.manifest_bytes);
    let Some(named) = named.filter(|named| *named != landing.upload_id) else { return Ok(Vec::new()) };
    match correction::find_target(services, landing, &named)? {
        CorrectionTarget::Found(targets) => Ok(targets),
        CorrectionTarget::Unknown(_) => Ok(Vec::new()),
    }
}
