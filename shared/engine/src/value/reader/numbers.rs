//! Reads the cells of `integer`, `decimal` and `float` columns.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType};
use fleet_model::limits::DECIMAL_DIGITS;

use crate::value::decimal::Decimal;
use crate::value::number::{Grouping, Number, NumberStyle, canonical_separator};
use crate::value::typed::Value;
use crate::value::violation::{Converted, violation};

pub struct NumberReader {
    data_type: DataType,
    style: NumberStyle,
    allow_leading_zeros: bool,
    /// The least number of units that a decimal of the column's precision cannot hold.
    units_limit: u128,
}

impl NumberReader {
    pub fn new(column: &Column) -> Self {
        let grouping = match column.thousands_separator.and_then(canonical_separator) {
            Some(separator) => Grouping::By(separator),
            None => Grouping::None,
        };
        let default_mark = if grouping == Grouping::By('.') { ',' } else { '.' };
        let mark = column.decimal_separator.unwrap_or(default_mark);
        let precision = column.precision.unwrap_or(DECIMAL_DIGITS).min(DECIMAL_DIGITS);

        Self {
            data_type: column.data_type(),
            style: NumberStyle { mark: mark as u8, grouping },
            allow_leading_zeros: column.allow_leading_zeros,
            units_limit: 10_u128.pow(precision.into()),
        }
    }

    /// The style of a cell of this kind. The column's separators do not apply to a native number.
    #[inline(always)]
    fn style_for(&self, kind: Kind) -> NumberStyle {
        if kind == Kind::Number { NumberStyle::PLAIN } else { self.style }
    }

    #[inline(always)]
    fn fits_precision(&self, decimal: Decimal) -> bool {
        decimal.units.unsigned_abs() < self.units_limit
    }

    #[inline]
    pub fn read(&self, kind: Kind, text: &str) -> Converted<'static> {
        let Some(number) = Number::parse(text, self.style_for(kind)) else {
            return violation("type", "is not a number", self.example());
        };
        if number.is_padded && !self.allow_leading_zeros {
            return violation("type", "would lose its leading zero or plus sign", self.example());
        }
        if number.is_bare_exponent && kind == Kind::Text && self.data_type != DataType::Float {
            return violation("type", "looks like a code, not a number", self.example());
        }

        match self.data_type {
            DataType::Decimal { precision, scale } => self.decimal_value(number, precision, scale),
            DataType::Float => float_value(number),
            _ => self.integer_value(number),
        }
    }

    #[inline]
    fn decimal_value(&self, number: Number, precision: u8, scale: u8) -> Converted<'static> {
        if let Some(decimal) = Decimal::new(number, scale)
            && self.fits_precision(decimal)
        {
            return Ok(Value::Decimal(decimal));
        }
        if number.trimmed().scale > i32::from(scale) {
            return violation("scale", "would have to be rounded", format!("at most {scale} decimal places"));
        }
        let whole_digits = precision.saturating_sub(scale);
        violation("precision", "is too large", format!("at most {whole_digits} whole digits"))
    }

    #[inline]
    fn integer_value(&self, number: Number) -> Converted<'static> {
        if let Some(integer) = number.integer() {
            return Ok(Value::Integer(integer));
        }
        if number.trimmed().scale > 0 {
            return violation("type", "is not a whole number", self.example());
        }
        violation("precision", "is too large", "a whole number within 64 bits")
    }

    /// Describes a good value, with the column's own separators.
    fn example(&self) -> String {
        let separator = match self.style.grouping {
            Grouping::By(separator) => separator.to_string(),
            Grouping::None | Grouping::Any => String::new(),
        };
        let mark = char::from(self.style.mark);
        match self.data_type {
            DataType::Integer => format!("a whole number like 1{separator}234"),
            _ => format!("a number like 1{separator}234{mark}5"),
        }
    }
}

#[inline]
fn float_value(number: Number) -> Converted<'static> {
    match number.float() {
        Some(float) => Ok(Value::Float(float)),
        None => violation("precision", "would have to be rounded", "a 64-bit float, of about 15 digits"),
    }
}
