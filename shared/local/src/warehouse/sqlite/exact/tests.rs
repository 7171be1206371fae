//! Holds rewritten queries to answers that were worked out with real decimals.

use fleet_etl::QuerySummary;
use fleet_etl::sql::Dialect;
use fleet_model::contract::{DataType, Field};
use rusqlite::Connection;
use serde_json::Value;

use super::super::error::StepError;
use super::super::{functions, query};

const ROWS: &str = "
    (1, 'ann', decimal('0.10'), decimal('-12345678901234567890.5'), 0.5, '2026-01-02T10:00:00Z'),
    (2, 'bob', decimal('0.20'), decimal('0.10000000000000000001'), 1.5, '2026-01-02T10:00:00.250Z'),
    (3, 'it''s', decimal('9.00'), decimal('0.1'), NULL, '2026-01-02T00:00:00Z'),
    (4, '10', decimal('-2.50'), decimal('12345678901234567890.25'), 2.0, NULL),
    (5, '9', NULL, NULL, NULL, NULL)";

fn answer(sql: &str) -> (String, usize) {
    try_answer(sql).unwrap()
}

/// The rows as JSON, with spaces between them, and how many caveats there were.
fn try_answer(sql: &str) -> fleet_store::Result<(String, usize)> {
    let fields = [
        ("id", DataType::Integer),
        ("name", DataType::String),
        ("price", DataType::Decimal { precision: 12, scale: 2 }),
        ("long", DataType::Decimal { precision: 38, scale: 20 }),
        ("ratio", DataType::Float),
        ("seen", DataType::Timestamp),
    ];
    let fields = fields.map(|(name, data_type)| Field { name: name.into(), data_type, required: false });
    let connection = Connection::open_in_memory().unwrap();
    functions::install(&connection).unwrap();
    let definitions = Dialect::Sqlite.definitions(&fields);
    connection
        .execute_batch(&format!("CREATE TABLE t ({definitions}); INSERT INTO t VALUES {ROWS}"))
        .unwrap();

    let mut rows = Vec::new();
    let mut keep = |_: &QuerySummary, row: Vec<Value>| {
        rows.push(row.iter().map(Value::to_string).collect::<Vec<_>>().join(","));
        Ok(())
    };
    let summary = query::run_for_person(&connection, sql, &mut keep).map_err(StepError::into_refusal)?;
    Ok((rows.join(" "), summary.caveats.len()))
}

fn assert_exact(cases: &[(&str, &str)]) {
    for (sql, expected) in cases {
        assert_eq!(answer(sql), ((*expected).to_owned(), 0), "{sql}");
    }
}

#[test]
fn arithmetic_on_decimals_is_exact() {
    assert_exact(&[
        ("SELECT id FROM t WHERE price + 0.2 = 0.3", "1"),
        ("SELECT id FROM t WHERE price * 3 <= 0.3 AND - - price > 0", "1"),
        ("SELECT id FROM t WHERE price / 2 = 4.5 OR price % 0.15 = 0.05", "2 3"),
        ("SELECT count(*) FROM t WHERE id < 3 HAVING sum(price) = 0.3 AND avg(price) = 0.15", "2"),
        (
            "SELECT round(price * 0.5, 1), CAST(price AS INTEGER), abs(price) FROM t WHERE id = 4",
            "-1.3,-3,2.5",
        ),
        ("SELECT id FROM t WHERE floor(price) = -3 AND ceil(price) = -2 AND trunc(price) = -2", "4"),
        ("SELECT id FROM t WHERE floor(long) = -12345678901234567891 OR ceiling(long * 10) = 2", "1 2"),
        ("SELECT floor(id), floor(ratio), floor(price * 30) FROM t WHERE id = 1", "1,0.0,3"),
        ("SELECT id FROM t WHERE price / 7 * 7 = price AND floor(price / 7 * 7) = 9", "3"),
        ("SELECT (json_array(4, 6) ->> 0) * 1.5 FROM t WHERE id = 1", "6.0"),
        ("SELECT id FROM t WHERE CAST(ratio AS DECIMAL(4,0)) = 2", "2 4"),
        ("SELECT id FROM t WHERE price * ratio = 0.05 OR price / 0 IS NOT NULL", "1"),
        ("SELECT sum(price) OVER (ORDER BY id ROWS 1 PRECEDING) FROM t", "0.1 0.3 9.2 6.5 -2.5"),
        (
            "WITH RECURSIVE r(n, x) AS (SELECT 0, 0 UNION ALL SELECT n + 1, x + price FROM r, t WHERE id = 1 AND n < 5) \
             SELECT n FROM r WHERE x = 0.3",
            "3",
        ),
    ]);
}

#[test]
fn decimals_that_no_float_holds_are_compared_by_every_digit() {
    assert_exact(&[
        ("SELECT id FROM t WHERE long > 0.1", "2 4"),
        ("SELECT id FROM t WHERE long = price OR long IN (SELECT price FROM t)", "3"),
        ("SELECT a.id, b.id FROM t a JOIN t b ON a.long = b.price", "3,1"),
        ("SELECT id FROM t WHERE long BETWEEN -1 AND '0.1' OR coalesce(long, '0') < -1", "1 3"),
        ("SELECT id FROM t ORDER BY long DESC NULLS FIRST", "5 4 2 3 1"),
        ("SELECT id FROM (SELECT * FROM t WHERE long IS NOT NULL ORDER BY 4 LIMIT 2)", "1 3"),
        ("SELECT n FROM (SELECT id n, long x FROM t UNION SELECT 6, 0 ORDER BY x LIMIT 3)", "5 1 6"),
        ("SELECT name, min(long) < 0 FROM t", r#""ann",1"#),
        ("SELECT rank() OVER w FROM t WINDOW w AS (ORDER BY long) ORDER BY id", "2 4 3 5 1"),
        ("SELECT CASE long WHEN 0.1 THEN id END n FROM t WHERE n > 0", "3"),
        ("SELECT id FROM t WHERE nullif(long, 0.1) IS NULL AND long IS NOT NULL", "3"),
        (
            "SELECT id FROM t WHERE max(long, price) > 0.1 AND EXISTS (SELECT 1 FROM t u WHERE u.long > t.long)",
            "2 3",
        ),
    ]);
}

#[test]
fn timestamps_are_compared_as_times() {
    assert_exact(&[
        ("SELECT id FROM t WHERE seen = '2026-01-02' OR seen > '2026-01-02 10:00'", "2 3"),
        ("SELECT id FROM t WHERE seen IS NOT NULL ORDER BY seen", "3 1 2"),
        ("SELECT max(seen), substr(min(seen), 12) FROM t", r#""2026-01-02T10:00:00.250Z","00:00:00Z""#),
    ]);
}

#[test]
fn a_date_or_a_time_is_compared_with_any_spelling_of_one() {
    assert_exact(&[
        ("SELECT id FROM t WHERE date(seen) >= '2026-01-02 00:00:00' AND date(seen) < '2027'", "1 2 3"),
        ("SELECT id FROM t WHERE CAST(seen AS DATE) = datetime('2026-01-02')", "1 2 3"),
        ("SELECT id FROM t WHERE CAST(seen AS TIME) = '00:00'", "3"),
    ]);
}

#[test]
fn a_cast_that_would_change_a_value_fails() {
    for sql in ["SELECT CAST(long AS BIGINT) FROM t", "SELECT CAST('12,50' AS DECIMAL(10,2))"] {
        assert!(try_answer(sql).is_err(), "{sql}");
    }
}

#[test]
fn a_column_is_shown_as_text_and_what_is_computed_as_a_number() {
    assert_exact(&[
        (
            "SELECT price, max(price), price || '', coalesce(price, 0) FROM t",
            r#""9.00","9.00","9.00","9.00""#,
        ),
        ("SELECT sum(price), avg(price), sum(id), 1.50 FROM t", "6.8,1.7,15,1.5"),
        ("SELECT sum(long) FROM t", r#""-0.04999999999999999999""#),
        ("SELECT long * 2, long / 3 > 0 FROM t WHERE id = 2", "0.20000000000000000002,1"),
        ("SELECT coalesce(price, 'none') FROM t WHERE id > 3", r#""-2.50" "none""#),
    ]);
}

#[test]
fn the_rest_of_a_query_keeps_its_meaning() {
    assert_exact(&[
        ("SELECT name FROM t WHERE price IS NULL OR price < 0 ORDER BY name", r#""10" "9""#),
        (
            r"SELECT 'a\''''b', id / 2 FROM t WHERE name = 'it''s' AND name LIKE 'IT%' ESCAPE '\';",
            r#""a\\''b",1"#,
        ),
        (
            "SELECT * FROM (SELECT id, price FROM t) NATURAL JOIN (SELECT 3 id, 'x' y) ORDER BY 2",
            r#"3,"9.00","x""#,
        ),
        (r#"SELECT "sum(price)" FROM (SELECT sum(price) FROM t)"#, "6.8"),
        ("SELECT group_concat(DISTINCT price ORDER BY price) FILTER (WHERE id < 3) FROM t", r#""0.10,0.20""#),
        ("SELECT id FROM t ORDER BY name COLLATE NOCASE DESC LIMIT 1, 1", "2"),
    ]);
}

#[test]
fn what_cannot_be_made_exact_has_a_caveat() {
    let cases = [
        "SELECT id FROM t WHERE coalesce(price, 'none') > 1",
        "SELECT id FROM t WHERE (long, id) > (0, 0)",
        "SELECT count(*) OVER (ORDER BY price RANGE 0.1 PRECEDING) FROM t",
        "SELECT * FROM t JOIN (SELECT price AS long FROM t) USING (long)",
        "SELECT id FROM t WHERE price * 3 > 0x10",
        "SELECT price * id || '0' FROM t",
        "SELECT json_array(4, 6) ->> 0 * price FROM t",
        "SELECT id FROM t WHERE seen >= '2026-1-2'",
        "SELECT id FROM t WHERE time(seen) > '9:00'",
        "SELECT seen - seen FROM t",
        "SELECT current_date - 30",
    ];
    for sql in cases {
        assert_eq!(answer(sql).1, 1, "{sql}");
    }
}
