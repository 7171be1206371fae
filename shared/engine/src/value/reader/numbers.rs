//! Reads the cells of `integer`, `decimal` and `float` columns.

use fleet_formats::{Kind, currency};
use fleet_model::contract::{Column, DataType, Negative, Rounding};
use fleet_model::limits::DECIMAL_DIGITS;

use crate::value::decimal::Decimal;
use crate::value::number::{Adorned, Grouping, Number, NumberStyle, SignMark, canonical_separator};
use crate::value::violation::{Violation, violation};

pub struct NumberReader {
    data_type: DataType,
    style: NumberStyle,
    allow_leading_zeros: bool,
    currency: Option<String>,
    negative: Option<Negative>,
    is_percent: bool,
    /// Whether any of the three above is set.
    has_adornments: bool,
    rounding: Option<Rounding>,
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
            currency: column.currency.clone(),
            negative: column.negative,
            is_percent: column.percent,
            has_adornments: column.currency.is_some() || column.negative.is_some() || column.percent,
            rounding: column.round,
            precision,
            units_limit: 10_u128.pow(precision.into()),
        }
    }

    /// Reads the number as it was sent, whether or not it fits the column's type.
    #[inline(always)]
    pub fn parse(&self, kind: Kind, text: &str) -> Result<Number, Box<Violation>> {
        // The column's separators do not apply to a native number.
        let style = if kind == Kind::Number { NumberStyle::PLAIN } else { self.style };
        let number = match Number::parse(text, style) {
            Some(number) if !self.has_adornments || kind == Kind::Number => number,
            plain => self.parse_adorned(text, plain)?,
        };
        if number.is_padded && !self.allow_leading_zeros {
            return Err(self.mismatch("would lose its leading zero or plus sign"));
        }
        if number.is_bare_exponent && kind == Kind::Text && self.data_type != DataType::Float {
            return Err(self.mismatch("looks like a code, not a number"));
        }
        Ok(number)
    }

    /// `plain` is the text as a number without adornments, if it is one.
    #[inline(never)]
    fn parse_adorned(&self, text: &str, plain: Option<Number>) -> Result<Number, Box<Violation>> {
        let lacks_percent_sign = || self.mismatch("has no percent sign");
        if let Some(number) = plain {
            return if self.is_percent && number.digits != 0 {
                Err(lacks_percent_sign())
            } else {
                Ok(number)
            };
        }

        let parts = Adorned::split(text)
            .and_then(|adorned| Some((Number::parse(adorned.bare, self.style)?, adorned)));
        let Some((number, adorned)) = parts.filter(|_| self.has_adornments) else {
            return Err(self.mismatch(if self.has_adornments {
                "is not a number"
            } else {
                advice_for(text)
            }));
        };
        if adorned.unit.is_some() && adorned.unit != self.currency.as_deref() {
            return Err(self.mismatch("has another currency or unit"));
        }
        if adorned.is_percent != self.is_percent {
            return Err(if self.is_percent { lacks_percent_sign() } else { self.mismatch(advice_for(text)) });
        }
        let is_negative = match (adorned.sign, self.negative) {
            (SignMark::None, _) => false,
            (SignMark::Minus, _)
            | (SignMark::Parentheses, Some(Negative::Parentheses))
            | (SignMark::TrailingMinus, Some(Negative::TrailingMinus))
            | (SignMark::Credit, Some(Negative::Credit))
            | (SignMark::Debit, Some(Negative::Debit)) => true,
            (SignMark::Credit | SignMark::Debit, Some(Negative::Credit | Negative::Debit)) => false,
            _ => {
                return Err(self.mismatch(
                    "marks its sign in a way that is not allowed here (`negative` in the contract)",
                ));
            }
        };
        Ok(adorned.value(number, is_negative))
    }

    /// Whether the column's `round` changes the number.
    pub fn rounds(&self, number: Number) -> bool {
        let places = if let DataType::Decimal { scale, .. } = self.data_type { scale } else { 0 };
        self.rounding.is_some() && number.is_finer_than(places)
    }

    #[inline]
    pub fn read_integer(&self, kind: Kind, text: &str) -> Result<i64, Box<Violation>> {
        let mut number = self.parse(kind, text)?;
        if let Some(rounding) = self.rounding {
            number = number.rounded(0, rounding);
        }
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
        let mut number = self.parse(kind, text)?;
        if let Some(rounding) = self.rounding {
            number = number.rounded(scale, rounding);
        }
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
                format!("at most {scale} decimal places (`round` in the contract allows more)"),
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
        let currency = self.currency.as_ref().map(|currency| format!(", in {currency}")).unwrap_or_default();
        match self.data_type {
            DataType::Integer => format!("a whole number like 1{separator}234{currency}"),
            _ if self.is_percent => format!("a percentage like 12{mark}5%"),
            _ => format!("a number like 1{separator}234{mark}5{currency}"),
        }
    }
}

/// Says that a text is no number, and names the option that would read it if there is one.
#[cold]
fn advice_for(text: &str) -> &'static str {
    let is_number = |bare: &str| {
        [b'.', b',']
            .into_iter()
            .any(|mark| Number::parse(bare, NumberStyle { mark, grouping: Grouping::Any }).is_some())
    };
    match Adorned::split(text).filter(|adorned| is_number(adorned.bare)) {
        Some(Adorned { unit: Some(unit), .. }) if currency::is_symbol(unit) || currency::is_word(unit) => {
            "is not a number (`currency` in the contract can allow its sign)"
        }
        Some(Adorned { unit: None, is_percent: true, .. }) => {
            "is not a number (`percent` in the contract can allow it)"
        }
        Some(Adorned { unit: None, sign, .. }) if !matches!(sign, SignMark::None | SignMark::Minus) => {
            "is not a number (`negative` in the contract can allow it)"
        }
        _ => "is not a number",
    }
}
