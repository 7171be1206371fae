//! Sums up how each tenant's datasets have fared over a period.
//!
//! It reads the list of uploads from the latest back to the period's start, so its cost follows the period and not the
//! history. That list is in the order of `received_at`, by which an upload therefore belongs to a period.

mod figures;
mod lateness;

use std::collections::BTreeMap;
use std::str::FromStr;

use fleet_model::paths::Landing;
use fleet_model::{Dataset, Period, TenantId};
use fleet_store::records::{ListEntry, Policy, Tenant};
use fleet_store::{Page, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;
use serde::Serialize;

use crate::fleet::Fleet;
use crate::targets::{self, Target};
use crate::{overdue, parallel, tenants};
use figures::Tally;

pub use figures::{Counts, DatasetReport, LoadTimes, duration_in_words};
pub use lateness::Lateness;

/// The start of a period that lasts until now.
#[derive(Debug, Clone, Copy)]
pub enum Since {
    Ago(Period),
    /// The day's start in UTC.
    Day(Date),
}

impl FromStr for Since {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let since = text.parse().map(Self::Ago).or_else(|_| text.parse().map(Self::Day));
        since.map_err(|_| "expected a period like 12h, 30d or 3mo, or a date like 2026-03-01")
    }
}

impl Since {
    fn start(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Ago(period) => period.before(now),
            Self::Day(day) => Offset::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MIN),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub since_utc: Timestamp,
    pub until_utc: Timestamp,
    /// The period has been cut short at `since_utc`, since it had more uploads than were to be read.
    #[serde(skip)]
    pub is_cut_short: bool,
    /// The worst comes first.
    pub datasets: Vec<DatasetReport>,
}

type Tallies = BTreeMap<(TenantId, Dataset), Tally>;

/// A dataset is reported if it has had an upload in the period, or is overdue.
pub fn report(
    fleet: &Fleet,
    only_tenant: Option<&TenantId>,
    since: Since,
    max_uploads: usize,
) -> Result<Report> {
    let mut tenants = tenants::one_or_all(fleet, only_tenant)?;
    tenants.retain(|tenant| only_tenant.is_some() || !tenants::is_canary(tenant));
    let now = fleet.now();
    let mut report =
        Report { since_utc: since.start(now), until_utc: now, is_cut_short: false, datasets: Vec::new() };

    let mut tallies = Tallies::new();
    let mut room = max_uploads;
    let mut after: Option<String> = None;
    loop {
        let page: Page<ListEntry> =
            fleet.registry().page(&ListEntry::all_of(only_tenant), after.as_deref())?;
        let mut packages: Vec<Landing> = page.items.into_iter().map(|entry| entry.landing).collect();
        let has_reached_start = packages.last().is_some_and(|last| last.received_at < report.since_utc);
        packages.retain(|package| package.received_at >= report.since_utc && is_of(&tenants, package));
        if let Some(first_left_out) = packages.get(room) {
            report.since_utc = first_left_out.received_at;
            report.is_cut_short = true;
            packages.truncate(room);
        }
        room -= packages.len();
        add_to(&mut tallies, fleet, &packages)?;

        after = page.next;
        if after.is_none() || has_reached_start || report.is_cut_short {
            break;
        }
    }

    let of_tenants = parallel::map(&tenants, |tenant| reports_of(fleet, tenant, &tallies, report.since_utc))?;
    report.datasets = of_tenants.into_iter().flatten().collect();
    report.datasets.sort_by(DatasetReport::worst_first);
    Ok(report)
}

/// `tenants` are in the order of their ids. Anyone who can write to landing can make up an id there.
fn is_of(tenants: &[Tenant], package: &Landing) -> bool {
    tenants.binary_search_by_key(&&package.tenant_id, |tenant| &tenant.tenant_id).is_ok()
}

fn add_to(tallies: &mut Tallies, fleet: &Fleet, packages: &[Landing]) -> Result<()> {
    let records = parallel::map(packages, |package| targets::find_record(fleet, package))?;
    for (package, record) in packages.iter().zip(records) {
        let key = (package.tenant_id.clone(), package.dataset.clone());
        match record {
            // The same upload sent again under another time counts only where its record is.
            Some(Target::Upload(upload)) if upload.landing == *package => {
                tallies.entry(key).or_default().add_upload(&upload, &upload.current(fleet.registry())?);
            }
            Some(Target::UnclaimedRefusal(unclaimed)) => {
                tallies.entry(key).or_default().add_unclaimed(&unclaimed)
            }
            Some(Target::Upload(_) | Target::Batch(_)) | None => {}
        }
    }
    Ok(())
}

fn reports_of(
    fleet: &Fleet,
    tenant: &Tenant,
    tallies: &Tallies,
    since: Timestamp,
) -> Result<Vec<DatasetReport>> {
    let id = &tenant.tenant_id;
    let no_uploads = Tally::default();
    let mut datasets: BTreeMap<Dataset, &Tally> = BTreeMap::new();
    for ((_, dataset), tally) in tallies.iter().filter(|((tenant_id, _), _)| tenant_id == id) {
        datasets.insert(dataset.clone(), tally);
    }
    let overdue = overdue::datasets(fleet.registry(), tenant)?;
    for overdue in &overdue {
        datasets.entry(overdue.policy.dataset.clone()).or_insert(&no_uploads);
    }

    let mut reports = Vec::new();
    for (dataset, tally) in datasets {
        let policy: Option<Policy> = fleet.registry().get(&Policy::key_of(id, &dataset))?;
        let due_at =
            overdue.iter().find(|overdue| overdue.policy.dataset == dataset).map(|overdue| overdue.due_at);
        let lateness = match &policy {
            Some(policy) => Lateness::of(fleet, policy, &tally.arrivals, since, due_at)?,
            None => None,
        };
        reports.push(tally.report(tenant, dataset, lateness));
    }
    Ok(reports)
}
