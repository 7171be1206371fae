//! `fleet run` processes what has landed in an embedded home.

use anyhow::Result;
use clap::Args;
use fleet_local::WarehouseMode;
use fleet_service::status;
use serde_json::json;

use crate::backend::open_home;
use crate::executions::{report_failures, with_progress_bar};
use crate::exit::Exit;
use crate::global::Global;
use crate::{print, terminal};

#[derive(Args)]
#[command(
    after_help = "A refusal is an outcome, and exits 0. A stage that fails exits 1, and the next run tries again."
)]
pub struct Run {
    /// Stop at load-ready Parquet. A later run loads it
    #[arg(long)]
    no_warehouse: bool,
}

impl Run {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let warehouse_mode = if self.no_warehouse { WarehouseMode::Disabled } else { WarehouseMode::Enabled };
        let home = open_home(global, warehouse_mode)?;
        let ran = with_progress_bar(|on_progress| fleet_local::run(&home, on_progress))?;
        let outcomes = status::outcomes(&home.fleet, &ran.keys)?;
        if global.json {
            terminal::json(&json!({
                "uploads": outcomes,
                "failures": ran.failures,
                "errors": ran.errors,
                "strays": ran.strays,
                "sweep": ran.swept,
            }));
            return Ok(report_failures(&ran));
        }

        if outcomes.is_empty() && ran.failures.is_empty() {
            say!("Nothing new has landed.");
        }
        print::status::outcomes(global, &outcomes);
        terminal::list("In landing, but in no package:", &ran.strays);
        terminal::list(
            "In the inbox, but no dataset takes them (see `fleet status --attention`):",
            &ran.swept.unmatched_files,
        );
        terminal::list("Newly overdue:", &ran.swept.overdue_datasets);
        terminal::list("No manifest after a day:", &ran.swept.missing_manifests);
        Ok(report_failures(&ran))
    }
}
