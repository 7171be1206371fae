//! One upload or batch, for an operator: what happened to it, and what can be done.

use fleet_model::stage::{Diagnostics, StageStatus};
use fleet_pipeline::status::{Details, Summary};
use fleet_pipeline::{From, Target};
use fleet_store::records::Download;
use maud::{Markup, html};

use super::findings::findings;
use super::inbox::flags;
use super::layout::{
    self, audit_trail, dataset_path, facts, form_token, number, or_blank, table, time, upload_path,
};
use crate::api::read::find;
use crate::call::{Answer, Call, see_other};
use crate::downloads::offered;
use crate::problem::Problem;
use crate::secrecy::Secrecy;

fn timeline(stages: &[Diagnostics]) -> Markup {
    let envelopes =
        stages.iter().filter_map(|run| if let Diagnostics::Envelope(run) = run { Some(run) } else { None });
    html! {
        ol.timeline { @for run in envelopes {
            @let tone = match run.status { StageStatus::Succeeded => "good", StageStatus::Parked => "wait", _ => "bad" };
            @let pairs = run.details.as_object().into_iter().flatten().filter(|(name, _)| *name != "sha256");
            li.(tone) {
                strong { (run.pipeline_stage) } " " (format!("{:?}", run.status).to_lowercase())
                span.muted { " · " (time(run.started_at)) (format!(" · {:.2} s", run.completed_at.duration_since(run.started_at).as_secs_f64())) }
                small { @for (name, value) in pairs { span.pair { (name.replace('_', " ")) " " b { (value.as_str().map_or(value.to_string(), str::to_owned)) } } } }
            }
        } }
    }
}

fn actions(call: &Call, summary: &Summary) -> Markup {
    let (facts, is_published) = (&summary.facts, summary.status.is_published());
    html! {
        form.card.fields method="post" {
            (form_token(call))
            // Enter in the field must not pick an action.
            button hidden disabled {}
            label.wide { "Reason" input name="reason" maxlength="1000" placeholder="Kept in the audit record"; }
            @if facts.held.is_some() {
                button.primary name="action" value="release" { "Release" }
                button.danger name="action" value="discard" data-confirm="Refuse this upload?" { "Discard" }
            } @else { button name="action" value="replay" { "Replay" } }
            @if summary.status.is_refused() { label.check { input type="checkbox" name="even_if_resent"; "Even if resent" } }
            @if is_published && !facts.retracted {
                button.danger name="action" value="retract" data-needs="reason" data-confirm="Take this upload out of the warehouse for good?" { "Retract" }
            }
        }
    }
}

pub fn page(call: &Call) -> Answer {
    let target = find(call)?.ok_or_else(Problem::not_found)?;
    let Details { summary, stages, mut audit, runs, warehouse_error, turned_away, .. } =
        call.pipeline().details(&target)?;
    let (Summary { tenant_id, dataset, facts: known, .. }, here) = (&summary, upload_path(&summary));
    let secrecy = Secrecy::for_caller(call, tenant_id, dataset)?;
    let upload =
        if let Target::Upload(upload) = &target { Some(upload.current(call.registry())?) } else { None };
    let found = upload.as_ref().map(|upload| findings(call, upload, &secrecy)).transpose()?;
    if let Some(id) = &summary.upload_id {
        audit.extend(
            call.registry()
                .all(&Download::all_of(tenant_id, id))?
                .into_iter()
                .map(|download: Download| download.audit),
        );
    }
    audit.sort_by_key(|entry| entry.at_utc);
    let is_moving = |run: &Summary| {
        let rests = run.status.is_refused()
            || matches!(
                run.status,
                fleet_model::Status::WaitingForSchemaApproval | fleet_model::Status::StandardEtlSucceeded
            );
        !rests
            && run.facts.held.is_none()
            && run.facts.fault.is_none()
            && (call.pipeline().etl.warehouse.is_some() || !run.status.is_published())
    };
    let version = summary
        .schema_version
        .as_ref()
        .map(|version| format!("{}/versions/{version}", dataset_path(tenant_id, dataset)));
    let other = |id: &Option<fleet_model::UploadId>| html! { @if let Some(id) = id { a href={ "/tenants/" (tenant_id) "/uploads/" (id) } { (id) } } };
    let places =
        [("Landing", &known.landing_path), ("Raw", &known.raw_path), ("Quarantine", &known.quarantine_path)];
    let name = summary.upload_id.as_ref().map_or_else(|| or_blank(&summary.batch_id), ToString::to_string);
    Ok(layout::page(
        call,
        &name,
        html! { div #upload data-follow[is_moving(&summary) || runs.iter().any(is_moving)] {
            header.title {
                p.crumbs { a href={ "/uploads?tenant=" (tenant_id) } { (tenant_id) } " / " a href=(dataset_path(tenant_id, dataset)) { (dataset) } }
                h1 { (name) " " (flags(&summary)) }
            }
            @if let Some(message) = &known.message { p.alert.bad { strong { (or_blank(&known.error_code)) ". " } (secrecy.message(message)) } }
            @if let Some(hold) = &known.held { p.alert.wait { "Its " (number(Some(hold.rows))) " rows would replace " (number(Some(hold.replaced_rows))) "." } }
            @if let Some(fault) = &known.fault {
                p.alert.bad { strong { (fault.stage) " failed. " } (secrecy.message(&format!("{} {}", fault.message, or_blank(&warehouse_error)))) }
            }
            (facts(&[
                ("Version", html! { @if let Some(path) = &version { a href=(path) { (or_blank(&summary.schema_version)) } } @if known.revision > Some(1) { ", revision " (or_blank(&known.revision)) } }),
                ("Arrived", time(summary.created_at_utc)),
                ("Rows accepted", html! { (number(known.row_count)) }),
                ("Bad rows", html! { (number(known.rejected_rows)) }),
                ("Corrects", other(&known.corrects)),
                ("Superseded by", other(&known.superseded_by)),
            ]))
            @if call.may_approve() { (actions(call, &summary)) }
            @if let Some(found) = found { (found) }
            div.halves {
                section { h2 { "Timeline" } @if stages.is_empty() { p.muted { "No stage has run." } } @else { (timeline(&stages)) } }
                section { h2 { "Artifacts" }
                    p.actions { @for (file, _) in upload.iter().flat_map(|upload| offered(call, upload)) { a.button href={ (here) "/files/" (file) } { (file) } } }
                    dl.places { @for (label, path) in places { @if let Some(path) = path { dt { (label) } dd { code { (path) } } } } }
                }
            }
            @for (title, others) in [("Runs, of which the last accepted one counts", &runs), ("Other packages under this id", &turned_away)] {
                @if !others.is_empty() { section { h2 { (title) }
                    (table(title, &["When", "Status", "#Revision", "Batch or reason"], html! { @for run in others { tr {
                        td { (time(run.created_at_utc)) } td { (flags(run)) } td.number { (or_blank(&run.facts.revision)) }
                        td { @match &run.facts.message { Some(message) => (secrecy.message(message)), None => code { (or_blank(&run.batch_id)) } } }
                    } } }))
                } }
            }
            (audit_trail(&audit))
        } },
    ))
}

pub fn act(call: &Call) -> Answer {
    let (target, pipeline, actor) =
        (find(call)?.ok_or_else(Problem::not_found)?, call.pipeline(), &call.actor());
    match (call.form.text("action"), &target) {
        (Some("replay"), _) => {
            if call.form.text("even_if_resent").is_none()
                && let Some(resend) =
                    pipeline.resends(&call.tenant_id()?, std::slice::from_ref(&target))?.first()
            {
                return Err(Problem::conflict(format!(
                    "{resend} To replay it anyway, tick “Even if resent”."
                )));
            }
            pipeline.replay(&target, From::Landing, actor)?
        }
        (Some("retract"), _) if actor.reason.is_none() => {
            return Err(Problem::invalid("A retraction needs a reason."));
        }
        (Some("retract"), _) => pipeline.retract(&target, actor)?,
        (Some(action @ ("release" | "discard")), Target::Upload(upload)) => pipeline.onboarding.end_hold(
            &upload.landing.tenant_id,
            &upload.landing.upload_id,
            action == "discard",
            actor,
        )?,
        _ => return Err(Problem::invalid("That cannot be done to this upload.")),
    }
    Ok(see_other(&upload_path(&pipeline.summary(&target)?)))
}
