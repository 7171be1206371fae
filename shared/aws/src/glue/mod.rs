//! Describes an entity's exports to Athena, as a Glue table over the files and views of its rows and its history.
//!
//! Each table and view records the generation of the entity's shape that it describes, and is replaced only
//! by a later generation, or by the same one in a later format. A writer that loses a race gets an outage, and
//! its retry finds what the winner wrote.

mod descriptions;
mod models;

use aws_sdk_glue::Client;
use aws_sdk_glue::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_glue::types::builders::TableInputBuilder;
use aws_sdk_glue::types::{DatabaseInput, Table};
use fleet_etl::ExportTable;
use fleet_etl::sql::{AthenaView, AthenaViews, entity_views};
use fleet_model::TenantId;
use fleet_model::entity::HISTORY_SUFFIX;
use fleet_model::names::folded;
use fleet_store::Result;

use crate::errors::{builder_error, request_error};
use crate::sdk::{CONFIG, block_on};
use descriptions::{athena_view, external_table};

const NOT_FOUND: &str = "EntityNotFoundException";
const GENERATION_PARAMETER: &str = "fleet_generation";
const FORMAT_PARAMETER: &str = "fleet_format";
/// This is raised whenever the same shape is described differently. A table without the parameter has format 1.
const FORMAT: u64 = 3;

/// The stack's part of the Glue catalog, which has one database for each tenant, and one for the models.
pub struct Catalog {
    client: Client,
    /// The stack's name, as it is spelled in the name of a database.
    stack: String,
}

impl Catalog {
    pub fn new(stack: &str) -> Self {
        Self { client: Client::new(&CONFIG), stack: stack.to_lowercase().replace('-', "_") }
    }

    /// Creates or updates the table over the files at `location`, and its views.
    pub fn describe_exports(&self, tenant: &TenantId, exports: &ExportTable, location: &str) -> Result<()> {
        let database = self.database_name(tenant);
        let table = external_table(exports, location)?;
        self.put_with_views(&database, exports, table, entity_views(exports, &database))
    }

    /// The view of the current rows is written last, so if that is up to date, then all are.
    fn put_with_views(
        &self,
        database: &str,
        exports: &ExportTable,
        table: TableInputBuilder,
        views: AthenaViews,
    ) -> Result<()> {
        let ExportTable { entity, generation, .. } = exports;
        let action = format!("describing {database}.{entity} to Glue");
        self.put_table(database, entity, table, *generation)?;

        let current_name = format!("{entity}_current");
        if self
            .find_table(database, &current_name, &action)?
            .is_some_and(|view| is_current(&view, *generation))
        {
            return Ok(());
        }
        let history_name = format!("{entity}{HISTORY_SUFFIX}");
        let history = match views.history {
            Some(view) => Some(view),
            None => {
                self.find_table(database, &history_name, &action)?.map(|_| AthenaView::of_ended_history())
            }
        };
        if let Some(view) = history {
            self.put_table(database, &history_name, athena_view(&view, database)?, *generation)?;
        }
        self.put_table(database, &current_name, athena_view(&views.current, database)?, *generation)
    }

    /// Removes the tenant's database. Glue removes the tables with it.
    pub fn remove_database(&self, tenant: &TenantId) -> Result<()> {
        let request = self.client.delete_database().name(self.database_name(tenant));
        unless_missing(block_on(request.send()), "removing the Glue database")?;
        Ok(())
    }

    fn database_name(&self, tenant: &TenantId) -> String {
        format!("fleet_{}_{}", self.stack, folded(tenant.as_str()))
    }

    /// Writes a table or a view, unless Glue already has this generation of it or a later one.
    fn put_table(&self, database: &str, name: &str, input: TableInputBuilder, generation: u64) -> Result<()> {
        let action = format!("describing {database}.{name} to Glue");

        let existing = self.find_table(database, name, &action)?;
        if existing.as_ref().is_some_and(|existing| is_current(existing, generation)) {
            return Ok(());
        }

        let input = input
            .name(name)
            .parameters(GENERATION_PARAMETER, generation.to_string())
            .parameters(FORMAT_PARAMETER, FORMAT.to_string());
        let input = input.build().map_err(builder_error)?;
        if let Some(existing) = existing {
            // The version id makes the update fail if another writer has changed the table since it was read.
            let request = self
                .client
                .update_table()
                .database_name(database)
                .table_input(input)
                .set_version_id(existing.version_id);
            block_on(request.send()).map_err(|error| request_error(&action, error))?;
        } else {
            self.ensure_database(database, &action)?;
            let request = self.client.create_table().database_name(database).table_input(input);
            block_on(request.send()).map_err(|error| request_error(&action, error))?;
        }
        Ok(())
    }

    fn find_table(&self, database: &str, name: &str, action: &str) -> Result<Option<Table>> {
        let request = self.client.get_table().database_name(database).name(name);
        Ok(unless_missing(block_on(request.send()), action)?.and_then(|response| response.table))
    }

    fn ensure_database(&self, database: &str, action: &str) -> Result<()> {
        let input = DatabaseInput::builder().name(database).build().map_err(builder_error)?;
        let request = self.client.create_database().database_input(input);
        match block_on(request.send()) {
            Ok(_) => Ok(()),
            Err(error) if error.code() == Some("AlreadyExistsException") => Ok(()),
            Err(error) => Err(request_error(action, error)),
        }
    }
}

fn unless_missing<T, E>(response: std::result::Result<T, SdkError<E>>, action: &str) -> Result<Option<T>>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    match response {
        Ok(output) => Ok(Some(output)),
        Err(error) if error.code() == Some(NOT_FOUND) => Ok(None),
        Err(error) => Err(request_error(action, error)),
    }
}

fn is_current(table: &Table, generation: u64) -> bool {
    let number = |name: &str| table.parameters()?.get(name)?.parse::<u64>().ok();
    let Some(its_generation) = number(GENERATION_PARAMETER) else { return false };
    (its_generation, number(FORMAT_PARAMETER).unwrap_or(1)) >= (generation, FORMAT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_description_is_replaced_by_a_later_generation_or_a_later_format() {
        let cases = [
            (5, Some("3"), true),
            (4, Some("3"), false),
            (5, Some("2"), false),
            (5, None, false),
            (6, None, true),
        ];
        for (generation, format, expected) in cases {
            let mut table =
                Table::builder().name("t").parameters(GENERATION_PARAMETER, generation.to_string());
            if let Some(format) = format {
                table = table.parameters(FORMAT_PARAMETER, format);
            }
            assert_eq!(is_current(&table.build().unwrap(), 5), expected, "{generation} {format:?}");
        }
    }
}
