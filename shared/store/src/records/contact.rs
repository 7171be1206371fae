//! How a tenant is told of trouble, and the messages that have yet to reach it.

use fleet_model::TenantId;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Event;
use crate::{Key, Record};

/// A `Contact` says where a tenant is told of trouble.
///
/// It holds a secret, so it is kept apart from the tenant's own record, all of which is shown to operators.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Contact {
    pub tenant_id: TenantId,
    pub email: Option<String>,
    pub webhook: Option<Webhook>,
}

/// A `Webhook` is an address of the tenant's to which Fleet posts signed messages.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Webhook {
    pub url: String,
    /// The key with which each message is signed.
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

/// A `Channel` is one way of reaching a tenant.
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

/// A `PendingNotification` stands for one event on its way to a tenant, by one channel. It is deleted once it has
/// arrived or has been given up.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PendingNotification {
    pub event: Event,
    pub channel: Channel,
    /// How many attempts to deliver it have failed.
    pub attempts: u32,
    /// When the next attempt is due.
    pub due: Timestamp,
    /// Why the latest attempt failed.
    pub problem: Option<String>,
}

impl PendingNotification {
    /// The start of the partition's name, which the tenant's id completes.
    pub const PARTITION: &str = "letters#";

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("{}{tenant}", Self::PARTITION), "")
    }
}

impl Record for PendingNotification {
    fn key(&self) -> Key {
        let suffix = format!("{}#{}", self.event.event_id, self.channel.name());
        Self::all_of(&self.event.tenant_id).followed_by(&suffix)
    }
}
