//! Who may send files.

use fleet_model::artifacts::Audit;
use fleet_model::{CompanyId, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Error, Key, Record, Registry, Result};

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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tenant {
    pub tenant_id: TenantId,
    pub company_id: CompanyId,
    /// Another warehouse than the stack's: `workgroup/NAME` or `cluster/ID`.
    pub warehouse: Option<String>,
    pub suspended: bool,
    pub audit: Vec<Audit>,
}

impl Tenant {
    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new("tenants", tenant)
    }

    pub fn all(registry: &Registry) -> Result<Vec<Self>> {
        registry.all(&Key::new("tenants", ""))
    }

    pub fn require(registry: &Registry, tenant: &TenantId) -> Result<Self> {
        match registry.get(&Self::key_of(tenant))? {
            Some(found) => Ok(found),
            None if Tombstone::exists(registry, tenant)? => Err(Tombstone::refusal(tenant)),
            None => Err(Self::unknown(tenant)),
        }
    }

    pub fn unknown(tenant: &TenantId) -> Error {
        Error::Invalid(format!("There is no tenant {tenant}. Register it with `fleet tenant add`."))
    }

    pub fn note(&mut self, audit: Audit) {
        super::push_bounded(&mut self.audit, audit, 100);
    }
}

impl Record for Tenant {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id)
    }
}

/// All that is left of a purged tenant. It is written first, and nothing is done for the tenant from then on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tombstone {
    /// With the audit of the purge alone.
    pub tenant: Tenant,
    /// Its own, and any other under whose prefix a package came with this tenant's id.
    pub companies: Vec<CompanyId>,
    pub removed: Remains,
    pub finished_at: Option<Timestamp>,
    /// The sweep has looked again, after any function that was running must have ended.
    pub confirmed: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Remains {
    pub object_versions: u64,
    pub registry_items: u64,
    pub databases: u64,
}

impl Tombstone {
    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new("tombstones", tenant)
    }

    pub fn all() -> Key {
        Key::new("tombstones", "")
    }

    pub fn exists(registry: &Registry, tenant: &TenantId) -> Result<bool> {
        Ok(registry.get::<Self>(&Self::key_of(tenant))?.is_some())
    }

    pub fn refusal(tenant: &TenantId) -> Error {
        Error::Invalid(format!("Tenant {tenant} has been purged, and its id cannot be used again."))
    }
}

impl Record for Tombstone {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant.tenant_id)
    }
}
