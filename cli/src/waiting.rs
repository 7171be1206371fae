//! Waits until a package that has just been sent comes to rest.

use std::time::{Duration, Instant};

use anyhow::Result;
use fleet_model::Status;
use fleet_model::paths::Landing;
use fleet_service::Fleet;
use fleet_service::status::{self, Details, PackageState};

use crate::backend::Backend;
use crate::executions::{report_failures, with_progress_bar};
use crate::terminal;

const FIRST_PAUSE: Duration = Duration::from_millis(200);
const PAUSE_GROWTH: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(3);
/// The same upload sent again under another time never gets a status of its own. After this long, the status of
/// the earlier package under its id is taken for it.
const TIME_TO_BE_NOTICED: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    AtRest,
    /// The upload's version has just been approved, so it may still show as parked, and the wait then goes on.
    AtRestAfterApproval,
}

/// Returns the package's status once it rests, or when `patience` has run out. It has none if nothing took it up.
pub fn await_rest(
    backend: &Backend,
    landing: &Landing,
    until: Until,
    patience: Duration,
) -> Result<Option<Details>> {
    match backend {
        Backend::Embedded(home) => {
            let ran = with_progress_bar(|on_progress| {
                fleet_local::run_for_tenant(home, &landing.tenant_id, on_progress)
            })?;
            report_failures(&ran);
            Ok(status::of_package(&home.fleet, landing)?.details)
        }
        Backend::Deployed(fleet) => poll(fleet, landing, until, patience),
    }
}

fn poll(fleet: &Fleet, landing: &Landing, until: Until, patience: Duration) -> Result<Option<Details>> {
    let bar = terminal::progress("");
    let started = Instant::now();
    let own_path = fleet.url(&landing.root());
    let mut pause = FIRST_PAUSE;
    loop {
        let PackageState { details, is_pending } = status::of_package(fleet, landing)?;
        if let Some(summary) = details.as_ref().map(|details| &details.summary) {
            bar.set_message(summary.status.to_string());
            let is_own = summary.facts.landing_path.as_ref() == Some(&own_path)
                || started.elapsed() > TIME_TO_BE_NOTICED;
            let is_still_parked =
                until == Until::AtRestAfterApproval && summary.status == Status::WaitingForSchemaApproval;
            let has_come_to_rest = is_own && !is_pending && summary.facts.at_rest && !is_still_parked;
            // A fault is reported at once, even while the status may still be that of an earlier package.
            if has_come_to_rest || summary.facts.fault.is_some() {
                return Ok(details);
            }
        }
        if started.elapsed() > patience {
            return Ok(details);
        }
        std::thread::sleep(pause);
        pause = (pause + PAUSE_GROWTH).min(LONGEST_PAUSE);
    }
}
