//! `fleet warehouse grant` has the tables that exist already granted to the database roles.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_service::records::Tenant;
use fleet_service::tenants;
use fleet_service::warehouse::{self, Entities};
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, terminal};

#[derive(Args)]
#[command(
    after_help = "Only the loader can grant, so this replays one batch of each table. On a stack, it does not wait."
)]
pub struct Grant {
    /// [default: every tenant]
    #[arg(long)]
    tenant: Option<TenantId>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Grant {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let missing = match backend {
            Backend::Embedded(_) => "The home has no database roles. `fleet warehouse roles` sets them.",
            Backend::Deployed(_) => {
                "The stack's settings have neither `warehouse.readerRoles` nor `warehouse.operatorRoles`."
            }
        };
        ensure!(!warehouse::roles(backend.fleet())?.is_empty(), missing);

        let actor = backend.actor(self.reason.as_deref())?;
        let tables = grant_tables(&backend, self.tenant.as_ref(), Entities::All, &actor)?;
        if global.json {
            terminal::json(&json!({"granting": tables}));
        } else if tables.is_empty() {
            say!("Nothing has been loaded, so there is nothing to grant.");
        } else {
            terminal::list("Granting:", &tables);
        }
        executions::finish_quietly(&backend)
    }
}

/// Starts the loads that grant the tables, and returns each table as `TENANT/ENTITY`.
pub(super) fn grant_tables(
    backend: &Backend,
    tenant: Option<&TenantId>,
    which: Entities,
    actor: &Actor,
) -> Result<Vec<String>> {
    let mut tables = Vec::new();
    for Tenant { tenant_id, .. } in tenants::one_or_all(backend.fleet(), tenant)? {
        let entities = warehouse::grant(backend.fleet(), &tenant_id, which, actor)?;
        tables.extend(entities.iter().map(|entity| format!("{tenant_id}/{entity}")));
    }
    Ok(tables)
}
