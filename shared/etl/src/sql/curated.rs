//! The statements that keep the curated table, and the tables beside it, equal to what the live batches give.

use fleet_engine::parquet::BATCH_ID;

use super::columns::{definition, with_lineage_definitions};
use super::entity_tables::EntityTables;
use super::groups::Grouping;
use super::ledger::is_entry;
use super::load_log;
use super::moved::{self, CONTESTED, MOVED};
use super::tables::Sql;
use crate::history;
use crate::plan::LedgerUpdate;
use crate::strategy::strategy_of;

/// What is known of the batch whose load makes an update.
#[derive(Clone, Copy)]
pub(crate) struct OwnBatch<'a> {
    pub rows: u64,
    /// Columns in which no two of its rows agree. This is empty if none are known.
    pub unique_key: &'a [String],
}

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
    let competing = strategy_of(rule).competing_group(tables);

    let mut statements = Vec::new();
    for table in moved::holding_tables(tables) {
        statements.extend(sql.create_index(&table, Vec::new(), &[BATCH_ID]));
        if let Some(competing) = &competing {
            statements.extend(sql.create_index(&table, competing.index_terms(sql), &[]));
        }
    }
    if rule.history {
        statements.extend(history::create_indexes(tables));
    }

    // The history's index of each staging table begins with the key.
    let is_served_by_history = |group: &Grouping| rule.history && *group == tables.by_key();
    if let Some(competing) = competing.filter(|group| !is_served_by_history(group)) {
        for route in tables.routes {
            if let Some(staged) = competing.as_staged(route) {
                let table = sql.staging(&route.staging_table);
                statements.extend(sql.create_index(&table, staged.index_terms(sql), &[]));
            }
        }
    }
    statements
}

/// Brings the curated table from the state before the update to that after it, and notes what that did. The ledger
/// must have been changed already.
pub(super) fn follow(tables: EntityTables, update: &LedgerUpdate, batch: OwnBatch) -> Vec<String> {
    let sql = tables.sql;
    let strategy = strategy_of(&tables.shape.rule);
    let live = &update.live;
    if live.is_empty() {
        return load_log::note_nothing_moved(sql, update).into_iter().collect();
    }
    let newcomer = live.begun.as_ref().filter(|begun| begun.id == update.owner && live.ended.is_none());
    if let Some(begun) = newcomer
        && !strategy.displaces_rows()
    {
        let mut statements = tables.only_of(begun).copy_to_curated(&is_entry(sql, begun));
        statements.extend(load_log::note_all_added(sql, update));
        return statements;
    }

    let mut statements = vec![moved::create(tables)];
    // Without an index, looking for each row's rival would cost as much as ranking them all.
    let newcomer = newcomer.filter(|_| sql.syntax().has_indexes());
    if let Some(finding) = newcomer.and_then(|begun| strategy.find_contested(tables, begun, batch.unique_key))
    {
        statements.extend(finding);
        statements.extend(load_log::note_moved_and_added(tables, update, batch.rows));
        statements.push(format!("DROP TABLE {CONTESTED}"));
    } else {
        statements.extend(strategy.find_moved(tables, live));
        statements.extend(load_log::note_moved(tables, update));
    }
    statements.extend(moved::delete_leaving(tables));
    statements.extend(moved::insert_entering(tables));
    statements.push(load_log::note_presence_of_moved(tables, update));
    statements.push(format!("DROP TABLE {MOVED}"));
    statements
}
