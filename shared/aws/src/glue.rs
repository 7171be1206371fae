//! Describes an entity's exports to Athena: a table over the files, and a view of the current rows.

use aws_sdk_glue::Client;
use aws_sdk_glue::error::ProvideErrorMetadata;
use aws_sdk_glue::types::builders::{StorageDescriptorBuilder, TableInputBuilder};
use aws_sdk_glue::types::{Column, DatabaseInput, SerDeInfo, StorageDescriptor, TableInput};
use base64::prelude::{BASE64_STANDARD, Engine};
use fleet_etl::ExportTable;
use fleet_etl::sql::current_rows_view;
use fleet_model::TenantId;
use fleet_model::contract::DataType;
use fleet_model::names::folded;
use fleet_store::Result;
use serde_json::json;

use crate::sdk::{CONFIG, block_on, failed, malformed};

const GENERATION: &str = "fleet_generation";

pub struct Catalog {
    client: Client,
    stack: String,
}

/// In Hive's spelling, which Glue uses, and in Trino's, which a view's definition uses.
fn type_names(data_type: DataType) -> (String, String) {
    let same = match data_type {
        DataType::String | DataType::Time | DataType::Json => return ("string".into(), "varchar".into()),
        DataType::Integer => "bigint".into(),
        DataType::Float => "double".into(),
        DataType::Decimal { .. } | DataType::Boolean | DataType::Date | DataType::Timestamp => {
            data_type.to_string()
        }
    };
    (same.clone(), same)
}

fn storage(table: &ExportTable) -> Result<StorageDescriptorBuilder> {
    let column = |field: &fleet_model::contract::Field| {
        Column::builder().name(&field.name).r#type(type_names(field.data_type).0).build()
    };
    let columns =
        table.fields.iter().map(column).collect::<std::result::Result<_, _>>().map_err(malformed)?;
    Ok(StorageDescriptor::builder().set_columns(Some(columns)))
}

impl Catalog {
    pub fn new(stack: &str) -> Self {
        Self { client: Client::new(&CONFIG), stack: stack.to_lowercase().replace('-', "_") }
    }

    fn database(&self, tenant: &TenantId) -> String {
        format!("fleet_{}_{}", self.stack, folded(tenant.as_str()))
    }

    /// Glue removes a database's tables with it.
    pub fn remove(&self, tenant: &TenantId) -> Result<()> {
        match block_on(self.client.delete_database().name(self.database(tenant)).send()) {
            Err(error) if error.code() != Some("EntityNotFoundException") => {
                Err(failed("removing the Glue database", error))
            }
            _ => Ok(()),
        }
    }

    /// The table has no partitions, so Athena sees each new export with no further call.
    pub fn describe(&self, tenant: &TenantId, table: &ExportTable, location: &str) -> Result<()> {
        let database = self.database(tenant);
        let hive = |class: &str| format!("org.apache.hadoop.hive.ql.io.parquet.{class}");
        let files = storage(table)?
            .location(location)
            .input_format(hive("MapredParquetInputFormat"))
            .output_format(hive("MapredParquetOutputFormat"))
            .serde_info(SerDeInfo::builder().serialization_library(hive("serde.ParquetHiveSerDe")).build());
        let external =
            TableInput::builder().table_type("EXTERNAL_TABLE").parameters("classification", "parquet");
        self.put(&database, &table.entity, external.storage_descriptor(files.build()), table.generation)?;

        let columns = table
            .fields
            .iter()
            .map(|field| json!({"name": field.name, "type": type_names(field.data_type).1}));
        let definition = json!({
            "originalSql": current_rows_view(table, &database),
            "catalog": "awsdatacatalog",
            "schema": database,
            "columns": columns.collect::<Vec<_>>(),
        });
        let view = TableInput::builder()
            .table_type("VIRTUAL_VIEW")
            .parameters("presto_view", "true")
            .view_original_text(format!(
                "/* Presto View: {} */",
                BASE64_STANDARD.encode(definition.to_string())
            ))
            .view_expanded_text("/* Presto View */")
            .storage_descriptor(storage(table)?.serde_info(SerDeInfo::builder().build()).build());
        self.put(&database, &format!("{}_current", table.entity), view, table.generation)
    }

    /// A lost race is an outage, and the retry finds what the winner wrote.
    fn put(&self, database: &str, name: &str, input: TableInputBuilder, generation: u64) -> Result<()> {
        let what = format!("describing {database}.{name} to Glue");
        let known = match block_on(self.client.get_table().database_name(database).name(name).send()) {
            Ok(found) => found.table,
            Err(error) if error.code() == Some("EntityNotFoundException") => None,
            Err(error) => return Err(failed(what, error)),
        };
        let known_generation =
            known.as_ref().and_then(|table| table.parameters()?.get(GENERATION)?.parse().ok());
        if known_generation >= Some(generation) {
            return Ok(());
        }
        let input =
            input.name(name).parameters(GENERATION, generation.to_string()).build().map_err(malformed)?;
        if let Some(known) = known {
            let request = self
                .client
                .update_table()
                .database_name(database)
                .table_input(input)
                .set_version_id(known.version_id);
            return block_on(request.send()).map(drop).map_err(|error| failed(what, error));
        }
        let named = DatabaseInput::builder().name(database).build().map_err(malformed)?;
        match block_on(self.client.create_database().database_input(named).send()) {
            Err(error) if error.code() != Some("AlreadyExistsException") => return Err(failed(what, error)),
            _ => {}
        }
        block_on(self.client.create_table().database_name(database).table_input(input).send())
            .map(drop)
            .map_err(|error| failed(what, error))
    }
}
