//! `fleet doctor` sends canary uploads under a tenant of its own, and names the first thing that does not work.

mod canary;

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;
use canary::Canary;

#[derive(Args)]
#[command(after_help = "The canaries stay, under the tenant fleet-doctor. Exits 1 if a check fails.")]
pub struct Doctor {
    /// How long to wait for each step, in seconds
    #[arg(long, default_value = "300")]
    timeout: u64,
}

struct Check {
    name: &'static str,
    run: fn(&mut Canary) -> Result<()>,
    /// Where to look if the check fails.
    advice: &'static str,
    needs_warehouse: bool,
}

/// Each check builds on those before it.
const CHECKS: [Check; 8] = [
    Check {
        name: "the registry takes a tenant",
        run: |canary| canary.register(),
        advice: "Do your credentials have the operators' policy?",
        needs_warehouse: false,
    },
    Check {
        name: "an upload is noticed, profiled and parked",
        run: |canary| canary.send_first(),
        advice: "Does the bucket send its events to EventBridge? Look at the dead-letter queue and the trigger's log.",
        needs_warehouse: false,
    },
    Check {
        name: "approval publishes it",
        run: |canary| canary.approve(),
        advice: "For load-warehouse, check the loader's grants and the COPY role.",
        needs_warehouse: false,
    },
    Check {
        name: "every type arrives intact",
        run: |canary| canary.compare_first(),
        advice: "The operator's database user needs to read the tenant's schemas.",
        needs_warehouse: true,
    },
    Check {
        name: "a correction takes its place",
        run: |canary| canary.send_correction(),
        advice: "This step deletes, merges and removes an export.",
        needs_warehouse: false,
    },
    Check {
        name: "a bad row is quarantined",
        run: |canary| canary.send_bad_row(),
        advice: "Look at the validate function's log.",
        needs_warehouse: false,
    },
    Check {
        name: "registry, bucket and warehouse agree",
        run: |canary| canary.verify(),
        advice: "Run `fleet verify --tenant fleet-doctor`.",
        needs_warehouse: false,
    },
    Check {
        name: "events leave the outbox",
        run: |canary| canary.await_events(),
        advice: "Look at the notify function's log.",
        needs_warehouse: false,
    },
];

impl Doctor {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let has_warehouse = backend.fleet().has_warehouse();
        if !has_warehouse && !global.json {
            say!("The stack has no warehouse, so the checks end at Parquet.");
        }

        let mut canary = Canary::new(&backend, Duration::from_secs(self.timeout))?;
        let mut results = Vec::new();
        let mut exit = Exit::Done;
        for check in CHECKS.iter().filter(|check| has_warehouse || !check.needs_warehouse) {
            let problem = (check.run)(&mut canary).err().map(|error| format!("{error:#}"));
            let advice = problem.as_ref().map(|_| check.advice);
            results.push(
                json!({"check": check.name, "ok": problem.is_none(), "advice": advice, "problem": problem}),
            );
            if !global.json {
                match &problem {
                    None => say!("ok      {}", check.name),
                    Some(problem) => {
                        say!("FAILED  {}\n        {problem}\n        {}", check.name, check.advice)
                    }
                }
            }
            if problem.is_some() {
                exit = Exit::Wrong;
                break;
            }
        }
        if global.json {
            terminal::json(&results);
        }
        Ok(exit)
    }
}
