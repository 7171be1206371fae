//! Gathers the facts by which two uploads are compared.

use fleet_model::manifest::{self, Manifest};
use fleet_model::paths::Landing;
use fleet_model::{Digest, Order, UploadId};
use fleet_store::records::Upload;
use fleet_store::{Objects, PackageFiles, Result, Services};
use jiff::Timestamp;

use crate::versions;

#[derive(Debug, Clone)]
pub struct SentFile {
    pub(super) landing: Landing,
    pub(super) order: Order,
    /// The place in the batch order, which an upload shares with its corrections.
    pub(super) place: Order,
    /// When Fleet first saw the upload, whatever its `received_at` claims.
    pub(super) arrived_at: Timestamp,
    pub(super) corrects: Option<UploadId>,
    pub(super) file_name: String,
    pub(super) sha256: Digest,
    /// The sheet or list to read, if the manifest names one.
    pub(super) part: Option<String>,
    pub(super) total_rows: Option<u64>,
    pub(super) was_reopened: bool,
    /// Only under `append` would two loads of one file give each row twice.
    pub(super) is_appended: bool,
}

impl SentFile {
    fn new(
        landing: &Landing,
        order: Order,
        arrived_at: Timestamp,
        manifest: &Manifest,
        sha256: Digest,
    ) -> Self {
        let file = &manifest.data_file;
        Self {
            landing: landing.clone(),
            place: order.clone(),
            order,
            arrived_at,
            corrects: manifest.corrects().cloned(),
            file_name: file.file_name.clone(),
            sha256,
            part: file.sheet_name.clone().or(file.record_path.clone()),
            total_rows: None,
            was_reopened: false,
            is_appended: true,
        }
    }

    /// The upload's file as its record has it, if it was ever pinned.
    pub(super) fn pinned(upload: &Upload) -> Option<Self> {
        let package = upload.package.as_ref()?;
        let sha256 = package.data.sha256.clone();
        Some(Self {
            place: upload.position.place.clone(),
            total_rows: upload.report.as_ref().map(|report| report.findings.total_rows),
            was_reopened: upload.attempt > 0,
            ..Self::new(&upload.landing, upload.order.clone(), upload.created_at, &package.manifest, sha256)
        })
    }
}

/// The file of a refused upload. There is none if its package is not sound, since it would be refused again.
pub fn file_of_upload(services: &Services, upload: &Upload) -> Result<Option<SentFile>> {
    let file = match SentFile::pinned(upload) {
        Some(file) => Some(file),
        None => file_in_landing(&*services.objects, &upload.landing)?,
    };
    let Some(mut file) = file else { return Ok(None) };
    file.order = upload.order.clone();
    file.place = upload.position.place.clone();
    if let Some(batch) = upload.batch()
        && let Some(version) = versions::find(&services.registry, &batch.schema)?
    {
        file.is_appended = version.load_strategy.doubles_resent_rows();
    }
    Ok(Some(file))
}

/// The file of a package that was never pinned, as it lies in landing now, if that package is sound.
pub fn file_in_landing(objects: &dyn Objects, landing: &Landing) -> Result<Option<SentFile>> {
    let Some(files) = PackageFiles::read(objects, landing)? else { return Ok(None) };
    let Ok(manifest) = manifest::check(&files.manifest_bytes, landing).manifest else { return Ok(None) };
    let sha256 = match manifest.data_file.sha256.clone() {
        Some(declared) => declared,
        None => match files.pin(objects, landing, &manifest)? {
            Ok(package) => package.data.sha256,
            Err(_) => return Ok(None),
        },
    };
    Ok(Some(SentFile::new(landing, files.order(landing), files.manifest.modified, &manifest, sha256)))
}
