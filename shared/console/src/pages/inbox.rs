//! The operator's two lists: what needs attention, and all uploads.

use fleet_model::TenantId;
use fleet_pipeline::status::Summary;
use fleet_pipeline::{Attention, Filter, Need};
use fleet_store::records::Tenant;
use maud::{Markup, html};

use super::layout::{
    badge, dataset_path, empty, number, older, or_blank, page, status_badge, table, time, upload_path,
};
use crate::api::read::cursor;
use crate::call::{Answer, Call};

const KINDS: [(Need, &str, &str); 7] = [
    (Need::Waiting, "Versions to review", "wait"),
    (Need::Held, "Held", "wait"),
    (Need::Failed, "Failed", "bad"),
    (Need::Incomplete, "Tables with records missing", "bad"),
    (Need::Overdue, "Overdue", "bad"),
    (Need::Refused, "Refused this week", "plain"),
    (Need::Undelivered, "Messages not delivered", "plain"),
];
const STATUSES: [(&str, &str); 6] = [
    ("Loaded", "Loaded"),
    ("Rejected", "Refused"),
    ("WaitingForSchemaApproval", "Waiting for approval"),
    ("Uploaded", "Checking"),
    ("AcceptedForEtl", "Accepted"),
    ("StandardEtlFailed", "Load failed"),
];
const MOST_OF_A_KIND: usize = 200;

fn item_row(call: &Call, item: &Attention) -> Markup {
    let Attention { tenant_id, dataset, schema_version, upload_id, batch_id, .. } = item;
    let at_dataset = dataset.as_ref().map(|dataset| dataset_path(tenant_id, dataset));
    let (name, link) = match (upload_id, batch_id, schema_version) {
        (Some(id), ..) if item.kind != Need::Failed || batch_id.is_none() => {
            (id.to_string(), Some(format!("/tenants/{tenant_id}/uploads/{id}")))
        }
        (_, Some(id), _) => (
            upload_id.as_ref().map_or(id.to_string(), ToString::to_string),
            Some(format!("/tenants/{tenant_id}/batches/{id}")),
        ),
        (.., Some(version)) => (
            format!("Review {version}"),
            at_dataset.as_ref().map(|path| format!("{path}/versions/{version}")),
        ),
        _ => (dataset.as_ref().map_or(tenant_id.to_string(), ToString::to_string), at_dataset.clone()),
    };
    // A fault's own words may quote a value.
    let detail = if item.kind == Need::Failed && !call.may_approve() {
        item.detail.split(':').next().unwrap_or_default()
    } else {
        &item.detail
    };
    html! {
        tr {
            td { a href=[link] { (name) } }
            td { (tenant_id) }
            td { a.soft href=[at_dataset] { (or_blank(dataset)) } }
            td { (detail) }
            td { (time(item.since)) }
        }
    }
}

pub fn inbox(call: &Call) -> Answer {
    let items = call.pipeline().attention(None)?;
    let of_kind = |kind: Need| items.iter().filter(move |item| item.kind == kind);
    Ok(page(
        call,
        "Inbox",
        html! {
            header.title { h1 { "Inbox" } p.muted { "All that needs a person, over every tenant. The oldest comes first." } }
            div.tiles { @for (kind, name, tone) in &KINDS[..5] {
                @let count = of_kind(*kind).count();
                a.tile.(if count > 0 { *tone } else { "none" }) href=[(count > 0).then(|| format!("#{kind:?}"))] { strong { (count) } (name) }
            } }
            @if items.is_empty() { (empty("Nothing needs you", "New versions, held and failed uploads, and overdue files will show here.")) }
            @for (kind, name, _) in KINDS.iter().filter(|(kind, ..)| of_kind(*kind).next().is_some()) {
                section id=(format!("{kind:?}")) { h2 { (name) }
                    (table(name, &["What", "Tenant", "Dataset", "Why", "Since"], html! { @for item in of_kind(*kind).take(MOST_OF_A_KIND) { (item_row(call, item)) } }))
                    @if of_kind(*kind).count() > MOST_OF_A_KIND { p.muted { code { "fleet status --attention" } " lists the rest." } }
                }
            }
        },
    ))
}

pub fn flags(summary: &Summary) -> Markup {
    let facts = &summary.facts;
    html! {
        (status_badge(Some(summary.customer_status), facts.held.is_some()))
        @for (_, tone, name) in [(facts.fault.is_some(), "bad", "Failed"), (facts.retracted, "plain", "Retracted"), (facts.superseded, "plain", "Superseded")].iter().filter(|flag| flag.0) {
            (badge(tone, name))
        }
    }
}

pub fn upload_table(uploads: &[Summary]) -> Markup {
    table(
        "Uploads",
        &["Upload", "Status", "Tenant", "Dataset", "#Rows", "#Bad rows", "Arrived"],
        html! {
            @for upload in uploads { tr {
                td { a href=(upload_path(upload)) { (upload.upload_id.as_ref().map_or_else(|| or_blank(&upload.batch_id), ToString::to_string)) } }
                td { (flags(upload)) @if let Some(code) = upload.facts.error_code { small { (code) } } }
                td { (upload.tenant_id) }
                td { a.soft href=(dataset_path(&upload.tenant_id, &upload.dataset)) { (upload.dataset) } " " span.muted { (or_blank(&upload.schema_version)) } }
                td.number { (number(upload.facts.row_count)) }
                td.number { (number(upload.facts.rejected_rows)) }
                td { (time(upload.created_at_utc)) }
            } }
        },
    )
}

pub fn uploads(call: &Call) -> Answer {
    let (tenant, query) = (call.query.parsed::<TenantId>("tenant")?, &call.query);
    let filter =
        Filter { dataset: query.parsed("dataset")?, status: query.parsed("status")?, ..Filter::default() };
    let (listed, tenants) =
        (call.pipeline().list(tenant.as_ref(), &filter, cursor(call)?, 50)?, Tenant::all(call.registry())?);
    Ok(page(
        call,
        "Uploads",
        html! {
            header.title { h1 { "Uploads" } }
            form.fields role="search" {
                label { "Tenant" input name="tenant" list="tenants" value=[query.text("tenant")] placeholder="All" autocomplete="off"; }
                datalist #tenants { @for tenant in &tenants { option value=(tenant.tenant_id) {} } }
                label { "Dataset" input name="dataset" value=[query.text("dataset")] placeholder="All"; }
                label { "Status" select name="status" {
                    option value="" { "All" }
                    @for (value, name) in STATUSES { option value=(value) selected[query.text("status") == Some(value)] { (name) } }
                } }
                button { "Search" }
            }
            section {
                @if listed.items.is_empty() { (empty("No uploads here", "None matches, or none has been sent yet.")) } @else { (upload_table(&listed.items)) }
                (older(call, &listed.next))
            }
        },
    ))
}
