//! Makes one of a file's columns a column of the model, or gives it another reading.

use fleet_engine::proposal::TargetNames;
use fleet_model::contract::{Column, DataType, Part, Topic};
use fleet_model::models::{Model, ModelColumn};
use fleet_service::{Fleet, models};
use serde_json::{Value, json};

use super::form;
use crate::fields::Fields;
use crate::pages::parts::items;
use crate::problem::Result;

/// These say what else a cell may hold, and stay when its column gets another type or spelling.
const KEPT_READING_OPTIONS: [&str; 3] = ["null_values", "time_zone", "formula_text"];

/// The latest revision of the model that the contract names.
pub fn model_of(fleet: &Fleet, contract: &Value) -> Result<Option<Model>> {
    let Some(name) = contract["model"].as_str().and_then(|name| name.parse().ok()) else { return Ok(None) };
    Ok(models::find(fleet, &name)?.map(|revision| revision.model))
}

/// The name of the field that holds the index of the file's column that gives this one of the model.
pub fn field_name(wanted: &ModelColumn) -> String {
    format!("model.{}", wanted.name())
}

pub fn index_of(contract: &Value, source_name: &str) -> Option<usize> {
    items(&contract["columns"]).iter().position(|column| column["source_name"] == source_name)
}

/// The index of the file's column that has this target name.
pub fn giver_of(contract: &Value, name: &str) -> Option<usize> {
    items(&contract["columns"])
        .iter()
        .position(|column| column["target_name"] == name && column["ignore"] != true)
}

/// Applies the form's choices, which were made in the contract as it was `shown`.
pub fn apply(contract: &mut Value, shown: &Value, model: &Model, form: &Fields) {
    for wanted in &model.columns {
        let Some(sent) = form.sent(&field_name(wanted)) else { continue };
        let chosen = sent.parse().ok();
        if chosen != giver_of(shown, wanted.name()) {
            map(contract, model, wanted, chosen);
        }
    }
}

/// Has the column at `chosen` give `wanted`, in the place of any that does now.
pub fn map(contract: &mut Value, model: &Model, wanted: &ModelColumn, chosen: Option<usize>) {
    if let Some(former) = giver_of(contract, wanted.name()) {
        unmap(contract, model, former);
    }
    let Some(index) = chosen else { return };
    unmap(contract, model, index);
    let Some(column) = contract.pointer_mut(&form::pointer_of(Part::Column(index))) else { return };
    let Some(options) = column.as_object_mut() else { return };
    options.insert("target_name".into(), json!(wanted.name()));
    options.retain(|name, _| !["ignore", "load"].contains(&name.as_str()));
    options.insert("type".into(), json!(wanted.column.kind));
    if let DataType::Decimal { precision, scale } = wanted.data_type() {
        options.insert("precision".into(), json!(precision));
        options.insert("scale".into(), json!(scale));
    }
    form::fit_options_to_type(column);
}

/// Takes the model's name and rules from the column at `index`, if it has them. One that was sensitive stays so.
pub fn unmap(contract: &mut Value, model: &Model, index: usize) {
    let column = &contract["columns"][index];
    let Some(given) = column["target_name"].as_str().and_then(|name| model.column(name)) else { return };
    let mut free_names = TargetNames::new(items(&contract["columns"]).len());
    for other in items(&contract["columns"]).iter().chain(items(&contract["derived"])) {
        free_names.reserve(other["target_name"].as_str().unwrap_or_default());
    }
    for other in &model.columns {
        free_names.reserve(other.name());
    }
    let name = free_names.claim(column["source_name"].as_str().unwrap_or_default(), index);

    let rules = json!(given.column);
    let is_models_rule = |option: &str, value: &Value| {
        option != "sensitive"
            && Column::value_rule_names().any(|rule| rule == option)
            && rules[option] == *value
    };
    let Some(options) = form::options_mut(contract, Part::Column(index)) else { return };
    options.retain(|option, value| !is_models_rule(option, value));
    options.insert("target_name".into(), json!(name));
}

/// Gives the column the type and the spelling that `reading` has. Its names and its rules stay.
pub fn take_reading(contract: &mut Value, part: Part, reading: &Value) {
    let Some(column) = contract.pointer_mut(&form::pointer_of(part)) else { return };
    let Some(options) = column.as_object_mut() else { return };
    // The options of an earlier type would otherwise come back, and change this reading.
    options.shift_remove(form::SET_ASIDE);
    for option in Column::OPTIONS.iter().filter(|option| option.topic == Topic::Reading) {
        if let Some(value) = reading.get(option.name) {
            options.insert(option.name.into(), value.clone());
        } else if !KEPT_READING_OPTIONS.contains(&option.name) {
            options.shift_remove(option.name);
        }
    }
    form::fit_options_to_type(column);
}
