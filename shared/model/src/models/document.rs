//! Defines a model as a whole, reads one that a person wrote, and finds the faults of its form.
//!
//! The doc comments on the struct and its fields are published in `docs/schemas/model.json`.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::column::{COMPANY_COLUMN, ModelColumn, TENANT_COLUMN};
use crate::contract::fields::{parse, read_fields, read_list, take_list};
use crate::contract::{Check, Contract, DELETED, Fault, Field, LoadStrategy, Part, is_default};
use crate::entity::TableRule;
use crate::names::{comparable, quoted};
use crate::{ModelName, json_schema, limits, to_json};

/// The company's own table, which is the same for every tenant.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(transform = crate::json::allow_schema_field)]
pub struct Model {
    /// The name of the view `serving.NAME`.
    pub name: ModelName,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: Option<String>,
    #[serde(default)]
    pub load_strategy: LoadStrategy,
    /// Names of columns, which are then required.
    #[serde(default)]
    pub primary_key: Vec<String>,
    /// In a merge, the row with the greatest value here wins. Every contract must give this column.
    #[serde(default, skip_serializing_if = "is_default")]
    pub event_time_column: Option<String>,
    /// Under `replace`, a file replaces only the rows that have its values here. Every contract must give these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub partition_by: Vec<String>,
    /// In a merge, a row for which this is true deletes its key. If this is unset, each contract may have its own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub delete_when: Option<String>,
    /// Keeps each state of each key, and serves them as `serving.NAME__history`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub history: bool,
    pub columns: Vec<ModelColumn>,
    /// Conditions on each row.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checks: Vec<Check>,
    /// Conditions on `sum`, `count`, `min` and `max` of each file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub file_checks: Vec<Check>,
}

impl Model {
    /// Returns all of the model that can be read, and a fault for each field that cannot.
    pub fn read(bytes: &[u8]) -> (Self, Vec<String>) {
        let mut fields = match parse(bytes) {
            Ok(fields) => fields,
            Err(fault) => return (Self::default(), vec![fault.to_string()]),
        };
        let columns = take_list(&mut fields, "columns");

        let schema = json_schema::<Self>();
        let properties = schema["properties"].as_object().into_iter().flatten();
        let known: Vec<&str> = properties.map(|(name, _)| name.as_str()).collect();
        let placeholders = json!({"name": ModelName::default(), "columns": []});
        let (mut model, mut faults): (Self, _) = read_fields(fields, &known, &placeholders);
        model.columns = read_list(columns, "column", Part::ModelColumn, "name", &mut faults, |_, fields| {
            ModelColumn::from_fields(fields)
        });
        (model, Fault::texts(&faults))
    }

    pub fn column(&self, name: &str) -> Option<&ModelColumn> {
        self.columns.iter().find(|column| column.name() == name)
    }

    pub fn table_rule(&self) -> TableRule {
        self.as_contract().table_rule()
    }

    pub fn fields(&self) -> Vec<Field> {
        let mut fields = self.as_contract().fields();
        fields.retain(|field| field.name != DELETED);
        fields
    }

    /// Whether every contract of the model must give the column.
    pub fn needs(&self, column: &ModelColumn) -> bool {
        let name = &column.column.target_name;
        column.column.required
            || self.primary_key.contains(name)
            || self.event_time_column.as_ref() == Some(name)
            || self.partition_by.contains(name)
    }

    /// The contract of a file that has exactly the model's columns. A model has every fault that this has.
    pub fn as_contract(&self) -> Contract {
        Contract {
            entity: self.name.to_string(),
            load_strategy: self.load_strategy,
            primary_key: self.primary_key.clone(),
            event_time_column: self.event_time_column.clone(),
            partition_by: self.partition_by.clone(),
            delete_when: self.delete_when.clone(),
            history: self.history,
            columns: self.columns.iter().map(|column| column.column.clone()).collect(),
            checks: self.checks.clone(),
            file_checks: self.file_checks.clone(),
            ..Contract::default()
        }
    }

    /// The faults that a model can have and a contract cannot.
    pub fn own_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        let count = self.columns.len();
        if count > limits::MODEL_COLUMNS {
            faults
                .push(format!("there are {count} columns, and a model's limit is {}", limits::MODEL_COLUMNS));
        }
        if to_json(self).len() > limits::MODEL_BYTES {
            faults.push(format!("it is larger than {} bytes, which is the limit", limits::MODEL_BYTES));
        }

        let mut owners: HashMap<String, &str> =
            self.columns.iter().map(|column| (column.name().to_owned(), column.name())).collect();
        for column in &self.columns {
            let name = column.name();
            if [COMPANY_COLUMN, TENANT_COLUMN].contains(&name) {
                faults.push(format!(
                    "column {}: queries across tenants add a column of this name",
                    quoted(name)
                ));
            }
            for alias in &column.aliases {
                let owner = *owners.entry(comparable(alias)).or_insert(name);
                if owner != name {
                    faults.push(format!(
                        "column {}: the alias {} also names {owner}",
                        quoted(name),
                        quoted(alias)
                    ));
                }
            }
        }
        faults
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(model: serde_json::Value) -> (Model, Vec<String>) {
        Model::read(model.to_string().as_bytes())
    }

    #[test]
    fn a_model_reads_back_as_it_is_stored() {
        let pay = json!({"name": "pay", "type": "decimal", "precision": 9, "scale": 2, "min": 0, "aliases": ["Lohn"]});
        let (model, faults) = read(json!({"name": "staff", "columns": [pay]}));

        assert_eq!(faults, [""; 0]);
        assert_eq!(model.columns[0].column.min, Some(json!(0)));
        assert_eq!(serde_json::from_slice::<Model>(&to_json(&model)).unwrap(), model);
    }

    #[test]
    fn every_fault_of_the_form_is_listed() {
        let columns = json!([{"name": "day", "type": "date", "formats": ["dd.MM.yyyy"]}, {"type": "text"}]);
        let (_, faults) = read(json!({"name": "Staff", "key": [], "columns": columns}));

        let starts = [
            "`name`: \"Staff\" is not a model name",
            "unknown field \"key\"",
            "column \"day\": unknown field \"formats\"",
            "column 2: `name` is missing",
            "column 2: `type`: unknown variant",
        ];
        assert_eq!(faults.len(), starts.len(), "{faults:?}");
        for (fault, start) in faults.iter().zip(starts) {
            assert!(fault.starts_with(start), "{fault}");
        }
    }

    #[test]
    fn an_alias_names_one_column_and_no_column_is_called_like_a_tenant() {
        let columns = json!([
            {"name": "tenant_id", "type": "string", "aliases": ["Net Pay"]},
            {"name": "pay", "type": "string", "aliases": ["netpay", "Pay"]},
        ]);
        let (model, _) = read(json!({"name": "staff", "columns": columns}));

        assert_eq!(
            model.own_faults(),
            [
                "column \"tenant_id\": queries across tenants add a column of this name",
                "column \"pay\": the alias \"netpay\" also names tenant_id"
            ]
        );
    }
}
