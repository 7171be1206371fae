//! Runs an operator's dry run or a customer's preview, when the table's stream reports that someone has asked for one.
//!
//! Deployed stacks know this function as `rehearse`, so it keeps that name.

use fleet_functions::{Exit, changed_keys, serve};
use fleet_service::{dry_run_jobs, previews};
use fleet_store::records::{DryRunJob, PreviewJob};

fn main() -> Exit {
    serve(|function, batch: serde_json::Value| {
        for key in changed_keys(&batch, DryRunJob::PARTITION) {
            dry_run_jobs::run(&function.fleet, &key)?;
        }
        for key in changed_keys(&batch, PreviewJob::PARTITION) {
            previews::jobs::run(&function.fleet, &key)?;
        }
        Ok(())
    })
}
