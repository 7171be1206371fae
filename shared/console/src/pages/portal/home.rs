//! The customer's first page: the form that sends a file, and the files that have been sent.

use std::collections::BTreeSet;

use fleet_model::Dataset;
use fleet_service::customer::{Stage, UploadStatus};
use fleet_service::records::SchemaStatus;
use fleet_service::{datasets, versions};
use maud::{Markup, html};

use super::{advice, send_form};
use crate::api::uploads::requested_page;
use crate::call::Call;
use crate::pages::layout;
use crate::pages::parts::{empty, number_or_dash, older_uploads_link, table, time};
use crate::response::Answer;

pub fn home(call: &Call) -> Answer {
    let tenant = &call.require_customer()?.tenant_id;
    let versions = versions::all(call.fleet(), tenant, None)?;
    let approved = versions.iter().filter(|version| version.status == SchemaStatus::Approved);
    let datasets_with_template: BTreeSet<&Dataset> = approved.map(|version| &version.id.dataset).collect();
    let page = requested_page(call, Stage::Previewed)?;
    let is_any_moving = page.uploads.iter().any(|upload| !upload.at_rest);

    let content = html! {
        header.title {
            h1 { "Send a file" span.muted { " as " (tenant) } }
            p.muted { "You will see how it is read before anything is loaded." }
        }
        (send_form::for_any_dataset(call, &datasets::names(call.fleet(), tenant)?))
        @if !datasets_with_template.is_empty() {
            p.actions {
                span.muted { "Excel templates:" }
                @for dataset in datasets_with_template {
                    a href={ "/v1/datasets/" (dataset) "/template.xlsx" } { (dataset) }
                }
            }
        }
        section #uploads data-follow[is_any_moving] {
            h2 { "Your files" }
            @if page.uploads.is_empty() {
                (empty("No files yet", "What you send will be listed here."))
            } @else {
                (upload_table(&page.uploads))
            }
            (older_uploads_link(call, page.next.as_deref()))
        }
    };
    Ok(layout::page(call, "Files", content))
}

fn upload_table(uploads: &[UploadStatus]) -> Markup {
    let rows = html! {
        @for upload in uploads {
            tr {
                td {
                    (advice::link_to(upload))
                    @if upload.corrects.is_some() { small { "a correction" } }
                }
                td { (advice::badge_of(upload)) }
                td { (upload.dataset) }
                td.number { (number_or_dash(upload.row_count)) }
                td.number { (number_or_dash(upload.rejected_rows)) }
                td { (time(upload.created_at_utc)) }
            }
        }
    };
    table("Your files", &["File", "Status", "Dataset", "#Rows", "#Bad rows", "Sent"], rows)
}
