//! The customer's page of one upload: its preview until it is sent, and then what has become of it.

use fleet_model::{CustomerStatus, UploadId, limits, paths};
use fleet_service::customer::{self, UploadStatus};
use fleet_service::masking::Masking;
use fleet_service::records::Upload;
use fleet_service::{cell_edits, downloads, holds, targets};
use maud::{Markup, html};

use super::cell_grid::{self, Editable};
use super::{advice, preview, send_form};
use crate::call::Call;
use crate::pages::findings::{Reader, findings, notes};
use crate::pages::layout::{self, form_token};
use crate::pages::parts::{facts, or_blank, time};
use crate::problem::Result;
use crate::response::Answer;

/// The page's script asks for news after at least this many seconds.
const FOLLOW_WHILE_MOVING: u32 = 0;
const FOLLOW_WHILE_WAITING: u32 = 5;

pub fn upload(call: &Call) -> Answer {
    let status = customer::status(call.fleet(), call.require_customer()?, &call.id("upload")?)?;
    let (body, is_moving) = if status.unconfirmed {
        preview::content(call, &status)?
    } else {
        (outcome(call, &status)?, !status.at_rest)
    };
    let follow_seconds = if is_moving {
        Some(FOLLOW_WHILE_MOVING)
    } else {
        waits_for_operator(&status).then_some(FOLLOW_WHILE_WAITING)
    };

    let content = html! {
        div #upload data-follow=[follow_seconds] {
            header.title {
                p.crumbs { a href="/portal" { "Files" } " / " (status.dataset) }
                h1 { (advice::name_of(&status)) " " (advice::badge_of(&status)) }
            }
            (body)
        }
    };
    Ok(layout::page(call, advice::name_of(&status), content))
}

fn waits_for_operator(status: &UploadStatus) -> bool {
    status.held || status.customer_status == Some(CustomerStatus::WaitingForSchemaApproval)
}

fn outcome(call: &Call, status: &UploadStatus) -> Result<Markup> {
    let fleet = call.fleet();
    let mut is_up_to_sender = false;
    let mut of_rows = html! {};
    if let Some(upload) = customer::upload(fleet, call.require_customer()?, &status.upload_id)? {
        is_up_to_sender = holds::is_up_to_sender(fleet, &upload)?;
        of_rows = rows_section(call, status, &targets::current_run(fleet, &upload)?)?;
    }
    Ok(html! {
        (advice::message(status, is_up_to_sender))
        @if waits_for_operator(status) {
            form.actions method="post" {
                (form_token(call))
                @if is_up_to_sender { button name="action" value="release" { "Load the same rows again" } }
                button name="action" value="withdraw" data-confirm="Withdraw this file? It will never be loaded." {
                    "Withdraw this file"
                }
                span.muted { "If it has a mistake, you can also send a correction below." }
            }
        }
        (main_facts(call, status)?)
        (of_rows)
        @if status.at_rest {
            section { h2 { "Send another file" } (send_form::after(call, status)) }
        }
    })
}

/// What validation found: the cells to fix, the cells that were fixed, and the warnings.
fn rows_section(call: &Call, status: &UploadStatus, run: &Upload) -> Result<Markup> {
    let fleet = call.fleet();
    let Some(report) = run.report.as_ref().filter(|_| status.at_rest) else { return Ok(html! {}) };
    let id = &status.upload_id;
    let bad_cells = cell_edits::bad_cells(fleet, call.require_customer()?, id)?;
    let edits = cell_edits::of_run(fleet, run)?;
    let has_workbook =
        downloads::offered(run, call.grant()?).iter().any(|file| file.name == paths::ERRORS_WORKBOOK);
    Ok(html! {
        @if let Some(bad_cells) = &bad_cells {
            @let editable = Editable { upload_id: id, preview_id: None, bad_cells: Some(bad_cells), edits: &edits };
            (cell_grid::form(call, editable))
            (errors_workbook(id, "Or fix them in your own file", ""))
            (notes("Warnings", &report.findings.warnings, Reader::Customer))
        } @else if status.is_taken_back() {
            (cell_grid::changes(&edits))
        } @else {
            @if has_workbook {
                @let limit = limits::FIXABLE_CELLS;
                @let why = format!("This page can fix up to {limit} single cells, which does not cover these. ");
                (errors_workbook(id, "Fix them in your own file", &why))
            }
            (findings(fleet, run, &Masking::default(), Reader::Customer)?)
            (cell_grid::changes(&edits))
        }
    })
}

fn errors_workbook(id: &UploadId, title: &str, why: &str) -> Markup {
    html! {
        section {
            h2 { (title) }
            p {
                (why)
                "The workbook marks each bad cell. It is only a list, so do not send it back: fix your own file, and \
                 send all of that below as a correction."
            }
            p.actions {
                a.button href={ "/v1/uploads/" (id) "/files/" (paths::ERRORS_WORKBOOK) } { "Download errors.xlsx" }
            }
        }
    }
}

fn main_facts(call: &Call, status: &UploadStatus) -> Result<Markup> {
    let link_to = |id: &Option<UploadId>| -> Result<Markup> {
        Ok(html! { @if let Some(other) = preview::find(call, id.as_ref())? { (advice::link_to(&other)) } })
    };
    let count = |rows: Option<u64>| html! { @if let Some(rows) = rows { (advice::rows(rows)) } };
    Ok(facts(&[
        ("Dataset", html! { (status.dataset) }),
        ("Sent", time(status.created_at_utc)),
        ("Accepted", count(status.row_count)),
        ("With mistakes", count(status.rejected_rows.filter(|rows| *rows > 0))),
        ("What its load did to the table", html! { (or_blank(&status.changes)) }),
        ("Repeats", link_to(&status.repeats)?),
        ("Corrects", link_to(&status.corrects)?),
        ("Corrected by", link_to(&status.superseded_by)?),
        ("Reference", html! { code { (status.upload_id) } }),
    ]))
}
