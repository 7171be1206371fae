//! The table `curated.ENTITY__history`, which has each state of each key.
//!
//! A *span* is one row of one batch, from that batch's place in the order up to the place of the batch that ends it. A
//! *state* is a run of spans that have equal values and no gap between them.
//!
//! # Invariants
//!
//! - The table holds what `timeline` makes of all live rows, and changes in the same transaction as the curated table.
//! - The states of a key do not overlap. A row with a null in its key has none.
//! - `_order` and `_order_to` are the places that `_valid_from` and `_valid_to` are the times of.

mod follow;
pub(crate) mod timeline;
mod touched;
mod work_tables;

use fleet_engine::parquet::BATCH_ID;
use fleet_model::contract::{DataType, Field};
use fleet_model::entity::Shape;

use crate::sql::columns::{columns_of, place_definition};
use crate::sql::entity_tables::EntityTables;
use crate::sql::ledger::IS_LIVE;
use crate::sql::staging::insert_all;
use crate::sql::{ORDER, Sql};
pub(crate) use follow::follow;
use timeline::{END, ORDER_TO};
use work_tables::{ROWS, START};

pub(crate) const VALID_FROM: &str = "_valid_from";
pub(crate) const VALID_TO: &str = "_valid_to";

pub(crate) fn time_fields() -> Vec<Field> {
    let field = |name: &str, required| Field { name: name.into(), data_type: DataType::Timestamp, required };
    vec![field(VALID_FROM, true), field(VALID_TO, false)]
}

pub(crate) fn create_table(sql: Sql, shape: &Shape) -> String {
    let columns = sql.dialect.definitions(&[columns_of(shape), time_fields()].concat());
    format!(
        "CREATE TABLE {} ({columns}, {}, {})",
        sql.history(),
        place_definition(ORDER),
        place_definition(ORDER_TO)
    )
}

pub(crate) fn create_indexes(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    let rule = &tables.shape.rule;
    let key = &rule.primary_key;
    let mut statements = Vec::from_iter(sql.create_index(&sql.history(), key, &[ORDER_TO, ORDER]));
    if rule.strategy.replaces_table() {
        statements.extend(sql.create_index(&sql.history(), &rule.partition_by, &[ORDER_TO, ORDER]));
    }
    for route in tables.routes.iter().filter(|route| key.iter().all(|name| route.has_field(name))) {
        statements.extend(sql.create_index(&sql.staging(&route.staging_table), key, &[BATCH_ID]));
    }
    statements
}

/// A further condition for the states of a listed key that begin no later than `place`. It rules out no such state, but
/// keeps an index from being read beyond them. `order_to` is what the query calls that column.
fn up_to_state_at(tables: EntityTables, order_to: &str, place: &str) -> String {
    let sql = tables.sql;
    if !sql.syntax().has_indexes() {
        return String::new();
    }
    let by_key = tables.by_key();
    let same_key = by_key.matches(sql, &by_key.quoted_names());
    let first_end = format!(
        r#"SELECT MIN("{ORDER_TO}") FROM {} WHERE {same_key} AND "{ORDER_TO}" > {place}"#,
        sql.history()
    );
    format!(" AND {order_to} <= COALESCE(({first_end}), {END})")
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
