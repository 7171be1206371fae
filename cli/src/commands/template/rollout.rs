//! `fleet template rollout` amends every contract that came from a template.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::TemplateName;
use fleet_model::names::printable;
use fleet_service::templates::{self, RolledOut, RolloutResult};
use fleet_service::versions::{BreakingConsent, Scope};
use serde_json::{Value, json};

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, print, prompt, terminal};

#[derive(Args)]
pub struct Rollout {
    name: TemplateName,
    /// Report, and amend nothing
    #[arg(long)]
    dry_run: bool,
    /// Judge refused uploads again, and run published ones again from their originals
    #[arg(long)]
    reprocess: bool,
    /// Allow another key, strategy or incompatible type, and rebuild the tables
    #[arg(long)]
    breaking: bool,
    /// Also amend a contract under which a recent upload that was accepted would be refused
    #[arg(long)]
    accept_refusals: bool,
    /// Kept in each version's audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Rollout {
    pub fn run(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let fleet = if self.dry_run { backend.fleet().sandbox() } else { backend.fleet().clone() };
        let question = format!("Amend every contract that came from {}?", self.name);
        ensure!(self.dry_run || prompt::confirm(&question)?, "Nothing was amended.");
        let rollout = templates::Rollout {
            template: &self.name,
            actor: &backend.actor(self.reason.as_deref())?,
            scope: if self.reprocess { Scope::AllUploads } else { Scope::NewUploads },
            breaking: BreakingConsent::by_flag(self.breaking),
            accepts_refusals: self.accept_refusals,
        };

        let mut reports = Vec::new();
        let (mut is_any_amended, mut is_any_left) = (false, false);
        templates::roll_out(&fleet, &rollout, |outcome| {
            if !global.json {
                self.print(&outcome);
            }
            is_any_amended |= outcome.result == RolloutResult::Amended;
            is_any_left |= outcome.result == RolloutResult::Left;
            reports.push(to_json(&outcome));
        })?;
        if global.json {
            terminal::json(&reports);
        } else if reports.is_empty() {
            say!("No approved contract came from {}.", self.name);
        } else if is_any_amended && !self.dry_run {
            say!(
                "If you keep the contracts in files, run `fleet config pull`, or the next apply will undo this."
            );
        }
        let finished = if self.dry_run { Exit::Done } else { executions::finish(global, backend)? };
        Ok(finished.worse(Exit::wrong_if(is_any_left)))
    }

    fn print(&self, outcome: &RolledOut) {
        let id = &outcome.version.id;
        let result = match outcome.result {
            RolloutResult::Left => format!("left as it is. {}", terminal::or_blank(&outcome.obstacle)),
            RolloutResult::UpToDate => "up to date".into(),
            RolloutResult::Amended if self.dry_run => "would be amended".into(),
            RolloutResult::Amended => format!("amended to revision {}", outcome.version.revision()),
        };
        say!("{} {} {}: {result}", id.tenant_id, id.dataset, id.schema_version);
        for change in &outcome.changes {
            say!("    {}", printable(&change.to_string()));
        }
        print::dry_run::effects(&outcome.dry_runs);
    }
}

fn to_json(outcome: &RolledOut) -> Value {
    let id = &outcome.version.id;
    let uploads: Vec<Value> = outcome.dry_runs.iter().map(print::dry_run::effect_to_json).collect();
    json!({
        "tenant_id": id.tenant_id,
        "dataset": id.dataset,
        "schema_version": id.schema_version,
        "result": outcome.result,
        "revision": outcome.version.revision(),
        "changes": outcome.changes,
        "obstacle": outcome.obstacle,
        "uploads": uploads,
    })
}
