//! `fleet tenant contact` shows or sets where a tenant hears of trouble.

use anyhow::Result;
use clap::Args;
use fleet_model::TenantId;
use fleet_service::Setting;
use fleet_service::contacts::{self, ContactChange};
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:
  fleet tenant contact --tenant acme-north --email data@example.com --webhook https://example.com/fleet")]
pub struct Contact {
    #[arg(long)]
    tenant: TenantId,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
    /// An address, or off
    #[arg(long)]
    email: Option<String>,
    /// A public https:// address, or off. Setting it prints a new signing secret, once
    #[arg(long, value_name = "URL")]
    webhook: Option<String>,
}

impl Contact {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let change = ContactChange { email: setting(self.email), webhook_url: setting(self.webhook) };
        let contact =
            contacts::set(backend.fleet(), &self.tenant, &change, &backend.actor(self.reason.as_deref())?)?;

        let url = contact.webhook.as_ref().map(|webhook| webhook.url.as_str());
        let new_secret = match (&change.webhook_url, &contact.webhook) {
            (Setting::Set(_), Some(webhook)) => Some(&webhook.secret),
            _ => None,
        };
        if global.json {
            terminal::json(&json!({"email": contact.email, "webhook": url, "secret": new_secret}));
            return Ok(Exit::Done);
        }
        say!("  email    {}", contact.email.as_deref().unwrap_or("off"));
        say!("  webhook  {}", url.unwrap_or("off"));
        if let Some(secret) = new_secret {
            say!("\nGive the tenant this signing secret. It is not shown again.\n  {secret}");
        }
        Ok(Exit::Done)
    }
}

fn setting(given: Option<String>) -> Setting<String> {
    match given {
        None => Setting::Keep,
        Some(text) if text == "off" || text.is_empty() => Setting::Remove,
        Some(text) => Setting::Set(text),
    }
}
