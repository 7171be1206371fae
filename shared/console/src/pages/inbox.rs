//! The operator's first page: all that needs attention.

use fleet_service::attention::{self, Attention, Need};
use maud::{Markup, html};

use super::badges::Tone;
use super::parts::{empty, or_blank, table, time};
use super::{layout, links};
use crate::call::Call;
use crate::response::Answer;

const MAX_ITEMS_OF_A_KIND: usize = 200;

struct Section {
    kind: Need,
    anchor: &'static str,
    title: &'static str,
    /// A section with a tone also has a tile at the top of the page.
    tile: Option<Tone>,
}

const SECTIONS: [Section; 10] = [
    Section { kind: Need::Waiting, anchor: "Waiting", title: "Versions to review", tile: Some(Tone::Wait) },
    Section { kind: Need::Held, anchor: "Held", title: "Held", tile: Some(Tone::Wait) },
    Section { kind: Need::Unmatched, anchor: "Unmatched", title: "Files that no dataset takes", tile: None },
    Section { kind: Need::Failed, anchor: "Failed", title: "Failed", tile: Some(Tone::Bad) },
    Section {
        kind: Need::Incomplete,
        anchor: "Incomplete",
        title: "Tables with records missing",
        tile: Some(Tone::Bad),
    },
    Section {
        kind: Need::Unserved,
        anchor: "Unserved",
        title: "Left out of their model",
        tile: Some(Tone::Bad),
    },
    Section {
        kind: Need::Orphaned,
        anchor: "Orphaned",
        title: "Rows that refer to nothing",
        tile: Some(Tone::Wait),
    },
    Section { kind: Need::Overdue, anchor: "Overdue", title: "Overdue", tile: Some(Tone::Bad) },
    Section { kind: Need::Refused, anchor: "Refused", title: "Refused this week", tile: None },
    Section { kind: Need::Undelivered, anchor: "Undelivered", title: "Messages not delivered", tile: None },
];

pub fn page(call: &Call) -> Answer {
    let items = attention::list(call.fleet(), None)?;
    let items_of = |section: &Section| -> Vec<&Attention> {
        items.iter().filter(|item| item.kind == section.kind).collect()
    };
    let content = html! {
        header.title {
            h1 { "Inbox" }
            p.muted { "All that needs a person, over every tenant. The oldest comes first." }
        }
        div.tiles { @for section in &SECTIONS { (tile(section, items_of(section).len())) } }
        @if items.is_empty() {
            (empty("Nothing needs you", "New versions, held and failed uploads, and overdue files will show here."))
        }
        @for section in &SECTIONS { (list(call, section, &items_of(section))) }
    };
    Ok(layout::page(call, "Inbox", content))
}

fn tile(section: &Section, count: usize) -> Markup {
    let Some(tone) = section.tile else { return html! {} };
    html! {
        @if count > 0 {
            a.tile.(tone) href={ "#" (section.anchor) } { strong { (count) } (section.title) }
        } @else {
            a.tile.none { strong { (count) } (section.title) }
        }
    }
}

fn list(call: &Call, section: &Section, items: &[&Attention]) -> Markup {
    let rows = html! {
        @for item in items.iter().take(MAX_ITEMS_OF_A_KIND) { (item_row(call, item)) }
    };
    html! {
        @if !items.is_empty() {
            section id=(section.anchor) {
                h2 { (section.title) }
                (table(section.title, &["What", "Tenant", "Dataset", "Why", "Since"], rows))
                @if items.len() > MAX_ITEMS_OF_A_KIND {
                    p.muted { code { "fleet status --attention" } " lists the rest." }
                }
            }
        }
    }
}

fn item_row(call: &Call, item: &Attention) -> Markup {
    let dataset_link = item.dataset.as_ref().map(|dataset| links::dataset(&item.tenant_id, dataset));
    let detail = if call.may_approve() { &item.detail } else { &item.headline };
    html! {
        tr {
            td { (subject(item)) }
            td { (item.tenant_id) }
            td { a.soft href=[dataset_link] { (or_blank(&item.dataset)) } }
            td { (detail) }
            td { (time(item.since)) }
        }
    }
}

/// Names what the item is about, with a link to the page where it is dealt with.
fn subject(item: &Attention) -> Markup {
    let tenant = &item.tenant_id;
    // A failure may be that of another source's batch, whose upload id leads nowhere. A batch id always does.
    let prefers_batch = item.kind == Need::Failed && item.batch_id.is_some();
    if let Some(upload_id) = &item.upload_id
        && !prefers_batch
    {
        return html! { a href=(links::upload(tenant, upload_id)) { (upload_id) } };
    }
    if let Some(batch_id) = &item.batch_id {
        let name = item.upload_id.as_ref().map_or(batch_id.as_str(), |upload_id| upload_id.as_str());
        return html! { a href=(links::batch(tenant, batch_id)) { (name) } };
    }
    match (&item.dataset, &item.schema_version) {
        (Some(dataset), Some(version)) => {
            html! { a href=(links::version(tenant, dataset, version)) { "Review " (version) } }
        }
        (Some(dataset), None) => html! { a href=(links::dataset(tenant, dataset)) { (dataset) } },
        (None, _) => html! { a href=(links::tenant(tenant)) { (tenant) } },
    }
}
