//! Spells tables over Parquet files, and Athena's views, as Glue takes them.

use aws_sdk_glue::types::builders::{StorageDescriptorBuilder, TableInputBuilder};
use aws_sdk_glue::types::{Column, SerDeInfo, StorageDescriptor, TableInput};
use base64::prelude::{BASE64_STANDARD, Engine};
use fleet_etl::ExportTable;
use fleet_etl::sql::AthenaView;
use fleet_model::contract::{DataType, Field};
use fleet_store::Result;
use serde_json::json;

use crate::errors::builder_error;

const PARQUET_INPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat";
const PARQUET_OUTPUT_FORMAT: &str = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat";
const PARQUET_SERDE: &str = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";

/// Batches are not partitions, so Athena sees each new export without a further call to Glue.
pub(super) fn external_table(exports: &ExportTable, location: &str) -> Result<TableInputBuilder> {
    Ok(TableInput::builder()
        .table_type("EXTERNAL_TABLE")
        .parameters("classification", "parquet")
        .storage_descriptor(parquet_storage(exports, location)?))
}

pub(super) fn parquet_storage(exports: &ExportTable, location: &str) -> Result<StorageDescriptor> {
    Ok(storage_with_columns(&exports.fields)?
        .location(location)
        .input_format(PARQUET_INPUT_FORMAT)
        .output_format(PARQUET_OUTPUT_FORMAT)
        .serde_info(SerDeInfo::builder().serialization_library(PARQUET_SERDE).build())
        .build())
}

/// Athena keeps a view in Glue as a JSON definition, encoded in Base64 inside an SQL comment.
pub(super) fn athena_view(view: &AthenaView, database: &str) -> Result<TableInputBuilder> {
    let mut columns = Vec::new();
    for field in &view.fields {
        columns.push(json!({"name": field.name, "type": trino_type(field.data_type)}));
    }
    let definition = json!({
        "originalSql": view.query,
        "catalog": "awsdatacatalog",
        "schema": database,
        "columns": columns,
    });
    let encoded = BASE64_STANDARD.encode(definition.to_string());

    let storage = storage_with_columns(&view.fields)?.serde_info(SerDeInfo::builder().build()).build();
    Ok(TableInput::builder()
        .table_type("VIRTUAL_VIEW")
        .parameters("presto_view", "true")
        .view_original_text(format!("/* Presto View: {encoded} */"))
        .view_expanded_text("/* Presto View */")
        .storage_descriptor(storage))
}

pub(super) fn column(name: &str, data_type: DataType) -> Result<Column> {
    Column::builder().name(name).r#type(hive_type(data_type)).build().map_err(builder_error)
}

fn storage_with_columns(fields: &[Field]) -> Result<StorageDescriptorBuilder> {
    let mut columns = Vec::new();
    for field in fields {
        columns.push(column(&field.name, field.data_type)?);
    }
    Ok(StorageDescriptor::builder().set_columns(Some(columns)))
}

/// Spells a type as Hive does, which is how Glue's columns name it.
fn hive_type(data_type: DataType) -> String {
    match data_type {
        DataType::String | DataType::Time | DataType::Json => "string".into(),
        DataType::Integer => "bigint".into(),
        DataType::Float => "double".into(),
        DataType::Decimal { .. } | DataType::Boolean | DataType::Date | DataType::Timestamp => {
            data_type.to_string()
        }
    }
}

/// Spells a type as Trino does, which is how a view's definition names it.
fn trino_type(data_type: DataType) -> String {
    match data_type {
        DataType::String | DataType::Time | DataType::Json => "varchar".into(),
        DataType::Integer
        | DataType::Float
        | DataType::Decimal { .. }
        | DataType::Boolean
        | DataType::Date
        | DataType::Timestamp => hive_type(data_type),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hive_and_trino_differ_only_in_their_name_for_text() {
        let cases = [
            (DataType::String, "string", "varchar"),
            (DataType::Time, "string", "varchar"),
            (DataType::Json, "string", "varchar"),
            (DataType::Integer, "bigint", "bigint"),
            (DataType::Float, "double", "double"),
            (DataType::Decimal { precision: 12, scale: 2 }, "decimal(12,2)", "decimal(12,2)"),
            (DataType::Boolean, "boolean", "boolean"),
            (DataType::Date, "date", "date"),
            (DataType::Timestamp, "timestamp", "timestamp"),
        ];
        for (data_type, hive, trino) in cases {
            assert_eq!(hive_type(data_type), hive);
            assert_eq!(trino_type(data_type), trino);
        }
    }
}
