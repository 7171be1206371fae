//! Runs the dry runs that the console has asked for. On AWS, the table's stream starts a function for each.

use fleet_service::dry_run_jobs;
use fleet_store::Result;
use fleet_store::records::DryRunJob;

use crate::home::Home;

pub fn run_requested_dry_runs(home: &Home) -> Result<()> {
    for tenant in home.tenants_with(DryRunJob::PARTITION)? {
        dry_run_jobs::run_requested(&home.fleet, &tenant)?;
    }
    Ok(())
}
