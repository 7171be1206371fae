//! Adds the SQL functions that make decimals and timestamps behave as real types do. SQLite has neither.

mod arithmetic;
pub mod decimal;
mod sum;
pub mod timestamp;

use fleet_model::Order;
use rusqlite::functions::Context;
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Result};

use arithmetic::FLAGS;

type Respelling = fn(&str) -> String;

pub fn install(connection: &Connection) -> Result<()> {
    arithmetic::install(connection)?;
    sum::install(connection)?;

    connection.create_scalar_function("float_text", 1, FLAGS, float_text)?;
    connection.create_scalar_function("with_scale", 2, FLAGS, with_scale)?;
    connection.create_scalar_function("time_of_place", 1, FLAGS, |context| {
        Ok(text_at(context).and_then(Order::time_of).map(timestamp::spell))
    })?;

    connection
        .create_scalar_function("decimal_order", 1, FLAGS, |context| Ok(decimal_key(context.get_raw(0))))?;
    connection.create_scalar_function("decimal_of_order", 1, FLAGS, |context| {
        Ok(arithmetic::stored(text_at(context).map(decimal::value_in_key).and_then(decimal::parse)))
    })?;
    let respellings: [(&str, Respelling); 2] =
        [("timestamp_order", timestamp::order_key), ("timestamp", timestamp::respell)];
    for (name, respell) in respellings {
        connection.create_scalar_function(name, 1, FLAGS, move |context| match text_at(context) {
            Some(text) => Ok(Value::Text(respell(text))),
            None => context.get(0),
        })?;
    }

    // The tables of format 1 have these collations, and people's queries may name them.
    connection.create_collation("decimal", |left, right| {
        let [left, right] = [left, right].map(|text| decimal_key(ValueRef::Text(text.as_bytes())));
        left.cmp(&right)
    })?;
    connection.create_collation("timestamp", |left, right| {
        timestamp::order_key(left).cmp(&timestamp::order_key(right))
    })
}

fn text_at<'a>(context: &'a Context) -> Option<&'a str> {
    context.get_raw(0).as_str().ok()
}

fn decimal_key(value: ValueRef) -> Option<String> {
    match decimal::read(value) {
        Some(number) => Some(decimal::order_key(&number)),
        None => value.as_str().ok().map(decimal::order_key_of_other),
    }
}

/// Gives the shortest text that reads back as the same float.
fn float_text(context: &mut Context<'_>) -> Result<Option<String>> {
    let number: Option<f64> = context.get(0)?;
    // Unlike `{}`, this format keeps the `.0` of a whole number, and uses an exponent for extreme ones.
    Ok(number.map(|number| format!("{number:?}")))
}

/// Gives a decimal as text, with zeros up to the scale. Any other value gives null.
fn with_scale(context: &mut Context<'_>) -> Result<Option<String>> {
    let scale = context.get::<u32>(1)?.min(decimal::MAX_EXPONENT as u32);
    Ok(decimal::read(context.get_raw(0)).map(|number| decimal::with_scale(&number, scale)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_of_integers_or_texts_keeps_every_digit() {
        let connection = Connection::open_in_memory().unwrap();
        install(&connection).unwrap();
        let cases = [
            ("('0.10'), ('0.20'), (NULL)", Value::Real(0.3)),
            ("('12345678901234567890.01'), ('-0.02')", Value::Text("12345678901234567889.99".into())),
            ("(1), (2)", Value::Integer(3)),
            ("(1), (0.5)", Value::Real(1.5)),
            ("(NULL)", Value::Null),
        ];
        for (values, expected) in cases {
            let query = format!("SELECT sum(column1) FROM (VALUES {values})");
            assert_eq!(connection.query_row(&query, [], |row| row.get(0)), Ok(expected), "{values}");
        }
    }
}
