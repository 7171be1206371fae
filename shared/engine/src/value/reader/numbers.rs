//! Reads the cells of `integer`, `decimal` and `float` columns.

use fleet_formats::Kind;
use fleet_model::contract::{Column, DataType};
use fleet_model::limits::DECIMAL_DIGITS;

use crate::value::decimal::Decimal;
use crate::value::number::{Grouping, Number, NumberStyle, canonical_separator};
use crate::value::violation::{Violation, violation};

pub struct NumberReader {
    data_type: DataType,
    style: NumberStyle,
    allow_leading_zeros: bool,
    precision: u8,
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
            precision,
            units_limit: 10_u128.pow(precision.into()),
        }
    }

    #[inline(always)]
    fn parse(&self, kind: Kind, text: &str) -> Result<Number, Box<Violation>> {
        // The column's separators do not apply to a native number.
        let style = if kind == Kind::Number { NumberStyle::PLAIN } else { self.style };
        let Some(number) = Number::parse(text, style) else {
            return Err(self.mismatch("is not a number"));
        };
        if number.is_padded && !self.allow_leading_zeros {
            return Err(self.mismatch("would lose its leading zero or plus sign"));
        }
        if number.is_bare_exponent && kind == Kind::Text && self.data_type != DataType::Float {
            return Err(self.mismatch("looks like a code, not a number"));
        }
        Ok(number)
    }

    #[inline]
    pub fn read_integer(&self, kind: Kind, text: &str) -> Result<i64, Box<Violation>> {
        let number = self.parse(kind, text)?;
        if let Some(integer) = number.integer() {
            return Ok(integer);
        }
        if number.trimmed().scale > 0 {
            return Err(self.mismatch("is not a whole number"));
        }
        violation("precision", "is too large", "a whole number within 64 bits")
    }

    #[inline(always)]
    pub fn read_decimal(&self, kind: Kind, text: &str, scale: u8) -> Result<Decimal, Box<Violation>> {
        let number = self.parse(kind, text)?;
        match Decimal::new(number, scale) {
            Some(decimal) if decimal.units.unsigned_abs() < self.units_limit => Ok(decimal),
            _ => Err(self.decimal_misfit(number.trimmed().scale, scale)),
        }
    }

    #[cold]
    fn decimal_misfit(&self, places: i32, scale: u8) -> Box<Violation> {
        if places > i32::from(scale) {
            return Violation::new(
                "scale",
                "would have to be rounded",
                format!("at most {scale} decimal places"),
            );
        }
        let whole_digits = self.precision.saturating_sub(scale);
        Violation::new("precision", "is too large", format!("at most {whole_digits} whole digits"))
    }

    pub fn read_float(&self, kind: Kind, text: &str) -> Result<f64, Box<Violation>> {
        match self.parse(kind, text)?.float() {
            Some(float) => Ok(float),
            None => violation("precision", "would have to be rounded", "a 64-bit float, of about 15 digits"),
        }
    }

    #[cold]
    fn mismatch(&self, problem: &'static str) -> Box<Violation> {
        Violation::new("type", problem, self.example())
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
