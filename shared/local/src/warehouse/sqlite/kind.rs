//! What is known of a column's or an expression's values, and how they are shown.

use fleet_etl::sql::FLOAT_DIGITS;
use fleet_model::contract::DataType;
use rusqlite::types::ValueRef;
use serde_json::{Value, json};

use super::functions::decimal;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    Null,
    Integer,
    /// SQLite holds a boolean as an integer.
    Boolean,
    Decimal(Decimal),
    Float,
    Date,
    Time,
    Timestamp,
    /// A timestamp in another spelling than the stored one, such as that of SQLite's `datetime`.
    DateTime,
    /// Text, or values of which nothing is known.
    Other,
    /// Some of the values are decimals and some are not, so no comparison is right for them all.
    Mixed,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decimal {
    /// This is `None` where the digits need not end, as in a quotient.
    pub scale: Option<u32>,
    /// Whether a value may have more digits than a float holds. Only then can SQLite compare it wrongly.
    pub is_long: bool,
    pub origin: Origin,
}

/// Where a decimal comes from, which decides how it is shown. Of several origins, the last in this order counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// It is shown as a number.
    Literal,
    /// It is shown as a number if a float holds it, and otherwise as text.
    Sum,
    /// It is shown as a number.
    Computed,
    /// It is shown as text, with all the digits of its scale.
    Column,
}

impl Kind {
    pub fn of_type(data_type: DataType) -> Self {
        match data_type {
            DataType::Integer => Self::Integer,
            DataType::Boolean => Self::Boolean,
            DataType::Float => Self::Float,
            DataType::Date => Self::Date,
            DataType::Time => Self::Time,
            DataType::Timestamp => Self::Timestamp,
            DataType::Decimal { precision, scale } => Self::Decimal(Decimal {
                scale: Some(scale.into()),
                is_long: precision > FLOAT_DIGITS,
                origin: Origin::Column,
            }),
            DataType::String | DataType::Json => Self::Other,
        }
    }

    /// The kind of a column that is declared with this type.
    pub fn of_declared(declared: Option<&str>) -> Self {
        match declared.unwrap_or_default() {
            "INTEGER" | "BIGINT" => Self::Integer,
            "BOOLEAN" => Self::Boolean,
            "REAL" => Self::Float,
            "DATE_TEXT" => Self::Date,
            "TIME_TEXT" => Self::Time,
            "TIMESTAMP_TEXT" => Self::Timestamp,
            other => declared_decimal(other).map_or(Self::Other, Self::of_type),
        }
    }

    pub fn computed(scale: Option<u32>) -> Self {
        Self::Decimal(Decimal { scale, is_long: true, origin: Origin::Computed })
    }

    pub fn is_decimal(self) -> bool {
        matches!(self, Self::Decimal(_))
    }

    pub fn is_moment(self) -> bool {
        matches!(self, Self::Date | Self::Time | Self::Timestamp | Self::DateTime)
    }

    pub fn is_long_decimal(self) -> bool {
        matches!(self, Self::Decimal(Decimal { is_long: true, .. }))
    }

    /// The number of digits after the point, if that is known.
    pub fn scale(self) -> Option<u32> {
        match self {
            Self::Decimal(decimal) => decimal.scale,
            Self::Null | Self::Integer | Self::Boolean => Some(0),
            _ => None,
        }
    }

    /// The kind of something that gives values of either kind, as a CASE or a UNION does.
    pub fn or(self, other: Self) -> Self {
        use Kind::{Boolean, Date, DateTime, Float, Integer, Mixed, Null, Other, Timestamp};
        match (self, other) {
            (Self::Decimal(left), Self::Decimal(right)) => Self::Decimal(Decimal {
                scale: left.scale.zip(right.scale).map(|(left, right)| left.max(right)),
                is_long: left.is_long || right.is_long,
                origin: left.origin.max(right.origin),
            }),
            (left, right) if left == right => left,
            (Null, kind) | (kind, Null) => kind,
            (Mixed, _) | (_, Mixed) => Mixed,
            (Integer | Boolean, Integer | Boolean) => Integer,
            (Integer | Boolean, kind @ (Self::Decimal(_) | Float))
            | (kind @ (Self::Decimal(_) | Float), Integer | Boolean) => kind,
            (Self::Decimal(_), Float) | (Float, Self::Decimal(_)) => Float,
            (Self::Decimal(_), _) | (_, Self::Decimal(_)) => Mixed,
            (Timestamp, Date | DateTime | Other) | (Date | DateTime | Other, Timestamp) => Timestamp,
            (Date, Other) | (Other, Date) => Date,
            _ => Other,
        }
    }

    /// A value of this kind as a query's result has it.
    pub fn show(self, value: ValueRef) -> Value {
        match (self, value) {
            (Self::Boolean, ValueRef::Integer(number)) => json!(number != 0),
            (Self::Decimal(decimal), _) => decimal.show(value).unwrap_or_else(|| show_as_stored(value)),
            _ => show_as_stored(value),
        }
    }
}

impl Decimal {
    fn show(self, value: ValueRef) -> Option<Value> {
        let number = decimal::read(value)?;
        let Some(scale) = self.scale else { return Some(json!(decimal::nearest_float(&number))) };
        let digits = decimal::with_scale(&number, scale);
        let integer = decimal::as_integer(&number).filter(|_| scale == 0);
        match (self.origin, integer, decimal::as_float(&number)) {
            (Origin::Column, ..) => Some(json!(digits)),
            (_, Some(integer), _) => Some(json!(integer)),
            (_, _, Some(float)) => Some(json!(float)),
            (Origin::Sum, ..) if !decimal::survives_as_float(&number) => Some(json!(digits)),
            // A number in JSON may have any number of digits.
            _ => decimal::with_scale(&number, scale.min(1)).parse().ok(),
        }
    }
}

fn show_as_stored(value: ValueRef) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => json!(String::from_utf8_lossy(bytes)),
    }
}

/// Reads a type such as `DECIMAL_REAL(12,2)`.
fn declared_decimal(declared: &str) -> Option<DataType> {
    let (_, size) = declared.strip_prefix("DECIMAL_")?.strip_suffix(')')?.split_once('(')?;
    let (precision, scale) = size.split_once(',')?;
    Some(DataType::Decimal { precision: precision.parse().ok()?, scale: scale.parse().ok()? })
}
