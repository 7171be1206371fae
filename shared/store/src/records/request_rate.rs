//! The count by which a tenant's requests to the API are limited.

use fleet_model::TenantId;
use serde::{Deserialize, Serialize};

use crate::{Key, Record};

/// A `RequestRate` counts the requests that a tenant has been allowed in one minute. It is kept in the registry
/// because the functions that serve the API share nothing else.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RequestRate {
    pub tenant_id: TenantId,
    /// The minute that is counted, in minutes since 1970.
    pub minute: i64,
    pub requests: u32,
}

impl Record for RequestRate {
    fn key(&self) -> Key {
        Key::new(format!("rates#{}", self.tenant_id), "requests")
    }
}
