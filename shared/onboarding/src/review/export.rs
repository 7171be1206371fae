//! A contract in other people's terms. Each describes the published records, under their target names.

use fleet_etl::sql::{Dialect, Sql};
use fleet_model::contract::{Column, Contract, DataType};
use fleet_model::entity::Shape;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use serde_json::{Map, Value, json};

/// An object without its null fields.
fn present(object: Value) -> Value {
    let fields = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    Value::Object(fields.map(|(name, value)| (name.clone(), value.clone())).collect())
}

/// The rules that both standards spell alike. A bound or a list that is written in the file's own
/// spelling would be wrong of the published values, and is left out.
fn constraints(column: &Column) -> Value {
    let bound =
        |value: &Option<Value>| value.clone().filter(|value| value.is_number() && column.kind.is_numeric());
    present(json!({
        "minimum": bound(&column.min),
        "maximum": bound(&column.max),
        "minLength": column.min_length,
        "maxLength": column.max_length,
        "pattern": column.pattern.as_ref().map(|pattern| format!("^(?:{pattern})$")),
    }))
}

fn allowed_values(column: &Column) -> Option<Vec<Value>> {
    let is_as_published = |value: &Value| match column.data_type() {
        DataType::String => value.is_string(),
        _ => value.is_number() && column.kind.is_numeric(),
    };
    column.allowed_values.clone().filter(|values| values.iter().all(is_as_published))
}

/// For one line of `records.jsonl`.
pub fn json_schema(contract: &Contract) -> Value {
    let property = |column: &Column| {
        let (kind, format) = match column.data_type() {
            DataType::String => (Some("string"), None),
            DataType::Integer => (Some("integer"), None),
            DataType::Decimal { .. } | DataType::Float => (Some("number"), None),
            DataType::Boolean => (Some("boolean"), None),
            DataType::Date => (Some("string"), Some("date")),
            // The `time` format demands an offset, which a time of day does not have.
            DataType::Time => (Some("string"), None),
            DataType::Timestamp => (Some("string"), Some("date-time")),
            DataType::Json => (None, None),
        };
        let is_nullable = !contract.requires(column);
        let mut property = present(json!({
            "title": column.source_name,
            "type": kind.map(|kind| if is_nullable { json!([kind, "null"]) } else { json!(kind) }),
            "format": format,
            "enum": allowed_values(column).map(|values| [values, is_nullable.then_some(Value::Null).into_iter().collect()].concat()),
        }));
        for (name, value) in constraints(column).as_object().into_iter().flatten() {
            property[name] = value.clone();
        }
        (column.target_name.clone(), property)
    };
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": contract.entity,
        "type": "object",
        "properties": contract.published().map(property).collect::<Map<_, _>>(),
        "required": contract.published().map(|column| &column.target_name).collect::<Vec<_>>(),
        "additionalProperties": false,
    })
}

/// Open Data Contract Standard v3, as JSON, which every YAML reader takes.
pub fn odcs(version: &SchemaVersion, contract: &Contract) -> Value {
    let property = |column: &Column| {
        let logical = match column.data_type() {
            DataType::String => "string",
            DataType::Integer => "integer",
            DataType::Decimal { .. } | DataType::Float => "number",
            DataType::Boolean => "boolean",
            DataType::Date => "date",
            DataType::Time => "time",
            DataType::Timestamp => "timestamp",
            DataType::Json => "object",
        };
        let position = contract.primary_key.iter().position(|name| *name == column.target_name);
        let listed =
            |values| json!([{"metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0}]);
        present(json!({
            "name": column.target_name,
            "businessName": column.source_name,
            "logicalType": logical,
            "physicalType": Dialect::Redshift.column_type(column.data_type()),
            "logicalTypeOptions": Some(constraints(column)).filter(|options| *options != json!({})),
            "required": contract.requires(column),
            "primaryKey": position.map(|_| true),
            "primaryKeyPosition": position.map(|index| index + 1),
            "classification": column.sensitive.then_some("restricted"),
            "quality": allowed_values(column).map(listed),
        }))
    };
    let id = &version.id;
    json!({
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": format!("{}.{}", id.tenant_id, id.contract_id()),
        "name": id.dataset,
        "version": id.schema_version,
        "tenant": id.tenant_id,
        "status": match version.status {
            SchemaStatus::Pending => "proposed",
            SchemaStatus::Approved => "active",
            SchemaStatus::Deprecated => "deprecated",
            SchemaStatus::Rejected => "retired",
        },
        "schema": [{
            "name": contract.entity,
            "physicalName": contract.entity,
            "logicalType": "object",
            "physicalType": "table",
            "properties": contract.published().map(property).collect::<Vec<_>>(),
        }],
        "customProperties": [{"property": "loadStrategy", "value": contract.load_strategy}],
    })
}

/// The curated table that this contract alone would give.
pub fn redshift_ddl(contract: &Contract) -> String {
    let mut shape = Shape::default();
    shape.absorb(&contract.fields(), &contract.load_rule());
    let statement = Sql { dialect: Dialect::Redshift, entity: &contract.entity }.create_table(&shape);
    let columns = statement.replacen("(\"", "(\n    \"", 1).replace(", \"", ",\n    \"");
    format!("{}\n);\n", columns.strip_suffix(')').unwrap_or(&columns))
}
