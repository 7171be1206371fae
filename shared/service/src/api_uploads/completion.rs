//! Completes a started upload: fixes its manifest in the registry, and then writes that to landing.

use fleet_model::manifest::EditsFile;
use fleet_model::{TenantId, UploadId, paths, to_json};
use fleet_store::records::ApiUpload;
use fleet_store::transfers::Transfers;
use fleet_store::{Error, Mode, Object, Record, Result};

use super::declare;
use super::request::NewUpload;
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};

pub fn complete(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &TenantId,
    id: &UploadId,
) -> RequestResult<()> {
    let mut upload = ApiUpload::find(fleet.registry(), tenant, id)?.ok_or(RequestError::NotFound)?;
    if upload.manifest.is_none() {
        upload = record_manifest(fleet, transfers, &upload, &NewUpload::in_effect(&upload)?)?;
    }
    Ok(write_manifest(fleet, &upload)?)
}

/// Returns the upload's file, once all of it has arrived.
pub(crate) fn arrived_file(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    upload: &ApiUpload,
    request: &NewUpload,
) -> RequestResult<Object> {
    let key = upload.landing.file(&paths::source_file(&request.file_name));
    if let Some(multipart_id) = &upload.multipart_id {
        transfers.join(&key, request.size, multipart_id)?;
    }
    let object = fleet.objects().head(&key)?.filter(|object| object.size == request.size);
    object.ok_or_else(|| {
        RequestError::Conflict("The whole file has not arrived. PUT each of its parts first.".into())
    })
}

/// Returns the upload with its manifest, which is that of an earlier completion if there has been one.
pub(crate) fn record_manifest(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    upload: &ApiUpload,
    request: &NewUpload,
) -> RequestResult<ApiUpload> {
    let object = arrived_file(fleet, transfers, upload, request)?;
    let mut manifest = declare::manifest(fleet, &upload.landing, request, &object)?;
    let edits = upload.preview.as_ref().and_then(|preview| preview.edits.clone());
    manifest.edits_file =
        edits.map(|sha256| EditsFile { relative_path: paths::SOURCE_EDITS.into(), sha256: Some(sha256) });

    let recorded = fleet.registry().transact(|transaction| {
        let mut latest = transaction.get::<ApiUpload>(&upload.key())?.unwrap_or_else(|| upload.clone());
        if latest.manifest.is_none() && !latest.is_withdrawn && latest.preview == upload.preview {
            latest.manifest = Some(manifest.clone());
        }
        transaction.put(&latest);
        Ok(latest)
    })?;
    match &recorded.manifest {
        Some(_) => Ok(recorded),
        None if recorded.is_withdrawn => Err(withdrawn()),
        None => Err(previewed_again()),
    }
}

pub(crate) fn withdrawn() -> RequestError {
    RequestError::Conflict("The file was withdrawn, or was left unconfirmed for a day. Send it again.".into())
}

pub(crate) fn previewed_again() -> RequestError {
    RequestError::Conflict("The file is now read in another way than you saw. Look at it again first.".into())
}

/// The manifest goes last, since it starts the pipeline.
pub(crate) fn write_manifest(fleet: &Fleet, upload: &ApiUpload) -> Result<()> {
    let objects = fleet.objects();
    let landing = &upload.landing;
    let edits_file = upload.manifest.as_ref().and_then(|manifest| manifest.edits_file.as_ref());
    if let Some(EditsFile { relative_path, sha256: Some(sha256) }) = edits_file {
        let key = landing.tried_edits(sha256);
        let bytes = objects.get(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
        objects.put(&landing.file(relative_path), &bytes, Mode::CreateOnly)?;
    }
    objects.put(&landing.manifest(), &to_json(&upload.manifest), Mode::CreateOnly)?;
    Ok(())
}
