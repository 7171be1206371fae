//! The page of one model: its columns and checks, and the datasets that give it rows.

use fleet_model::contract::Column;
use fleet_model::models::{Model, ModelColumn};
use fleet_service::models::{self, Member};
use maud::{Markup, html};
use serde_json::json;

use crate::call::Call;
use crate::pages::badges::{Tone, badge};
use crate::pages::parts::{audit_trail, empty, facts, or_blank, table};
use crate::pages::{layout, links};
use crate::problem::Problem;
use crate::response::Answer;

pub fn page(call: &Call) -> Answer {
    let fleet = call.fleet();
    let current = models::find(fleet, &call.id("model")?)?.ok_or_else(Problem::not_found)?;
    let model = &current.model;
    let members = models::members(fleet, model)?;
    let audit: Vec<_> =
        models::history(fleet, &model.name)?.into_iter().map(|revision| revision.audit).collect();
    // A rule or a check may list the values of a sensitive column.
    let shows_values = call.may_approve() || model.columns.iter().all(|it| !it.column.sensitive);

    let content = html! {
        header.title.spaced data-decided=[call.query.sent("applied_to").map(links::model_edit)] {
            div {
                p.crumbs { a href="/models" { "Models" } }
                h1 { (model.name) }
                @if let Some(description) = &model.description { p { (description) } }
            }
            @if call.may_approve() { a.button href={ (links::MODEL_EDITOR) "?model=" (model.name) } { "Revise" } }
        }
        (facts(&[
            ("View", html! { code { "serving." (model.name) } }),
            ("Revision", html! { (current.revision) }),
            ("Strategy", html! { (model.load_strategy) @if model.history { ", with history" } }),
            ("Key", html! { (model.primary_key.join(", ")) }),
            ("Event time", html! { (or_blank(&model.event_time_column)) }),
            ("Partitions", html! { (model.partition_by.join(", ")) }),
        ]))
        section { h2 { "Columns" } (column_table(model, shows_values)) }
        @if shows_values { (checks(model)) }
        section {
            h2 { "Datasets" }
            @if members.is_empty() { (empty("No dataset yet", "Choose this model among a dataset's policies.")) }
            @else { (member_table(&members)) }
        }
        (audit_trail(&audit))
    };
    Ok(layout::page(call, model.name.as_str(), content))
}

fn column_table(model: &Model, shows_values: bool) -> Markup {
    let rows = html! {
        @for column in &model.columns {
            tr {
                td { code { (column.name()) } small { (or_blank(&column.description)) } }
                td { (column.data_type()) }
                td {
                    @if model.needs(column) { (badge(Tone::Plain, "Required")) }
                    @if column.column.sensitive { (badge(Tone::Wait, "Sensitive")) }
                    @if let Some(other) = &column.references { "Refers to " a href=(links::model(other)) { (other) } }
                    @if shows_values { small { (rules_of(column).join(", ")) } }
                }
                td { (column.aliases.join(", ")) }
            }
        }
    };
    table("Columns", &["Column", "Type", "Rules", "Also known as"], rows)
}

fn rules_of(column: &ModelColumn) -> Vec<String> {
    let options = json!(column.column);
    let names = Column::value_rule_names().filter(|name| !["required", "sensitive"].contains(name));
    names.filter_map(|name| Some(format!("{name} {}", options.get(name)?))).collect()
}

fn checks(model: &Model) -> Markup {
    let rows = html! {
        @for (of_what, checks) in [("Each row", &model.checks), ("The file", &model.file_checks)] {
            @for check in checks {
                tr { td { (check.name) } td { (of_what) } td { (check.severity) } td { code { (check.expression) } } }
            }
        }
        @if let Some(condition) = &model.delete_when {
            tr { td { "delete_when" } td { "Each row" } td { "deletes" } td { code { (condition) } } }
        }
    };
    html! {
        @if !rows.0.is_empty() {
            section { h2 { "Checks" } (table("Checks", &["Name", "Of", "Kind", "Expression"], rows)) }
        }
    }
}

fn member_table(members: &[Member]) -> Markup {
    let rows = html! {
        @for member in members {
            tr {
                td { a href=(links::dataset(&member.tenant_id, &member.dataset)) { (member.dataset) } }
                td { a.soft href=(links::tenant(&member.tenant_id)) { (member.tenant_id) } }
                td {
                    @if member.served { (badge(Tone::Good, "Served")) } @else { (badge(Tone::Wait, "Not served")) }
                    small { (or_blank(&member.reason)) }
                }
            }
        }
    };
    table("Datasets", &["Dataset", "Tenant", "In the view"], rows)
}
