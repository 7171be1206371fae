//! `fleet tenant`.

use anyhow::Result;
use clap::{Args, Subcommand};
use fleet_model::{CompanyId, TenantId, paths};
use fleet_store::records;

use crate::{Exit, Global, show};

#[derive(Subcommand)]
pub enum Tenant {
    /// Let a tenant send files
    #[command(after_help = "Example:\n  fleet tenant add --company acme --tenant acme-north")]
    Add {
        #[arg(long)]
        company: CompanyId,
        #[command(flatten)]
        which: Which,
        /// Another warehouse than the stack's: workgroup/NAME or cluster/ID
        #[arg(long, value_parser = |text: &str| text.parse::<fleet_aws::Address>().map(|_| text.to_owned()))]
        warehouse: Option<String>,
    },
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

impl Tenant {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = if matches!(self, Self::Add { .. }) {
            global.backend_or_new_home()?
        } else {
            global.backend()?
        };
        let (onboarding, services) = (&backend.pipeline().onboarding, &backend.pipeline().services);
        let tenant = match &self {
            Self::List => return Ok(list(global, &records::Tenant::all(&services.registry)?)),
            Self::Add { company, which, warehouse } => onboarding.add_tenant(
                company,
                &which.tenant,
                warehouse.as_deref(),
                &backend.actor(&which.reason)?,
            )?,
            Self::Suspend(which) => {
                onboarding.set_suspended(&which.tenant, true, &backend.actor(&which.reason)?)?
            }
            Self::Resume(which) => {
                onboarding.set_suspended(&which.tenant, false, &backend.actor(&which.reason)?)?
            }
        };
        let landing = paths::tenant_zone("fleet/landing", &tenant.company_id, &tenant.tenant_id);
        match (global.json, tenant.suspended) {
            (true, _) => return Ok(show::json(&tenant)),
            (_, true) => say!("Tenant {} is suspended. Its new uploads are turned away.", tenant.tenant_id),
            (_, false) => {
                say!("Tenant {} can send files to {}", tenant.tenant_id, services.objects.url(&landing))
            }
        }
        Ok(Exit::Done)
    }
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
