//! Keeps each model's table over all tenants, in which each tenant's entity is one partition.

use aws_sdk_glue::types::{BatchUpdatePartitionRequestEntry, Partition, PartitionInput, StorageDescriptor};
use fleet_etl::sql::model_views;
use fleet_etl::{ExportTable, ModelPart};
use fleet_model::contract::DataType;
use fleet_model::models::TENANT_COLUMN;
use fleet_model::{ModelName, TenantId};
use fleet_store::{Error, Result};

use super::descriptions::{column, external_table, parquet_storage};
use super::{Catalog, GENERATION_PARAMETER, unless_missing};
use crate::errors::{builder_error, request_error};
use crate::sdk::block_on;

impl Catalog {
    /// No tenant's database has this name, since a tenant's id does not start with an underscore.
    fn models_database(&self) -> String {
        format!("fleet_{}__models", self.stack)
    }

    /// Creates or updates the model's table at `location`, and its views.
    pub fn describe_model(&self, whole: &ExportTable, location: &str) -> Result<()> {
        let database = self.models_database();
        let mut table = external_table(whole, location)?;
        for name in ModelPart::COLUMNS {
            table = table.partition_keys(column(name, DataType::String)?);
        }
        self.put_with_views(&database, whole, table, model_views(whole, &database))
    }

    /// Makes the files at `location` a partition of the model's table, unless Glue has this description of
    /// them or a later one.
    pub fn put_part(
        &self,
        model: &str,
        part: ModelPart,
        exports: &ExportTable,
        location: &str,
    ) -> Result<()> {
        let database = self.models_database();
        let action = format!("adding a partition to {database}.{model} in Glue");
        let values = Some(values_of(part));
        let storage = parquet_storage(exports, location)?;

        let request = self.client.get_partition().database_name(&database).table_name(model);
        let found = unless_missing(block_on(request.set_partition_values(values.clone()).send()), &action)?;
        let existing = found.and_then(|response| response.partition);
        if existing.as_ref().is_some_and(|existing| is_as_recent(existing, &storage, exports.generation)) {
            return Ok(());
        }

        let input = PartitionInput::builder().set_values(values.clone()).storage_descriptor(storage);
        let input = input.parameters(GENERATION_PARAMETER, exports.generation.to_string()).build();
        if existing.is_some() {
            let entry = BatchUpdatePartitionRequestEntry::builder().set_partition_value_list(values);
            let entry = entry.partition_input(input).build().map_err(builder_error)?;
            let request = self.client.batch_update_partition().database_name(database).table_name(model);
            let response =
                block_on(request.entries(entry).send()).map_err(|error| request_error(&action, error))?;
            if let Some(failure) = response.errors().first() {
                let cause = failure.error_detail().and_then(|detail| detail.error_code()).unwrap_or_default();
                return Err(Error::Outage(format!("{action}: {cause}")));
            }
        } else {
            let request = self.client.create_partition().database_name(database).table_name(model);
            block_on(request.partition_input(input).send()).map_err(|error| request_error(&action, error))?;
        }
        Ok(())
    }

    pub fn remove_part(&self, model: &ModelName, part: ModelPart) -> Result<()> {
        self.remove_partition(model.as_str(), values_of(part))
    }

    fn remove_partition(&self, table: &str, values: Vec<String>) -> Result<()> {
        let request = self.client.delete_partition().database_name(self.models_database()).table_name(table);
        let response = block_on(request.set_partition_values(Some(values)).send());
        unless_missing(response, "removing a partition from Glue")?;
        Ok(())
    }

    /// Takes the tenant out of every model's table. It asks Glue for them, and not the registry, which a purge empties.
    pub fn remove_from_models(&self, tenant: &TenantId) -> Result<()> {
        let action = "listing the models' tables in Glue";
        let pages = self.client.get_tables().database_name(self.models_database()).into_paginator().send();
        let pages = unless_missing(block_on(pages.try_collect()), action)?.unwrap_or_default();
        for table in pages.iter().flat_map(|page| page.table_list()) {
            if table.partition_keys().is_empty() {
                continue;
            }
            for partition in self.partitions_of(table.name(), tenant)? {
                self.remove_partition(table.name(), partition.values().to_vec())?;
            }
        }
        Ok(())
    }

    fn partitions_of(&self, table: &str, tenant: &TenantId) -> Result<Vec<Partition>> {
        // A tenant's id has no quote in it.
        let request = self.client.get_partitions().database_name(self.models_database()).table_name(table);
        let pages = request.expression(format!("{TENANT_COLUMN} = '{tenant}'")).into_paginator().send();
        let pages = block_on(pages.try_collect())
            .map_err(|error| request_error("listing partitions in Glue", error))?;
        let listed = pages.into_iter().flat_map(|page| page.partitions.unwrap_or_default());
        // These are about to be deleted, so the filter is not left to Glue alone.
        let position = ModelPart::COLUMNS.iter().position(|name| *name == TENANT_COLUMN);
        let is_its_own = |partition: &Partition| {
            position.and_then(|index| partition.values().get(index)).is_some_and(|id| id == tenant.as_str())
        };
        Ok(listed.filter(is_its_own).collect())
    }
}

/// The columns of one generation differ from one revision of the model to the next.
fn is_as_recent(existing: &Partition, storage: &StorageDescriptor, generation: u64) -> bool {
    let its_generation =
        existing.parameters().and_then(|all| all.get(GENERATION_PARAMETER)?.parse::<u64>().ok());
    let has_these_columns =
        existing.storage_descriptor().is_some_and(|its| its.columns() == storage.columns());
    its_generation > Some(generation) || (its_generation == Some(generation) && has_these_columns)
}

fn values_of(part: ModelPart) -> Vec<String> {
    part.values().map(str::to_owned).into()
}
