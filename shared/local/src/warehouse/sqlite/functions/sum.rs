//! The SQL functions that add up a column exactly, where SQLite's own would add floats.

use bigdecimal::BigDecimal;
use rusqlite::functions::{Aggregate, Context, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Result};

use super::arithmetic::{self, FLAGS};
use super::decimal;

pub fn install(connection: &Connection) -> Result<()> {
    connection.create_window_function("sum", 1, FLAGS, Summing::AnyValues)?;
    connection.create_window_function("decimal_sum", 1, FLAGS, Summing::Decimals)?;
    connection.create_window_function("decimal_avg", 1, FLAGS, Summing::AverageOfDecimals)
}

#[derive(Clone, Copy, PartialEq)]
enum Summing {
    /// Integers and numbers in text are added exactly, and floats as floats.
    AnyValues,
    /// A float is the stored form of a decimal.
    Decimals,
    AverageOfDecimals,
}

#[derive(Default)]
struct Total {
    /// The number of values in the total, without the nulls.
    value_count: u64,
    integers: i128,
    decimals: BigDecimal,
    /// This is `None` until there has been a float.
    floats: Option<f64>,
}

impl Summing {
    /// A sign of -1 takes out a value that has left the window.
    fn add(self, total: &mut Total, value: ValueRef, sign: i8) {
        match value {
            ValueRef::Null => return,
            ValueRef::Integer(integer) => total.integers += i128::from(integer) * i128::from(sign),
            ValueRef::Real(float) if self == Self::AnyValues => {
                *total.floats.get_or_insert(0.0) += float * f64::from(sign);
            }
            other => match decimal::read(other) {
                Some(number) if sign < 0 => total.decimals -= number,
                Some(number) => total.decimals += number,
                // A value that is no number counts as zero, as it does in SQLite's own `sum`.
                None => total.floats = total.floats.or(Some(0.0)),
            },
        }
        total.value_count = total.value_count.saturating_add_signed(sign.into());
    }

    fn result(self, total: Option<&Total>) -> Value {
        let Some(total) = total.filter(|total| total.value_count > 0) else { return Value::Null };
        let exact = &total.decimals + BigDecimal::from(total.integers);
        match (self, total.floats) {
            (Self::Decimals, _) => decimal::store(&exact),
            (Self::AverageOfDecimals, _) => {
                arithmetic::stored(arithmetic::divide(exact, total.value_count.into()))
            }
            (Self::AnyValues, Some(floats)) => Value::Real(decimal::nearest_float(&exact) + floats),
            (Self::AnyValues, None) => {
                let scale = total.decimals.fractional_digit_count().try_into().unwrap_or(0);
                as_number_or_text(&exact, scale)
            }
        }
    }
}

/// A sum of values with this scale, as a number if one holds every digit, and otherwise as text.
fn as_number_or_text(sum: &BigDecimal, scale: u32) -> Value {
    if scale == 0
        && let Some(integer) = decimal::as_integer(sum)
    {
        return Value::Integer(integer);
    }
    if decimal::survives_as_float(sum) {
        return Value::Real(decimal::nearest_float(sum));
    }
    Value::Text(decimal::with_scale(sum, scale))
}

impl Aggregate<Total, Value> for Summing {
    fn init(&self, _: &mut Context) -> Result<Total> {
        Ok(Total::default())
    }

    fn step(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        self.add(total, context.get_raw(0), 1);
        Ok(())
    }

    fn finalize(&self, _: &mut Context, total: Option<Total>) -> Result<Value> {
        Ok(self.result(total.as_ref()))
    }
}

impl WindowAggregate<Total, Value> for Summing {
    fn value(&self, total: Option<&mut Total>) -> Result<Value> {
        Ok(self.result(total.as_deref()))
    }

    fn inverse(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        self.add(total, context.get_raw(0), -1);
        Ok(())
    }
}
