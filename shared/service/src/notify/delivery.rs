//! Delivers notifications to a tenant's webhook and mailbox, and tries again after a failure.

use fleet_model::TenantId;
use fleet_model::names::shortened;
use fleet_outbound::webhook;
use fleet_store::records::{Channel, Contact, PendingNotification};
use fleet_store::{Mail, Notices, Record, Registry, Result};
use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::wording::wording;
use crate::fleet::Fleet;

/// The pause after each failed attempt. The last is repeated.
const PAUSES_SECONDS: [i64; 6] = [5, 300, 1800, 7200, 18_000, 36_000];
const TRIED_FOR: SignedDuration = SignedDuration::from_hours(3 * 24);
/// One slow receiver must not hold up other tenants.
const TIME_PER_TENANT: SignedDuration = SignedDuration::from_secs(10);
const MAX_PROBLEM_CHARACTERS: usize = 300;

/// Which notifications to try.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Attempt {
    Due,
    /// Those whose pause is not over are tried too, as when an operator asks for a sweep.
    All,
}

/// A receiver's failure is no error. After one, the rest of that channel's notifications wait.
pub fn deliver(fleet: &Fleet, tenant: &TenantId, notices: &dyn Notices, attempt: Attempt) -> Result<()> {
    let registry = fleet.registry();
    let started = fleet.now();
    let mut failing_channels = Vec::new();
    for notification in registry.all::<PendingNotification>(&PendingNotification::all_of(tenant))? {
        let now = fleet.now();
        let is_due = attempt == Attempt::All || notification.due <= now;
        let is_out_of_time = now.duration_since(started) > TIME_PER_TENANT;
        if !is_due || is_out_of_time || failing_channels.contains(&notification.channel) {
            continue;
        }
        let problem = match registry.get::<Contact>(&Contact::key_of(tenant))? {
            Some(contact) => send(fleet, &notification, &contact, notices).err(),
            None => None,
        };
        if problem.is_some() {
            failing_channels.push(notification.channel);
        }
        record_attempt(registry, &notification, problem.as_deref(), now)?;
    }
    Ok(())
}

/// A notification whose address has been removed since counts as delivered.
fn send(
    fleet: &Fleet,
    notification: &PendingNotification,
    contact: &Contact,
    notices: &dyn Notices,
) -> std::result::Result<(), String> {
    let event = &notification.event;
    let Some(wording) = wording(event) else { return Ok(()) };
    match notification.channel {
        Channel::Webhook => {
            let Some(hook) = &contact.webhook else { return Ok(()) };
            let body =
                json!({"type": wording.webhook_type, "timestamp": event.at_utc, "data": event}).to_string();
            let message =
                webhook::Message { id: &event.event_id, timestamp: fleet.now().as_second(), body: &body };
            webhook::post(
                &hook.url,
                &hook.secret,
                &message,
                fleet.services().settings.allows_private_webhooks,
            )
        }
        Channel::Email => {
            let Some(address) = &contact.email else { return Ok(()) };
            let mail = Mail {
                tenant_id: event.tenant_id.clone(),
                to: address.clone(),
                subject: wording.mail_subject,
                text: format!("{}\n\nTenant: {}\n", wording.mail_text, event.tenant_id),
            };
            notices.mail(&mail).map_err(|error| error.to_string())
        }
    }
}

fn record_attempt(
    registry: &Registry,
    notification: &PendingNotification,
    problem: Option<&str>,
    now: Timestamp,
) -> Result<()> {
    registry.transact(|transaction| {
        let Some(mut latest) = transaction.get::<PendingNotification>(&notification.key())? else {
            return Ok(());
        };
        match problem {
            Some(problem) if now.duration_since(latest.event.at_utc) < TRIED_FOR => {
                let pause = PAUSES_SECONDS[(latest.attempts as usize).min(PAUSES_SECONDS.len() - 1)];
                latest.attempts += 1;
                latest.due = now + SignedDuration::from_secs(pause);
                latest.problem = Some(shortened(problem, MAX_PROBLEM_CHARACTERS));
                transaction.put(&latest);
            }
            _ => transaction.delete(latest.key()),
        }
        Ok(())
    })
}
