//! `fleet retract` takes a published upload or batch out of the warehouse.

use anyhow::{Context, Result};
use clap::Args;
use fleet_service::warehouse;
use serde_json::json;

use crate::arguments::Subject;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, prompt, terminal};

#[derive(Args)]
#[command(after_help = "Example:\n  fleet retract --tenant acme-north --upload ID --reason 'test data'")]
pub struct Retract {
    #[command(flatten)]
    subject: Subject,
    /// Kept in raw, beside the package
    #[arg(long)]
    reason: String,
}

impl Retract {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let target =
            self.subject.find(backend.fleet())?.context("Say what to retract: --upload or --batch.")?;
        if !prompt::confirm(&format!("Take {} out of the warehouse for good?", target.name()))? {
            return Ok(Exit::Done);
        }
        warehouse::retract(backend.fleet(), &target, &backend.actor(Some(&self.reason))?)?;
        if global.json {
            terminal::json(&json!({"retracted": target.name()}));
        } else {
            say!("{} is retracted.", target.name());
        }
        executions::finish(global, &backend)
    }
}
