//! Creates the table of the history, and fills it from all live batches.

use fleet_engine::parquet::BATCH_ID;
use fleet_model::entity::Shape;

use super::timeline::{self, END, ORDER_TO, time_fields};
use super::work_tables::{self, ROWS, START};
use crate::sql::columns::{columns_of, place_definition};
use crate::sql::entity_tables::EntityTables;
use crate::sql::ledger::IS_LIVE;
use crate::sql::staging::insert_all;
use crate::sql::{ORDER, Sql};

pub(crate) fn create_table(sql: Sql, shape: &Shape) -> String {
    let columns = sql.dialect.definitions(&[columns_of(shape), time_fields()].concat());
    format!(
        "CREATE TABLE {} ({columns}, {}, {})",
        sql.history(),
        place_definition(sql.dialect, ORDER),
        place_definition(sql.dialect, ORDER_TO)
    )
}

pub(crate) fn create_indexes(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    let by_key = tables.by_key();
    let stretch = [ORDER_TO, ORDER];
    let mut statements = Vec::from_iter(sql.create_index(&sql.history(), by_key.index_terms(sql), &stretch));
    if tables.shape.rule.strategy.replaces_table() {
        statements.extend(sql.create_index(&sql.history(), tables.by_partition().index_terms(sql), &stretch));
    }
    for route in tables.routes {
        if let Some(staged) = by_key.as_staged(route) {
            let table = sql.staging(&route.staging_table);
            statements.extend(sql.create_index(&table, staged.index_terms(sql), &[BATCH_ID]));
        }
    }
    statements
}

/// Fills the empty table from all live batches, if the entity keeps history.
pub(crate) fn fill(tables: EntityTables) -> Vec<String> {
    if !tables.shape.rule.history {
        return Vec::new();
    }
    let all_time = format!("{START}, {END}");
    let mut statements = vec![work_tables::create_rows(tables)];
    statements.extend(insert_all(
        ROWS,
        tables.select_staged(IS_LIVE, |route| work_tables::staged_row(tables, route, &all_time)),
    ));
    // A batch that has no rows has no partitions either, but it does replace a whole table.
    if tables.shape.rule.partition_by.is_empty() {
        statements.extend(work_tables::add_markers(tables));
    }
    statements.push(work_tables::insert_states(tables, &timeline::spans(&tables.compared(), ROWS)));
    statements.push(format!("DROP TABLE {ROWS}"));
    statements
}
