//! Writes a contract in the Open Data Contract Standard v3, as JSON, which every YAML reader takes.

use fleet_etl::sql::Dialect;
use fleet_model::contract::{Check, Column, Contract, Type};
use fleet_store::records::{SchemaStatus, SchemaVersion};
use serde_json::{Value, json};

use super::constraints::{allowed_values, constraints, without_nulls};

pub fn odcs(version: &SchemaVersion, contract: &Contract) -> Value {
    let id = &version.id;
    let status = match version.status {
        SchemaStatus::Pending => "proposed",
        SchemaStatus::Approved => "active",
        SchemaStatus::Deprecated => "deprecated",
        SchemaStatus::Rejected => "retired",
    };
    let properties: Vec<Value> = contract.published().map(|column| property(contract, column)).collect();
    let mut document = json!({
        "apiVersion": "v3.1.0",
        "kind": "DataContract",
        "id": format!("{}.{}", id.tenant_id, id.contract_id()),
        "name": id.dataset,
        "version": id.schema_version,
        "tenant": id.tenant_id,
        "status": status,
        "schema": [{
            "name": contract.entity,
            "physicalName": contract.entity,
            "logicalType": "object",
            "physicalType": "table",
            "properties": properties,
        }],
        "customProperties": [{"property": "loadStrategy", "value": contract.load_strategy}],
    });
    if let Some(description) = &contract.description {
        document["description"] = json!({"purpose": description});
    }
    if let Some(custom) = document["customProperties"].as_array_mut() {
        custom.extend(contract.model.iter().map(|model| json!({"property": "model", "value": model})));
        custom.extend(contract.filter.iter().map(|filter| json!({"property": "where", "value": filter})));
        if !contract.partition_by.is_empty() {
            custom.push(json!({"property": "partitionBy", "value": contract.partition_by}));
        }
        custom
            .extend(contract.delete_when.iter().map(|text| json!({"property": "deleteWhen", "value": text})));
        if contract.history {
            custom.push(json!({"property": "history", "value": true}));
        }
    }
    let of_rows = contract.checks.iter().map(|check| quality_rule(check, "row"));
    let rules: Vec<Value> =
        of_rows.chain(contract.file_checks.iter().map(|check| quality_rule(check, "file"))).collect();
    if !rules.is_empty() {
        document["schema"][0]["quality"] = json!(rules);
    }
    document
}

/// A check may read columns that are not published, so no query of the table can stand for it.
fn quality_rule(check: &Check, scope: &str) -> Value {
    Value::Object(without_nulls(json!({
        "name": check.name,
        "description": check.message,
        "type": "custom",
        "engine": "fleet",
        "implementation": {"scope": scope, "expression": check.expression},
        "severity": check.severity,
    })))
}

fn property(contract: &Contract, column: &Column) -> Value {
    let logical_type = match column.kind {
        Type::String => "string",
        Type::Integer => "integer",
        Type::Decimal | Type::Float => "number",
        Type::Boolean => "boolean",
        Type::Date => "date",
        Type::Time => "time",
        Type::Timestamp => "timestamp",
        Type::Json => "object",
    };
    let constraints = constraints(column);
    let key_index = contract.primary_key.iter().position(|name| *name == column.target_name);
    let quality = allowed_values(column).map(
        |values| json!([{"metric": "invalidValues", "arguments": {"validValues": values}, "mustBe": 0}]),
    );
    Value::Object(without_nulls(json!({
        "name": column.target_name,
        "businessName": column.source_name,
        "logicalType": logical_type,
        "physicalType": Dialect::Redshift.column_type(column.data_type()),
        "logicalTypeOptions": if constraints.is_empty() { None } else { Some(constraints) },
        "required": contract.requires(column),
        "primaryKey": key_index.map(|_| true),
        "primaryKeyPosition": key_index.map(|index| index + 1),
        "classification": column.sensitive.then_some("restricted"),
        "transformLogic": contract.expression_of(column),
        "quality": quality,
    })))
}
