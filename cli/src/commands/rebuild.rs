//! `fleet rebuild` drops a tenant's tables and loads them again from raw.

use anyhow::Result;
use clap::Args;
use fleet_model::TenantId;
use fleet_service::warehouse;
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, prompt, terminal};

#[derive(Args)]
#[command(
    after_help = "The tables are incomplete until every batch is loaded again. Raw is all that is read."
)]
pub struct Rebuild {
    #[arg(long)]
    tenant: TenantId,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Rebuild {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        if !prompt::confirm(&format!("Drop the tables of {} and load them again?", self.tenant))? {
            return Ok(Exit::Done);
        }
        let actor = backend.actor(self.reason.as_deref())?;
        let batches = match &backend {
            Backend::Embedded(home) => fleet_local::rebuild(home, &self.tenant, &actor)?,
            Backend::Deployed(fleet) => warehouse::rebuild(fleet, &self.tenant, &actor)?,
        };
        if global.json {
            terminal::json(&json!({"batches": batches}));
        } else {
            say!("Loading {} from raw.", terminal::count(batches, "batch"));
        }
        executions::finish(global, &backend)
    }
}
