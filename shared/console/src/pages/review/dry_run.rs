//! Shows a dry run of the contract under review, which the page calls a trial.

use fleet_service::records::{DryRunJob, DryRunResult};
use fleet_service::{Fleet, dry_run_jobs};
use maud::{Markup, html};

use super::form;
use crate::pages::badges::{Tone, badge};
use crate::pages::links;
use crate::pages::parts::table;

/// The review page keeps this up to date from the trial's own page, which is far smaller.
pub fn section(fleet: &Fleet, job: &DryRunJob) -> Markup {
    html! {
        section #trial data-follow[dry_run_jobs::is_running(fleet, job)] data-follow-at=(links::trial(job))
            tabindex="-1" aria-live="polite" {
            h2 { "What becomes of the files" }
            @match &job.results {
                None if dry_run_jobs::is_running(fleet, job) => p.alert.plain {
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
                td {
                    a href=(links::upload(&job.version.tenant_id, &result.upload_id)) { (result.upload_id) }
                    @if let Some(name) = &result.file_name { small { (name) } }
                }
                td {
                    @if result.refusal.is_some() { (badge(Tone::Bad, "Refused")) }
                    @else { (badge(Tone::Good, "Accepted")) }
                }
                td {
                    (result.summary)
                    @for text in result.refusal.iter().chain(&result.warnings) { small { (form::in_page_words(text)) } }
                }
            }
        }
    };
    table("Trial", &["Upload", "Would be", "Rows"], rows)
}
