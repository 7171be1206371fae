//! Lets a customer take back a file that has not been loaded.

use fleet_model::artifacts::Actor;
use fleet_model::{TenantId, UploadId};
use fleet_pipeline::landing;
use fleet_store::records::{ApiUpload, Tenant, Upload};
use fleet_store::{Cause, Result};

use crate::customer;
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};

/// What came of an attempt to withdraw an upload.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Withdrawal {
    /// The upload is withdrawn now, whether by this attempt or by an earlier one.
    Done,
    TooLate,
    NoSuchUpload,
}

/// Withdraws a started upload, or one that waits for an operator. A repeat is harmless.
pub fn withdraw(fleet: &Fleet, tenant: &Tenant, id: &UploadId, actor: &Actor) -> RequestResult<()> {
    let withdrawal = match customer::upload(fleet, tenant, id)? {
        Some(upload) => withdraw_if_unpublished(fleet, &upload, actor)?,
        None => withdraw_if_incomplete(fleet, &tenant.tenant_id, id)?,
    };
    match withdrawal {
        Withdrawal::Done => Ok(()),
        Withdrawal::TooLate => {
            let message = "The file is no longer waiting, and so cannot be withdrawn. Its status says what has become \
                           of it.";
            Err(RequestError::Conflict(message.into()))
        }
        Withdrawal::NoSuchUpload => Err(RequestError::NotFound),
    }
}

pub(crate) fn withdraw_if_unpublished(fleet: &Fleet, upload: &Upload, actor: &Actor) -> Result<Withdrawal> {
    let latest = fleet.registry().transact(|transaction| {
        let mut latest = transaction.get(&Upload::key_at(&upload.landing))?.unwrap_or_else(|| upload.clone());
        if latest.can_be_withdrawn() {
            latest.withdraw(actor.did("withdraw", transaction.now));
            transaction.put(&latest);
        }
        Ok(latest)
    })?;
    if latest.withdrawal.is_none() {
        return Ok(Withdrawal::TooLate);
    }
    // The execution files the refusal in quarantine.
    landing::start(fleet.services(), &latest.landing, Cause::LastAction(&latest.audit))?;
    Ok(Withdrawal::Done)
}

pub(crate) fn withdraw_if_incomplete(fleet: &Fleet, tenant: &TenantId, id: &UploadId) -> Result<Withdrawal> {
    fleet.registry().transact(|transaction| {
        let Some(started) = transaction.get::<ApiUpload>(&ApiUpload::key_of(tenant, id))? else {
            return Ok(Withdrawal::NoSuchUpload);
        };
        let is_withdrawn = started.manifest.is_none();
        transaction.put(&ApiUpload { is_withdrawn, ..started });
        Ok(if is_withdrawn { Withdrawal::Done } else { Withdrawal::TooLate })
    })
}
