//! `fleet tenant`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use fleet_model::{CompanyId, TenantId, paths};
use fleet_pipeline::Pipeline;
use fleet_store::records;
use serde_json::json;

use crate::roster::{self, Entry};
use crate::{Exit, Global, show};

#[derive(Subcommand)]
pub enum Tenant {
    /// Let a tenant send files, or each tenant in a table
    Add(Add),
    /// Show or set where the tenant hears of refusals, overdue files and rows left out
    #[command(
        after_help = "Example:\n  fleet tenant contact --tenant acme-north --email data@example.com --webhook https://example.com/fleet"
    )]
    Contact {
        #[command(flatten)]
        which: Which,
        /// An address, or off
        #[arg(long)]
        email: Option<String>,
        /// A public https:// address, or off. Setting it prints a new signing secret, once
        #[arg(long, value_name = "URL")]
        webhook: Option<String>,
    },
    /// Make, list and revoke keys for the API
    #[command(subcommand)]
    Key(super::access::Key),
    /// Make a link that signs a customer in to their page
    Link(super::access::Link),
    /// Remove all of a tenant for good: files, records and warehouse
    Purge(super::purge::Purge),
    /// List the tenants
    List,
    /// Turn the tenant's new uploads away
    Suspend(Which),
    /// Accept the tenant's uploads again
    Resume(Which),
}

#[derive(Args)]
pub struct Which {
    #[arg(long)]
    tenant: TenantId,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Args)]
#[command(
    after_help = "Examples:\n  fleet tenant add --company acme --tenant acme-north\n  fleet tenant add --from tenants.csv"
)]
pub struct Add {
    #[arg(long, required_unless_present = "from")]
    company: Option<CompanyId>,
    #[arg(long, required_unless_present = "from")]
    tenant: Option<TenantId>,
    /// Another warehouse than the stack's: workgroup/NAME or cluster/ID
    #[arg(long, value_parser = |text: &str| text.parse::<fleet_aws::Address>().map(|_| text.to_owned()))]
    warehouse: Option<String>,
    /// A table in any of the five formats, with company_id and tenant_id, and optionally warehouse and email
    #[arg(long, value_name = "FILE", conflicts_with_all = ["company", "tenant", "warehouse"])]
    from: Option<PathBuf>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Add {
    fn run(self, global: &Global) -> Result<Exit> {
        let entries = match (&self.from, self.company.zip(self.tenant)) {
            (Some(path), _) => roster::read(path)?,
            (None, ids) => Vec::from_iter(ids.map(|(company, tenant)| Entry {
                company,
                tenant,
                warehouse: self.warehouse,
                email: None,
            })),
        };
        let backend = global.backend_or_new_home()?;
        let (pipeline, actor, mut added) = (backend.pipeline(), backend.actor(&self.reason)?, Vec::new());
        for Entry { company, tenant, warehouse, email } in &entries {
            match pipeline.onboarding.add_tenant(company, tenant, warehouse.as_deref(), &actor) {
                Err(fleet_store::Error::Invalid(problem)) if self.from.is_some() => {
                    show::warn(&format!("error: {problem}"))
                }
                result => {
                    added.push(result?);
                    email.iter().try_for_each(|email| {
                        pipeline.set_contact(tenant, Some(email), None, &actor).map(drop)
                    })?;
                }
            }
        }
        match self.from {
            Some(_) => drop(list(global, &added)),
            None => added.iter().for_each(|tenant| describe(global, pipeline, tenant)),
        }
        Ok(Exit::wrong_if(added.len() < entries.len()))
    }
}

impl Tenant {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let suspend = |which: Which, suspended| {
            let backend = global.backend()?;
            let tenant = backend.pipeline().onboarding.set_suspended(
                &which.tenant,
                suspended,
                &backend.actor(&which.reason)?,
            )?;
            describe(global, backend.pipeline(), &tenant);
            Ok(Exit::Done)
        };
        match self {
            Self::Add(add) => add.run(global),
            Self::Contact { which, email, webhook } => {
                contact(global, &which, email.as_deref(), webhook.as_deref())
            }
            Self::Key(key) => key.run(global),
            Self::Link(link) => link.run(global),
            Self::Purge(purge) => purge.run(global),
            Self::List => {
                Ok(list(global, &records::Tenant::all(&global.backend()?.pipeline().services.registry)?))
            }
            Self::Suspend(which) => suspend(which, true),
            Self::Resume(which) => suspend(which, false),
        }
    }
}

fn describe(global: &Global, pipeline: &Pipeline, tenant: &records::Tenant) {
    let landing = paths::tenant_zone("fleet/landing", &tenant.company_id, &tenant.tenant_id);
    match (global.json, tenant.suspended) {
        (true, _) => drop(show::json(tenant)),
        (_, true) => say!("Tenant {} is suspended. Its new uploads are turned away.", tenant.tenant_id),
        (_, false) => {
            say!("Tenant {} can send files to {}", tenant.tenant_id, pipeline.services.objects.url(&landing))
        }
    }
}

fn contact(global: &Global, which: &Which, email: Option<&str>, webhook: Option<&str>) -> Result<Exit> {
    let backend = global.backend()?;
    let [email, webhook] =
        [email, webhook].map(|given| given.map(|text| if text == "off" { "" } else { text }));
    let contact =
        backend.pipeline().set_contact(&which.tenant, email, webhook, &backend.actor(&which.reason)?)?;
    let (url, secret) = contact.webhook.map(|hook| (hook.url, hook.secret)).unzip();
    let secret = secret.filter(|_| webhook.is_some());
    if global.json {
        return Ok(show::json(&json!({"email": contact.email, "webhook": url, "secret": secret})));
    }
    say!("  email    {}\n  webhook  {}", contact.email.unwrap_or("off".into()), url.unwrap_or("off".into()));
    secret
        .iter()
        .for_each(|secret| say!("\nGive the tenant this signing secret. It is not shown again.\n  {secret}"));
    Ok(Exit::Done)
}

fn list(global: &Global, tenants: &[records::Tenant]) -> Exit {
    if global.json {
        return show::json(&tenants);
    }
    let row = |tenant: &records::Tenant| {
        let state = if tenant.suspended { "suspended" } else { "active" };
        [
            tenant.tenant_id.to_string(),
            tenant.company_id.to_string(),
            state.into(),
            show::or_blank(&tenant.warehouse),
        ]
    };
    show::table(&["TENANT", "COMPANY", "STATE", "OWN WAREHOUSE"], tenants.iter().map(row));
    Exit::Done
}
