//! `fleet tenant key` and `fleet tenant link` give a customer access.

use anyhow::Result;
use clap::{Args, Subcommand};
use fleet_model::{Period, TenantId};
use fleet_service::credentials::{self, Issued, NewCredential};
use fleet_service::records::{Credential, Grant};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::commands::serve::USUAL_PORT;
use crate::exit::Exit;
use crate::global::Global;
use crate::{aws, terminal};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  fleet tenant key create --tenant acme-north --label erp
  fleet tenant key revoke --tenant acme-north --id ID")]
pub enum Key {
    /// Make a key for the API. It is shown once
    Create(NewArguments),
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
#[command(after_help = "Example:\n  fleet tenant link --tenant acme-north --label finance --expires-in 2d")]
pub struct Link {
    #[command(flatten)]
    new: NewArguments,
    /// Where the console is [default: the stack's, or http://127.0.0.1:7070]
    #[arg(long)]
    url: Option<String>,
}

#[derive(Args)]
pub struct NewArguments {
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

impl Key {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        match self {
            Self::Create(new) => {
                let issued = new.issue(&backend, Grant::Key, new.expires_in)?;
                new.print(global, &issued.credential, &issued.token);
            }
            Self::List { tenant } => print_list(global, &credentials::of_tenant(backend.fleet(), &tenant)?),
            Self::Revoke { tenant, id, reason } => {
                let actor = backend.actor(reason.as_deref())?;
                print_list(global, &[credentials::revoke(backend.fleet(), Some(&tenant), &id, &actor)?]);
            }
        }
        Ok(Exit::Done)
    }
}

impl Link {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let console_url = match (self.url, &global.stack) {
            (Some(url), _) => url,
            (None, Some(stack)) => aws::console_url(stack)?,
            (None, None) => format!("http://127.0.0.1:{USUAL_PORT}"),
        };
        let usual_lifetime: Period =
            credentials::USUAL_LINK_LIFETIME.parse().expect("the constant is a period");
        let lifetime = Some(self.new.expires_in.unwrap_or(usual_lifetime));
        let issued = self.new.issue(&Backend::open(global)?, Grant::Link, lifetime)?;
        self.new.print(global, &issued.credential, &fleet_console::sign_in_link(&console_url, &issued.token));
        Ok(Exit::Done)
    }
}

impl NewArguments {
    fn issue(&self, backend: &Backend, grant: Grant, lifetime: Option<Period>) -> Result<Issued> {
        let fleet = backend.fleet();
        let expires_at = lifetime.map(|period| period.after(fleet.now()));
        let new = NewCredential { tenant: Some(&self.tenant), grant, label: &self.label, expires_at };
        Ok(credentials::issue(fleet, new, &backend.actor(self.reason.as_deref())?)?)
    }

    /// `secret` is what the customer is given: the key, or the link.
    fn print(&self, global: &Global, credential: &Credential, secret: &str) {
        let kind = credential.grant.to_string();
        if global.json {
            let mut report = to_json(credential);
            report[kind] = json!(secret);
            return terminal::json(&report);
        }
        let until = match credential.expires_at {
            Some(end) => format!(", good until {} UTC", terminal::time(end)),
            None => String::new(),
        };
        say!("The {kind} {} of {}{until}. It is not shown again.\n  {secret}", credential.id, self.tenant);
    }
}

fn to_json(credential: &Credential) -> Value {
    let Credential { id, grant, label, expires_at, revoked, audit, .. } = credential;
    json!({"id": id, "kind": grant, "label": label, "expires_at": expires_at, "revoked": revoked, "audit": audit})
}

fn print_list(global: &Global, credentials: &[Credential]) {
    if global.json {
        return terminal::json(&credentials.iter().map(to_json).collect::<Vec<_>>());
    }
    let row = |credential: &Credential| {
        let state = match credential.expires_at {
            _ if credential.revoked => "revoked".into(),
            Some(end) => format!("until {}", terminal::time(end)),
            None => "valid".into(),
        };
        [credential.id.clone(), credential.grant.to_string(), credential.label.clone(), state]
    };
    terminal::table(&["ID", "KIND", "LABEL", "STATE"], credentials.iter().map(row));
}
