//! The queries with which `fleet verify` compares the curated table, and the tables beside it, with staging.

use fleet_engine::parquet::BATCH_ID;
use fleet_model::contract::{DataType, Field};
use fleet_model::entity::{HISTORY_SUFFIX, Shape};

use super::columns::{ORDER, column_list, columns_of, delete_mark, is_delete, names_of};
use super::compared::Compared;
use super::entity_tables::EntityTables;
use super::exports::marks_empty_batches;
use super::ledger::IS_LIVE;
use super::staging::named_row;
use super::tables::Sql;
use crate::contracts::{KnownContract, live_routes, shape_of};
use crate::history::time_fields;
use crate::history::timeline::{self, ORDER_TO, STATE_TO};
use crate::strategy::strategy_of;

/// The limits are shared by all of an entity's staging tables. More would not fit in the 100 KB that the
/// Redshift Data API allows a statement.
const MAX_COMPARED_COLUMNS: usize = 200;
const MAX_COMPARED_NAME_BYTES: usize = 10_000;

/// Selects the id and the number of rows of each batch in a staging table.
pub(crate) fn count_staged(sql: Sql, table: &str) -> String {
    format!(r#"SELECT "{BATCH_ID}", COUNT(*) FROM {} GROUP BY 1"#, sql.staging(table))
}

/// A query for three counts: the rows that a table should have, the rows that it has, and the rows that are among both.
pub(crate) struct Comparison {
    /// The table's name, as a person would write it.
    pub table: String,
    pub query: String,
}

/// Works each of the entity's tables out from all its live batches.
pub(crate) fn comparisons(sql: Sql, contracts: &[KnownContract]) -> Vec<Comparison> {
    let whole = shape_of(contracts);
    let routes = live_routes(contracts);
    let compared_columns = compared_columns(&whole, routes.len());
    let mut shape = whole.clone();
    shape.columns.retain(|column| compared_columns.iter().any(|compared| compared.name == column.name));
    let tables = EntityTables { sql, shape: &shape, routes: &routes };

    let entity = sql.entity;
    let strategy = strategy_of(&shape.rule);
    let rows = all_rows(tables, &strategy.effective_batches(sql), None);
    let names = column_list(&compared_columns);
    let expected = strategy.select_kept(&tables.compared(), &names, &rows);
    let mut comparisons = vec![Comparison {
        table: format!("curated.{entity}"),
        query: count_shared(&names, &names, &sql.curated(), &expected),
    }];

    if shape.applies_deletes() {
        let names = column_list(&tables.deciding_columns());
        let winners =
            strategy.select_kept(&Compared { has_deletes: false, ..tables.compared() }, &names, &rows);
        let query = count_shared(&names, &names, &sql.deletes(), &format!("{winners} AND {}", is_delete()));
        comparisons.push(Comparison { table: format!("staging.deletes__{entity}"), query });
    }
    if shape.rule.history {
        let query = count_history(tables, shape.columns.len() == whole.columns.len());
        comparisons.push(Comparison { table: format!("curated.{entity}{HISTORY_SUFFIX}"), query });
    }
    comparisons
}

/// A table of the rows of some batches, and of those that `more` selects.
fn all_rows(tables: EntityTables, batches: &str, more: Option<String>) -> String {
    let sql = tables.sql;
    let own = columns_of(tables.shape);
    let mark = delete_mark(tables.shape);
    let columns: Vec<Field> = mark.iter().chain(&own).cloned().collect();

    // The curated table comes first, because SQLite takes a union's collations from its first part.
    let unmarked = mark.map(|mark| format!(r#"FALSE AS "{}", "#, mark.name)).unwrap_or_default();
    let mut selects =
        vec![format!("SELECT {unmarked}{} FROM {} WHERE 1 = 0", column_list(&own), sql.curated())];
    selects.extend(tables.select_staged(batches, |route| named_row(sql, route, &columns)));
    selects.extend(more);
    format!("({}) AS all_rows", selects.join(" UNION ALL "))
}

fn count_history(tables: EntityTables, has_all_columns: bool) -> String {
    let sql = tables.sql;
    let compared = tables.compared();
    let columns = columns_of(tables.shape);

    let markers = marks_empty_batches(&tables.shape.rule).then(|| {
        let nulls: Vec<String> = columns.iter().map(|column| sql.syntax().null(column.data_type)).collect();
        format!(
            r#"SELECT {}, "batch_id", 0, "place" FROM {} WHERE {IS_LIVE}"#,
            nulls.join(", "),
            sql.ledger()
        )
    });
    let values = names_of(&columns);
    let times = timeline::valid_times(|place| sql.syntax().time_of_place(place));
    let select_states = |spans: &str| {
        let states = timeline::states(&compared, spans);
        format!(r#"SELECT {values}, {times}, "{ORDER}", "{STATE_TO}" AS "{ORDER_TO}" FROM {states}"#)
    };

    // States that differ only in a column that is not compared are joined on both sides.
    let present = if has_all_columns {
        sql.history()
    } else {
        let spans = format!(r#"(SELECT {values}, "{ORDER}", "{ORDER_TO}" FROM {}) AS spans"#, sql.history());
        format!("({}) AS present_states", select_states(&spans))
    };
    let expected = select_states(&timeline::spans(&compared, &all_rows(tables, IS_LIVE, markers)));
    let stretch = format!(r#"{}, "{ORDER}", "{ORDER_TO}""#, names_of(&time_fields()));
    // A state may have the values of any of its rows, which are equal only as they are compared.
    let equal_in = format!("{}, {stretch}", compared.values.join(", "));
    count_shared(&format!("{values}, {stretch}"), &equal_in, &present, &expected)
}

/// The expected rows are named only once. Redshift may put a subquery that is used twice in a temporary table, which a
/// read-only transaction cannot have.
fn count_shared(names: &str, equal_in: &str, present: &str, expected: &str) -> String {
    let both = format!(
        r#"SELECT {names}, 0 AS "_expected" FROM {present} UNION ALL SELECT *, 1 FROM ({expected}) AS expected"#
    );
    let per_row = format!(
        r#"SELECT SUM("_expected") AS wanted, SUM(1 - "_expected") AS present FROM ({both}) AS both_sides GROUP BY {equal_in}"#
    );
    let is_shared = "CASE WHEN wanted > 0 AND present > 0 THEN 1 ELSE 0 END";
    format!(
        "SELECT {}, {}, {} FROM ({per_row}) AS counts",
        total("wanted"),
        total("present"),
        total(is_shared)
    )
}

/// The columns that the rule uses, and those of the leading columns that are not JSON.
fn compared_columns(shape: &Shape, staging_tables: usize) -> Vec<Field> {
    let tables = staging_tables.max(1);
    let mut name_bytes = 0;
    let mut compared = Vec::new();
    for (index, column) in columns_of(shape).into_iter().enumerate() {
        name_bytes += column.name.len();
        let is_leading =
            index < MAX_COMPARED_COLUMNS / tables && name_bytes <= MAX_COMPARED_NAME_BYTES / tables;
        let is_sampled = is_leading && column.data_type != DataType::Json;
        if is_sampled || shape.rule.uses(&column.name) {
            compared.push(column);
        }
    }
    compared
}

fn total(value: &str) -> String {
    format!("CAST(COALESCE(SUM({value}), 0) AS BIGINT)")
}
