//! Adds the collations and functions that make decimals and timestamps behave as they do on Redshift.
//!
//! SQLite has neither type, so the warehouse stores both as text.

use std::cmp::Ordering;

use fleet_formats::iso::write_timestamp;
use fleet_model::Order;
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::{Connection, Result};

use super::decimal::{Decimal, compare_decimals, overflow_error};
use super::sum::ExactSum;

pub fn install(connection: &Connection) -> Result<()> {
    connection.create_collation("decimal", compare_decimals)?;
    connection.create_collation("timestamp", compare_timestamps)?;

    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC;
    connection.create_scalar_function("float_text", 1, flags, sql_float_text)?;
    connection.create_scalar_function("with_scale", 2, flags, sql_with_scale)?;
    connection.create_scalar_function("time_of_place", 1, flags, sql_time_of_place)?;
    connection.create_window_function("sum", 1, flags, ExactSum)?;
    Ok(())
}

/// Returns the shortest text that reads back as the same number.
pub fn float_text(number: f64) -> String {
    // Unlike `{}`, this format keeps the `.0` of a whole number, and uses an exponent for extreme ones.
    format!("{number:?}")
}

/// Implements `float_text(number)`.
fn sql_float_text(context: &mut Context<'_>) -> Result<Option<String>> {
    let number: Option<f64> = context.get(0)?;
    Ok(number.map(float_text))
}

/// Implements `with_scale(decimal, scale)`, which pads a decimal with zeros. Any other value gives null.
fn sql_with_scale(context: &mut Context<'_>) -> Result<Option<String>> {
    let scale: u32 = context.get(1)?;
    let Some(decimal) = Decimal::from_sql(context.get_raw(0)) else { return Ok(None) };
    let rescaled = decimal.with_scale(scale).ok_or_else(overflow_error)?;
    Ok(Some(rescaled.to_text()))
}

/// Implements `time_of_place(place)`, which gives the time with which a place in the batch order begins.
fn sql_time_of_place(context: &mut Context<'_>) -> Result<Option<String>> {
    let place: Option<String> = context.get(0)?;
    let Some(time) = place.as_deref().and_then(Order::time_of) else { return Ok(None) };
    let mut text = Vec::new();
    write_timestamp(time, &mut text);
    Ok(Some(String::from_utf8_lossy(&text).into_owned()))
}

fn compare_timestamps(left: &str, right: &str) -> Ordering {
    date_and_time(left).cmp(&date_and_time(right))
}

/// Splits a timestamp, and trims the zone and the trailing zeros from its time, so that `2026-01-02` equals
/// its own midnight.
fn date_and_time(timestamp: &str) -> (&str, &str) {
    let (date, time) = timestamp.split_once(['T', ' ']).unwrap_or((timestamp, ""));
    let time = time.trim_end_matches('Z').trim_end_matches(['0', ':', '.']);
    (date, time)
}

#[cfg(test)]
mod tests {
    use rusqlite::types::Value;

    use super::*;

    fn evaluate(query: &str) -> Value {
        let connection = Connection::open_in_memory().unwrap();
        install(&connection).unwrap();
        connection.query_row(query, [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn a_sum_keeps_every_digit() {
        let cases = [
            ("('0.10'), ('0.20'), (NULL)", Value::Real(0.3)),
            ("('12345678901234567890.01'), ('-0.02')", Value::Text("12345678901234567889.99".into())),
            ("(1), (2)", Value::Integer(3)),
            ("(1), (0.5)", Value::Real(1.5)),
            ("(NULL)", Value::Null),
        ];
        for (values, expected) in cases {
            assert_eq!(
                evaluate(&format!("SELECT sum(column1) FROM (VALUES {values})")),
                expected,
                "{values}"
            );
        }
    }

    #[test]
    fn decimals_and_timestamps_keep_their_meaning_as_text() {
        assert_eq!(evaluate("SELECT with_scale('-0.5', 3)"), Value::Text("-0.500".into()));

        for truth in [
            "'9.5' < '10.25' COLLATE decimal",
            "'-2.0' = '-2' COLLATE decimal",
            "'2026-01-02T10:00:00Z' < '2026-01-02T10:00:00.5Z' COLLATE timestamp",
            "'2026-01-02T10:00:00Z' = '2026-01-02 10:00' COLLATE timestamp",
            "'2026-01-02T09:59:00Z' < '2026-01-02T10:00:00Z' COLLATE timestamp",
        ] {
            assert_eq!(evaluate(&format!("SELECT {truth}")), Value::Integer(1), "{truth}");
        }
    }
}
