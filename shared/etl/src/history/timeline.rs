//! The queries that make spans of rows, and states of spans. Loads, `fleet verify` and Athena all use these.
//!
//! Each returns a table expression that has all columns of the one that it was given, and names that only once.

use fleet_engine::parquet::ROW;
use fleet_model::contract::{DataType, Field};

use crate::sql::ORDER;
use crate::sql::columns::is_delete;
use crate::sql::compared::{Compared, partition_by};

/// The column with the place at which a span ends.
pub(crate) const ORDER_TO: &str = "_order_to";
/// The column that `states` adds, with the place at which a state ends.
pub(crate) const STATE_TO: &str = "_state_to";
/// A place begins with a year, so this literal follows them all. It stands for an end that has not come.
pub(crate) const END: &str = "'9'";

pub(crate) const VALID_FROM: &str = "_valid_from";
pub(crate) const VALID_TO: &str = "_valid_to";

pub(crate) fn time_fields() -> Vec<Field> {
    let field = |name: &str, required| Field { name: name.into(), data_type: DataType::Timestamp, required };
    vec![field(VALID_FROM, true), field(VALID_TO, false)]
}

/// Gives each row that takes effect, with the end of its span.
///
/// A span ends at the key's next row that takes effect, or under `replace` at the next batch that has its partition.
/// A row whose `_row` is not above 0 is a *marker*: it only shows that a batch has that partition.
pub(crate) fn spans(compared: &Compared, rows: &str) -> String {
    let by_key = partition_by(&compared.key);
    let mut rows = rows.to_owned();
    let mut takes_effect = format!(r#""{ROW}" > 0 AND NOT ({})"#, compared.lacks_key());

    if !compared.event_time.is_empty() {
        // A row takes effect if it ranks above all rows of earlier batches, and above the others of its own.
        let by_time = compared.by_event_time("NULLS FIRST").join(", ");
        rows = adding(
            &rows,
            "_rank",
            &format!(r#"ROW_NUMBER() OVER ({by_key} ORDER BY {by_time}, "{ORDER}", "{ROW}")"#),
        );
        let so_far = format!(
            r#"{by_key} ORDER BY "{ORDER}", "_rank" DESC ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"#
        );
        rows = adding(&rows, "_best", &format!(r#"MAX("_rank") OVER ({so_far})"#));
        takes_effect += r#" AND "_rank" = "_best""#;
    }

    let mut end = format!(r#"COALESCE(LEAD("{ORDER}") OVER ({by_key} ORDER BY "{ORDER}", "{ROW}"), {END})"#);
    if compared.rule.strategy.replaces_table() {
        rows = with_replacing_place(compared, &rows);
        rows = adding(&format!("{rows} WHERE {takes_effect}"), "_followed", &end);
        end = r#"CASE WHEN "_replaced" < "_followed" THEN "_replaced" ELSE "_followed" END"#.into();
    } else {
        rows += &format!(" WHERE {takes_effect}");
    }

    let mut is_span = format!(r#""{ORDER}" < "{ORDER_TO}""#);
    if compared.has_deletes {
        is_span += &format!(" AND NOT {}", is_delete());
    }
    format!("(SELECT * FROM {} WHERE {is_span}) AS spans", adding(&rows, ORDER_TO, &end))
}

/// Adds `_replaced`, the next place that has a row of the same partition.
fn with_replacing_place(compared: &Compared, rows: &str) -> String {
    let by_batch = partition_by(&[&compared.partition[..], &[format!(r#""{ORDER}""#)]].concat());
    let numbered = adding(rows, "_nth", &format!(r#"ROW_NUMBER() OVER ({by_batch} ORDER BY "{ROW}")"#));

    // Going backwards, a batch's first row is met last, so the first rows met so far are all of later batches.
    let backwards = format!(
        r#"{} ORDER BY "{ORDER}" DESC, "_nth" DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"#,
        partition_by(&compared.partition)
    );
    adding(
        &numbered,
        "_replaced",
        &format!(r#"MIN(CASE WHEN "_nth" = 1 THEN "{ORDER}" END) OVER ({backwards})"#),
    )
}

/// Gives the first span of each state, with the state's end.
pub(crate) fn states(compared: &Compared, spans: &str) -> String {
    let among_equals = format!(r#"OVER ({} ORDER BY "{ORDER}")"#, partition_by(&compared.values));
    let opens = format!(r#"CASE WHEN LAG("{ORDER_TO}") {among_equals} = "{ORDER}" THEN 0 ELSE 1 END"#);
    let closes = format!(r#"CASE WHEN LEAD("{ORDER}") {among_equals} = "{ORDER_TO}" THEN 0 ELSE 1 END"#);
    let edges = format!(r#"(SELECT *, {opens} AS "_opens", {closes} AS "_closes" FROM {spans}) AS edges"#);

    // With the spans in between left out, a state's last span comes right after its first.
    let next_end = format!(r#"LEAD("{ORDER_TO}") OVER ({} ORDER BY "{ORDER}")"#, partition_by(&compared.key));
    let end = format!(r#"CASE WHEN "_closes" = 1 THEN "{ORDER_TO}" ELSE {next_end} END"#);
    let ended = adding(&format!(r#"{edges} WHERE "_opens" = 1 OR "_closes" = 1"#), STATE_TO, &end);
    format!(r#"(SELECT * FROM {ended} WHERE "_opens" = 1) AS states"#)
}

/// Selects a state's two times. `time_of` gives the time of a place.
pub(crate) fn valid_times(time_of: impl Fn(&str) -> String) -> String {
    let from = time_of(&format!(r#""{ORDER}""#));
    let to = time_of(&format!(r#"NULLIF("{STATE_TO}", {END})"#));
    format!(r#"{from} AS "{VALID_FROM}", {to} AS "{VALID_TO}""#)
}

/// The rows with one more column. `rows` is all that follows a FROM.
fn adding(rows: &str, name: &str, value: &str) -> String {
    format!(r#"(SELECT *, {value} AS "{name}" FROM {rows}) AS "with{name}""#)
}
