//! How a tenant is told of trouble, and the messages that have yet to reach it.

use fleet_model::TenantId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{Key, Record};

/// Apart from the tenant's record, which is shown whole.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    pub tenant_id: TenantId,
    pub email: Option<String>,
    pub webhook: Option<Webhook>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub url: String,
    pub secret: String,
}

impl Contact {
    pub fn key_of(tenant: &TenantId) -> Key {
        Key::new(format!("contacts#{tenant}"), "contact")
    }
}

impl Record for Contact {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Channel {
    Webhook,
    Email,
}

impl Channel {
    /// The name that ends a notification's key in the registry, and that an operator is shown.
    pub fn name(self) -> &'static str {
        match self {
            Self::Webhook => "Webhook",
            Self::Email => "Email",
        }
    }
}

/// One event on its way to a tenant. It is deleted once it has arrived.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Letter {
    pub event: Event,
    pub channel: Channel,
    pub attempts: u32,
    pub due: Timestamp,
    pub problem: Option<String>,
}

impl Letter {
    /// Followed by the tenant's id.
    pub const PARTITION: &str = "letters#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }
}

impl Record for Letter {
    fn key(&self) -> Key {
        Key {
            sort: format!("{}#{}", self.event.event_id, self.channel.name()),
            ..Self::all_of(&self.event.tenant_id)
        }
    }
}
