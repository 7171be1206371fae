//! The customer's page of one upload: its verdict, the cells to fix, and the form for a correction.

use fleet_model::{CustomerStatus, UploadId};
use fleet_service::customer::{self, UploadStatus};
use fleet_service::masking::Masking;
use fleet_service::{downloads, targets};
use maud::{Markup, html};

use super::{advice, send_form};
use crate::call::Call;
use crate::pages::findings::findings;
use crate::pages::layout;
use crate::pages::parts::{facts, number_or_dash, or_blank, time};
use crate::response::Answer;

/// The page's script asks for news after this many seconds.
const FOLLOW_WHILE_MOVING: u32 = 1;
const FOLLOW_WHILE_WAITING: u32 = 5;

pub fn upload(call: &Call) -> Answer {
    let fleet = call.fleet();
    let tenant = call.require_customer()?;
    let id: UploadId = call.id("upload")?;
    let status = customer::status(fleet, tenant, &id)?;
    let run = match customer::upload(fleet, tenant, &id)? {
        Some(upload) => Some(targets::current_run(fleet, &upload)?),
        None => None,
    };
    let package = run.as_ref().and_then(|run| run.package.as_ref());
    let file_name = package.map_or("Your file", |package| &package.manifest.data_file.file_name);

    let waits_for_operator =
        status.held || status.customer_status == Some(CustomerStatus::WaitingForSchemaApproval);
    let follow_seconds = if !status.at_rest {
        Some(FOLLOW_WHILE_MOVING)
    } else if waits_for_operator {
        Some(FOLLOW_WHILE_WAITING)
    } else {
        None
    };

    let content = html! {
        div #upload data-follow=[follow_seconds] {
            header.title {
                p.crumbs { a href="/portal" { "Files" } " / " (status.upload_id) }
                h1 { (file_name) " " (advice::badges(&status)) }
            }
            (advice::message(&status))
            (main_facts(&status))
            @if let Some(run) = &run {
                @if status.rejected_rows > Some(0) {
                    p.actions {
                        @for file in downloads::offered(run, call.grant()?) {
                            a.button href={ "/v1/uploads/" (status.upload_id) "/files/" (file.name) } {
                                "Download " (file.name)
                            }
                        }
                    }
                }
                (findings(fleet, run, &Masking::default())?)
                @if status.at_rest && !waits_for_operator {
                    section {
                        h2 { "Send a correction" }
                        p.muted { "It takes the place of this file, so send all rows again." }
                        (send_form::for_correction(call, &status))
                    }
                }
            }
        }
    };
    Ok(layout::page(call, status.upload_id.as_str(), content))
}

fn main_facts(status: &UploadStatus) -> Markup {
    let link_to = |id: &Option<UploadId>| {
        html! { @if let Some(id) = id { a href={ "/portal/uploads/" (id) } { (id) } } }
    };
    facts(&[
        ("Dataset", html! { (status.dataset) " " (or_blank(&status.schema_version)) }),
        ("Sent", time(status.created_at_utc)),
        ("Rows accepted", html! { (number_or_dash(status.row_count)) }),
        ("Bad rows", html! { (number_or_dash(status.rejected_rows)) }),
        ("Rows of the table", html! { (or_blank(&status.changes)) }),
        ("Corrects", link_to(&status.corrects)),
        ("Corrected by", link_to(&status.superseded_by)),
    ])
}
