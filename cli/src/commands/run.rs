//! `fleet run` and `fleet sweep`.

use anyhow::Result;
use clap::Args;
use fleet_store::records::Stray;
use serde_json::json;

use super::status;
use crate::backend::{Backend, outcomes, report_failures, watched};
use crate::{Exit, Global, show};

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
        let home = global.home(!self.no_warehouse)?;
        let ran = watched(|progress| home.run(progress))?;
        let outcomes = outcomes(&home.pipeline, &ran)?;
        if global.json {
            show::json(
                &json!({"uploads": outcomes, "failures": ran.failures, "errors": ran.errors, "strays": ran.strays, "sweep": ran.swept}),
            );
            return Ok(report_failures(&ran));
        }
        if outcomes.is_empty() && ran.failures.is_empty() {
            say!("Nothing new has landed.");
        }
        status::print_outcomes(global, &outcomes);
        show::list("In landing, but in no package:", &ran.strays);
        show::list("Newly overdue:", &ran.swept.overdue_datasets);
        show::list("No manifest after a day:", &ran.swept.missing_manifests);
        Ok(report_failures(&ran))
    }
}

#[derive(Args)]
#[command(after_help = "Exits 1 if something has been restarted three times and is still stalled.")]
pub struct Sweep {
    /// Also list landing and raw, for objects of which no event came
    #[arg(long)]
    full: bool,
}

impl Sweep {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (backend, options) =
            (global.backend()?, fleet_pipeline::Sweep { full: self.full, ..Default::default() });
        let ran = match &backend {
            Backend::Embedded(home) => {
                let undelivered = home.deliver(true)?;
                home.expire()?;
                let mut ran = watched(|progress| home.run_and_sweep(options, progress))?;
                ran.errors.extend(undelivered);
                ran
            }
            Backend::Deployed(pipeline) => fleet_local::Ran::of(pipeline.sweep(options)?),
        };
        let (swept, services) = (&ran.swept, &backend.pipeline().services);
        let mut strays = Vec::new();
        for stray in services.registry.first(&Stray::all(), 100, |_: &Stray| true)? {
            strays.extend(
                services.objects.head(&stray.key)?.map(|_| format!("{}: {}", stray.key, stray.problem)),
            );
        }
        if global.json {
            let mut report = json!(swept);
            report["stray_keys"] = json!(strays);
            show::json(&report);
        } else {
            say!("Open work: {}.", show::count(swept.open, "upload"));
            show::list("Restarted:", &swept.restarted);
            show::list("Stalled, and left for an operator to replay:", &swept.stalled);
            show::list("Waiting too long for an operator:", &swept.overdue_approvals);
            show::list("Newly overdue:", &swept.overdue_datasets);
            show::list(
                "To be purged again:",
                &swept.unfinished_purges.iter().map(ToString::to_string).collect::<Vec<_>>(),
            );
            show::list("No manifest after a day:", &swept.missing_manifests);
            show::list("In landing, but in no package:", &strays);
        }
        Ok(Exit::wrong_if(
            report_failures(&ran) == Exit::Wrong
                || !swept.stalled.is_empty()
                || !swept.unfinished_purges.is_empty(),
        ))
    }
}
