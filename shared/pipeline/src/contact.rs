//! Sets where a tenant is told of trouble.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_model::names::quoted;
use fleet_outbound::{address, webhook};
use fleet_store::records::{Contact, Tenant, Webhook};
use fleet_store::{Error, Result};

use crate::Pipeline;

impl Pipeline {
    /// An empty text removes an address. A webhook that is given gets a new signing secret.
    pub fn set_contact(
        &self,
        tenant: &TenantId,
        email: Option<&str>,
        url: Option<&str>,
        actor: &Actor,
    ) -> Result<Contact> {
        let refuse = |what: &str, text: &str, problem: &str| {
            Error::Invalid(format!("{} cannot be {what}: {problem}.", quoted(text)))
        };
        if let Some(text) = email.filter(|text| !text.is_empty() && !is_email(text)) {
            return Err(refuse("an email address", text, "expected one like data@example.com"));
        }
        let hook = |text: &str| {
            let url = address::check(text, self.services.settings.allows_private_webhooks);
            let url = url.map_err(|problem| refuse("a webhook", text, problem))?;
            Ok::<_, Error>(Webhook { url, secret: webhook::new_secret() })
        };
        let hook = url.filter(|text| !text.is_empty()).map(hook).transpose()?;
        Tenant::require(&self.services.registry, tenant)?;
        self.services.registry.transact(|transaction| {
            let mut record: Tenant =
                transaction.get(&Tenant::key_of(tenant))?.ok_or_else(|| Tenant::unknown(tenant))?;
            let known: Option<Contact> = transaction.get(&Contact::key_of(tenant))?;
            let before = known.unwrap_or(Contact { tenant_id: tenant.clone(), email: None, webhook: None });
            let mut contact = before.clone();
            contact.email =
                email.map_or(contact.email, |text| Some(text.to_owned()).filter(|text| !text.is_empty()));
            contact.webhook = if url.is_some() { hook.clone() } else { contact.webhook };
            if contact != before {
                let changed = [
                    ("email", contact.email != before.email),
                    ("webhook", contact.webhook != before.webhook),
                ];
                let names: Vec<_> =
                    changed.iter().filter(|(_, is_new)| *is_new).map(|(name, _)| *name).collect();
                record.note(actor.did(format!("set contact {}", names.join(" and ")), transaction.now));
                transaction.put(&record);
                transaction.put(&contact);
            }
            Ok(contact)
        })
    }
}

pub fn is_email(text: &str) -> bool {
    let is_plain = |part: &str| {
        !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b".+-_'=".contains(&b))
    };
    text.len() <= 254
        && text
            .split_once('@')
            .is_some_and(|(user, host)| is_plain(user) && is_plain(host) && host.contains('.'))
}
