//! Shows a dry run of the contract under review, which the page calls a trial.

use fleet_service::records::{DryRunJob, DryRunResult};
use fleet_service::{Fleet, dry_run_jobs};
use maud::{Markup, html};

use crate::pages::badges::{Tone, badge};
use crate::pages::links;
use crate::pages::parts::table;

pub fn section(fleet: &Fleet, job: &DryRunJob) -> Markup {
    let is_running = dry_run_jobs::is_running(fleet, job);
    html! {
        section #trial data-follow[is_running] aria-live="polite" {
            h2 { "Trial" }
            @match &job.results {
                None if is_running => p.alert.plain {
                    progress aria-label="Trying" {} " Reading every row. Nothing is published."
                },
                None => p.alert.bad { "The trial did not end in time. " code { "fleet schema try" } " has no limit." },
                Some(Err(fault)) => p.alert.bad { (fault) },
                Some(Ok(results)) if results.is_empty() => p.alert.plain { "There is no upload to try it on." },
                Some(Ok(results)) => (result_table(job, results)),
            }
        }
    }
}

fn result_table(job: &DryRunJob, results: &[DryRunResult]) -> Markup {
    let rows = html! {
        @for result in results {
            tr {
                td { a href=(links::upload(&job.version.tenant_id, &result.upload_id)) { (result.upload_id) } }
                @if let Some(refusal) = &result.refusal {
                    td { (badge(Tone::Bad, "Refused")) }
                    td { (result.summary) small { (refusal) } }
                } @else {
                    td { (badge(Tone::Good, "Accepted")) }
                    td { (result.summary) }
                }
            }
        }
    };
    table("Trial", &["Upload", "Would be", "Rows"], rows)
}
