//! `fleet tenant key` and `fleet tenant link`.

use anyhow::{Context, Result};
use clap::{Args, Subcommand};
use fleet_aws::Deployment;
use fleet_console::credentials;
use fleet_model::{Period, TenantId};
use fleet_store::records::{Credential, Grant, Tenant};
use serde_json::{Value, json};

use crate::{Exit, Global, show};

#[derive(Subcommand)]
#[command(
    after_help = "Examples:\n  fleet tenant key create --tenant acme-north --label erp\n  fleet tenant key revoke --tenant acme-north --id ID"
)]
pub enum Key {
    /// Make a key for the API. It is shown once
    Create(New),
    /// List the tenant's keys and sign-in links
    List {
        #[arg(long)]
        tenant: TenantId,
    },
    /// End a key or a sign-in link
    Revoke {
        #[arg(long)]
        tenant: TenantId,
        #[arg(long)]
        id: String,
        /// Kept in the audit record
        #[arg(long)]
        reason: Option<String>,
    },
}

#[derive(Args)]
pub struct New {
    #[arg(long)]
    tenant: TenantId,
    /// Who or what it is for
    #[arg(long, default_value = "customer")]
    label: String,
    /// Such as 12h or 90d [default: never for a key, 7d for a link]
    #[arg(long, value_name = "PERIOD")]
    expires_in: Option<Period>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Args)]
#[command(after_help = "Example:\n  fleet tenant link --tenant acme-north --label finance --expires-in 2d")]
pub struct Link {
    #[command(flatten)]
    new: New,
    /// Where the console is [default: the stack's, or http://127.0.0.1:7070]
    #[arg(long)]
    url: Option<String>,
}

fn described(credential: &Credential) -> Value {
    let Credential { id, grant, label, expires_at, revoked, audit, .. } = credential;
    json!({"id": id, "kind": grant, "label": label, "expires_at": expires_at, "revoked": revoked, "audit": audit})
}

impl New {
    /// `spelled` turns the token into what is handed over.
    fn issue(self, global: &Global, grant: Grant, spelled: impl Fn(&str) -> String) -> Result<Exit> {
        let backend = global.backend()?;
        let registry = &backend.pipeline().services.registry;
        let period = self.expires_in.or("7d".parse().ok().filter(|_| grant == Grant::Link));
        let (end, actor) = (period.map(|period| period.after(registry.now())), backend.actor(&self.reason)?);
        let (credential, token) =
            credentials::issue(registry, Some(&self.tenant), grant, &self.label, end, &actor)?;
        let (mut report, name) = (described(&credential), if grant == Grant::Link { "link" } else { "key" });
        report[name] = json!(spelled(&token));
        let until = end.map_or(String::new(), |end| format!(", good until {} UTC", show::time(end)));
        match global.json {
            true => drop(show::json(&report)),
            false => say!(
                "The {name} {} of {}{until}. It is not shown again.\n  {}",
                credential.id,
                self.tenant,
                spelled(&token)
            ),
        }
        Ok(Exit::Done)
    }
}

impl Link {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let url = match (self.url, &global.stack) {
            (Some(url), _) => url,
            (None, Some(stack)) => Deployment::of_stack(stack)?
                .optional("FLEET_CONSOLE_URL")
                .context("The stack has no console.")?
                .into(),
            (None, None) => "http://127.0.0.1:7070".into(),
        };
        self.new.issue(global, Grant::Link, |token| credentials::link(&url, token))
    }
}

impl Key {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let found: Vec<Credential> = match self {
            Self::Create(new) => return new.issue(global, Grant::Key, str::to_owned),
            Self::List { tenant } => {
                let registry = global.backend()?.pipeline().services.registry.clone();
                registry
                    .all(&Credential::key_of(Some(&Tenant::require(&registry, &tenant)?.tenant_id), ""))?
            }
            Self::Revoke { tenant, id, reason } => {
                let backend = global.backend()?;
                vec![credentials::revoke(
                    &backend.pipeline().services.registry,
                    Some(&tenant),
                    &id,
                    &backend.actor(&reason)?,
                )?]
            }
        };
        let row = |credential: &Credential| {
            let state = match (credential.revoked, credential.expires_at) {
                (true, _) => "revoked".into(),
                (_, Some(end)) => format!("until {}", show::time(end)),
                (_, None) => "valid".into(),
            };
            [
                credential.id.clone(),
                format!("{:?}", credential.grant).to_lowercase(),
                credential.label.clone(),
                state,
            ]
        };
        match global.json {
            true => drop(show::json(&found.iter().map(described).collect::<Vec<_>>())),
            false => show::table(&["ID", "KIND", "LABEL", "STATE"], found.iter().map(row)),
        }
        Ok(Exit::Done)
    }
}
