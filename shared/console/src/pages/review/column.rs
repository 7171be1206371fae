//! Lists the file's columns: what the values of each look like, its options, and what was found in it.

use fleet_engine::MASK;
use fleet_model::contract::{Control, Part};
use fleet_model::names::grouped;
use maud::{Markup, html};
use serde_json::Value;

use super::form::{Field, Inputs};
use super::view::View;
use crate::pages::badges::{Tone, badge};
use crate::pages::charts::value_distribution;
use crate::pages::parts::{counted, items};

const SAMPLES_SHOWN: usize = 4;
/// A longer list than this gets a search field, and is folded away until the reviewer asks for it.
const MAX_UNFOLDED_COLUMNS: usize = 20;

pub fn section(view: &View) -> Markup {
    let count = view.contract.columns.len();
    let is_long = count > MAX_UNFOLDED_COLUMNS;
    html! {
        section #columns {
            @if is_long {
                input.finder type="search" data-filter placeholder="Find a column" aria-label="Find a column";
            }
            details.fold open[!is_long || view.has_fault_where(|part| matches!(part, Part::Column(_)))] {
                summary { h2 { (counted(count as u64, "column")) } }
                fieldset.columns disabled[view.is_locked] { @for index in 0..count { (show(view, index)) } }
            }
        }
    }
}

/// The column's entry in `data-profile.json`, or null if the profiled file lacks the column.
fn profile_of<'a>(view: &'a View, index: usize) -> &'a Value {
    let position = view.profiled.find(&view.contract.columns[index].source_name);
    position.map_or(&Value::Null, |position| &view.profile["columns"][position])
}

fn is_masked(view: &View, index: usize) -> bool {
    view.hides_values_of(index) || profile_of(view, index)["masked"] == true
}

fn show(view: &View, index: usize) -> Markup {
    let column = &view.contract.columns[index];
    let name = &column.source_name;
    let profile = profile_of(view, index);
    let is_masked = is_masked(view, index);
    let inputs = view.inputs(Part::Column(index));
    // An issue that has choices is one of the questions.
    let issues = view.proposal.iter().filter(|_| view.is_pending() && !is_masked).flat_map(|it| &it.issues);
    let remarks = issues.filter(|issue| issue.column.as_ref() == Some(name) && issue.choices.is_empty());
    html! {
        div.column.is-ignored[column.ignore] role="group" aria-label=(name) data-column {
            div { h3 { (name) } (tags(profile)) }
            div {
                @if !profile.is_null() { (spread(profile, is_masked)) }
                (samples(view, index))
            }
            // A rule may list the column's values.
            (settings(&inputs, view.is_for_approver || !is_masked))
            @for issue in remarks { p.remark.muted { (issue.message) } }
        }
    }
}

/// The fields of a column of the file, or of a derived one without its expression.
pub fn settings(inputs: &Inputs, shows_details: bool) -> Markup {
    let mut fields = inputs.fields();
    fields.retain(|field| !matches!(field.control, Control::Expression));
    let (mut details, main): (Vec<Field>, Vec<Field>) = fields.into_iter().partition(|field| field.is_detail);
    let (flags, name_and_type): (Vec<Field>, Vec<Field>) = main.into_iter().partition(Field::is_flag);
    details.sort_by_key(Field::is_flag);
    let set: Vec<&str> =
        details.iter().filter(|field| inputs.is_set(field)).map(|field| field.label).collect();
    html! {
        div.settings {
            div.fields { (inputs.all(&name_and_type)) }
            div.checks { (inputs.key()) (inputs.all(&flags)) }
            @if shows_details {
                details open[inputs.has_fault_in(&details)] {
                    summary {
                        "Formats and rules"
                        @if !set.is_empty() { span.muted { ": " (set.join(", ").to_lowercase()) } }
                    }
                    div.fields { (inputs.all(&details)) }
                }
                (inputs.other_faults())
            }
        }
    }
}

fn tags(profile: &Value) -> Markup {
    html! {
        p.tags {
            @if let Some(found) = profile["type"].as_str() { span.muted { "reads as " (found) } }
            @if profile["key_candidate"] == true { (badge(Tone::Plain, "could be a key")) }
            @if let Some(kind) = profile["looks_personal"].as_str() { (badge(Tone::Wait, kind)) }
        }
    }
}

fn spread(profile: &Value, is_masked: bool) -> Markup {
    let count = |name: &str| profile[name].as_u64().unwrap_or(0);
    let rows = (count("values") + count("nulls") + count("broken")).max(1);
    html! {
        div.spreads {
            @if !is_masked { (value_distribution(items(&profile["chart"]))) }
            div {
                progress max=(rows) value=(count("values")) aria-label="Share of filled values" {}
                small {
                    ((count("nulls") * 100).div_ceil(rows)) "% empty · "
                    @if profile["distinct_is_exact"] == false { "about " }
                    (grouped(count("distinct"))) " distinct"
                }
            }
        }
    }
}

/// A few of the column's values, from its profile or else from the file's first rows.
pub fn samples(view: &View, index: usize) -> Markup {
    let mut values: Vec<&str> =
        items(&profile_of(view, index)["samples"]).iter().filter_map(Value::as_str).collect();
    if values.is_empty()
        && let Some(sample) = view.sample()
        && let Some(at) =
            sample.names.iter().position(|name| *name == view.contract.columns[index].source_name)
    {
        values =
            sample.rows.iter().map(|row| row.values[at].as_str()).filter(|value| !value.is_empty()).collect();
    }
    html! {
        p.samples {
            @if is_masked(view, index) {
                code { (MASK) } span.muted { "masked" }
            } @else {
                @for value in values.iter().take(SAMPLES_SHOWN) { code { (value) } }
            }
        }
    }
}
