//! Sends events from the outbox to the bus.

use fleet_model::TenantId;
use fleet_store::records::{Channel, Contact, Event, PendingNotification, Tenant};
use fleet_store::{Notices, Record, Result, Transaction};
use jiff::SignedDuration;

use super::wording::wording;
use crate::fleet::Fleet;

/// Sends the tenant's events that are at least `min_age` old.
pub fn send_events(
    fleet: &Fleet,
    tenant: &TenantId,
    notices: &dyn Notices,
    min_age: SignedDuration,
) -> Result<()> {
    let now = fleet.now();
    fleet.registry().each(&Event::all_of(tenant), |event: Event| {
        if now.duration_since(event.at_utc) >= min_age {
            send_event(fleet, &event, notices)?;
        }
        Ok(())
    })
}

pub fn send_event(fleet: &Fleet, event: &Event, notices: &dyn Notices) -> Result<()> {
    notices.send(event)?;
    fleet.registry().transact(|transaction| {
        for channel in channels_for(event, transaction)? {
            transaction.put(&PendingNotification {
                event: event.clone(),
                channel,
                attempts: 0,
                due: transaction.now,
                problem: None,
            });
        }
        transaction.delete(event.key());
        Ok(())
    })
}

pub fn has_unsent_events(fleet: &Fleet, tenant: &TenantId) -> Result<bool> {
    Ok(!fleet.registry().first(&Event::all_of(tenant), 1, |_: &Event| true)?.is_empty())
}

/// The channels on which the tenant is to be told of the event. There are none if another sender has seen to it.
fn channels_for(event: &Event, transaction: &mut Transaction) -> Result<Vec<Channel>> {
    let mut channels = Vec::new();
    if wording(event).is_some()
        && transaction.get::<Event>(&event.key())?.is_some()
        && let Some(contact) = transaction.get::<Contact>(&Contact::key_of(&event.tenant_id))?
        && let Some(tenant) = transaction.get::<Tenant>(&Tenant::key_of(&event.tenant_id))?
        // A package under another company's prefix can carry any tenant's id.
        && tenant.company_id == event.company_id
    {
        if contact.webhook.is_some() {
            channels.push(Channel::Webhook);
        }
        if contact.email.is_some() {
            channels.push(Channel::Email);
        }
    }
    Ok(channels)
}
