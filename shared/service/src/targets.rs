//! Finds the things that have a status, by an id or by a key.

use fleet_model::paths::{Batch, Landing};
use fleet_model::{BatchId, Status, TenantId, UploadId};
use fleet_store::records::{BatchClaim, EtlBatch, Tombstone, UnclaimedRefusal, Upload};
use fleet_store::{Error, Result};

use crate::fleet::Fleet;

/// Something that has a status, and that an operator can act on.
pub enum Target {
    Upload(Box<Upload>),
    /// A package that was refused without becoming an upload.
    UnclaimedRefusal(Box<UnclaimedRefusal>),
    /// A batch of another source than Fleet.
    Batch(Box<EtlBatch>),
}

impl From<Upload> for Target {
    fn from(upload: Upload) -> Self {
        Self::Upload(Box::new(upload))
    }
}

impl From<UnclaimedRefusal> for Target {
    fn from(refusal: UnclaimedRefusal) -> Self {
        Self::UnclaimedRefusal(Box::new(refusal))
    }
}

impl From<EtlBatch> for Target {
    fn from(record: EtlBatch) -> Self {
        Self::Batch(Box::new(record))
    }
}

impl Target {
    /// The upload's id, or the batch's.
    pub fn name(&self) -> &str {
        match self {
            Self::Upload(upload) => upload.landing.upload_id.as_str(),
            Self::UnclaimedRefusal(unclaimed) => unclaimed.landing.upload_id.as_str(),
            Self::Batch(record) => record.batch.batch_id.as_str(),
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Upload(upload) => upload.status,
            Self::UnclaimedRefusal(unclaimed) => unclaimed.refusal.code.final_status(),
            Self::Batch(record) => record.status,
        }
    }

    pub fn as_upload(&self) -> Option<&Upload> {
        match self {
            Self::Upload(upload) => Some(upload),
            Self::UnclaimedRefusal(_) | Self::Batch(_) => None,
        }
    }

    pub(crate) fn package_in_raw(&self) -> Option<Batch> {
        match self {
            Self::Upload(upload) if upload.status.is_published() => upload.batch(),
            Self::Upload(_) | Self::UnclaimedRefusal(_) => None,
            Self::Batch(record) => Some(record.batch.clone()),
        }
    }

    pub(crate) fn require_package_in_raw(&self) -> Result<Batch> {
        self.package_in_raw().ok_or_else(|| {
            Error::Invalid(format!(
                "{} is {}, and has not been published to raw.",
                self.name(),
                self.status()
            ))
        })
    }
}

/// Finds the upload with this id or else, if there is none, the last package that was refused under it.
/// A rerun's id leads to the upload that the customer sent.
pub fn find_upload(fleet: &Fleet, tenant: &TenantId, id: &UploadId) -> Result<Option<Target>> {
    if let Some(upload) = fleet.registry().get::<Upload>(&Upload::key_of(tenant, id))? {
        return match &upload.reruns_upload {
            Some(sent_as) => find_upload(fleet, tenant, sent_as),
            None => Ok(Some(upload.into())),
        };
    }
    let mut refused: Vec<UnclaimedRefusal> =
        fleet.registry().all(&UnclaimedRefusal::all_of(tenant, Some(id)))?;
    Ok(refused.pop().map(Target::from))
}

/// One of Fleet's own batches leads to its upload.
pub fn find_batch(fleet: &Fleet, tenant: &TenantId, id: &BatchId) -> Result<Option<Target>> {
    if let Some(claim) = fleet.registry().get::<BatchClaim>(&BatchClaim::key_of(tenant, id))? {
        return find_upload(fleet, tenant, &claim.upload_id);
    }
    Ok(fleet.registry().get::<EtlBatch>(&EtlBatch::key_of(tenant, id))?.map(Target::from))
}

/// Takes the result of a search for what an operator has named, such as `upload monday`. If nothing may be acted
/// on, the error says why.
pub fn require_found(fleet: &Fleet, tenant: &TenantId, found: Option<Target>, name: &str) -> Result<Target> {
    if Tombstone::exists(fleet.registry(), tenant)? {
        return Err(Tombstone::purged_error(tenant));
    }
    found.ok_or_else(|| Error::Invalid(format!("Tenant {tenant} has no {name}, or it has only just landed.")))
}

/// Finds what has become of the package whose manifest is at `key`, in landing or in raw.
pub fn find_by_key(fleet: &Fleet, key: &str) -> Result<Option<Target>> {
    if let Ok((landing, _)) = Landing::parse(key) {
        return match find_record(fleet, &landing)? {
            Some(Target::Upload(run)) if run.reruns_upload.is_some() => {
                find_upload(fleet, &landing.tenant_id, run.sent_as())
            }
            other => Ok(other),
        };
    }
    match Batch::parse(key) {
        Ok((batch, _)) => find_batch(fleet, batch.tenant(), &batch.batch_id),
        Err(_) => Ok(None),
    }
}

/// Finds this package's unclaimed refusal, or else the upload that holds its id. That upload may be another
/// package's, or a rerun, which has no package of its own.
pub(crate) fn find_record(fleet: &Fleet, landing: &Landing) -> Result<Option<Target>> {
    if let Some(unclaimed) = fleet.registry().get::<UnclaimedRefusal>(&UnclaimedRefusal::key_of(landing))? {
        return Ok(Some(unclaimed.into()));
    }
    Ok(fleet.registry().get::<Upload>(&Upload::key_at(landing))?.map(Target::from))
}

/// The record whose batch stands for this upload now: its last published rerun, or else its own.
pub fn current_run(fleet: &Fleet, upload: &Upload) -> Result<Upload> {
    upload.current(fleet.registry())
}
