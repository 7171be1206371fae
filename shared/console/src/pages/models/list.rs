//! Lists the business models.

use fleet_service::{has_part, models};
use maud::html;

use crate::call::Call;
use crate::pages::parts::{empty, name_search, or_blank, table, time};
use crate::pages::{layout, links};
use crate::response::Answer;

pub fn list(call: &Call) -> Answer {
    let part = call.query.text("q").unwrap_or_default().trim();
    let mut found = models::all(call.fleet())?;
    found.retain(|current| has_part(current.model.name.as_str(), part));
    let rows = html! {
        @for current in &found {
            @let model = &current.model;
            tr {
                td { a href=(links::model(&model.name)) { (model.name) } small { (or_blank(&model.description)) } }
                td.number { (model.columns.len()) }
                td { (model.load_strategy) }
                td.number { (current.revision) }
                td { (time(current.audit.at_utc)) }
            }
        }
    };
    let content = html! {
        header.title.spaced {
            h1 { "Models" }
            @if call.may_approve() { a.button href=(links::MODEL_EDITOR) { "New model" } }
        }
        (name_search(part, "Part of a model's name"))
        section {
            @if found.is_empty() { (empty("No models here", "A model is your own table, the same for every tenant.")) }
            @else { (table("Models", &["Model", "#Columns", "Strategy", "#Revision", "Applied"], rows)) }
        }
    };
    Ok(layout::page(call, "Models", content))
}
