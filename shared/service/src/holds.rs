//! Ends the hold on a valid upload that would drop too many of its table's rows, or load rows a second time.

use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::names::printable;
use fleet_model::{TenantId, UploadId};
use fleet_pipeline::landing;
use fleet_store::records::{Hold, Tenant, Upload};
use fleet_store::{Cause, Error, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::{customer, policies};

/// Lets the upload be published.
pub fn release(fleet: &Fleet, tenant: &TenantId, id: &UploadId, actor: &Actor) -> Result<()> {
    end_hold(fleet, tenant, id, |upload, _, now| upload.note(actor.did("release", now)))
}

/// Whether the upload is held only because its sender asked to be protected from a repeat, and so may release it.
pub fn is_up_to_sender(fleet: &Fleet, upload: &Upload) -> Result<bool> {
    if upload.hold.as_ref().and_then(Hold::repeated_upload).is_none() {
        return Ok(false);
    }
    Ok(!policies::get(fleet, &upload.landing.tenant_id, &upload.landing.dataset)?.hold_repeats)
}

/// Lets a customer load a file that they were told repeats another.
pub fn release_repeat(fleet: &Fleet, tenant: &Tenant, id: &UploadId, actor: &Actor) -> RequestResult<()> {
    let upload = customer::upload(fleet, tenant, id)?.ok_or(RequestError::NotFound)?;
    if !is_up_to_sender(fleet, &upload)? {
        return Err(RequestError::Conflict(
            "The file does not wait for you to say whether it is a repeat.".into(),
        ));
    }
    Ok(release(fleet, &tenant.tenant_id, id, actor)?)
}

/// Refuses the upload. Its sender is told `message`, and not the actor's reason.
pub fn discard(
    fleet: &Fleet,
    tenant: &TenantId,
    id: &UploadId,
    actor: &Actor,
    message: Option<&str>,
) -> Result<()> {
    end_hold(fleet, tenant, id, |upload, hold, now| {
        let audit = actor.did(Action::Discard, now);
        upload.verdict = None;
        let mut refusal = match hold.cause {
            None => format!(
                "The file's {} rows would have replaced {}, and the operator discarded it. Send the whole export.",
                hold.rows, hold.replaced_rows
            ),
            Some(_) => format!("The operator discarded the file, since it would {}.", hold.effect()),
        };
        if let Some(message) = message {
            refusal += &format!(" The operator's reason: \"{}\"", printable(&Actor::bounded_reason(message)));
        }
        upload.note(audit);
        upload.refuse(SchemaValidationFailed.because(refusal), now);
    })
}

/// The execution that follows either publishes the upload or files its refusal.
fn end_hold(
    fleet: &Fleet,
    tenant: &TenantId,
    id: &UploadId,
    decide: impl Fn(&mut Upload, Hold, Timestamp),
) -> Result<()> {
    let upload = fleet.registry().transact(|transaction| {
        let mut upload: Upload =
            transaction.get(&Upload::key_of(tenant, id))?.ok_or_else(|| Upload::unknown(tenant, id))?;
        let hold = upload.hold.take().ok_or_else(|| Error::Invalid(format!("Upload {id} is not held.")))?;
        decide(&mut upload, hold, transaction.now);
        transaction.put(&upload);
        Ok(upload)
    })?;
    landing::start(fleet.services(), &upload.landing, Cause::LastAction(&upload.audit))
}
