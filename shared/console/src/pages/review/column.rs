//! One column on the review page: what its values look like, its options, and what was found in it.

use fleet_engine::MASK;
use fleet_formats::Issue;
use fleet_model::names::grouped;
use fleet_service::masking::Masking;
use maud::{Markup, html};
use serde_json::Value;

use super::form::{self, Field};
use crate::pages::badges::{Tone, badge};
use crate::pages::charts::value_distribution;
use crate::pages::parts::items;

const SAMPLES_SHOWN: usize = 4;

/// What all the columns of one page are shown with.
pub struct Columns<'a> {
    pub contract: &'a Value,
    pub issues: &'a [Issue],
    pub masking: &'a Masking,
    pub is_for_approver: bool,
}

impl Columns<'_> {
    /// `profile` is the column's entry in `data-profile.json`, or null if the profiled file lacks the column.
    pub fn show(&self, index: usize, profile: &Value) -> Markup {
        let column = &self.contract["columns"][index];
        let name = column["source_name"].as_str().unwrap_or_default();
        let is_masked = column["sensitive"] == true || profile["masked"] == true || self.masking.hides(name);
        html! {
            div.column role="group" aria-label=(name) data-column {
                div { h3 { (name) } (tags(profile)) }
                div {
                    @if profile.is_null() {
                        p.muted { "Not in the profiled file." }
                    } @else {
                        (values(profile, is_masked))
                    }
                }
                (self.settings(index, is_masked))
                @for issue in self.issues {
                    @if issue.column.as_deref() == Some(name) && !is_masked { (issue_with_choices(issue)) }
                }
            }
        }
    }

    fn settings(&self, index: usize, is_masked: bool) -> Markup {
        let column = &self.contract["columns"][index];
        let prefix = form::column_prefix(index);
        let inapplicable = form::inapplicable_options(&column["type"]);
        let input = |field: &Field| form::input(&prefix, *field, column, &inapplicable);

        let (details, main): (Vec<Field>, Vec<Field>) =
            form::column_fields().partition(|field| field.form.is_detail);
        let (flags, name_and_type): (Vec<Field>, Vec<Field>) = main.into_iter().partition(Field::is_flag);
        let is_key = items(&self.contract["primary_key"]).contains(&column["target_name"]);
        let is_set = |field: &&Field| column.get(field.name).is_some_and(|value| *value != false);
        let set_details: Vec<&str> = details.iter().filter(is_set).map(|field| field.form.label).collect();
        // A rule may list the column's values.
        let may_see_details = self.is_for_approver || !is_masked;
        html! {
            div.settings {
                div.fields { @for field in &name_and_type { (input(field)) } }
                div.checks {
                    label.check { input type="checkbox" name={ (prefix) "key" } checked[is_key]; "Key" }
                    @for field in &flags { (input(field)) }
                }
                @if may_see_details {
                    details {
                        summary {
                            "Formats and rules"
                            @if !set_details.is_empty() { span.muted { ": " (set_details.join(", ").to_lowercase()) } }
                        }
                        div.fields { @for field in &details { (input(field)) } }
                    }
                }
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

fn values(profile: &Value, is_masked: bool) -> Markup {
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
        p.samples {
            @if is_masked {
                code { (MASK) } span.muted { "masked" }
            } @else {
                @for sample in items(&profile["samples"]).iter().take(SAMPLES_SHOWN) {
                    code { (sample.as_str().unwrap_or_default()) }
                }
            }
        }
    }
}

/// Each choice is a button, which the page's script applies to the column's fields.
fn issue_with_choices(issue: &Issue) -> Markup {
    html! {
        p.alert.wait {
            (issue.message)
            @for choice in &issue.choices {
                " " button.choice type="button" data-choice=(choice) { (describe_choice(choice)) }
            }
        }
    }
}

/// Words a choice of a type and its reading options, such as `Read as date, dd/MM/yyyy`.
fn describe_choice(choice: &Value) -> String {
    let mut parts = Vec::new();
    for (name, value) in choice.as_object().into_iter().flatten() {
        let shown = if name == "formats" { &value[0] } else { value };
        let Some(text) = shown.as_str() else { continue };
        match name.as_str() {
            "type" | "formats" => parts.push(text.to_owned()),
            _ => parts.push(format!("{} “{text}”", name.replace('_', " "))),
        }
    }
    format!("Read as {}", parts.join(", "))
}
