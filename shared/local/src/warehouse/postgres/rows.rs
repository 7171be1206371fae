//! Reads a statement's rows as JSON values.
//!
//! Rows are fetched as text, which PostgreSQL has for every type. The types come from preparing the statement.

use std::collections::HashMap;

use fleet_etl::sql::shorten_postgres_names;
use fleet_etl::{Failure, QuerySummary, RowVisitor, Rows, with_standard_fraction};
use postgres::error::SqlState;
use postgres::types::Type;
use postgres::{Client, Column, SimpleQueryMessage};
use serde_json::{Value, json};

use super::error::{StepError, StepResult};

/// One fetch from a cursor takes as many rows as have this many cells.
const CELLS_PER_FETCH: usize = 20_000;

/// Runs one of the load plan's statements, whose result is small.
pub fn run_statement(client: &mut Client, sql: &str) -> StepResult<Rows> {
    let statement = client.prepare(sql)?;
    let values = fetch(client, sql, statement.columns())?;
    Ok(Rows { columns: statement.columns().iter().map(|column| column.name().to_owned()).collect(), values })
}

/// Runs one query in the open transaction. The query may use names that are too
/// long for PostgreSQL, and the columns then have those too.
pub fn stream(client: &mut Client, query: &str, visit: &mut RowVisitor) -> StepResult<QuerySummary> {
    let mut long_names = HashMap::new();
    let query = shorten_postgres_names(query, |long, short| {
        long_names.insert(short.to_owned(), long.to_owned());
    });
    // Only a single statement can be prepared, and only a query can have a cursor.
    let statement = client.prepare(&query)?;
    if let Err(error) = client.execute(&format!("DECLARE fleet_rows NO SCROLL CURSOR FOR {query}"), &[]) {
        let is_no_query = error.code() == Some(&SqlState::SYNTAX_ERROR);
        let refusal = || StepError::Failed(Failure::Statement("Only a query that reads can be run.".into()));
        return Err(if is_no_query { refusal() } else { error.into() });
    }

    let columns = statement.columns();
    let name_of =
        |column: &Column| long_names.get(column.name()).map_or(column.name(), String::as_str).to_owned();
    let summary = QuerySummary { columns: columns.iter().map(name_of).collect(), caveats: Vec::new() };
    let rows_per_fetch = CELLS_PER_FETCH / columns.len().max(1);
    loop {
        let rows = fetch(client, &format!("FETCH {rows_per_fetch} FROM fleet_rows"), columns)?;
        let is_last = rows.len() < rows_per_fetch;
        rows.into_iter().try_for_each(|row| visit(&summary, row))?;
        if is_last {
            client.batch_execute("CLOSE fleet_rows")?;
            return Ok(summary);
        }
    }
}

fn fetch(client: &mut Client, sql: &str, columns: &[Column]) -> StepResult<Vec<Vec<Value>>> {
    let mut rows = Vec::new();
    for message in client.simple_query(sql)? {
        let SimpleQueryMessage::Row(row) = message else { continue };
        let mut cells = Vec::with_capacity(columns.len());
        for (index, column) in columns.iter().enumerate() {
            cells.push(row.try_get(index)?.map_or(Value::Null, |text| value_of(text, column.type_())));
        }
        rows.push(cells);
    }
    Ok(rows)
}

/// A decimal stays text, as does anything that JSON has no type for.
fn value_of(text: &str, of_type: &Type) -> Value {
    let typed = match *of_type {
        Type::BOOL => Some(json!(text == "t")),
        Type::INT2 | Type::INT4 | Type::INT8 => text.parse::<i64>().ok().map(Value::from),
        Type::FLOAT4 | Type::FLOAT8 => {
            text.parse::<f64>().ok().filter(|float| float.is_finite()).map(Value::from)
        }
        Type::TIME => Some(json!(with_standard_fraction(text))),
        Type::TIMESTAMP | Type::TIMESTAMPTZ => {
            match text.trim_end_matches("+00").split(' ').collect::<Vec<_>>()[..] {
                [date, time] => Some(json!(format!("{date}T{}Z", with_standard_fraction(time)))),
                _ => None,
            }
        }
        _ => None,
    };
    typed.unwrap_or_else(|| json!(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_spelled_as_sqlite_spells_it() {
        let cases = [
            ("t", Type::BOOL, json!(true)),
            ("-7", Type::INT8, json!(-7)),
            ("2", Type::FLOAT8, json!(2.0)),
            ("NaN", Type::FLOAT8, json!("NaN")),
            ("1.50", Type::NUMERIC, json!("1.50")),
            ("10:00:00.25", Type::TIME, json!("10:00:00.250")),
            ("2026-01-02 10:00:00", Type::TIMESTAMP, json!("2026-01-02T10:00:00Z")),
            ("2026-01-02 10:00:00.0015+00", Type::TIMESTAMPTZ, json!("2026-01-02T10:00:00.001500Z")),
            ("infinity", Type::TIMESTAMP, json!("infinity")),
        ];
        for (text, of_type, expected) in cases {
            assert_eq!(value_of(text, &of_type), expected);
        }
    }
}
