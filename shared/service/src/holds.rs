//! Ends the hold on a valid upload that would drop too many of its table's rows, or load rows a second time.

use fleet_model::ReasonCode::SchemaValidationFailed;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::{TenantId, UploadId};
use fleet_pipeline::landing;
use fleet_store::records::{Hold, Upload};
use fleet_store::{Cause, Error, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;

/// Lets the upload be published.
pub fn release(fleet: &Fleet, tenant: &TenantId, id: &UploadId, actor: &Actor) -> Result<()> {
    end_hold(fleet, tenant, id, |upload, _, now| upload.note(actor.did("release", now)))
}

/// Refuses the upload.
pub fn discard(fleet: &Fleet, tenant: &TenantId, id: &UploadId, actor: &Actor) -> Result<()> {
    end_hold(fleet, tenant, id, |upload, hold, now| {
        upload.note(actor.did(Action::Discard, now));
        upload.verdict = None;
        let message = match hold.cause {
            None => format!(
                "The file's {} rows would have replaced {}, and the operator discarded it. Send the whole export.",
                hold.rows, hold.replaced_rows
            ),
            Some(_) => format!("The operator discarded the file, since it would {}.", hold.effect()),
        };
        upload.refuse(SchemaValidationFailed.because(message), now);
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
