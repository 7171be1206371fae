//! `fleet report` compares the tenants' datasets over a period.

use anyhow::Result;
use clap::Args;
use fleet_model::TenantId;
use fleet_model::names::{grouped, listed};
use fleet_service::report::{self, DatasetReport, Since, duration_in_words};

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

/// The JSON has all reasons and columns.
const MAX_LISTED: usize = 5;

#[derive(Args)]
#[command(after_help = "The worst comes first: by the share of refused uploads, then by that of bad rows.

Examples:
  fleet report --since 30d
  fleet report --since 2026-03-01 --tenant acme-north --json")]
pub struct Report {
    /// The uploads received since then: a period such as 12h, 30d or 3mo, or a date
    #[arg(long, value_name = "WHEN", default_value = "30d")]
    since: Since,
    /// Only this tenant [default: all]
    #[arg(long)]
    tenant: Option<TenantId>,
}

impl Report {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let report = report::report(backend.fleet(), self.tenant.as_ref(), self.since, usize::MAX)?;
        let since = terminal::time(report.since_utc);
        if global.json {
            terminal::json(&report);
        } else if report.datasets.is_empty() {
            say!("No upload has been received since {since} UTC, and no dataset is overdue.");
        } else {
            say!("Uploads received since {since} UTC");
            let header = [
                "TENANT",
                "DATASET",
                "UPLOADS",
                "REFUSED",
                "ROWS",
                "BAD ROWS",
                "SIZE",
                "TO LOAD (LONGEST)",
                "LATENESS",
            ];
            terminal::table(&header, report.datasets.iter().map(row_of));
            let datasets = &report.datasets;
            terminal::list(
                "Refusals by reason",
                datasets.iter().filter_map(|it| counts_of(it, &it.refusals)),
            );
            terminal::list(
                "Bad rows by column",
                datasets.iter().filter_map(|it| counts_of(it, &it.bad_rows_by_column)),
            );
        }
        Ok(Exit::Done)
    }
}

fn row_of(dataset: &DatasetReport) -> [String; 9] {
    let counts = &dataset.counts;
    let to_load = dataset
        .seconds_to_load
        .map(|times| format!("{} ({})", duration_in_words(times.median), duration_in_words(times.longest)));
    [
        dataset.tenant_id.to_string(),
        dataset.dataset.to_string(),
        grouped(counts.uploads),
        grouped(counts.refused),
        grouped(counts.rows),
        grouped(counts.bad_rows),
        dataset.size_in_words(),
        to_load.unwrap_or_default(),
        dataset.lateness_in_words(),
    ]
}

fn counts_of(dataset: &DatasetReport, counts: &[(String, u64)]) -> Option<String> {
    let phrases: Vec<String> =
        counts.iter().map(|(name, count)| format!("{name} {}", grouped(*count))).collect();
    (!phrases.is_empty())
        .then(|| format!("{} {}: {}", dataset.tenant_id, dataset.dataset, listed(phrases, MAX_LISTED, ", ")))
}
