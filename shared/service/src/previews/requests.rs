//! Records the request for a preview, and says how far it has come.

use fleet_model::edits::Edits;
use fleet_model::parsing::Stated;
use fleet_model::{Digest, UploadId};
use fleet_store::records::{ApiUpload, PreviewJob, PreviewRequest, Tenant};
use fleet_store::transfers::Transfers;
use fleet_store::{Error, Record, Result};

use super::report::{Look, Preview, PreviewState};
use crate::api_uploads::{NewUpload, completion, declare};
use crate::dry_run_jobs::TIME_LIMIT;
use crate::fleet::Fleet;
use crate::random;
use crate::request_error::{RequestError, RequestResult};

const ID_BYTES: usize = 8;

/// Asks for a preview under these `choices`, which take the place of those of any earlier preview.
pub fn request(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    tenant: &Tenant,
    id: &UploadId,
    choices: Stated,
) -> RequestResult<Preview> {
    let upload = ApiUpload::find(fleet.registry(), &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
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

    let enqueued = fleet.registry().transact(|transaction| {
        let latest = transaction.get::<ApiUpload>(&upload.key())?.unwrap_or_else(|| upload.clone());
        if let Err(error) = require_open(&latest) {
            return Ok(Err(error));
        }
        // Edits build on the preview that was read, and so does whatever would take their place.
        let has_edits =
            request.edits.is_some() || latest.preview.as_ref().is_some_and(|it| it.edits.is_some());
        if has_edits && latest.preview != upload.preview {
            return Ok(Err(completion::previewed_again()));
        }
        transaction.put(&previewed);
        transaction.put(&job_of(&previewed, &request));
        Ok(Ok(()))
    })?;
    enqueued?;
    Ok(describe(fleet, &previewed, &request)?)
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
    let upload = ApiUpload::find(fleet.registry(), &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    let request = upload.preview.as_ref().ok_or(RequestError::NotFound)?;
    Ok(describe(fleet, &upload, request)?)
}

pub(crate) fn describe(fleet: &Fleet, upload: &ApiUpload, request: &PreviewRequest) -> Result<Preview> {
    // The job is read first, since it is removed only after its result has been stored.
    let job: Option<PreviewJob> = fleet.registry().get(&job_of(upload, request).key())?;
    let look: Option<Look> = fleet.objects().get_json(&upload.landing.preview(&request.id))?;
    let state = match &look {
        Some(_) => PreviewState::Ready,
        None if job.is_some() && !is_overdue(fleet, request) => PreviewState::Reading,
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

pub(super) fn edits_of(fleet: &Fleet, upload: &ApiUpload, request: &PreviewRequest) -> Result<Edits> {
    let Some(sha256) = &request.edits else { return Ok(Edits::default()) };
    let key = upload.landing.tried_edits(sha256);
    fleet.objects().get_json(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))
}

pub(super) fn is_overdue(fleet: &Fleet, request: &PreviewRequest) -> bool {
    fleet.now().duration_since(request.requested_at) >= TIME_LIMIT
}
