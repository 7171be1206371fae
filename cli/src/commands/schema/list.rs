//! `fleet schema list` lists versions.

use anyhow::Result;
use clap::Args;
use fleet_model::{Dataset, TenantId};
use fleet_service::records::{SchemaStatus, SchemaVersion};
use fleet_service::{Fleet, tenants, versions};
use serde_json::Value;

use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
pub struct List {
    /// Only this tenant's [default: all]
    #[arg(long)]
    tenant: Option<TenantId>,
    #[arg(long)]
    dataset: Option<Dataset>,
    /// Only those that wait for a decision
    #[arg(long)]
    pending: bool,
}

impl List {
    pub fn run(self, global: &Global, fleet: &Fleet) -> Result<Exit> {
        let mut listed = Vec::new();
        for tenant in tenants::one_or_all(fleet, self.tenant.as_ref())? {
            listed.extend(versions::all(fleet, &tenant.tenant_id, self.dataset.as_ref())?);
        }
        if self.pending {
            listed.retain(|version| version.status == SchemaStatus::Pending);
        }
        listed.sort_by_key(|version| {
            (version.id.tenant_id.clone(), version.id.dataset.clone(), version.created_at_utc)
        });

        if global.json {
            let described: Vec<Value> =
                listed.iter().map(|version| versions::describe(fleet, version)).collect();
            terminal::json(&described);
        } else if listed.is_empty() {
            say!("No versions.");
        } else {
            terminal::table(
                &["TENANT", "DATASET", "VERSION", "STATUS", "ENTITY", "PROPOSED (UTC)"],
                listed.iter().map(row),
            );
        }
        Ok(Exit::Done)
    }
}

fn row(version: &SchemaVersion) -> [String; 6] {
    [
        version.id.tenant_id.to_string(),
        version.id.dataset.to_string(),
        version.id.schema_version.to_string(),
        version.status.to_string(),
        format!("{} ({})", version.target_entity, version.load_strategy),
        terminal::time(version.created_at_utc),
    ]
}
