//! Shows a customer how a file that has been transferred would be read, before it counts, and takes their confirmation.
//!
//! A request only records a job, since reading a file can outlast it. The table's stream, or the embedded server, then
//! runs the job.
//!
//! Invariants:
//! - A preview writes no manifest, so no stage sees the file and nothing is loaded.
//! - Only the latest preview can be confirmed. The upload then has the bytes, the reading and the edits that it showed.

mod first_rows;
pub mod jobs;
mod look;
mod repeats;
mod report;

use fleet_model::artifacts::Actor;
use fleet_model::edits::Edits;
use fleet_model::parsing::Stated;
use fleet_model::{Digest, UploadId};
use fleet_store::records::{ApiUpload, PreviewJob, PreviewRequest, Tenant};
use fleet_store::transfers::Transfers;
use fleet_store::{Record, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api_uploads::{self, NewUpload, completion, declare};
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::{customer, random, withdrawals};

pub use report::{Fit, Look, Preview, PreviewState, ShownRow};

const ID_BYTES: usize = 8;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirmation {
    /// The preview that was looked at. It must be the latest.
    pub preview_id: String,
    /// Sends the file although the preview found that it repeats an earlier one.
    #[serde(default)]
    pub load_repeat: bool,
}

/// Asks for a preview under these `choices`, which take the place of those of any earlier preview.
pub fn request(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &Tenant,
    id: &UploadId,
    choices: Stated,
) -> RequestResult<Preview> {
    let upload = api_uploads::find(fleet, &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    require_open(&upload)?;
    completion::arrived_file(fleet, transfers, &upload, &NewUpload::in_effect(&upload)?)?;
    let edited = upload.preview.as_ref().filter(|earlier| earlier.edits.is_some());
    if edited.is_some_and(|earlier| earlier.choices != choices) {
        let message =
            "Cells of the file have been fixed, so it must be read as it was then. Send it again instead.";
        return Err(RequestError::Conflict(message.into()));
    }
    enqueue(fleet, &upload, choices, edited.and_then(|earlier| earlier.edits.clone()))
}

pub(crate) fn enqueue(
    fleet: &Fleet,
    upload: &ApiUpload,
    choices: Stated,
    edits: Option<Digest>,
) -> RequestResult<Preview> {
    let request = PreviewRequest { id: random::hex(ID_BYTES), choices, edits, requested_at: fleet.now() };
    let previewed = ApiUpload { preview: Some(request.clone()), ..upload.clone() };
    declare::check(&upload.landing, &NewUpload::in_effect(&previewed)?, fleet.now())?;

    let latest = fleet.registry().transact(|transaction| {
        let mut latest = transaction.get::<ApiUpload>(&upload.key())?.unwrap_or_else(|| upload.clone());
        if require_open(&latest).is_ok() {
            latest.preview = Some(request.clone());
            transaction.put(&latest);
            transaction.put(&job_of(&latest, &request));
        }
        Ok(latest)
    })?;
    require_open(&latest)?;
    Ok(describe(fleet, &latest, &request)?)
}

fn require_open(upload: &ApiUpload) -> RequestResult<()> {
    if upload.is_withdrawn {
        return Err(completion::withdrawn());
    }
    if upload.manifest.is_some() {
        return Err(RequestError::Conflict("The file has already been sent.".into()));
    }
    Ok(())
}

fn job_of(upload: &ApiUpload, request: &PreviewRequest) -> PreviewJob {
    PreviewJob {
        tenant_id: upload.landing.tenant_id.clone(),
        upload_id: upload.landing.upload_id.clone(),
        preview_id: request.id.clone(),
    }
}

/// The upload's latest preview, whether or not it has been confirmed.
pub fn latest(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<Preview> {
    let upload = api_uploads::find(fleet, &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    let request = upload.preview.as_ref().ok_or(RequestError::NotFound)?;
    Ok(describe(fleet, &upload, request)?)
}

pub(crate) fn describe(fleet: &Fleet, upload: &ApiUpload, request: &PreviewRequest) -> Result<Preview> {
    // The job is read first, since it is removed only after its result has been stored.
    let job: Option<PreviewJob> = fleet.registry().get(&job_of(upload, request).key())?;
    let look: Option<Look> = fleet.objects().get_json(&upload.landing.preview(&request.id))?;
    let state = match &look {
        Some(_) => PreviewState::Ready,
        None if job.is_some() && !jobs::is_overdue(fleet, request) => PreviewState::Reading,
        None => PreviewState::Failed,
    };
    Ok(Preview {
        upload_id: upload.landing.upload_id.clone(),
        preview_id: request.id.clone(),
        state,
        choices: request.choices.clone(),
        edits: edits_of(fleet, upload, request)?.edits,
        look,
    })
}

fn edits_of(fleet: &Fleet, upload: &ApiUpload, request: &PreviewRequest) -> Result<Edits> {
    let Some(sha256) = &request.edits else { return Ok(Edits::default()) };
    let key = upload.landing.tried_edits(sha256);
    fleet.objects().get_json(&key)?.ok_or_else(|| fleet_store::Error::Fault(format!("{key} is missing")))
}

/// Completes the upload as its preview has shown it. A repeat is harmless.
pub fn confirm(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &Tenant,
    id: &UploadId,
    confirmation: &Confirmation,
    actor: &Actor,
) -> RequestResult<()> {
    let mut upload = api_uploads::find(fleet, &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    let seen = upload.preview.clone().filter(|latest| latest.id == confirmation.preview_id);
    let seen = seen.ok_or_else(completion::previewed_again)?;
    if upload.manifest.is_none() {
        let request = confirmed_request(fleet, &upload, &seen, confirmation)?;
        upload = completion::record_manifest(fleet, transfers, &upload, &request)?;
    }

    // A file that its sender knows to be wrong must not be loaded when its wait ends, whatever becomes of this one.
    if let Some(corrected) = upload.manifest.as_ref().and_then(|manifest| manifest.corrects())
        && let Some(target) = customer::upload(fleet, tenant, corrected)?
        && target.landing.dataset == upload.landing.dataset
    {
        let actor = Actor { name: actor.name.clone(), reason: Some(format!("corrected by {id}")) };
        withdrawals::withdraw_if_unpublished(fleet, &target, &actor)?;
    }
    Ok(completion::write_manifest(fleet, &upload)?)
}

fn confirmed_request(
    fleet: &Fleet,
    upload: &ApiUpload,
    seen: &PreviewRequest,
    confirmation: &Confirmation,
) -> RequestResult<NewUpload> {
    let Some(look) = describe(fleet, upload, seen)?.look else {
        return Err(RequestError::Conflict("The preview is not ready.".into()));
    };
    if !look.can_be_sent() {
        return Err(RequestError::Conflict(look.message.unwrap_or_default()));
    }
    if let Some(earlier) = look.repeats.filter(|_| !confirmation.load_repeat) {
        let message = format!("The file repeats upload {earlier}. To send it all the same, set load_repeat.");
        return Err(RequestError::Conflict(message));
    }

    let mut request = NewUpload::in_effect(upload)?;
    request.sha256.get_or_insert(look.sha256);
    // Another file with the same rows may have been confirmed since the preview.
    request.hold_repeat = !confirmation.load_repeat;
    if look.sheets.len() > 1 {
        request.sheet_name = look.sheet_name;
    }
    Ok(request)
}
