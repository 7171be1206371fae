//! Takes a file from a customer who writes no manifest: the upload is started, the file is sent, and it is completed.
//!
//! Invariants:
//! - The file goes straight to the bucket, and the manifest is written last, which is what starts the pipeline.
//! - Starting again with the same request is harmless. Another request under the same id is refused.
//! - The first completion fixes the manifest in the registry, so each repeat writes the same one.

pub(crate) mod completion;
pub(crate) mod declare;
mod incoming;
mod request;

use fleet_model::artifacts::Actor;
use fleet_model::manifest::DeclaredVersion;
use fleet_model::{UploadId, limits, paths};
use fleet_store::records::{ApiUpload, Tenant, Upload};
use fleet_store::transfers::{Part, Transfers, UPLOAD_URL_LIFETIME};
use fleet_store::{Copied, Error, Mode, Object, Record};
use jiff::Timestamp;
use serde_json::json;

use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::{datasets, sending};

pub use completion::complete;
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
    sender: &Actor,
) -> RequestResult<UploadUrls> {
    let mut new = new_record(fleet, tenant, request, sender)?;
    let path = paths::source_file(&request.file_name);
    if fleet.registry().get::<ApiUpload>(&new.key())?.is_none() {
        new.multipart_id = transfers.begin(&new.landing.file(&path), request.size)?;
    }
    let upload = claim_id(fleet, &new)?;
    if upload.is_withdrawn {
        return Err(completion::withdrawn());
    }

    let parts = match upload.manifest {
        Some(_) => Vec::new(),
        None => transfers.parts(&upload.landing.file(&path), request.size, upload.multipart_id.as_deref())?,
    };
    let expires_at = fleet.now() + UPLOAD_URL_LIFETIME;
    Ok(UploadUrls { upload_id: upload.landing.upload_id, parts, expires_at })
}

/// Starts an upload whose file Fleet already has, as `file`.
pub(crate) fn start_from_copy(
    fleet: &Fleet,
    tenant: &Tenant,
    request: &NewUpload,
    file: &Object,
    sender: &Actor,
) -> RequestResult<ApiUpload> {
    let upload = claim_id(fleet, &new_record(fleet, tenant, request, sender)?)?;
    let key = upload.landing.file(&paths::source_file(&request.file_name));
    if fleet.objects().copy(file, &key, Mode::Overwrite)? != Copied::Done {
        return Err(Error::Outage(format!("{} changed while it was copied", file.key)).into());
    }
    Ok(upload)
}

fn new_record(
    fleet: &Fleet,
    tenant: &Tenant,
    request: &NewUpload,
    sender: &Actor,
) -> RequestResult<ApiUpload> {
    let now = fleet.now();
    check_limits(tenant, request, now)?;
    // A sender who leaves the version to Fleet is a person, who may not spell the dataset as it was first spelled.
    let dataset = match request.schema_version {
        Some(DeclaredVersion::Auto) => datasets::meant_by(fleet, &tenant.tenant_id, &request.dataset)?,
        _ => request.dataset.clone(),
    };
    let landing = sending::landing(
        tenant.company_id.clone(),
        tenant.tenant_id.clone(),
        dataset,
        request.upload_id.clone().unwrap_or_else(|| sending::fresh_upload_id(now)),
        request.received_at.unwrap_or(now),
    )
    .map_err(RequestError::BadRequest)?;
    declare::check(&landing, request, now)?;
    Ok(ApiUpload {
        landing,
        request: json!(request),
        multipart_id: None,
        manifest: None,
        preview: None,
        is_withdrawn: false,
        sent_by: Some(sender.name.clone()),
    })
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

/// Returns the record of this request, which may have been made before.
fn claim_id(fleet: &Fleet, new: &ApiUpload) -> RequestResult<ApiUpload> {
    let claimed = fleet.registry().transact(|transaction| {
        if let Some(known) = transaction.get::<ApiUpload>(&new.key())? {
            return Ok(if known.request == new.request { Some(known) } else { None });
        }
        if transaction.get::<Upload>(&Upload::key_at(&new.landing))?.is_some() {
            return Ok(None);
        }
        transaction.put(new);
        Ok(Some(new.clone()))
    })?;
    claimed.ok_or_else(|| {
        RequestError::Conflict(
            "The upload_id belongs to another upload. Send this one under a new id.".into(),
        )
    })
}
