//! Converts values from one type to another, and into a column's. No conversion rounds an exact number.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType, Fault};
use fleet_model::limits::DECIMAL_DIGITS;

use super::call::{Implementation, implementation};
use super::datum::{Datum, Failure};
use super::exact::Exact;
use super::fraction::Rounding;
use super::sql_type::SqlType;
use crate::value::{Converter, Decimal, Value};

/// Returns the function that converts a value of type `from`, or else says why there is none.
pub fn conversion(from: SqlType, to: DataType) -> Result<Implementation, String> {
    use DataType as To;
    Ok(match (from, to) {
        (SqlType::Null, _) | (SqlType::Json, To::String) => implementation(|values| Ok(values.0[0].clone())),
        (SqlType::Number(None) | SqlType::Float, To::String) => {
            return Err(format!(
                "{from} has no fixed number of decimal places, so round it before it becomes text"
            ));
        }
        (_, To::String) => implementation(move |values| Ok(Datum::Text(to_text(&values.0[0], from).into()))),
        (SqlType::Text, _) => reader(Column { allow_leading_zeros: true, ..Column::new("", "", to) })?,
        (SqlType::Number(_) | SqlType::Float | SqlType::Boolean, To::Integer | To::Decimal { .. }) => {
            implementation(move |values| {
                Ok(Datum::of(&to_value(Datum::Number(values.0[0].to_exact()?), to)?))
            })
        }
        (SqlType::Number(_), To::Float) => {
            implementation(|values| Datum::checked_float(values.number(0)?.to_float()))
        }
        (SqlType::Timestamp, To::Date) => implementation(|values| Ok(Datum::Date(values.moment(0)?.date()))),
        (SqlType::Timestamp, To::Time) => implementation(|values| Ok(Datum::Time(values.moment(0)?.time()))),
        (SqlType::Date, To::Timestamp) => implementation(|values| Ok(Datum::Timestamp(values.moment(0)?))),
        _ if from == SqlType::of(to) => implementation(|values| Ok(values.0[0].clone())),
        _ => return Err(format!("{from} cannot become {to}")),
    })
}

/// Returns the function that reads a text as a cell of `column` is read, or else the faults of that column.
pub fn reader(column: Column) -> Result<Implementation, String> {
    let marks_text = false;
    let (converter, faults) = Converter::compile(&column, marks_text);
    if !faults.is_empty() {
        return Err(Fault::texts(&faults).join("; "));
    }
    Ok(implementation(move |values| match converter.convert(Kind::Text, values.text(0)?) {
        Ok(value) => Ok(Datum::of(&value).into_owned()),
        Err(_) => Err(Failure::Unreadable),
    }))
}

/// Spells a value of type `sql_type` as SQL does.
pub fn to_text(datum: &Datum, sql_type: SqlType) -> String {
    match (datum, sql_type) {
        (Datum::Null, _) => "null".into(),
        (Datum::Text(text), _) => text.to_string(),
        (Datum::Number(number), SqlType::Number(Some(places))) => number.to_text(places),
        (Datum::Number(number), _) => number.to_float().to_string(),
        (Datum::Float(float), _) => float.to_string(),
        (Datum::Boolean(boolean), _) => boolean.to_string(),
        (Datum::Date(date), _) => date.to_string(),
        (Datum::Time(time), _) => time.to_string(),
        (Datum::Timestamp(timestamp), _) => format!("{} {}", timestamp.date(), timestamp.time()),
    }
}

/// Makes the value of a column of `data_type`. An empty text becomes null, as an empty cell does.
#[inline]
pub fn to_value(datum: Datum<'_>, data_type: DataType) -> Result<Value<'_>, Failure> {
    Ok(match (datum, data_type) {
        (Datum::Null, _) => Value::Null,
        (Datum::Text(text), _) if text.is_empty() => Value::Null,
        (Datum::Text(json), DataType::Json) => Value::Json(json),
        (Datum::Text(text), _) => Value::Text(text),
        (Datum::Number(number), DataType::Decimal { precision, scale }) => {
            let units = units_of(&number, scale)?;
            if units.unsigned_abs() >= 10_u128.pow(precision.min(DECIMAL_DIGITS).into()) {
                return Err(Failure::NumberTooLarge);
            }
            Value::Decimal(Decimal::from_units(units, scale))
        }
        (Datum::Number(number), _) => {
            Value::Integer(units_of(&number, 0)?.try_into().map_err(|_| Failure::NumberTooLarge)?)
        }
        (Datum::Float(float), _) => Value::Float(float),
        (Datum::Boolean(boolean), _) => Value::Boolean(boolean),
        (Datum::Date(date), _) => Value::Date(date),
        (Datum::Time(time), _) => Value::Time(time),
        (Datum::Timestamp(timestamp), _) => Value::Timestamp(timestamp),
    })
}

#[inline]
fn units_of(number: &Exact, places: u8) -> Result<i128, Failure> {
    number.units(places).ok_or_else(|| {
        let is_whole_in_units = number.rounded(places.into(), Rounding::Floor) == *number;
        if is_whole_in_units { Failure::NumberTooLarge } else { Failure::TooManyPlaces }
    })
}
