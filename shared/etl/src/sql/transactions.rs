//! Puts statements together into the transactions that a load or a rebuild submits.

use super::curated::update_curated;
use super::exports::{flag_exports, mark_due_again, settle_exports};
use super::guard::guard_update;
use super::ledger::record_update;
use super::staging::create_staging;
use super::tables::Sql;
use crate::contracts::KnownContract;
use crate::ledger::{Entry, Role};
use crate::plan::LedgerUpdate;
use crate::step::{Step, sql_steps};

/// Changes the ledger and the rows together. The whole transaction fails if the ledger is no longer what
/// the update was planned from.
pub(crate) fn update_transaction(sql: Sql, update: &LedgerUpdate) -> Vec<Step> {
    let mut steps = begin(sql, &existing_tables(sql, update));
    steps.push(Step::Sql(guard_update(sql, update)));

    if let Some(entry) = update.staged_batch() {
        if let Some(contract) = update.introduced_contract() {
            steps.extend(sql_steps(create_staging(sql, &contract.route)));
        }
        steps.push(Step::Copy {
            table: sql.staging(&entry.staging_table),
            parquet: entry.batch.parquet(),
            manifest: entry.batch.copy_manifest(),
        });
    }
    steps.extend(sql_steps(record_update(sql, update)));

    // Another entity's batch may be recorded before this entity has a contract, and so a curated table.
    if !update.contracts_after.is_empty() {
        steps.extend(sql_steps(update_curated(sql, update)));
        steps.extend(sql_steps(flag_exports(sql, update)));
    }
    steps
}

/// Sees to the entries' exports, each of which is due or stale. `owner` is the id of the batch that is
/// being loaded.
pub(crate) fn export_transaction(
    sql: Sql,
    entries: &[Entry],
    contracts: &[KnownContract],
    owner: &str,
) -> Vec<Step> {
    let mut steps = begin(sql, &[sql.ledger()]);
    steps.extend(settle_exports(sql, entries, contracts, owner));
    steps
}

/// Makes a batch owe its own export again, because the files are gone.
pub(crate) fn lost_export_transaction(sql: Sql, entry: &Entry) -> Vec<Step> {
    let mut steps = begin(sql, &[sql.ledger()]);
    steps.push(Step::Sql(mark_due_again(sql, entry, &entry.id)));
    steps
}

/// Drops all of the entity's tables, so that its batches can be loaded again from raw.
pub(crate) fn drop_transaction(sql: Sql, staging_tables: &[String]) -> Vec<Step> {
    let mut tables = vec![sql.ledger(), sql.curated()];
    for table in staging_tables {
        tables.push(sql.staging(table));
    }
    sql_steps(sql.syntax().drop_tables(&tables))
}

/// The opening steps of a transaction that must be the only writer of these tables.
fn begin(sql: Sql, tables: &[String]) -> Vec<Step> {
    match sql.syntax().lock(tables) {
        Some(lock) => vec![Step::Sql(lock)],
        None => Vec::new(),
    }
}

/// The entity's tables that exist before the update.
fn existing_tables(sql: Sql, update: &LedgerUpdate) -> Vec<String> {
    let mut tables = vec![sql.ledger()];
    if !update.contracts_before.is_empty() {
        tables.push(sql.curated());
    }
    for contract in &update.contracts_before {
        if contract.entry.role() == Role::Staged {
            tables.push(sql.staging(&contract.route.staging_table));
        }
    }
    tables
}
