//! The statements that keep the curated table, and the tables beside it, equal to what the live batches give.

use fleet_engine::parquet::{BATCH_ID, ROW};

use super::columns::{definition, with_lineage_definitions};
use super::entity_tables::EntityTables;
use super::ledger::is_entry;
use super::load_log;
use super::moved::{self, MOVED};
use super::tables::Sql;
use crate::history;
use crate::plan::LedgerUpdate;
use crate::strategy::strategy_of;

/// The curated table and all that may stand beside it, which are dropped together.
pub(super) fn all_tables(sql: Sql) -> Vec<String> {
    vec![sql.curated(), sql.history(), sql.deletes()]
}

/// Creates the tables anew, and empty.
pub(super) fn recreate(tables: EntityTables) -> Vec<String> {
    let EntityTables { sql, shape, .. } = tables;
    let mut statements = sql.syntax().drop_tables(&all_tables(sql));
    statements.push(sql.create_table(shape));
    if shape.applies_deletes() {
        let definitions = with_lineage_definitions(sql.dialect, &tables.deciding_columns());
        statements.push(format!("CREATE TABLE {} ({definitions})", sql.deletes()));
    }
    if shape.rule.history {
        statements.push(history::create_table(sql, shape));
    }
    statements
}

/// Fills the empty curated table, and that of the deletes, from all batches that the ledger has as live.
pub(super) fn fill(tables: EntityTables) -> Vec<String> {
    strategy_of(&tables.shape.rule).fill(tables)
}

pub(super) fn add_columns(sql: Sql, update: &LedgerUpdate) -> Vec<String> {
    let mut tables = vec![sql.curated()];
    if update.shape_after.rule.history {
        tables.push(sql.history());
    }
    let mut statements = Vec::new();
    for column in update.added_columns() {
        let column = definition(sql.dialect, &column.name, column.data_type);
        statements.extend(tables.iter().map(|table| format!("ALTER TABLE {table} ADD COLUMN {column}")));
    }
    statements
}

/// Creates the indexes by which `follow` finds its rows, unless they exist.
pub(super) fn create_indexes(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    let rule = &tables.shape.rule;
    let competing = strategy_of(rule).competing_columns(rule);

    let mut statements = Vec::new();
    for table in moved::holding_tables(tables) {
        statements.extend(sql.create_index(&table, &[], &[BATCH_ID, ROW]));
        if !competing.is_empty() {
            statements.extend(sql.create_index(&table, competing, &[]));
        }
    }
    if rule.history {
        statements.extend(history::create_indexes(tables));
    }

    // The history's index of each staging table begins with the key.
    let is_served_by_history = rule.history && competing == rule.primary_key;
    if !competing.is_empty() && !is_served_by_history {
        for route in tables.routes.iter().filter(|route| competing.iter().all(|name| route.has_field(name))) {
            statements.extend(sql.create_index(&sql.staging(&route.staging_table), competing, &[]));
        }
    }
    statements
}

/// Brings the curated table from the state before the update to that after it, and notes what that did. The ledger
/// must have been changed already.
pub(super) fn follow(tables: EntityTables, update: &LedgerUpdate) -> Vec<String> {
    let sql = tables.sql;
    let strategy = strategy_of(&tables.shape.rule);
    let live = &update.live;
    if live.is_empty() {
        return load_log::note_nothing_moved(sql, update).into_iter().collect();
    }
    if let (Some(begun), None) = (&live.begun, &live.ended)
        && begun.id == update.owner
        && !strategy.displaces_rows()
    {
        let mut statements = tables.only_of(begun).copy_to_curated(&is_entry(sql, begun));
        statements.extend(load_log::note_all_added(sql, update, &begun.id));
        return statements;
    }

    let mut statements = vec![moved::create(tables)];
    statements.extend(strategy.find_moved(tables, live));
    statements.extend(load_log::note_moved(tables, update));
    statements.extend(moved::delete_leaving(tables));
    statements.extend(moved::insert_entering(tables));
    statements.push(load_log::note_presence_of_moved(tables, update));
    statements.push(format!("DROP TABLE {MOVED}"));
    statements
}
