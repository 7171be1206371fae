//! The customer's first page: the form that sends a file, and the files that have been sent.

use std::collections::BTreeSet;

use fleet_model::Dataset;
use fleet_service::customer::UploadStatus;
use fleet_service::records::SchemaStatus;
use fleet_service::versions;
use maud::{Markup, html};

use super::{advice, send_form};
use crate::api::uploads::requested_page;
use crate::call::Call;
use crate::pages::layout;
use crate::pages::parts::{empty, number_or_dash, older_uploads_link, or_blank, table, time};
use crate::response::Answer;

pub fn home(call: &Call) -> Answer {
    let tenant = &call.require_customer()?.tenant_id;
    let versions = versions::all(call.fleet(), tenant, None)?;
    let datasets: BTreeSet<&Dataset> = versions.iter().map(|version| &version.id.dataset).collect();
    let approved = versions.iter().filter(|version| version.status == SchemaStatus::Approved);
    let datasets_with_template: BTreeSet<&Dataset> = approved.map(|version| &version.id.dataset).collect();
    let page = requested_page(call)?;
    let is_any_moving = page.uploads.iter().any(|upload| !upload.at_rest);

    let content = html! {
        header.title {
            h1 { "Send a file" span.muted { " as " (tenant) } }
            p.muted { "Every row is checked. If something is wrong, you are told which cell to fix." }
        }
        (send_form::for_new_upload(call, &datasets))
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
                td { a href={ "/portal/uploads/" (upload.upload_id) } { (upload.upload_id) } }
                td { (advice::badges(upload)) }
                td { (upload.dataset) " " span.muted { (or_blank(&upload.schema_version)) } }
                td.number { (number_or_dash(upload.row_count)) }
                td.number { (number_or_dash(upload.rejected_rows)) }
                td { (time(upload.created_at_utc)) }
            }
        }
    };
    table("Your files", &["Upload", "Status", "Dataset", "#Rows", "#Bad rows", "Sent"], rows)
}
