//! The page that compares the tenants' datasets over a period, the worst first.

use fleet_model::TenantId;
use fleet_model::names::grouped;
use fleet_service::report::{self, DatasetReport, Report, Since, duration_in_words};
use maud::{Markup, html};

use super::entries::Entries;
use super::parts::{empty, table, time};
use super::{charts, layout, links};
use crate::call::Call;
use crate::response::{Answer, with_status};

const USUAL_PERIOD: &str = "30d";
/// On AWS, a request has 29 seconds.
const MAX_UPLOADS: usize = 10_000;
const DATASETS_CHARTED: usize = 15;
/// How many reasons and columns are named for each dataset.
const MAX_NAMED: usize = 3;

pub fn page(call: &Call) -> Answer {
    let mut entries = Entries::new(&call.query);
    let since: Option<Since> = match entries.text("since") {
        Some(_) => entries.optional("since"),
        None => USUAL_PERIOD.parse().ok(),
    };
    let tenant: Option<TenantId> = entries.optional("tenant");
    let mut found = None;
    if let Some(since) = since.filter(|_| entries.is_sound()) {
        found = entries.unless_refused(report::report(call.fleet(), tenant.as_ref(), since, MAX_UPLOADS))?;
    }
    let content = html! {
        header.title {
            h1 { "Report" }
            @if let Some(report) = &found { p.muted { "Uploads received since " (time(report.since_utc)) ", the worst dataset first." } }
        }
        form.fields role="search" {
            (entries.input("since", "Since", USUAL_PERIOD, "12h, 30d, 3mo or a date"))
            (entries.input("tenant", "Tenant", "", "All"))
            button { "Show" }
        }
        (entries.alert())
        @if let Some(report) = &found { (sections_of(report)) }
    };
    Ok(with_status(entries.status(), layout::page(call, "Report", content)))
}

fn sections_of(report: &Report) -> Markup {
    if report.datasets.is_empty() {
        return empty(
            "Nothing to report",
            "No upload has been received in this period, and no dataset is overdue.",
        );
    }
    let charted: Vec<&DatasetReport> =
        report.datasets.iter().filter(|it| it.counts.uploads > 0).take(DATASETS_CHARTED).collect();
    let headings = ["Dataset", "#Uploads", "#Refused", "#Bad rows", "Lateness", "#Time to load", "#Size"];
    html! {
        @if report.is_cut_short {
            p.alert.wait {
                "The period has been cut short at its latest " (grouped(MAX_UPLOADS as u64)) " uploads. "
                code { "fleet report" } " reads all."
            }
        }
        @if !charted.is_empty() {
            section { h2 { "What became of the uploads" } (charts::shares_of_uploads(&charted)) }
        }
        section {
            h2 { "Each dataset" }
            (table("Datasets", &headings, html! { @for dataset in &report.datasets { (row_of(dataset)) } }))
        }
    }
}

fn row_of(dataset: &DatasetReport) -> Markup {
    let DatasetReport { tenant_id, counts, .. } = dataset;
    html! {
        tr {
            td {
                a href=(links::dataset(tenant_id, &dataset.dataset)) { (dataset.dataset) }
                small { (tenant_id) }
            }
            td.number { (grouped(counts.uploads)) }
            td.number { (grouped(counts.refused)) (most_frequent(&dataset.refusals)) }
            td.number { (grouped(counts.bad_rows)) " of " (grouped(counts.rows)) (most_frequent(&dataset.bad_rows_by_column)) }
            td { (dataset.lateness_in_words()) }
            td.number {
                @if let Some(times) = dataset.seconds_to_load {
                    (duration_in_words(times.median))
                    small { "at most " (duration_in_words(times.longest)) }
                }
            }
            td.number { (dataset.size_in_words()) }
        }
    }
}

fn most_frequent(counts: &[(String, u64)]) -> Markup {
    html! {
        @for (name, count) in counts.iter().take(MAX_NAMED) { small { (name) ": " (grouped(*count)) } }
        @if counts.len() > MAX_NAMED { small { "and " (counts.len() - MAX_NAMED) " more" } }
    }
}
