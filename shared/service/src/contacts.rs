//! Sets where a tenant is told of trouble.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_model::names::quoted;
use fleet_outbound::{address, webhook};
use fleet_store::records::{Contact, Tenant, Webhook};
use fleet_store::{Error, Result};

use crate::fleet::Fleet;
use crate::setting::Setting;

const MAX_EMAIL_BYTES: usize = 254;

#[derive(Default)]
pub struct ContactChange {
    pub email: Setting<String>,
    /// Setting a webhook gives it a new signing secret, even if its URL stays the same.
    pub webhook_url: Setting<String>,
}

pub fn set(fleet: &Fleet, tenant_id: &TenantId, change: &ContactChange, actor: &Actor) -> Result<Contact> {
    if let Setting::Set(email) = &change.email
        && !is_email(email)
    {
        return Err(unusable(email, "an email address", "expected one like data@example.com"));
    }
    let webhook = match &change.webhook_url {
        Setting::Keep => Setting::Keep,
        Setting::Remove => Setting::Remove,
        Setting::Set(url) => Setting::Set(new_webhook(fleet, url)?),
    };
    Tenant::require(fleet.registry(), tenant_id)?;

    fleet.registry().transact(|transaction| {
        let mut tenant: Tenant =
            transaction.get(&Tenant::key_of(tenant_id))?.ok_or_else(|| Tenant::unknown(tenant_id))?;
        let known: Option<Contact> = transaction.get(&Contact::key_of(tenant_id))?;
        let before = known.unwrap_or(Contact { tenant_id: tenant_id.clone(), email: None, webhook: None });
        let mut contact = before.clone();
        change.email.apply_to(&mut contact.email);
        webhook.apply_to(&mut contact.webhook);

        let changed = match (contact.email != before.email, contact.webhook != before.webhook) {
            (false, false) => return Ok(contact),
            (true, false) => "email",
            (false, true) => "webhook",
            (true, true) => "email and webhook",
        };
        tenant.note(actor.did(format!("set contact {changed}"), transaction.now));
        transaction.put(&tenant);
        transaction.put(&contact);
        Ok(contact)
    })
}

/// Takes only plain addresses, so that none can add a header or a recipient to a mail.
pub fn is_email(text: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".+-_'=".contains(&byte))
    };
    let Some((user, host)) = text.split_once('@') else { return false };
    text.len() <= MAX_EMAIL_BYTES && is_plain(user) && is_plain(host) && host.contains('.')
}

fn new_webhook(fleet: &Fleet, url: &str) -> Result<Webhook> {
    match address::check(url, fleet.services().settings.allows_private_webhooks) {
        Ok(url) => Ok(Webhook { url, secret: webhook::new_secret() }),
        Err(problem) => Err(unusable(url, "a webhook", problem)),
    }
}

fn unusable(text: &str, purpose: &str, problem: &str) -> Error {
    Error::Invalid(format!("{} cannot be {purpose}: {problem}.", quoted(text)))
}
