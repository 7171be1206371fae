//! Defines the parts of a contract that hold an expression. The engine parses and types the expressions.
//!
//! The doc comments on [`Check`] and [`Severity`] are published in `docs/schemas/contract.json`.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::column::Column;
use super::fault::Fault;
use super::fields::take_required;
use super::options::is_default;
use super::types::DataType;
use super::value_column::{ValueColumnForm, stored_as_fields};

const DERIVED_FORM: ValueColumnForm =
    ValueColumnForm { name_field: "target_name", further_options: &["load"] };

/// A column whose values are worked out from those before it.
#[derive(Debug, Clone, PartialEq)]
pub struct Derived {
    /// Its name, its type and its rules. The source name repeats the target name.
    pub column: Column,
    pub expression: String,
}

impl Derived {
    pub fn new(name: &str, data_type: DataType, expression: &str) -> Self {
        Self { column: Column::new(name, name, data_type), expression: expression.into() }
    }

    /// The options of a [`Column`] that a derived one has too, besides its name.
    pub fn option_names() -> Vec<&'static str> {
        DERIVED_FORM.options()
    }

    pub fn name(&self) -> &str {
        &self.column.target_name
    }

    fn to_fields(&self) -> Map<String, Value> {
        let mut fields = DERIVED_FORM.write(&self.column);
        fields.insert("expression".into(), json!(self.expression));
        fields
    }

    pub(super) fn from_fields(mut fields: Map<String, Value>) -> (Self, Vec<Fault>) {
        let mut faults = Vec::new();
        let expression = take_required(&mut fields, "expression", &mut faults);
        let column = DERIVED_FORM.read(fields, &mut faults);
        (Self { column, expression }, faults)
    }
}

stored_as_fields!(Derived);

impl JsonSchema for Derived {
    fn schema_name() -> Cow<'static, str> {
        "Derived".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let expression = json!({"description": "SQL over the target names before it.", "type": "string"});
        DERIVED_FORM.schema(generator, json!({"expression": expression}), &["expression"])
    }
}

/// A condition that fails when it is false, and not when it is null.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    /// SQL over target names.
    pub expression: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub severity: Severity,
    /// What the sender is told when it fails.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The row is a bad one, or the file is refused.
    #[default]
    Error,
    /// The upload gets a warning, and goes on.
    Warning,
}

crate::display_as_stored!(Severity);
