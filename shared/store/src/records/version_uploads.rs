//! Finds the uploads of one schema version, without reading the tenant's others.
//!
//! # Invariants
//!
//! - The transaction that pins an upload's files, or makes a rerun, also lists it under its version.
//! - Uploads from before there was such a list are in it only once the tenant has a [`VersionsListed`]. Until then,
//!   all the tenant's uploads are read.

use fleet_model::TenantId;
use fleet_model::paths::SchemaKey;
use serde::{Deserialize, Serialize};

use super::{Upload, VersionUpload};
use crate::{Key, Record, Registry, Result};

/// A `VersionsListed` says that every pinned upload of the tenant has its [`VersionUpload`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct VersionsListed {
    pub tenant_id: TenantId,
}

impl VersionUpload {
    /// Reads the version's uploads whose files are pinned, and their reruns, in no particular order.
    pub fn uploads_of(registry: &Registry, id: &SchemaKey) -> Result<Vec<Upload>> {
        let tenant = &id.tenant_id;
        let mut uploads = Vec::new();
        let mut add_if_of_version = |upload: Upload| {
            if upload.package.is_some() && upload.batch().is_some_and(|batch| batch.schema == *id) {
                uploads.push(upload);
            }
            Ok(())
        };
        if VersionsListed::exists(registry, tenant)? {
            registry.each(&Self::all_of(tenant, &id.dataset, &id.schema_version), |listed: Self| {
                add_if_of_version(Upload::require(registry, tenant, &listed.upload_id)?)
            })?;
        } else {
            registry.each(&Upload::all_of(tenant), add_if_of_version)?;
        }
        Ok(uploads)
    }
}

impl VersionsListed {
    fn exists(registry: &Registry, tenant: &TenantId) -> Result<bool> {
        Ok(registry.get::<Self>(&Self { tenant_id: tenant.clone() }.key())?.is_some())
    }

    /// Lists the uploads from before there was a list, unless that has been done.
    pub fn ensure(registry: &Registry, tenant: &TenantId) -> Result<()> {
        if Self::exists(registry, tenant)? {
            return Ok(());
        }
        registry.each(&Upload::all_of(tenant), |upload: Upload| match upload.listing_under_version() {
            Some(listed) => registry.put(&listed),
            None => Ok(()),
        })?;
        registry.put(&Self { tenant_id: tenant.clone() })
    }
}

impl Record for VersionsListed {
    fn key(&self) -> Key {
        Key::new(VersionUpload::partition_of(&self.tenant_id), "listed")
    }
}
