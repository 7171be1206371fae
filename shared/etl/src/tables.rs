//! Says which entities a tenant has, and which columns their tables have.

use std::collections::BTreeMap;

use fleet_model::TenantId;
use fleet_model::contract::Field;
use fleet_model::paths::Batch;
use fleet_store::records::EtlBatch;
use fleet_store::{Error, Result};

use crate::contracts::{KnownContract, shape_of};
use crate::ledger::Role;
use crate::sql::Sql;
use crate::sql::columns::columns_of;
use crate::sql::ledger::select_ledger;
use crate::{Entry, Etl, Rows, package, rules};

/// The contracts that have shaped one entity's tables.
pub struct EntityColumns<'a> {
    sql: Sql<'a>,
    contracts: Vec<KnownContract>,
}

impl<'a> EntityColumns<'a> {
    pub(crate) fn contracts(&self) -> &[KnownContract] {
        &self.contracts
    }

    /// `query` runs a query in the tenant's database.
    pub fn read(etl: &Etl, sql: Sql<'a>, query: impl FnOnce(&str) -> Result<Rows>) -> Result<Self> {
        let rows = query(&format!(r#"{} WHERE "introduces" > 0"#, select_ledger(sql)))?;
        let mut contracts = Vec::new();
        for entry in Entry::read_all(&rows)? {
            contracts.push(KnownContract { route: rules::route_of(etl, &entry)?, entry });
        }
        Ok(Self { sql, contracts })
    }

    /// The curated table's own columns. There are none if the table does not exist.
    pub fn curated(&self) -> Vec<Field> {
        columns_of(&shape_of(&self.contracts))
    }

    /// The quoted name of each table that may hold the entity's values, with fields that give their types.
    pub fn tables(&self) -> Vec<(String, Vec<Field>)> {
        let sql = self.sql;
        let mut tables =
            Vec::from([sql.curated(), sql.history(), sql.deletes()].map(|name| (name, self.curated())));
        for contract in self.contracts.iter().filter(|contract| contract.entry.role() == Role::Staged) {
            tables.push((sql.staging(&contract.route.staging_table), contract.route.fields.clone()));
        }
        tables
    }
}

/// Whether any batch of the entity has been loaded for the tenant, so that the entity has a ledger.
pub fn is_loaded(etl: &Etl, tenant: &TenantId, entity: &str) -> Result<bool> {
    Ok(batch_of_each_entity(etl, tenant, |record| record.fulfilled > 0)?.contains_key(entity))
}

/// The latest batch of each entity, among those that are converted and for which `counts` holds.
pub(crate) fn batch_of_each_entity(
    etl: &Etl,
    tenant: &TenantId,
    counts: fn(&EtlBatch) -> bool,
) -> Result<BTreeMap<String, Batch>> {
    // All batches of a version load the same entity, so only the latest of each version is read from raw.
    let mut latest_of_versions: BTreeMap<String, EtlBatch> = BTreeMap::new();
    etl.services.registry.each(&EtlBatch::all_of(tenant), |record: EtlBatch| {
        let Batch { source_type, schema, .. } = &record.batch;
        let version = format!("{source_type}/{}/{}", schema.dataset, schema.schema_version);
        let is_later =
            latest_of_versions.get(&version).is_none_or(|known| known.created_at < record.created_at);
        if is_later && record.row_count.is_some() && counts(&record) {
            latest_of_versions.insert(version, record);
        }
        Ok(())
    })?;

    let mut records: Vec<EtlBatch> = latest_of_versions.into_values().collect();
    records.sort_by_key(|record| record.created_at);
    let mut batches = BTreeMap::new();
    for record in records {
        match package::read(etl, &record.batch) {
            Ok(package) => {
                batches.insert(package.route.entity, record.batch);
            }
            // Retracting a package that cannot be read is how an operator gives it up.
            Err(Error::Fault(_)) if record.retraction.is_some() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(batches)
}
