//! Follows the files that an approval or an amendment has set going, until it is known what became of them.

use fleet_model::Status;
use fleet_service::records::{SchemaStatus, SchemaVersion};
use fleet_service::status::{self, Details};
use fleet_service::{targets, versions};
use maud::{Markup, html};

use super::confirmation::requested_trial;
use crate::call::Call;
use crate::pages::parts::{dataset_crumbs, number_or_dash, or_blank, table};
use crate::pages::{badges, layout, links};
use crate::response::{Answer, see_other};

const MAX_UPLOADS_FOLLOWED: usize = 20;

pub fn outcome(call: &Call) -> Answer {
    let fleet = call.fleet();
    let (version, job) = requested_trial(call)?;
    let id = &version.id;
    if !job.is_confirmed {
        return Ok(see_other(&links::trial(&job)));
    }
    let mut uploads = Vec::new();
    for result in job.results.iter().flatten().flatten().take(MAX_UPLOADS_FOLLOWED) {
        if let Some(target) = targets::find_upload(fleet, &id.tenant_id, &result.upload_id)? {
            uploads.push(status::details(fleet, &target)?);
        }
    }
    let is_under_way =
        version.follow_up.is_some() || uploads.iter().any(|upload| is_under_way(upload, &version));
    let reached_uploads = job.reprocess || version.revision() == 1;
    let totals = job.totals.clone().unwrap_or_default();
    let others_pending = versions::all(fleet, &id.tenant_id, Some(&id.dataset))?;

    let title =
        format!("{} {} is {}", id.dataset, id.schema_version, version.status.to_string().to_lowercase());
    let content = html! {
        div #outcome data-follow[is_under_way] data-decided=(links::trial(&job)) {
            header.title {
                (dataset_crumbs(&id.tenant_id, &id.dataset))
                h1 { (title) @if version.revision() > 1 { ", at revision " (version.revision()) } }
            }
            p.alert.good[!is_under_way].plain[is_under_way] role="status" {
                @if is_under_way { progress aria-label="Working" {} " The files are being checked and loaded." }
                @else {
                    "That is done. The table is " code { "curated." (version.target_entity) } ". "
                    @if !reached_uploads { "The uploads so far were not read again. " }
                    @if totals.table.is_combined_anew { "Its rows are combined by the new key or strategy." }
                }
            }
            @if reached_uploads && !uploads.is_empty() {
                section {
                    h2 { "What became of the files" }
                    (upload_table(&uploads))
                    @if totals.uploads > uploads.len() as u64 {
                        p.muted {
                            "These are " (uploads.len()) " of " (totals.uploads)
                            ", and the others may still be under way. "
                            a href={ (links::uploads_of(&id.tenant_id)) "&dataset=" (id.dataset) } { "All uploads" }
                        }
                    }
                }
            }
            p.actions {
                @for other in others_pending.iter().filter(|other| other.status == SchemaStatus::Pending) {
                    a.button href=(links::review(&other.id)) { "Review " (other.id.schema_version) }
                }
                a.button href=(links::dataset(&id.tenant_id, &id.dataset)) { "All of " (id.dataset) }
                a.button href="/" { "Back to the inbox" }
            }
        }
    };
    Ok(layout::page(call, &title, content))
}

/// An upload still counts as waiting until the execution that the approval has started gets to it.
fn is_under_way(upload: &Details, version: &SchemaVersion) -> bool {
    let summary = &upload.summary;
    let still_waits = summary.status == Status::WaitingForSchemaApproval
        && summary.schema_version.as_ref() == Some(&version.id.schema_version);
    still_waits || !upload.is_wholly_at_rest()
}

fn upload_table(uploads: &[Details]) -> Markup {
    let rows = html! {
        @for Details { summary, runs, .. } in uploads {
            @let facts = &summary.facts;
            tr {
                td { a href=(links::of_summary(summary)) { (summary.name()) } small { (or_blank(&facts.file_name)) } }
                td { (badges::of_summary(summary)) }
                td.number { (number_or_dash(facts.row_count)) }
                td.number { (or_blank(&facts.revision)) }
                td {
                    (or_blank(&facts.changes)) (or_blank(&facts.message))
                    @if facts.message.is_none()
                        && let Some(refusal) = runs.last().and_then(|run| run.facts.message.as_ref())
                    {
                        small { "It keeps its earlier rows, since the new contract refuses it: " (refusal) }
                    }
                }
            }
        }
    };
    table("Outcome", &["Upload", "Status", "#Rows", "#Revision", "In the table"], rows)
}
