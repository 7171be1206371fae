//! The SQL functions that compute with decimals exactly. Each takes any numbers, and gives a decimal's stored form.

use std::num::NonZeroU64;

use bigdecimal::{BigDecimal, RoundingMode, Zero};
use rusqlite::functions::{Context, FunctionFlags};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result};

use super::decimal;

pub const FLAGS: FunctionFlags = FunctionFlags::SQLITE_UTF8.union(FunctionFlags::SQLITE_DETERMINISTIC);

/// A quotient that does not end sooner is rounded to this many digits.
const QUOTIENT_DIGITS: NonZeroU64 = NonZeroU64::new(60).unwrap();

/// The result is `None` where SQLite's own operator would give null.
type Operation = fn(BigDecimal, BigDecimal) -> Option<BigDecimal>;

const OPERATIONS: [(&str, Operation); 6] = [
    ("decimal_add", |left, right| Some(left + right)),
    ("decimal_subtract", |left, right| Some(left - right)),
    ("decimal_multiply", |left, right| Some(left * right)),
    ("decimal_divide", divide),
    ("decimal_remainder", |left, right| (!right.is_zero()).then(|| left % right)),
    ("decimal_round", round),
];

/// The bundled SQLite has none of these functions.
const WHOLE_NUMBERS: [(&str, RoundingMode); 4] = [
    ("ceil", RoundingMode::Ceiling),
    ("ceiling", RoundingMode::Ceiling),
    ("floor", RoundingMode::Floor),
    ("trunc", RoundingMode::Down),
];

pub fn install(connection: &Connection) -> Result<()> {
    for (name, mode) in WHOLE_NUMBERS {
        connection.create_scalar_function(name, 1, FLAGS, move |context| match context.get_raw(0) {
            ValueRef::Integer(integer) => Ok(Value::Integer(integer)),
            ValueRef::Real(float) if float.trunc() == float => Ok(Value::Real(float)),
            _ => Ok(stored(number_at(context, 0)?.map(|number| number.with_scale_round(0, mode)))),
        })?;
    }
    for (name, operation) in OPERATIONS {
        connection.create_scalar_function(name, 2, FLAGS, move |context| {
            let operands = number_at(context, 0)?.zip(number_at(context, 1)?);
            Ok(stored(operands.and_then(|(left, right)| operation(left, right))))
        })?;
    }
    connection.create_scalar_function("decimal", 1, FLAGS, |context| Ok(stored(number_at(context, 0)?)))?;
    connection.create_scalar_function("decimal_abs", 1, FLAGS, |context| {
        Ok(stored(number_at(context, 0)?.map(|number| number.abs())))
    })?;
    connection.create_scalar_function("decimal_integer", 1, FLAGS, |context| {
        let too_large = || Error::UserFunctionError("a decimal is too large to be cast to an integer".into());
        let whole = number_at(context, 0)?.map(|number| number.with_scale_round(0, RoundingMode::HalfUp));
        whole.map(|whole| decimal::as_integer(&whole).ok_or_else(too_large)).transpose()
    })?;
    connection.create_scalar_function("decimal_float", 1, FLAGS, |context| {
        Ok(number_at(context, 0)?.as_ref().map(decimal::nearest_float))
    })
}

pub fn divide(dividend: BigDecimal, divisor: BigDecimal) -> Option<BigDecimal> {
    (!divisor.is_zero())
        .then(|| (dividend / divisor).with_precision_round(QUOTIENT_DIGITS, RoundingMode::HalfUp))
}

/// A half is rounded away from zero.
fn round(number: BigDecimal, digits: BigDecimal) -> Option<BigDecimal> {
    let digits =
        decimal::as_integer(&digits.with_scale(0))?.clamp(-decimal::MAX_EXPONENT, decimal::MAX_EXPONENT);
    Some(number.with_scale_round(digits, RoundingMode::HalfUp))
}

pub fn stored(number: Option<BigDecimal>) -> Value {
    number.as_ref().map_or(Value::Null, decimal::store)
}

/// Returns `None` for a null. Any other value that is no number fails the statement.
pub fn number_at(context: &Context, index: usize) -> Result<Option<BigDecimal>> {
    let value = context.get_raw(index);
    match decimal::read(value) {
        None if value != ValueRef::Null => {
            Err(Error::UserFunctionError("a value that is no number is used as a decimal".into()))
        }
        number => Ok(number),
    }
}
