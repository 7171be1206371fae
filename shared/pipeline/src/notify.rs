//! Empties the outbox, and tells customers of what they must act on. No message holds a cell's value.

use fleet_model::names::shortened;
use fleet_model::{CustomerStatus, TenantId};
use fleet_outbound::webhook;
use fleet_store::records::{Channel, Contact, Event, EventDetail, Letter, Tenant};
use fleet_store::{Mail, Notices, Record, Result};
use jiff::SignedDuration;
use serde_json::json;

use crate::Pipeline;

/// The pause after each failed attempt. The last is repeated.
const PAUSES_SECONDS: [i64; 6] = [5, 300, 1800, 7200, 18_000, 36_000];
const TRIED_FOR: SignedDuration = SignedDuration::from_hours(3 * 24);
/// So that one slow receiver does not hold up other tenants.
const TIME_PER_TENANT: SignedDuration = SignedDuration::from_secs(10);

/// The webhook's `type`, and the mail's subject and text. None for an event that is no news to a customer.
fn wording(event: &Event) -> Option<(&'static str, String, String)> {
    let dataset = &event.dataset;
    Some(match &event.detail {
        EventDetail::UploadStatusChanged { upload_id, reason_code: Some(code), rejected_rows, .. } => (
            "upload.refused",
            format!("Your {dataset} file was refused"),
            format!(
                "Upload {upload_id} was refused: {code}.{} None of it was loaded. Its status says what to fix.",
                rejected_rows
                    .filter(|rows| *rows > 0)
                    .map_or(String::new(), |rows| format!(" Bad rows: {rows}."))
            ),
        ),
        EventDetail::UploadStatusChanged {
            upload_id,
            customer_status: CustomerStatus::AcceptedForEtl,
            row_count: Some(accepted),
            rejected_rows: Some(rejected @ 1..),
            ..
        } => (
            "upload.rows_left_out",
            format!("Your {dataset} file was accepted with rows left out"),
            format!(
                "Upload {upload_id} was accepted. Rows loaded: {accepted}. Bad rows left out: {rejected}. Its errors.xlsx marks each bad cell."
            ),
        ),
        EventDetail::DatasetOverdue { due_at, .. } => (
            "dataset.overdue",
            format!("Your {dataset} file is overdue"),
            format!(
                "A {dataset} file was expected by {} UTC, and none has been accepted.",
                due_at.strftime("%Y-%m-%d %H:%M")
            ),
        ),
        _ => return None,
    })
}

impl Pipeline {
    /// Sends the tenant's events that are at least `age` old.
    pub fn send_events(&self, tenant: &TenantId, notices: &dyn Notices, age: SignedDuration) -> Result<()> {
        let now = self.services.now();
        self.services.registry.each(&Event::all_of(tenant), |event: Event| {
            if now.duration_since(event.at_utc) < age { Ok(()) } else { self.send_event(&event, notices) }
        })
    }

    /// Takes the event out of the outbox, and in the same write addresses it to the tenant if it is their news.
    pub fn send_event(&self, event: &Event, notices: &dyn Notices) -> Result<()> {
        notices.send(event)?;
        self.services.registry.transact(|transaction| {
            if wording(event).is_some()
                && transaction.get::<Event>(&event.key())?.is_some()
                && let Some(contact) = transaction.get::<Contact>(&Contact::key_of(&event.tenant_id))?
                // Another company's prefix can carry any tenant's id.
                && transaction.get::<Tenant>(&Tenant::key_of(&event.tenant_id))?.is_some_and(|own| own.company_id == event.company_id)
            {
                let channels = [contact.webhook.map(|_| Channel::Webhook), contact.email.map(|_| Channel::Email)];
                for channel in channels.into_iter().flatten() {
                    transaction.put(&Letter { event: event.clone(), channel, attempts: 0, due: transaction.now, problem: None });
                }
            }
            transaction.delete(event.key());
            Ok(())
        })
    }

    /// Tries the tenant's letters that are due or, if `is_eager`, all. A receiver's failure is no error.
    pub fn deliver(&self, tenant: &TenantId, notices: &dyn Notices, is_eager: bool) -> Result<()> {
        let (registry, started, mut failing) = (&self.services.registry, self.services.now(), Vec::new());
        for letter in registry.all::<Letter>(&Letter::all_of(tenant))? {
            let now = self.services.now();
            if letter.due > now && !is_eager
                || failing.contains(&letter.channel)
                || now.duration_since(started) > TIME_PER_TENANT
            {
                continue;
            }
            let contact: Option<Contact> = registry.get(&Contact::key_of(tenant))?;
            let problem = contact.and_then(|contact| self.attempt(&letter, &contact, notices).err());
            failing.extend(problem.is_some().then_some(letter.channel));
            registry.transact(|transaction| {
                let Some(letter) = transaction.get::<Letter>(&letter.key())? else { return Ok(()) };
                let Some(problem) =
                    problem.as_ref().filter(|_| now.duration_since(letter.event.at_utc) < TRIED_FOR)
                else {
                    transaction.delete(letter.key());
                    return Ok(());
                };
                let pause = PAUSES_SECONDS[(letter.attempts as usize).min(PAUSES_SECONDS.len() - 1)];
                let (due, problem) = (now + SignedDuration::from_secs(pause), Some(shortened(problem, 300)));
                transaction.put(&Letter { attempts: letter.attempts + 1, due, problem, ..letter });
                Ok(())
            })?;
        }
        Ok(())
    }

    fn attempt(
        &self,
        letter: &Letter,
        contact: &Contact,
        notices: &dyn Notices,
    ) -> std::result::Result<(), String> {
        let event = &letter.event;
        let Some((kind, subject, text)) = wording(event) else { return Ok(()) };
        match (letter.channel, &contact.webhook, &contact.email) {
            (Channel::Webhook, Some(hook), _) => {
                let body = json!({"type": kind, "timestamp": event.at_utc, "data": event}).to_string();
                let message = webhook::Message {
                    id: &event.event_id,
                    timestamp: self.services.now().as_second(),
                    body: &body,
                };
                webhook::post(
                    &hook.url,
                    &hook.secret,
                    &message,
                    self.services.settings.allows_private_webhooks,
                )
            }
            (Channel::Email, _, Some(to)) => {
                let text = format!("{text}\n\nTenant: {}\n", event.tenant_id);
                notices
                    .mail(&Mail { tenant_id: event.tenant_id.clone(), to: to.clone(), subject, text })
                    .map_err(|error| error.to_string())
            }
            // The address has been removed since.
            _ => Ok(()),
        }
    }
}
