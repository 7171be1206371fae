//! The options that name a tenant, and perhaps one of its uploads or batches.

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::{BatchId, TenantId, UploadId};
use fleet_service::{Fleet, Target, targets, tenants};

#[derive(Args)]
pub struct Subject {
    // The tenant is an Option because `status` lifts the requirement for `--attention` and `--url`.
    #[arg(long, required = true)]
    pub tenant: Option<TenantId>,
    #[arg(long, value_name = "ID", conflicts_with = "batch")]
    pub upload: Option<UploadId>,
    #[arg(long, value_name = "ID")]
    batch: Option<BatchId>,
}

impl Subject {
    pub fn require_tenant(&self) -> Result<&TenantId> {
        self.tenant.as_ref().context("Name a tenant with --tenant.")
    }

    /// Returns None if only a tenant is named.
    pub fn find(&self, fleet: &Fleet) -> Result<Option<Target>> {
        let tenant = self.require_tenant()?;
        let (found, name) = match (&self.upload, &self.batch) {
            (Some(id), _) => (targets::find_upload(fleet, tenant, id)?, format!("upload {id}")),
            (None, Some(id)) => (targets::find_batch(fleet, tenant, id)?, format!("batch {id}")),
            (None, None) => {
                tenants::require(fleet, tenant)?;
                return Ok(None);
            }
        };
        Ok(Some(targets::require_found(fleet, tenant, found, &name)?))
    }
}
