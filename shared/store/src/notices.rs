//! The port through which events and mail leave Fleet.

use fleet_model::TenantId;
use serde::Serialize;

use crate::Result;
use crate::records::Event;

pub trait Notices: Send + Sync {
    /// Sends an event from the outbox to the event bus. The same event may be sent more than once.
    fn send(&self, event: &Event) -> Result<()>;

    fn mail(&self, mail: &Mail) -> Result<()>;
}

/// An email to a tenant's contact, in plain text.
#[derive(Debug, Clone, Serialize)]
pub struct Mail {
    pub tenant_id: TenantId,
    pub to: String,
    pub subject: String,
    pub text: String,
}
