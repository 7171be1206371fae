//! Replaces SQLite's own `sum`, which would add decimals as floats, with one that adds them exactly.

use rusqlite::Result;
use rusqlite::functions::{Aggregate, Context, WindowAggregate};
use rusqlite::types::{Value, ValueRef};

use super::decimal::{Decimal, compare_decimals, overflow_error};

pub struct ExactSum;

#[derive(Default)]
pub struct Total {
    /// The number of values in the total, without the nulls.
    value_count: u64,
    /// The sum of the integers and decimals.
    exact: Decimal,
    /// The sum of all other values, as floats. It is `None` until there has been such a value.
    inexact: Option<f64>,
}

impl Total {
    fn add(&mut self, value: ValueRef) -> Result<()> {
        self.add_with_sign(value, 1)
    }

    /// Takes out a value that has left the window.
    fn subtract(&mut self, value: ValueRef) -> Result<()> {
        self.add_with_sign(value, -1)
    }

    fn add_with_sign(&mut self, value: ValueRef, sign: i8) -> Result<()> {
        if value == ValueRef::Null {
            return Ok(());
        }
        self.value_count = self.value_count.saturating_add_signed(sign.into());

        if let Some(decimal) = Decimal::from_sql(value) {
            let (total, term) = self.exact.align(decimal).ok_or_else(overflow_error)?;
            let units = total.units.checked_add(term.units * i128::from(sign)).ok_or_else(overflow_error)?;
            self.exact = Decimal { units, scale: total.scale };
        } else {
            let total = self.inexact.unwrap_or(0.0);
            self.inexact = Some(total + f64::from(sign) * as_float(value));
        }
        Ok(())
    }

    /// Returns a number if one can hold every digit, so that the result sorts and compares as a number.
    /// Otherwise it returns text.
    fn value(&self) -> Value {
        if self.value_count == 0 {
            return Value::Null;
        }

        let text = self.exact.to_text();
        let nearest_float: f64 = text.parse().unwrap_or_default();
        if let Some(inexact) = self.inexact {
            return Value::Real(nearest_float + inexact);
        }
        if self.exact.scale == 0
            && let Ok(integer) = i64::try_from(self.exact.units)
        {
            return Value::Integer(integer);
        }
        if compare_decimals(&nearest_float.to_string(), &text).is_eq() {
            return Value::Real(nearest_float);
        }
        Value::Text(text)
    }
}

/// A value that is no number counts as zero, as it does in SQLite's own `sum`.
fn as_float(value: ValueRef) -> f64 {
    if let Ok(number) = value.as_f64() {
        return number;
    }
    let Ok(text) = value.as_str() else { return 0.0 };
    text.trim().parse().unwrap_or(0.0)
}

impl Aggregate<Total, Value> for ExactSum {
    fn init(&self, _: &mut Context) -> Result<Total> {
        Ok(Total::default())
    }

    fn step(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        total.add(context.get_raw(0))
    }

    fn finalize(&self, _: &mut Context, total: Option<Total>) -> Result<Value> {
        Ok(total.map_or(Value::Null, |total| total.value()))
    }
}

impl WindowAggregate<Total, Value> for ExactSum {
    fn value(&self, total: Option<&mut Total>) -> Result<Value> {
        Ok(total.map_or(Value::Null, |total| total.value()))
    }

    fn inverse(&self, context: &mut Context, total: &mut Total) -> Result<()> {
        total.subtract(context.get_raw(0))
    }
}
