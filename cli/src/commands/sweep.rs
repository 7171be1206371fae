//! `fleet sweep` restarts stalled work, and reports what has waited too long.

use anyhow::Result;
use clap::Args;
use fleet_local::{Home, RunReport};
use fleet_service::sweep::{self, Swept};
use serde_json::json;

use crate::backend::Backend;
use crate::executions::{report_failures, with_progress_bar};
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Exits 1 if something has been restarted three times and is still stalled.")]
pub struct Sweep {
    /// Also list the inbox, landing and raw, for objects of which no event came
    #[arg(long)]
    full: bool,
}

impl Sweep {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let options = sweep::Sweep { full: self.full, ..Default::default() };
        let ran = match &backend {
            Backend::Embedded(home) => sweep_home(home, options)?,
            Backend::Deployed(fleet) => RunReport::of(sweep::sweep(fleet, options)?),
        };
        let swept = &ran.swept;
        let strays = sweep::strays(backend.fleet())?;
        if global.json {
            let mut report = json!(swept);
            report["stray_keys"] = json!(strays);
            terminal::json(&report);
        } else {
            print_report(swept, &strays);
        }

        let has_failed = report_failures(&ran) == Exit::Wrong;
        Ok(Exit::wrong_if(has_failed || !swept.stalled.is_empty() || !swept.unfinished_purges.is_empty()))
    }
}

/// A home has no schedule, so its sweep also retries notifications, expires files, and runs what it restarts.
fn sweep_home(home: &Home, options: sweep::Sweep) -> Result<RunReport> {
    let delivery_errors = fleet_local::deliver_all_notifications(home)?;
    fleet_local::expire(home)?;
    let mut ran = with_progress_bar(|on_progress| fleet_local::run_and_sweep(home, options, on_progress))?;
    ran.errors.extend(delivery_errors);
    Ok(ran)
}

fn print_report(swept: &Swept, strays: &[String]) {
    say!("Open work: {}.", terminal::count(swept.open, "upload"));
    terminal::list("Restarted:", &swept.restarted);
    terminal::list("Stalled, and left for an operator to replay:", &swept.stalled);
    terminal::list("Waiting too long for an operator:", &swept.overdue_approvals);
    terminal::list("Newly overdue:", &swept.overdue_datasets);
    terminal::list("To be purged again:", &swept.unfinished_purges);
    terminal::list("No manifest after a day:", &swept.missing_manifests);
    terminal::list("In the inbox, but no dataset takes them:", &swept.unmatched_files);
    terminal::list("In landing, but in no package:", strays);
}
