//! Takes a file from a customer who writes no manifest: the upload is started, the file is sent, and it is completed.
//!
//! Invariants:
//! - The file goes straight to the bucket, and the manifest is written last, which is what starts the pipeline.
//! - Starting again with the same request is harmless. Another request under the same id is refused.
//! - The first completion fixes the manifest in the registry, so each repeat writes the same one.

mod declare;
mod incoming;
mod request;

use fleet_model::{TenantId, UploadId, limits, paths, to_json};
use fleet_store::records::{ApiUpload, Tenant, Upload};
use fleet_store::transfers::{Part, Transfers, UPLOAD_URL_LIFETIME};
use fleet_store::{Mode, Record, Result};
use jiff::Timestamp;
use serde_json::json;

use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::sending;

pub use incoming::IncomingFile;
pub use request::NewUpload;

/// A sender's clock or time zone may be wrong by less than this.
const MAX_HOURS_AHEAD: i64 = 24;

pub struct UploadUrls {
    pub upload_id: UploadId,
    /// Where to send each range of the file. There are none if the upload has been completed.
    pub parts: Vec<Part>,
    pub expires_at: Timestamp,
}

pub fn start(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &Tenant,
    request: &NewUpload,
) -> RequestResult<UploadUrls> {
    let now = fleet.now();
    check_limits(tenant, request, now)?;
    let landing = sending::landing(
        tenant.company_id.clone(),
        tenant.tenant_id.clone(),
        request.dataset.clone(),
        request.upload_id.clone().unwrap_or_else(|| sending::fresh_upload_id(now)),
        request.received_at.unwrap_or(now),
    )
    .map_err(RequestError::BadRequest)?;
    declare::check(&landing, request, now)?;

    let path = paths::source_file(&request.file_name);
    let mut new = ApiUpload { landing, request: json!(request), multipart_id: None, manifest: None };
    if fleet.registry().get::<ApiUpload>(&new.key())?.is_none() {
        new.multipart_id = transfers.begin(&new.landing.file(&path), request.size)?;
    }
    let Some(upload) = claim_id(fleet, &new)? else {
        let message = "The upload_id belongs to another upload. Send this one under a new id.";
        return Err(RequestError::Conflict(message.into()));
    };

    let parts = match upload.manifest {
        Some(_) => Vec::new(),
        None => transfers.parts(&upload.landing.file(&path), request.size, upload.multipart_id.as_deref())?,
    };
    Ok(UploadUrls { upload_id: upload.landing.upload_id, parts, expires_at: now + UPLOAD_URL_LIFETIME })
}

fn check_limits(tenant: &Tenant, request: &NewUpload, now: Timestamp) -> RequestResult<()> {
    if tenant.suspended {
        return Err(RequestError::Forbidden("The tenant is suspended, and cannot send files.".into()));
    }
    if request.size > limits::DATA_FILE_BYTES {
        let limit = limits::describe(limits::DATA_FILE_BYTES);
        return Err(RequestError::TooLarge(format!("A file may have at most {limit}. {}", limits::ADVICE)));
    }
    if request.received_at.is_some_and(|at| at.duration_since(now).as_hours() >= MAX_HOURS_AHEAD) {
        return Err(RequestError::BadRequest("received_at is in the future.".into()));
    }
    Ok(())
}

/// Returns the record of this request, which may have been made before, or None if its id is another upload's.
fn claim_id(fleet: &Fleet, new: &ApiUpload) -> Result<Option<ApiUpload>> {
    fleet.registry().transact(|transaction| {
        if let Some(known) = transaction.get::<ApiUpload>(&new.key())? {
            return Ok(if known.request == new.request { Some(known) } else { None });
        }
        if transaction.get::<Upload>(&Upload::key_at(&new.landing))?.is_some() {
            return Ok(None);
        }
        transaction.put(new);
        Ok(Some(new.clone()))
    })
}

pub fn complete(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &TenantId,
    id: &UploadId,
) -> RequestResult<()> {
    let mut upload: ApiUpload =
        fleet.registry().get(&ApiUpload::key_of(tenant, id))?.ok_or(RequestError::NotFound)?;
    if upload.manifest.is_none() {
        upload = record_manifest(fleet, transfers, &upload)?;
    }
    fleet.objects().put(&upload.landing.manifest(), &to_json(&upload.manifest), Mode::CreateOnly)?;
    Ok(())
}

fn record_manifest(fleet: &Fleet, transfers: &dyn Transfers, upload: &ApiUpload) -> RequestResult<ApiUpload> {
    let request: NewUpload = serde_json::from_value(upload.request.clone())
        .map_err(|error| RequestError::BadRequest(error.to_string()))?;
    let key = upload.landing.file(&paths::source_file(&request.file_name));
    if let Some(multipart_id) = &upload.multipart_id {
        transfers.join(&key, request.size, multipart_id)?;
    }
    let Some(object) = fleet.objects().head(&key)?.filter(|object| object.size == request.size) else {
        return Err(RequestError::Conflict(
            "The whole file has not arrived. PUT each of its parts first.".into(),
        ));
    };
    let manifest = declare::manifest(fleet, &upload.landing, &request, &object)?;

    Ok(fleet.registry().transact(|transaction| {
        let mut latest = transaction.get::<ApiUpload>(&upload.key())?.unwrap_or_else(|| upload.clone());
        if latest.manifest.is_none() {
            latest.manifest = Some(manifest.clone());
        }
        transaction.put(&latest);
        Ok(latest)
    })?)
}
