//! Stores and reads a column that has values but no cells in a file: a derived column, or one of a model.
//!
//! In memory such a column is a [`Column`] whose source name is its own name, so that its type and its rules work as
//! those of any other. In JSON it has only the options that are about values, beside some fields of its own.

use schemars::{Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::column::Column;
use super::fault::Fault;
use super::fields::{read_fields, take_required};

/// How one kind of such a column is spelled.
pub(crate) struct ValueColumnForm {
    /// The field that holds the column's name.
    pub name_field: &'static str,
    /// The options of a [`Column`] that it may have besides its type and its rules.
    pub further_options: &'static [&'static str],
}

impl ValueColumnForm {
    pub fn options(&self) -> Vec<&'static str> {
        let mut names = vec!["type", "precision", "scale"];
        names.extend(Column::value_rule_names());
        names.extend(self.further_options);
        names
    }

    pub fn write(&self, column: &Column) -> Map<String, Value> {
        let mut fields = Map::new();
        fields.insert(self.name_field.into(), json!(column.target_name));
        let stored = json!(column);
        for name in self.options() {
            if let Some(value) = stored.get(name) {
                fields.insert(name.into(), value.clone());
            }
        }
        fields
    }

    /// Reads all that can be read of `fields`, from which the kind's own have been taken, and adds a fault for the rest.
    pub fn read(&self, mut fields: Map<String, Value>, faults: &mut Vec<Fault>) -> Column {
        let name: String = take_required(&mut fields, self.name_field, faults);
        let placeholders = json!({"source_name": name, "target_name": name, "type": "string"});
        let (column, option_faults) = read_fields(fields, &self.options(), &placeholders);
        faults.extend(option_faults);
        column
    }

    /// `own_fields` has the schema of each field that the kind adds.
    pub fn schema(&self, generator: &mut SchemaGenerator, own_fields: Value, required: &[&str]) -> Schema {
        let column = <Column as schemars::JsonSchema>::json_schema(generator).to_value();
        let mut properties = json!({self.name_field: {"type": "string"}});
        for name in self.options() {
            properties[name] = column["properties"][name].clone();
        }
        for (name, schema) in own_fields.as_object().into_iter().flatten() {
            properties[name] = schema.clone();
        }
        let required = [&[self.name_field, "type"], required].concat();
        schemars::json_schema!({
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": false,
        })
    }
}

/// Implements serde's traits for a type that has `to_fields` and `from_fields`.
macro_rules! stored_as_fields {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.to_fields().serialize(serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let (value, faults) = Self::from_fields(serde::Deserialize::deserialize(deserializer)?);
                if faults.is_empty() {
                    return Ok(value);
                }
                Err(serde::de::Error::custom($crate::contract::Fault::texts(&faults).join("; ")))
            }
        }
    };
}
pub(crate) use stored_as_fields;
