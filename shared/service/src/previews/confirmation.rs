//! Sends a previewed upload on, once its sender has confirmed what they saw.

use fleet_model::UploadId;
use fleet_model::artifacts::Actor;
use fleet_store::records::{ApiUpload, PreviewRequest, Tenant};
use fleet_store::transfers::Transfers;
use schemars::JsonSchema;
use serde::Deserialize;

use super::requests::describe;
use crate::api_uploads::{NewUpload, completion};
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::{customer, withdrawals};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Confirmation {
    /// The preview that was looked at. It must be the latest.
    pub preview_id: String,
    /// Sends the file although the preview found that it repeats an earlier one.
    #[serde(default)]
    pub load_repeat: bool,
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
    let mut upload =
        ApiUpload::find(fleet.registry(), &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    let seen = upload.preview.clone().filter(|latest| latest.id == confirmation.preview_id);
    let seen = seen.ok_or_else(completion::previewed_again)?;
    if upload.manifest.is_none() {
        refuse_outdated_edits(fleet, tenant, &upload)?;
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

/// Edits were made to the file as it then was, and would undo whatever has corrected that file since.
fn refuse_outdated_edits(fleet: &Fleet, tenant: &Tenant, upload: &ApiUpload) -> RequestResult<()> {
    if upload.preview.as_ref().is_some_and(|preview| preview.edits.is_some())
        && let Some(corrected) = NewUpload::in_effect(upload)?.corrects
        && customer::find_status(fleet, tenant, &corrected)?.is_some_and(|status| status.is_taken_back())
    {
        let message = "The file that these changes are for has been corrected or removed since. Do not send them, and \
                       fix what is left on the page of the file that counts now.";
        return Err(RequestError::Conflict(message.into()));
    }
    Ok(())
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
