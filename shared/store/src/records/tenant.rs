//! The companies and tenants that may send files, and the tenants that have been purged.

use fleet_model::artifacts::Audit;
use fleet_model::{CompanyId, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use crate::{Error, Key, Record, Registry, Result};

const MAX_AUDIT_ENTRIES: usize = 100;

/// A `Company` stands for a customer that has at least one tenant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Company {
    pub company_id: CompanyId,
}

impl Company {
    pub fn key_of(company: &CompanyId) -> Key {
        Key::new("companies", company)
    }
}

impl Record for Company {
    fn key(&self) -> Key {
        Self::key_of(&self.company_id)
    }
}

/// A `Tenant` stands for one sender of files, whose data is kept apart from that of every other. Its id is unique
/// across companies.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tenant {
    pub tenant_id: TenantId,
    pub company_id: CompanyId,
    /// The tenant's own warehouse, as `workgroup/NAME`, `cluster/ID` or `postgres`. With `None`, it uses the stack's, or
    /// SQLite in a home.
    pub warehouse: Option<String>,
    /// Whether the tenant's new packages are refused until an operator resumes it.
    pub suspended: bool,
    pub audit: Vec<Audit>,
}

impl Tenant {
    /// The `warehouse` of a home's tenant whose database is on PostgreSQL.
    pub const POSTGRES: &str = "postgres";

    pub fn is_on_postgres(&self) -> bool {
        self.warehouse.as_deref() == Some(Self::POSTGRES)
    }

    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new("tenants", tenant)
    }

    /// Reads every tenant, in the order of their ids.
    pub fn all(registry: &Registry) -> Result<Vec<Self>> {
        registry.all(&Key::new("tenants", ""))
    }

    /// Reads a tenant that must exist. The error says whether it was purged or was never registered.
    pub fn require(registry: &Registry, tenant: &TenantId) -> Result<Self> {
        if let Some(found) = registry.get::<Self>(&Self::key_of(tenant))? {
            return Ok(found);
        }
        if Tombstone::exists(registry, tenant)? {
            return Err(Tombstone::purged_error(tenant));
        }
        Err(Self::unknown(tenant))
    }

    /// Makes the error for an id that no tenant has.
    pub fn unknown(tenant: &TenantId) -> Error {
        Error::Invalid(format!("There is no tenant {tenant}. Register it with `fleet tenant add`."))
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for Tenant {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id)
    }
}

/// A `Tombstone` is all that is left of a purged tenant. A purge writes it before it removes anything, and from then
/// on no work is done for the tenant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tombstone {
    /// The tenant's last record, with an audit trail that holds only the purge.
    pub tenant: Tenant,
    /// The companies under whose prefixes the tenant's files are erased: its own, and any other under which a
    /// package came with this tenant's id.
    pub companies: Vec<CompanyId>,
    /// How much the purge has removed so far.
    pub removed: Remains,
    /// When a pass of the purge found nothing left. It is `None` while the purge runs or must be run again.
    pub finished_at: Option<Timestamp>,
    /// Whether the sweep has looked again and found nothing, at a time when any function that was running during the
    /// purge must have ended.
    pub confirmed: bool,
}

/// A `Remains` counts what a tenant has in the bucket, the registry and the warehouse, or what a purge has removed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Remains {
    /// The objects in the bucket, together with their earlier versions.
    pub object_versions: u64,
    pub registry_items: u64,
    pub databases: u64,
}

impl Tombstone {
    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new("tombstones", tenant)
    }

    /// The prefix of all tombstones.
    pub fn all() -> Key {
        Key::new("tombstones", "")
    }

    /// Whether a purge of the tenant has begun.
    pub fn exists(registry: &Registry, tenant: &TenantId) -> Result<bool> {
        let tombstone: Option<Self> = registry.get(&Self::key_of(tenant))?;
        Ok(tombstone.is_some())
    }

    /// Makes the error for any use of a purged tenant's id.
    pub fn purged_error(tenant: &TenantId) -> Error {
        Error::Invalid(format!("Tenant {tenant} has been purged, and its id cannot be used again."))
    }
}

impl Record for Tombstone {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant.tenant_id)
    }
}
