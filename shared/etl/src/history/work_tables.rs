//! The temporary tables in which states are worked out. None hides a curated table, as no entity's name has a `__`.

use fleet_engine::parquet::{BATCH_ID, ROW};

use super::timeline::{self, END, ORDER_TO, STATE_TO, time_fields};
use crate::LoadRoute;
use crate::sql::ORDER;
use crate::sql::columns::{
    LINEAGE_COLUMNS, columns_of, definition, delete_mark, names_of, place_definition,
    with_lineage_definitions,
};
use crate::sql::dialect::{Dialect, quote_all};
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::Among;
use crate::sql::ledger::IS_LIVE;
use crate::sql::staging::{insert_all, staged_values, unnamed_row};

/// Each key whose states may change, with the stretch of the batch order in which they may.
pub(super) const KEYS: &str = r#""history__keys""#;
/// The live rows that those keys have in their stretches.
pub(super) const ROWS: &str = r#""history__rows""#;
pub(super) const SPANS: &str = r#""history__spans""#;

/// The columns with the first place of a key's stretch, and the first place after it.
pub(super) const STRETCH: &str = r#""_from", "_to""#;
/// This literal comes before every place.
pub(super) const START: &str = "''";

fn stretch_definitions(dialect: Dialect) -> String {
    ["_from", "_to"].map(|name| place_definition(dialect, name)).join(", ")
}

pub(super) fn create_keys(tables: EntityTables) -> String {
    let key = tables.sql.dialect.definitions(&tables.by_key().aliases());
    format!("CREATE TEMP TABLE {KEYS} ({key}, {})", stretch_definitions(tables.sql.dialect))
}

pub(super) fn create_rows(tables: EntityTables) -> String {
    let dialect = tables.sql.dialect;
    let mut definitions =
        vec![with_lineage_definitions(dialect, &columns_of(tables.shape)), stretch_definitions(dialect)];
    definitions.extend(delete_mark(tables.shape).map(|mark| definition(dialect, &mark.name, mark.data_type)));
    format!("CREATE TEMP TABLE {ROWS} ({})", definitions.join(", "))
}

pub(super) fn create_spans(tables: EntityTables) -> String {
    let columns = tables.sql.dialect.definitions(&columns_of(tables.shape));
    format!(
        "CREATE TEMP TABLE {SPANS} ({columns}, {}, {})",
        place_definition(tables.sql.dialect, ORDER),
        place_definition(tables.sql.dialect, ORDER_TO)
    )
}

/// What a query of the route's staging table must select, for its rows to be added to [`ROWS`].
pub(super) fn staged_row(tables: EntityTables, route: &LoadRoute, stretch: &str) -> String {
    let mut values = vec![unnamed_row(tables.sql, route, &columns_of(tables.shape)), stretch.to_owned()];
    values.extend(staged_values(tables.sql, route, delete_mark(tables.shape).as_slice()));
    values.join(", ")
}

/// Under `replace`, adds a marker for each live batch that may end the span of a row whose stretch is all time.
pub(super) fn add_markers(tables: EntityTables) -> Vec<String> {
    let sql = tables.sql;
    if !tables.shape.rule.strategy.replaces_table() {
        return Vec::new();
    }
    let unbounded_rows = format!(r#"{ROWS} WHERE "_from" = {START}"#);
    let own_columns = format!("{}, {STRETCH}", quote_all(&LINEAGE_COLUMNS));

    let by_partition = tables.by_partition();
    if by_partition.columns.is_empty() {
        let batches =
            format!("FROM {} WHERE {IS_LIVE} AND EXISTS (SELECT 1 FROM {unbounded_rows})", sql.ledger());
        return vec![format!(
            r#"INSERT INTO {ROWS} ({own_columns}) SELECT "batch_id", 0, "place", {END}, {END} {batches}"#
        )];
    }

    let partitions = by_partition.distinct_in(sql, &unbounded_rows);
    let mut selects = Vec::new();
    for route in tables.routes {
        let values = staged_values(sql, route, &by_partition.columns).join(", ");
        let rows = partitions.staged_rows(sql, route, IS_LIVE, Among::AllBatches);
        selects.push(format!(
            r#"SELECT DISTINCT {values}, "{BATCH_ID}", 0 AS "{ROW}", "{ORDER}", {END}, {END} {rows}"#
        ));
    }
    insert_all(&format!("{ROWS} ({}, {own_columns})", names_of(&by_partition.columns)), selects)
}

/// Inserts the states that these spans make into the history.
pub(super) fn insert_states(tables: EntityTables, spans: &str) -> String {
    let sql = tables.sql;
    let names = names_of(&columns_of(tables.shape));
    let times = timeline::valid_times(|place| sql.syntax().time_of_place(place));
    format!(
        r#"INSERT INTO {} ({names}, {}, "{ORDER}", "{ORDER_TO}") SELECT {names}, {times}, "{ORDER}", "{STATE_TO}" FROM {}"#,
        sql.history(),
        names_of(&time_fields()),
        timeline::states(&tables.compared(), spans)
    )
}

/// A further condition for the states of a listed key that begin no later than `place`. It rules out no such state, but
/// keeps an index from being read beyond them. `order_to` is what the query calls that column.
pub(super) fn up_to_state_at(tables: EntityTables, order_to: &str, place: &str) -> String {
    let sql = tables.sql;
    if !sql.syntax().has_indexes() {
        return String::new();
    }
    let by_key = tables.by_key();
    let same_key = by_key.matches(sql, &by_key.quoted_names());
    let first_end = format!(
        r#"SELECT "{ORDER_TO}" FROM {} WHERE {same_key} AND "{ORDER_TO}" > {place} ORDER BY 1 LIMIT 1"#,
        sql.history()
    );
    format!(" AND {order_to} <= COALESCE(({first_end}), {END})")
}
