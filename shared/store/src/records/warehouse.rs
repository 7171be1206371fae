//! What the registry knows of a warehouse: its roles, the grants that were made in it, and the tenants that were put on it.

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, TenantId};
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use crate::{Key, Record, Registry, Result};

const MAX_AUDIT_ENTRIES: usize = 60;

/// The `HomeRoles` are the PostgreSQL roles to which a home's tables are granted. A stack has its roles in its settings.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct HomeRoles {
    pub readers: Vec<String>,
    pub operators: Vec<String>,
    pub audit: Vec<Audit>,
}

impl HomeRoles {
    /// The key of the registry's only record of this type.
    pub fn key_of_only() -> Key {
        Key::new("settings", "roles")
    }

    pub fn read(registry: &Registry) -> Result<Self> {
        Ok(registry.get(&Self::key_of_only())?.unwrap_or_default())
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for HomeRoles {
    fn key(&self) -> Key {
        Self::key_of_only()
    }
}

/// A `GrantedRoles` record says to which database roles an entity's tables have been granted, so that a load grants
/// them again only when the settings name other roles.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GrantedRoles {
    pub tenant_id: TenantId,
    pub entity: String,
    /// The hash of the roles' names.
    pub roles: Digest,
}

impl GrantedRoles {
    pub fn key_of(tenant: &TenantId, entity: &str) -> Key {
        Key::new(format!("grants#{tenant}"), entity)
    }

    /// Whether the entity is recorded as granted to exactly the roles that have this hash.
    pub fn is_recorded(registry: &Registry, tenant: &TenantId, entity: &str, roles: &Digest) -> Result<bool> {
        let granted: Option<Self> = registry.get(&Self::key_of(tenant, entity))?;
        Ok(granted.is_some_and(|granted| granted.roles == *roles))
    }
}

impl Record for GrantedRoles {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.entity)
    }
}

/// A `WarehouseAdditions` record changes with each tenant that is added to a warehouse. A listing is no part of a
/// transaction, so without this two additions could both count the tenants and take the last place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WarehouseAdditions {
    pub warehouse: String,
    pub count: u64,
}

impl WarehouseAdditions {
    pub fn key_of(warehouse: &str) -> Key {
        Key::new("warehouses", warehouse)
    }
}

impl Record for WarehouseAdditions {
    fn key(&self) -> Key {
        Self::key_of(&self.warehouse)
    }
}
