//! Starts an upload and completes it. The file goes straight to the bucket, and the manifest is written last.

use axum::http::StatusCode;
use fleet_model::paths::Landing;
use fleet_model::{Dataset, Digest, FileType, UploadId, Version, limits, to_json};
use fleet_onboarding::send::{fresh_upload_id, path_for};
use fleet_store::records::{Started, Upload};
use fleet_store::transfers::UPLOAD_URLS_LAST;
use fleet_store::{Mode, Record};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::declare;
use crate::call::{Answer, Call, json, with_status};
use crate::problem::Problem;

/// How the file is read is worked out from the file, where it is not given.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewUpload {
    pub dataset: Dataset,
    pub file_name: String,
    /// In bytes.
    pub size: u64,
    /// Unless given, the approved version that the file matches.
    pub schema_version: Option<Version>,
    /// Starting the same upload again under one id is harmless, and gives fresh URLs.
    pub upload_id: Option<UploadId>,
    /// If given, a file that arrives with another hash is refused.
    pub sha256: Option<Digest>,
    /// Places a backlog's file in the order. Now, unless given.
    #[schemars(with = "Option<String>")]
    pub received_at: Option<Timestamp>,
    /// The upload whose place this one takes.
    pub corrects: Option<UploadId>,
    pub correction_reason: Option<String>,
    pub previous_version: Option<Version>,
    pub change_description: Option<String>,
    pub file_type: Option<FileType>,
    pub delimiter: Option<String>,
    pub encoding: Option<String>,
    pub sheet_name: Option<String>,
    pub has_header: Option<bool>,
    pub record_path: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct StartedUpload {
    upload_id: UploadId,
    /// PUT each range of the file to its URL, with no key. Empty if the upload has been completed.
    parts: Vec<UploadPart>,
    #[schemars(with = "String")]
    expires_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct UploadPart {
    url: String,
    offset: u64,
    size: u64,
}

pub fn start(call: &Call) -> Answer {
    let (tenant, now) = (call.customer().ok_or_else(Problem::not_found)?, call.registry().now());
    let request: NewUpload = serde_json::from_slice(&call.body).map_err(Problem::invalid)?;
    if tenant.suspended {
        return Err(Problem::new(StatusCode::FORBIDDEN, "The tenant is suspended, and cannot send files."));
    }
    if request.size > limits::DATA_FILE_BYTES {
        let limit = limits::describe(limits::DATA_FILE_BYTES);
        let detail = format!("A file may have at most {limit}. {}", limits::ADVICE);
        return Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail));
    }
    if request.received_at.is_some_and(|at| at.duration_since(now).as_hours() >= 24) {
        return Err(Problem::invalid("received_at is in the future."));
    }
    let [high, low, ..] = fleet_outbound::random_bytes();
    let landing = Landing {
        company_id: tenant.company_id.clone(),
        tenant_id: tenant.tenant_id.clone(),
        dataset: request.dataset.clone(),
        upload_id: request
            .upload_id
            .clone()
            .unwrap_or_else(|| fresh_upload_id(now, u16::from_be_bytes([high, low]))),
        received_at: Timestamp::from_second(request.received_at.unwrap_or(now).as_second())
            .map_err(Problem::invalid)?,
    };
    Landing::parse(&landing.manifest()).map_err(Problem::invalid)?;
    declare::check(&landing, &request, now)?;

    let (transfers, path) = (&call.console.transfers, path_for(&request.file_name));
    let mut fresh =
        Started { landing, request: serde_json::json!(request), multipart_id: None, manifest: None };
    if call.registry().get::<Started>(&fresh.key())?.is_none() {
        fresh.multipart_id = transfers.begin(&fresh.landing.file(&path), request.size)?;
    }
    let started =
        call.registry().transact(|transaction| match transaction.get::<Started>(&fresh.key())? {
            Some(known) => Ok(Some(known).filter(|known| known.request == fresh.request)),
            None if transaction.get::<Upload>(&Upload::key_at(&fresh.landing))?.is_some() => Ok(None),
            None => {
                transaction.put(&fresh);
                Ok(Some(fresh.clone()))
            }
        })?;
    let taken =
        || Problem::conflict("The upload_id belongs to another upload. Send this one under a new id.");
    let Started { landing, multipart_id, manifest, .. } = started.ok_or_else(taken)?;
    let parts = if manifest.is_some() {
        Vec::new()
    } else {
        transfers.parts(&landing.file(&path), request.size, multipart_id.as_deref())?
    };
    let parts = parts
        .into_iter()
        .map(|part| UploadPart { url: part.url, offset: part.offset, size: part.size })
        .collect();
    Ok(with_status(
        StatusCode::CREATED,
        json(&StartedUpload { upload_id: landing.upload_id, parts, expires_at: now + UPLOAD_URLS_LAST }),
    ))
}

pub fn complete(call: &Call) -> Answer {
    let (objects, key) =
        (&call.pipeline().services.objects, Started::key_of(&call.tenant_id()?, &call.id("upload")?));
    let mut started: Started = call.registry().get(&key)?.ok_or_else(Problem::not_found)?;
    if started.manifest.is_none() {
        let request: NewUpload = serde_json::from_value(started.request.clone()).map_err(Problem::invalid)?;
        let file = started.landing.file(&path_for(&request.file_name));
        started
            .multipart_id
            .iter()
            .try_for_each(|id| call.console.transfers.join(&file, request.size, id))?;
        let object = objects.head(&file)?.filter(|object| object.size == request.size);
        let object = object.ok_or_else(|| {
            Problem::conflict("The whole file has not arrived. PUT each of its parts first.")
        })?;
        let manifest = Some(declare::manifest(call, &started.landing, &request, &object)?);
        started = call.registry().transact(|transaction| {
            let mut now = transaction.get::<Started>(&key)?.unwrap_or_else(|| started.clone());
            now.manifest = now.manifest.or(manifest.clone());
            transaction.put(&now);
            Ok(now)
        })?;
    }
    objects.put(&started.landing.manifest(), &to_json(&started.manifest), Mode::CreateOnly)?;
    super::read::status(call)
}
