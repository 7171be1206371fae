//! `fleet recover` brings a registry that is behind its bucket up to date.

use anyhow::{Context, Result};
use clap::Args;
use fleet_local::Home;
use fleet_model::TenantId;
use fleet_service::recovery::{self, Recovered, Recovery};
use fleet_service::tenants;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, terminal};

#[derive(Args)]
#[command(
    after_help = "Run it after the table has been restored to an earlier time, or a home's registry has been lost.
It can be run again, and exits 1 if something is left for you to do."
)]
pub struct Recover {
    /// Only this tenant [default: all]
    #[arg(long)]
    tenant: Option<TenantId>,
    /// Register the tenants that only the bucket knows
    #[arg(long)]
    add_tenants: bool,
    /// The added tenant's own warehouse, as for `fleet tenant add`
    #[arg(long, requires_all = ["tenant", "add_tenants"])]
    warehouse: Option<String>,
    /// Kept in each tenant's audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Recover {
    pub fn run(self, global: &Global) -> Result<Exit> {
        self.warehouse.as_deref().map(tenants::check_warehouse).transpose().context("--warehouse")?;
        let has_no_registry = global.stack.is_none() && Home::has_lost_registry(global.home_path());
        let backend = if has_no_registry && self.add_tenants {
            Backend::create_registry(global)?
        } else {
            Backend::open(global)?
        };
        let options =
            Recovery { only_tenant: self.tenant, adds_tenants: self.add_tenants, warehouse: self.warehouse };
        let actor = backend.actor(self.reason.as_deref())?;
        let recovered = match &backend {
            Backend::Embedded(home) => fleet_local::recover(home, &options, &actor)?,
            Backend::Deployed(fleet) => recovery::recover(fleet, &options, &actor)?,
        };
        report_and_finish(global, &backend, &recovered)
    }
}

pub fn report_and_finish(global: &Global, backend: &Backend, recovered: &Recovered) -> Result<Exit> {
    if global.json {
        terminal::json(recovered);
    } else {
        print_report(recovered);
    }
    Ok(Exit::wrong_if(!recovered.problems.is_empty()).worse(executions::finish_quietly(backend)?))
}

fn print_report(recovered: &Recovered) {
    say!(
        "Recovered {}, {} and {}, and started {}.",
        terminal::count(recovered.versions.len(), "version"),
        terminal::count(recovered.published.len(), "published batch"),
        terminal::count(recovered.refused.len(), "refusal"),
        terminal::count(recovered.started.len(), "upload"),
    );
    terminal::list("Registered:", &recovered.tenants);
    terminal::list(
        "May have been held or refused before. Each that is valid waits for `fleet release`:",
        &recovered.in_doubt,
    );
    if recovered.count() > 0 {
        say!(
            "The bucket has no policies, keys, contacts, suspensions or templates. Set again any that were lost."
        );
    }
    terminal::list("Left for you. Run `fleet recover` again afterwards:", &recovered.problems);
}
