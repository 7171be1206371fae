//! Puts statements together into the transactions that a load or a rebuild submits.
//!
//! Every transaction that writes an entity's tables first locks its ledger, and nothing else. That keeps the
//! entity's loads in single file, while queries of the curated table go on and hold up no load. Only a change of
//! the curated table's columns must wait for its readers.

use super::copy::copy_to_staging;
pub(crate) use super::curated::OwnBatch;
use super::dialect::Dialect;
use super::entity_tables::EntityTables;
use super::exports::{flag_exports, mark_due_again, settle_exports};
use super::grants::{GrantedTables, grant_schemas, grant_tables};
use super::guard::{guard, guard_update};
use super::ledger::{create_ledger, record_update};
use super::limits::{MAX_STATEMENT_BYTES, MAX_STEPS};
use super::staging::create_staging;
use super::tables::Sql;
use super::{curated, load_log};
use crate::DatabaseRoles;
use crate::contracts::{KnownContract, live_routes, shape_of};
use crate::history;
use crate::ledger::{Entry, Role};
use crate::plan::LedgerUpdate;
use crate::step::{Step, sql_steps};

/// What an update's transaction depends on, besides the ledger.
#[derive(Clone, Copy)]
pub(crate) struct UpdateContext<'a> {
    pub roles: &'a DatabaseRoles,
    pub batch: OwnBatch<'a>,
}

/// How a transaction brings the curated table up to date.
#[derive(Clone, Copy, PartialEq)]
enum Method {
    /// It moves the rows that the update concerns.
    InPlace,
    /// It creates the table anew as it was before the update, and then moves those rows.
    RecreateAndMove,
    /// It creates the table anew as it is after the update. This takes the fewest statements, but cannot count what
    /// the update did.
    Recreate,
}

/// Changes the ledger and the rows together. The whole transaction fails if the ledger is no longer what
/// the update was planned from.
pub(crate) fn update_transaction(sql: Sql, update: &LedgerUpdate, context: UpdateContext) -> Vec<Step> {
    // Every warehouse takes the method that fits Redshift, so that all behave alike.
    let fits = |method: Method| {
        let steps = update_steps(Sql { dialect: Dialect::Redshift, ..sql }, update, context, method);
        let is_too_long = |step: &Step| matches!(step, Step::Sql(text) if text.len() > MAX_STATEMENT_BYTES);
        steps.len() <= MAX_STEPS && !steps.iter().any(is_too_long)
    };
    let method = if !update.recreates_curated() && fits(Method::InPlace) {
        Method::InPlace
    } else if fits(Method::RecreateAndMove) {
        Method::RecreateAndMove
    } else {
        Method::Recreate
    };
    update_steps(sql, update, context, method)
}

fn update_steps(sql: Sql, update: &LedgerUpdate, context: UpdateContext, method: Method) -> Vec<Step> {
    let mut steps = begin(sql);
    steps.push(Step::Sql(guard_update(sql, update)));

    let mut created = GrantedTables { curated: None, staging_tables: Vec::new() };
    if let Some((entry, route)) = update.staged_batch() {
        if update.introduced_contract().is_some() {
            steps.extend(sql_steps(create_staging(sql, route)));
            created.staging_tables.push(&route.staging_table);
        }
        // Redshift may refuse a Parquet file that has no rows.
        if context.batch.rows > 0 {
            steps.extend(copy_to_staging(sql, &entry.batch, route));
        }
    }

    // Another entity's batch may be recorded before this entity has a contract, and so a curated table.
    if update.contracts_after.is_empty() {
        steps.extend(sql_steps(record_update(sql, update)));
    } else {
        steps.extend(sql_steps(update_ledger_and_rows(sql, update, context, method)));
        steps.extend(sql_steps(flag_exports(sql, update)));
        created.curated = (method != Method::InPlace).then_some(&update.shape_after);
    }

    if created.curated.is_some() || !created.staging_tables.is_empty() {
        steps.extend(sql_steps(grant_tables(sql, &created, context.roles)));
    }
    steps
}

fn update_ledger_and_rows(
    sql: Sql,
    update: &LedgerUpdate,
    context: UpdateContext,
    method: Method,
) -> Vec<String> {
    let routes = live_routes(&update.contracts_after);
    let tables = EntityTables { sql, shape: &update.shape_after, routes: &routes };
    let has_earlier_rows = !update.contracts_before.is_empty();
    match method {
        Method::InPlace => [
            curated::add_columns(sql, update),
            curated::create_indexes(tables),
            record_update(sql, update),
            vec![load_log::note_presence_of_all_at_first(sql, &update.owner)],
            curated::follow(tables, update, context.batch),
            history::follow(tables, &update.place, &update.live),
        ]
        .concat(),
        Method::RecreateAndMove => [
            curated::recreate(tables),
            if has_earlier_rows { curated::fill(tables) } else { Vec::new() },
            curated::create_indexes(tables),
            record_update(sql, update),
            vec![load_log::note_presence_of_all(sql, &update.owner)],
            curated::follow(tables, update, context.batch),
            history::fill(tables),
        ]
        .concat(),
        Method::Recreate => [
            record_update(sql, update),
            curated::recreate(tables),
            curated::fill(tables),
            curated::create_indexes(tables),
            history::fill(tables),
            vec![load_log::note_presence_of_all(sql, &update.owner)],
        ]
        .concat(),
    }
}

/// Creates the tables in which an entity's loads are recorded, unless they exist.
pub(crate) fn setup_transaction(sql: Sql) -> Vec<String> {
    [create_ledger(sql), load_log::create(sql)].concat()
}

/// Reads what the loads of the batch `owner` have noted. It fails if the entity's contracts are no longer these.
pub(crate) fn results_transaction(
    sql: Sql,
    contracts: &[KnownContract],
    owner: &str,
    peers: &[&str],
    after: &str,
) -> Vec<String> {
    let tables = EntityTables { sql, shape: &shape_of(contracts), routes: &[] };
    vec![guard(sql, "1 = 0", contracts), load_log::select_results(tables, owner, peers, after)]
}

/// Grants the schemas, and every table that the entity has under these contracts.
pub(crate) fn grant_transaction(sql: Sql, contracts: &[KnownContract], roles: &DatabaseRoles) -> Vec<Step> {
    let shape = shape_of(contracts);
    let mut existing =
        GrantedTables { curated: (!contracts.is_empty()).then_some(&shape), staging_tables: Vec::new() };
    for contract in contracts {
        if contract.entry.role() == Role::Staged {
            existing.staging_tables.push(&contract.route.staging_table);
        }
    }

    let mut steps = begin(sql);
    steps.extend(sql_steps(grant_schemas(sql, roles)));
    steps.extend(sql_steps(grant_tables(sql, &existing, roles)));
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
    let mut steps = begin(sql);
    steps.extend(settle_exports(sql, entries, contracts, owner));
    steps
}

/// Makes a batch owe its own export again, because the files are gone.
pub(crate) fn lost_export_transaction(sql: Sql, entry: &Entry) -> Vec<Step> {
    let mut steps = begin(sql);
    steps.push(Step::Sql(mark_due_again(sql, entry, &entry.id)));
    steps
}

/// Drops all of the entity's tables, so that its batches can be loaded again from raw. The ledger comes first,
/// because dropping a table locks it.
pub(crate) fn drop_transaction(sql: Sql, staging_tables: &[String]) -> Vec<Step> {
    let mut tables = vec![sql.ledger(), sql.load_log()];
    tables.extend(curated::all_tables(sql));
    for table in staging_tables {
        tables.push(sql.staging(table));
    }
    sql_steps(sql.syntax().drop_tables(&tables))
}

/// The opening steps of a transaction that must be the entity's only writer.
fn begin(sql: Sql) -> Vec<Step> {
    match sql.syntax().lock(&sql.ledger()) {
        Some(lock) => vec![Step::Sql(lock)],
        None => Vec::new(),
    }
}
