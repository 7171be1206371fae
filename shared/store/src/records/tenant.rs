//! Who may send files.

use fleet_model::artifacts::Audit;
use fleet_model::{CompanyId, TenantId};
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
        registry.get(&Self::key_of(tenant))?.ok_or_else(|| Self::unknown(tenant))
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
