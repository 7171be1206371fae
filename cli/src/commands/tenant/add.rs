//! `fleet tenant add` registers one tenant, or each in a table.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use fleet_model::{CompanyId, TenantId};
use fleet_service::contacts::{self, ContactChange};
use fleet_service::{Error, Setting, tenants};

use super::print;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{roster, terminal};

#[derive(Args)]
#[command(after_help = "Examples:
  fleet tenant add --company acme --tenant acme-north
  fleet tenant add --company acme --tenant acme-south --warehouse postgres
  fleet tenant add --from tenants.csv")]
pub struct Add {
    #[arg(long, required_unless_present = "from")]
    company: Option<CompanyId>,
    #[arg(long, required_unless_present = "from")]
    tenant: Option<TenantId>,
    /// In a home, `postgres` for the server in FLEET_POSTGRES_URL. In a stack, another workgroup/NAME or cluster/ID
    #[arg(long)]
    warehouse: Option<String>,
    /// A table in any of the five formats, with company_id and tenant_id, and optionally warehouse and email
    #[arg(long, value_name = "FILE", conflicts_with_all = ["company", "tenant", "warehouse"])]
    from: Option<PathBuf>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Add {
    pub fn run(self, global: &Global) -> Result<Exit> {
        if let Some(path) = &self.from {
            return self.add_all(global, path);
        }
        let (company, tenant) = self.company.zip(self.tenant).context("Give --company and --tenant.")?;
        // The parser of the arguments would repeat the text, which may be a server's address with its password.
        self.warehouse.as_deref().map(tenants::check_warehouse).transpose().context("--warehouse")?;
        let backend = Backend::open_or_create(global)?;
        let actor = backend.actor(self.reason.as_deref())?;
        let added = tenants::add(backend.fleet(), &company, &tenant, self.warehouse.as_deref(), &actor)?;
        print::one(global, backend.fleet(), &added);
        Ok(Exit::Done)
    }

    /// A tenant that the registry refuses is reported, and the others are still added.
    fn add_all(&self, global: &Global, path: &Path) -> Result<Exit> {
        let entries = roster::read(path)?;
        let backend = Backend::open_or_create(global)?;
        let fleet = backend.fleet();
        let actor = backend.actor(self.reason.as_deref())?;
        let mut added = Vec::new();
        for entry in &entries {
            match tenants::add(fleet, &entry.company, &entry.tenant, entry.warehouse.as_deref(), &actor) {
                Ok(tenant) => added.push(tenant),
                Err(Error::Invalid(problem)) => {
                    terminal::warn(&format!("error: {problem}"));
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
            if let Some(email) = &entry.email {
                let change = ContactChange { email: Setting::Set(email.clone()), ..ContactChange::default() };
                contacts::set(fleet, &entry.tenant, &change, &actor)?;
            }
        }
        print::list(global, &added);
        Ok(Exit::wrong_if(added.len() < entries.len()))
    }
}
