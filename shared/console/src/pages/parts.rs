//! The small parts that many pages share.

use fleet_model::artifacts::Audit;
use fleet_model::names::grouped;
use fleet_model::{Dataset, TenantId};
use jiff::Timestamp;
use maud::{Markup, html};
use serde_json::Value;

use super::links;
use crate::call::Call;

pub fn or_blank(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub fn number_or_dash(count: Option<u64>) -> String {
    count.map_or("–".into(), grouped)
}

/// A number with its noun, such as `1 row` or `1,200 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// The page's script puts the time into the reader's own zone.
pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(at) { (at.strftime("%Y-%m-%d %H:%M UTC")) } }
}

/// The items of a JSON array, or none if the value is no array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Stands where a list would be, if it had anything in it.
pub fn empty(title: &str, text: &str) -> Markup {
    html! { div.empty { strong { (title) } p { (text) } } }
}

/// A heading that starts with `#` stands over numbers. The table's frame scrolls, and so can take the focus.
pub fn table(label: &str, headings: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="region" aria-label=(label) {
            table {
                thead {
                    tr {
                        @for heading in headings {
                            th.number[heading.starts_with('#')] scope="col" { (heading.trim_start_matches('#')) }
                        }
                    }
                }
                tbody { (rows) }
            }
        }
    }
}

/// Rows of a file. Each starts with its number, which `headings` has no cell for.
pub fn sheet(label: &str, headings: Markup, rows: Markup) -> Markup {
    html! {
        div.scroll.sheet tabindex="0" role="region" aria-label=(label) {
            table {
                thead { tr { th.number scope="col" { "Row" } (headings) } }
                tbody { (rows) }
            }
        }
    }
}

/// Enter in a field presses the form's first button. This one stands first where no action may be taken that way.
pub fn no_default_button() -> Markup {
    html! { button hidden disabled {} }
}

/// A row of named values. Those that are empty are left out.
pub fn facts(pairs: &[(&str, Markup)]) -> Markup {
    html! {
        dl.facts {
            @for (name, value) in pairs {
                @if !value.0.is_empty() {
                    div { dt { (name) } dd { (value) } }
                }
            }
        }
    }
}

/// A search by a part of a name, which the query has as `q`.
pub fn name_search(part: &str, hint: &str) -> Markup {
    html! {
        form.fields role="search" {
            label.wide { "Find" input type="search" name="q" value=(part) placeholder=(hint); }
            button { "Search" }
        }
    }
}

pub fn dataset_crumbs(tenant: &TenantId, dataset: &Dataset) -> Markup {
    html! {
        p.crumbs {
            a href=(links::tenant(tenant)) { (tenant) }
            " / "
            a href=(links::dataset(tenant, dataset)) { (dataset) }
        }
    }
}

pub fn audit_trail(audit: &[Audit]) -> Markup {
    let rows = html! {
        @for entry in audit {
            tr {
                td { (time(entry.at_utc)) }
                td { (entry.action) }
                td { (entry.by) }
                td { (or_blank(&entry.reason)) }
            }
        }
    };
    html! {
        @if !audit.is_empty() {
            section {
                h2 { "Who did what" }
                (table("Audit", &["When", "What", "Who", "Why"], rows))
            }
        }
    }
}

/// A link to the same list from `next` on, if the list goes on.
pub fn older_uploads_link(call: &Call, next: Option<&str>) -> Markup {
    let Some(next) = next else { return html! {} };
    let kept = call.query.iter().filter(|(name, _)| *name != "after");
    let query = url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(kept)
        .append_pair("after", next)
        .finish();
    html! { p { a.button href={ "?" (query) } { "Older uploads" } } }
}
