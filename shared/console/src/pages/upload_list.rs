//! The operator's list of uploads, over one tenant or all, and the search in it.

use fleet_model::UploadId;
use fleet_service::records::Tenant;
use fleet_service::status::Summary;
use fleet_service::{Filter, Fleet, Mark, Page, has_part, listing, tenants};
use jiff::civil::Date;
use maud::{Markup, html};

use super::entries::Entries;
use super::parts::{empty, number_or_dash, older_uploads_link, or_blank, table, time};
use super::{badges, layout, links};
use crate::call::Call;
use crate::problem::Result;
use crate::response::{Answer, with_status};

const PAGE_SIZE: usize = 50;
const HELD: &str = "Held";
const RETRACTED: &str = "Retracted";
/// What can be searched for as a status: its stored name, and its label.
const STATUSES: [(&str, &str); 9] = [
    ("", "All"),
    ("Loaded", "Loaded"),
    ("Rejected", "Refused"),
    ("WaitingForSchemaApproval", "Waiting for approval"),
    (HELD, "Held"),
    (RETRACTED, "Retracted"),
    ("Uploaded", "Checking"),
    ("AcceptedForEtl", "Accepted"),
    ("StandardEtlFailed", "Load failed"),
];

pub fn page(call: &Call) -> Answer {
    let mut entries = Entries::new(&call.query);
    let filter = filter_in(&mut entries);
    let mut uploads = Page { items: Vec::new(), next: None };
    if entries.is_sound() {
        uploads = search(call, filter)?;
    }
    let content = html! {
        header.title { h1 { "Uploads" } }
        (search_form(&entries))
        section {
            @if !uploads.items.is_empty() {
                (upload_table(call.fleet(), &uploads.items)?)
            } @else if uploads.next.is_some() {
                (empty("None so far", "None of the uploads that were searched matches. Older ones may."))
            } @else {
                (empty("No uploads here", "None matches, or none has been sent yet."))
            }
            (older_uploads_link(call, uploads.next.as_deref()))
        }
    };
    Ok(with_status(entries.status(), layout::page(call, "Uploads", content)))
}

/// A date that is searched for as text means that day.
fn filter_in(entries: &mut Entries) -> Filter {
    let parse_date = |text: &str| text.parse::<Date>().map_err(|_| "expected a date like 2026-03-31");
    let mark = match entries.text("status") {
        Some(HELD) => Some(Mark::Held),
        Some(RETRACTED) => Some(Mark::Retracted),
        _ => None,
    };
    let day = entries
        .text("q")
        .filter(|text| text.len() == "2026-03-31".len())
        .and_then(|text| parse_date(text).ok());
    Filter {
        text: entries.optional("q").filter(|_| day.is_none()),
        tenant_part: entries.optional("tenant"),
        dataset_part: entries.optional("dataset"),
        status: entries.optional("status").filter(|_| mark.is_none()),
        since: entries.read("since", parse_date).or(day),
        until: entries.read("until", parse_date).or(day),
        mark,
        ..Filter::default()
    }
}

/// A tenant's whole id means that tenant alone, and an upload's whole id finds it however old it is.
fn search(call: &Call, filter: Filter) -> Result<Page<Summary>> {
    let fleet = call.fleet();
    let mut tenants: Vec<Tenant> = tenants::all(fleet)?;
    if let Some(part) = &filter.tenant_part {
        let is_whole = tenants.iter().any(|tenant| tenant.tenant_id.as_str() == part);
        tenants.retain(|it| {
            if is_whole { it.tenant_id.as_str() == part } else { has_part(it.tenant_id.as_str(), part) }
        });
    }
    let only_tenant = match &tenants[..] {
        [] => return Ok(Page { items: Vec::new(), next: None }),
        [only] => Some(&only.tenant_id),
        _ => None,
    };

    let mut page = listing::page(fleet, only_tenant, &filter, call.cursor()?, PAGE_SIZE)?;
    let id: Option<UploadId> = filter.text.as_ref().and_then(|text| text.parse().ok());
    if let Some(id) = id.filter(|_| page.next.is_some() && !call.query.is_set("after")) {
        page.items.retain(|upload| upload.upload_id.as_ref() != Some(&id));
        page.items.splice(0..0, listing::with_id(fleet, &tenants, &id, &filter)?);
    }
    Ok(page)
}

fn search_form(entries: &Entries) -> Markup {
    html! {
        form.fields.search role="search" {
            (entries.typed_input("search", "q", "Find", "", "An id, a file's name or a date"))
            (entries.input("tenant", "Tenant", "", "All"))
            (entries.input("dataset", "Dataset", "", "All"))
            (entries.select("status", "Status", "", &STATUSES))
            (entries.typed_input("date", "since", "From (UTC)", "", ""))
            (entries.typed_input("date", "until", "Until (UTC)", "", ""))
            button { "Search" }
        }
    }
}

pub fn upload_table(fleet: &Fleet, uploads: &[Summary]) -> Result<Markup> {
    let rows = html! {
        @for upload in uploads {
            tr {
                td {
                    a href=(links::of_summary(upload)) { (upload.name()) }
                    @if let Some(name) = &upload.facts.file_name { small { (name) } }
                }
                td {
                    (badges::of_summary(upload))
                    @if let Some(code) = upload.facts.error_code { small { (code) } }
                }
                td {
                    a.soft href=(links::tenant(&upload.tenant_id)) { (upload.tenant_id) }
                    @if let Some(sender) = listing::sender_of(fleet, upload)? { small { (sender) } }
                }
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
    Ok(table("Uploads", &["Upload", "Status", "Sender", "Dataset", "#Rows", "#Bad rows", "Arrived"], rows))
}
