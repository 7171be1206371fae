//! Lists what differs between two revisions of a model, and says which of it is breaking.

use serde::Serialize;
use serde_json::{Value, json};

use super::column::ModelColumn;
use super::document::Model;
use crate::contract::{Column, describe_checks, describe_differences};
use crate::entity::widened;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ModelChange {
    pub description: String,
    /// Whether an approved contract or a query may no longer fit.
    pub breaking: bool,
}

impl ModelChange {
    fn safe(description: String) -> Self {
        Self { description, breaking: false }
    }

    fn breaking(description: String) -> Self {
        Self { description, breaking: true }
    }
}

impl Model {
    pub fn changes_to(&self, new: &Self) -> Vec<ModelChange> {
        let mut changes = Vec::new();
        if self.description != new.description {
            changes.push(ModelChange::safe("the description changes".into()));
        }
        let rule_change = describe_differences(&loading_of(self), &loading_of(new), |_| true);
        changes.extend(rule_change.map(ModelChange::breaking));

        for column in &new.columns {
            match self.column(column.name()) {
                Some(old) => changes.extend(column_changes(old, column)),
                None => changes.push(addition(new, column)),
            }
        }
        for column in self.columns.iter().filter(|column| new.column(column.name()).is_none()) {
            changes.push(ModelChange::breaking(format!("{} is removed", column.name())));
        }
        if shared_names(self, new) != shared_names(new, self) {
            changes.push(ModelChange::breaking("the columns are in another order".into()));
        }

        let mut of_checks = describe_checks("check", &self.checks, &new.checks);
        of_checks.extend(describe_checks("file check", &self.file_checks, &new.file_checks));
        changes.extend(of_checks.into_iter().map(ModelChange::breaking));
        changes
    }
}

fn loading_of(model: &Model) -> Value {
    let mut options = json!(model.table_rule());
    options["delete_when"] = json!(model.delete_when);
    options
}

fn shared_names<'a>(model: &'a Model, other: &Model) -> Vec<&'a str> {
    model.columns.iter().map(ModelColumn::name).filter(|name| other.column(name).is_some()).collect()
}

fn addition(model: &Model, column: &ModelColumn) -> ModelChange {
    let name = column.name();
    let data_type = column.data_type();
    if model.needs(column) {
        return ModelChange::breaking(format!("{name} is added as a required {data_type}"));
    }
    ModelChange::safe(format!("{name} is added as an optional {data_type}"))
}

fn column_changes(old: &ModelColumn, new: &ModelColumn) -> Vec<ModelChange> {
    let name = new.name();
    let before = old.data_type();
    let after = new.data_type();
    let mut changes = Vec::new();
    if before != after {
        if widened(before, after) == Some(after) {
            changes.push(ModelChange::safe(format!("{name} widens from {before} to {after}")));
        } else {
            changes.push(ModelChange::breaking(format!("{name} changes from {before} to {after}")));
        }
    }

    let old = json!(old);
    let new = json!(new);
    let is_rule = |field: &str| Column::value_rule_names().any(|rule| rule == field);
    if let Some(differences) = describe_differences(&old, &new, is_rule) {
        changes.push(ModelChange::breaking(format!("{name}: {differences}")));
    }
    // None of these refuses a row or changes a value.
    let is_note = |field: &str| matches!(field, "aliases" | "description" | "references");
    if let Some(differences) = describe_differences(&old, &new, is_note) {
        changes.push(ModelChange::safe(format!("{name}: {differences}")));
    }
    changes
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn model(edit: impl Fn(&mut Value)) -> Model {
        let mut model = json!({"name": "staff", "columns": [
            {"name": "id", "type": "integer"},
            {"name": "pay", "type": "decimal", "precision": 9, "scale": 2},
        ]});
        edit(&mut model);
        serde_json::from_value(model).unwrap()
    }

    #[test]
    fn only_an_optional_column_a_wider_type_or_a_note_is_safe() {
        let columns = |model: &mut Value| model["columns"].as_array_mut().unwrap().clone();
        let added = |model: &mut Value, required: bool| {
            let column = json!({"name": "x", "type": "date", "required": required});
            model["columns"].as_array_mut().unwrap().push(column);
        };
        let cases = [
            (model(|it| added(it, false)), "x is added as an optional date", false),
            (model(|it| added(it, true)), "x is added as a required date", true),
            (model(|it| it["columns"][1]["precision"] = json!(12)), "pay widens from decimal(9,2)", false),
            (model(|it| it["columns"][1]["scale"] = json!(3)), "pay changes from decimal(9,2)", true),
            (model(|it| it["columns"][0]["type"] = json!("string")), "id changes from integer", true),
            (model(|it| it["columns"][0]["aliases"] = json!(["Nr"])), "id: aliases: unset → [\"Nr\"]", false),
            (model(|it| it["columns"][0]["min"] = json!(1)), "id: min: unset → 1", true),
            (model(|it| it["primary_key"] = json!(["id"])), "primary_key: [] → [\"id\"]", true),
            (model(|it| it["columns"] = json!([columns(it)[0]])), "pay is removed", true),
            (model(|it| it["columns"].as_array_mut().unwrap().reverse()), "the columns are in another", true),
            (
                model(|it| it["checks"] = json!([{"name": "c", "expression": "id > 0"}])),
                "check c is added",
                true,
            ),
        ];
        for (new, start, breaking) in cases {
            let changes = model(|_| ()).changes_to(&new);
            assert!(matches!(&changes[..], [only] if only.description.starts_with(start)), "{changes:?}");
            assert_eq!(changes[0].breaking, breaking, "{start}");
        }
        assert_eq!(model(|_| ()).changes_to(&model(|_| ())), []);
    }
}
