//! The operator's list of uploads, over one tenant or all.

use fleet_model::TenantId;
use fleet_service::records::Tenant;
use fleet_service::status::Summary;
use fleet_service::{Filter, listing, tenants};
use maud::{Markup, html};

use super::parts::{empty, number_or_dash, older_uploads_link, or_blank, table, time};
use super::{badges, layout, links};
use crate::call::Call;
use crate::fields::Fields;
use crate::response::Answer;

const PAGE_SIZE: usize = 50;
/// The stored name of each status that can be searched for, and its label.
const STATUSES: [(&str, &str); 6] = [
    ("Loaded", "Loaded"),
    ("Rejected", "Refused"),
    ("WaitingForSchemaApproval", "Waiting for approval"),
    ("Uploaded", "Checking"),
    ("AcceptedForEtl", "Accepted"),
    ("StandardEtlFailed", "Load failed"),
];

pub fn page(call: &Call) -> Answer {
    let query = &call.query;
    let tenant: Option<TenantId> = query.parsed("tenant")?;
    let filter =
        Filter { dataset: query.parsed("dataset")?, status: query.parsed("status")?, ..Filter::default() };
    let uploads = listing::page(call.fleet(), tenant.as_ref(), &filter, call.cursor()?, PAGE_SIZE)?;
    let content = html! {
        header.title { h1 { "Uploads" } }
        (search_form(query, &tenants::all(call.fleet())?))
        section {
            @if uploads.items.is_empty() {
                (empty("No uploads here", "None matches, or none has been sent yet."))
            } @else {
                (upload_table(&uploads.items))
            }
            (older_uploads_link(call, uploads.next.as_deref()))
        }
    };
    Ok(layout::page(call, "Uploads", content))
}

fn search_form(query: &Fields, tenants: &[Tenant]) -> Markup {
    html! {
        form.fields role="search" {
            label {
                "Tenant"
                input name="tenant" list="tenants" value=[query.text("tenant")] placeholder="All" autocomplete="off";
            }
            datalist #tenants { @for tenant in tenants { option value=(tenant.tenant_id) {} } }
            label { "Dataset" input name="dataset" value=[query.text("dataset")] placeholder="All"; }
            label {
                "Status"
                select name="status" {
                    option value="" { "All" }
                    @for (status, label) in STATUSES {
                        option value=(status) selected[query.text("status") == Some(status)] { (label) }
                    }
                }
            }
            button { "Search" }
        }
    }
}

pub fn upload_table(uploads: &[Summary]) -> Markup {
    let rows = html! {
        @for upload in uploads {
            tr {
                td { a href=(links::of_summary(upload)) { (upload.name()) } }
                td {
                    (badges::of_summary(upload))
                    @if let Some(code) = upload.facts.error_code { small { (code) } }
                }
                td { (upload.tenant_id) }
                td {
                    a.soft href=(links::dataset(&upload.tenant_id, &upload.dataset)) { (upload.dataset) }
                    " "
                    span.muted { (or_blank(&upload.schema_version)) }
                }
                td.number { (number_or_dash(upload.facts.row_count)) }
                td.number { (number_or_dash(upload.facts.rejected_rows)) }
                td { (time(upload.created_at_utc)) }
            }
        }
    };
    table("Uploads", &["Upload", "Status", "Tenant", "Dataset", "#Rows", "#Bad rows", "Arrived"], rows)
}
