//! Shows what has happened to one upload or batch.

use axum::http::StatusCode;
use fleet_model::UploadId;
use fleet_model::names::grouped;
use fleet_model::stage::{Diagnostics, Envelope, StageStatus};
use fleet_service::downloads::{self, OfferedFile};
use fleet_service::masking::Masking;
use fleet_service::status::{self, Details, Summary};
use fleet_service::{Error, listing, targets};
use maud::{Markup, html};

use super::actions;
use super::offers::offers;
use crate::call::Call;
use crate::pages::badges::{self, Tone};
use crate::pages::findings::{Reader, findings};
use crate::pages::parts::{audit_trail, dataset_crumbs, facts, number_or_dash, or_blank, table, time};
use crate::pages::{layout, links};
use crate::response::{Answer, see_other, with_status};

pub fn page(call: &Call) -> Answer {
    render(call, None)
}

/// A refusal shows the page again, as it now is.
pub fn act(call: &Call) -> Answer {
    let target = call.target()?;
    match actions::carry_out(call, &target) {
        Ok(()) => Ok(see_other(&links::of_summary(&status::summary(call.fleet(), &target)?))),
        Err(Error::Invalid(refusal)) => Ok(with_status(StatusCode::CONFLICT, render(call, Some(&refusal))?)),
        Err(error) => Err(error.into()),
    }
}

fn render(call: &Call, refusal: Option<&str>) -> Answer {
    let fleet = call.fleet();
    let target = call.target()?;
    let details = status::details(fleet, &target)?;
    let summary = &details.summary;
    let masking = call.masking(&summary.tenant_id, &summary.dataset)?;

    let mut found = html! {};
    let mut offered = html! {};
    let mut files = Vec::new();
    if let Some(upload) = target.as_upload() {
        let run = targets::current_run(fleet, upload)?;
        found = findings(fleet, &run, &masking, Reader::Operator)?;
        files = downloads::offered(&run, call.grant()?);
        if call.may_approve() {
            offered = offers(fleet, &run)?;
        }
    }
    let mut audit = details.audit.clone();
    if let Some(upload_id) = &summary.upload_id {
        audit.extend(downloads::audit(fleet, &summary.tenant_id, upload_id)?);
    }
    audit.sort_by_key(|entry| entry.at_utc);

    let content = html! {
        @if let Some(refusal) = refusal { p.alert.bad.lines role="alert" { "Nothing was done. " (refusal) } }
        div #upload data-follow[!details.is_wholly_at_rest()] {
            header.title {
                (dataset_crumbs(&summary.tenant_id, &summary.dataset))
                h1 { (summary.name()) " " (badges::of_summary(summary)) }
            }
            (alerts(&details, &masking))
            (offered)
            (main_facts(&details, listing::sender_of(fleet, summary)?))
            @if call.may_approve() && !summary.facts.withdrawn { (actions::buttons(call, summary)) }
            (found)
            div.halves {
                (timeline(&details.stages))
                (artifacts(summary, &files))
            }
            (related("Runs, of which the last accepted one counts", &details.runs, &masking))
            (related("Other packages under this id", &details.turned_away, &masking))
            (audit_trail(&audit))
        }
    };
    Ok(layout::page(call, summary.name(), content))
}

fn alerts(details: &Details, masking: &Masking) -> Markup {
    let facts = &details.summary.facts;
    html! {
        @if let Some(message) = &facts.message {
            p.alert.bad { strong { (or_blank(&facts.error_code)) ". " } (masking.message(message)) }
        }
        @if let Some(hold) = &facts.held {
            p.alert.wait { "It would " (masking.message(&hold.effect())) "." }
        }
        @for orphans in &details.orphans { p.alert.wait { (orphans) "." } }
        @if let Some(fault) = &facts.fault {
            @let cause = format!("{} {}", fault.message, or_blank(&details.warehouse_error));
            p.alert.bad { strong { (fault.stage) " failed. " } (masking.message(&cause)) }
        }
    }
}

fn main_facts(details: &Details, sender: Option<String>) -> Markup {
    let summary = &details.summary;
    let tenant = &summary.tenant_id;
    let version = html! {
        @if let Some(version) = &summary.schema_version {
            a href=(links::version(tenant, &summary.dataset, version)) { (version) }
        }
        @if let Some(revision @ 2..) = summary.facts.revision { ", revision " (revision) }
    };
    let link_to = |id: &Option<UploadId>| {
        html! { @if let Some(id) = id { a href=(links::upload(tenant, id)) { (id) } } }
    };
    facts(&[
        ("File", html! { (or_blank(&summary.facts.file_name)) }),
        ("Sent by", html! { (or_blank(&sender)) }),
        ("Version", version),
        ("Arrived", time(summary.created_at_utc)),
        ("Rows accepted", html! { (number_or_dash(summary.facts.row_count)) }),
        ("Bad rows", html! { (number_or_dash(summary.facts.rejected_rows)) }),
        ("Rows filtered out", html! { @if let Some(rows) = details.filtered_rows { (grouped(rows)) } }),
        (
            "Cells fixed by the sender",
            html! { @if let Some(edits) = &details.edits { (grouped(edits.cells)) } },
        ),
        ("Its load", html! { (or_blank(&summary.facts.changes)) }),
        ("Its retraction", html! { (or_blank(&summary.facts.retraction_changes)) }),
        ("Corrects", link_to(&summary.facts.corrects)),
        ("Superseded by", link_to(&summary.facts.superseded_by)),
    ])
}

fn timeline(stages: &[Diagnostics]) -> Markup {
    html! {
        section {
            h2 { "Timeline" }
            @if stages.is_empty() {
                p.muted { "No stage has run." }
            } @else {
                ol.timeline {
                    @for diagnostics in stages {
                        @if let Diagnostics::Envelope(run) = diagnostics { (timeline_entry(run)) }
                    }
                }
            }
        }
    }
}

fn timeline_entry(run: &Envelope) -> Markup {
    let tone = match run.status {
        StageStatus::Succeeded => Tone::Good,
        StageStatus::Parked => Tone::Wait,
        StageStatus::Refused | StageStatus::Failed => Tone::Bad,
    };
    let seconds = run.completed_at.duration_since(run.started_at).as_secs_f64();
    html! {
        li.(tone) {
            strong { (run.pipeline_stage) } " " (run.status.to_string().to_lowercase())
            span.muted { " · " (time(run.started_at)) (format!(" · {seconds:.2} s")) }
            small {
                @for (name, value) in status::stage_facts(&run.details) {
                    span.pair { (name.replace('_', " ")) " " b { (value) } }
                }
            }
        }
    }
}

fn artifacts(summary: &Summary, files: &[OfferedFile]) -> Markup {
    let facts = &summary.facts;
    let places =
        [("Landing", &facts.landing_path), ("Raw", &facts.raw_path), ("Quarantine", &facts.quarantine_path)];
    html! {
        section {
            h2 { "Artifacts" }
            p.actions {
                @for file in files {
                    a.button href={ (links::of_summary(summary)) "/files/" (file.name) } { (file.name) }
                }
            }
            dl.places {
                @for (label, path) in places {
                    @if let Some(path) = path { dt { (label) } dd { code { (path) } } }
                }
            }
        }
    }
}

/// Lists an upload's runs, or the other packages that came under its id.
fn related(title: &str, others: &[Summary], masking: &Masking) -> Markup {
    let rows = html! {
        @for other in others {
            tr {
                td { (time(other.created_at_utc)) }
                td { (badges::of_summary(other)) }
                td.number { (or_blank(&other.facts.revision)) }
                td {
                    @match &other.facts.message {
                        Some(message) => (masking.message(message)),
                        None => code { (or_blank(&other.batch_id)) },
                    }
                }
            }
        }
    };
    html! {
        @if !others.is_empty() {
            section {
                h2 { (title) }
                (table(title, &["When", "Status", "#Revision", "Batch or reason"], rows))
            }
        }
    }
}
