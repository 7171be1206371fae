//! All that a stage may use, and the small ports among it.

use std::sync::Arc;

use fleet_model::stage::Message;
use jiff::{SignedDuration, Timestamp};

use crate::records::{Event, Retention};
use crate::{Cause, Objects, Registry, Result};

pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;
}

pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        let now = Timestamp::now();
        Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
    }
}

pub trait Executions: Send + Sync {
    /// Starts an execution, unless one of this name has been started before.
    fn start(&self, name: &str, message: &Message) -> Result<()>;
}

/// Where events go from the outbox.
pub trait Notices: Send + Sync {
    fn send(&self, event: &Event) -> Result<()>;

    fn mail(&self, mail: &Mail) -> Result<()>;
}

/// In plain text.
#[derive(Debug, Clone, serde::Serialize)]
pub struct Mail {
    pub tenant_id: fleet_model::TenantId,
    pub to: String,
    pub subject: String,
    pub text: String,
}

#[derive(Debug, Clone)]
pub struct Settings {
    /// How many of a tenant's uploads may be worked on at once. None for no bound.
    pub tenant_concurrency: Option<u32>,
    /// How long after its manifest a declared file or a correction's target may still arrive.
    pub file_wait: SignedDuration,
    /// How long a version may wait for approval before the sweep reports it.
    pub approval_alarm: SignedDuration,
    /// Lets a webhook use plain HTTP, and addresses that are not public.
    pub allows_private_webhooks: bool,
    pub retention: Retention,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tenant_concurrency: None,
            file_wait: SignedDuration::ZERO,
            approval_alarm: SignedDuration::from_hours(48),
            allows_private_webhooks: false,
            retention: Retention::default(),
        }
    }
}

#[derive(Clone)]
pub struct Services {
    pub objects: Arc<dyn Objects>,
    pub registry: Registry,
    pub executions: Arc<dyn Executions>,
    pub settings: Settings,
}

impl Services {
    pub fn now(&self) -> Timestamp {
        self.registry.now()
    }

    /// Starts an execution once for each `cause`, however often that cause is seen.
    pub fn start(&self, message: &Message, cause: Cause) -> Result<()> {
        self.executions.start(&cause.execution_name(&message.key), message)
    }
}
