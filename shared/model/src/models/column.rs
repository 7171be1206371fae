//! Defines one column of a model.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::ModelName;
use crate::contract::fields::take_optional;
use crate::contract::value_column::{ValueColumnForm, stored_as_fields};
use crate::contract::{Column, DataType, Fault};

/// The column of a serving view that names each row's dataset.
pub const DATASET_COLUMN: &str = "_dataset";
/// The two columns that a query across tenants adds.
pub const COMPANY_COLUMN: &str = "company_id";
pub const TENANT_COLUMN: &str = "tenant_id";

const FORM: ValueColumnForm = ValueColumnForm { name_field: "name", further_options: &[] };

#[derive(Debug, Clone, PartialEq)]
pub struct ModelColumn {
    /// Its name, its type and its rules.
    pub column: Column,
    /// Other names by which customers' files know it.
    pub aliases: Vec<String>,
    pub description: Option<String>,
    /// The model whose key each of its values should be.
    pub references: Option<ModelName>,
}

impl ModelColumn {
    pub fn name(&self) -> &str {
        &self.column.target_name
    }

    pub fn data_type(&self) -> DataType {
        self.column.data_type()
    }

    fn to_fields(&self) -> Map<String, Value> {
        let mut fields = FORM.write(&self.column);
        if !self.aliases.is_empty() {
            fields.insert("aliases".into(), json!(self.aliases));
        }
        if let Some(description) = &self.description {
            fields.insert("description".into(), json!(description));
        }
        if let Some(model) = &self.references {
            fields.insert("references".into(), json!(model));
        }
        fields
    }

    pub(super) fn from_fields(mut fields: Map<String, Value>) -> (Self, Vec<Fault>) {
        let mut faults = Vec::new();
        let aliases = take_optional(&mut fields, "aliases", &mut faults);
        let description = take_optional(&mut fields, "description", &mut faults);
        let references = take_optional(&mut fields, "references", &mut faults);
        let column = FORM.read(fields, &mut faults);
        (Self { column, aliases, description, references }, faults)
    }
}

stored_as_fields!(ModelColumn);

impl JsonSchema for ModelColumn {
    fn schema_name() -> Cow<'static, str> {
        "ModelColumn".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let own_fields = json!({
            "aliases": {
                "description": "Other names by which customers' files know the column.",
                "type": "array",
                "items": {"type": "string"},
            },
            "description": {"type": "string"},
            "references": {"description": "The model whose key each value should be.", "type": "string"},
        });
        FORM.schema(generator, own_fields, &[])
    }
}
