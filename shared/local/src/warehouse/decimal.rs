//! Reads, rescales, compares and writes the decimal numbers that the warehouse stores as text.

use std::cmp::Ordering;

use rusqlite::types::ValueRef;

/// The number `units` / 10^`scale`.
#[derive(Clone, Copy, Default)]
pub struct Decimal {
    pub units: i128,
    pub scale: u32,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let (integer, fraction) = text.split_once('.').unwrap_or((text, ""));
        let units = format!("{integer}{fraction}").parse().ok()?;
        Some(Self { units, scale: fraction.len() as u32 })
    }

    /// Returns `None` unless the value is an integer or the text of a decimal number.
    pub fn from_sql(value: ValueRef) -> Option<Self> {
        match value {
            ValueRef::Integer(units) => Some(Self { units: units.into(), scale: 0 }),
            other => Self::parse(other.as_str().ok()?),
        }
    }

    /// Returns `None` if `scale` is smaller than the present one, or if the units would overflow.
    pub fn with_scale(self, scale: u32) -> Option<Self> {
        let added_digits = scale.checked_sub(self.scale)?;
        let factor = 10_i128.checked_pow(added_digits)?;
        let units = self.units.checked_mul(factor)?;
        Some(Self { units, scale })
    }

    /// Gives both numbers the larger of their scales. Returns `None` if either would overflow.
    pub fn align(self, other: Self) -> Option<(Self, Self)> {
        let scale = self.scale.max(other.scale);
        Some((self.with_scale(scale)?, other.with_scale(scale)?))
    }

    pub fn to_text(self) -> String {
        let scale = self.scale as usize;
        // The padding leaves at least one digit before the point.
        let digits = format!("{:0width$}", self.units.unsigned_abs(), width = scale + 1);
        let (integer, fraction) = digits.split_at(digits.len() - scale);

        let sign = if self.units < 0 { "-" } else { "" };
        let point = if scale > 0 { "." } else { "" };
        format!("{sign}{integer}{point}{fraction}")
    }
}

pub fn overflow_error() -> rusqlite::Error {
    rusqlite::Error::UserFunctionError("the number has more than 38 digits".into())
}

/// Compares two texts as numbers: exactly where that is possible, and otherwise as floats and then as text.
pub fn compare_decimals(left: &str, right: &str) -> Ordering {
    if let Some(left) = Decimal::parse(left)
        && let Some(right) = Decimal::parse(right)
        && let Some((left, right)) = left.align(right)
    {
        return left.units.cmp(&right.units);
    }
    approximate(left).total_cmp(&approximate(right)).then_with(|| left.cmp(right))
}

/// A text that is no number sorts after all the numbers.
fn approximate(text: &str) -> f64 {
    text.parse().unwrap_or(f64::INFINITY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scale_can_grow_but_never_shrink() {
        let cases = [
            ("7", 0, Some("7")),
            ("7", 2, Some("7.00")),
            ("-0.05", 3, Some("-0.050")),
            ("1.25", 1, None),
            ("2", 38, None),
        ];
        for (text, scale, expected) in cases {
            let rescaled = Decimal::parse(text).unwrap().with_scale(scale);
            assert_eq!(rescaled.map(Decimal::to_text).as_deref(), expected, "{text} at {scale}");
        }
    }

    #[test]
    fn texts_compare_as_numbers_and_other_text_comes_last() {
        let cases = [
            ("9.5", "10.25", Ordering::Less),
            ("-2.0", "-2", Ordering::Equal),
            ("12345678901234567890.02", "12345678901234567890.01", Ordering::Greater),
            ("1e3", "999", Ordering::Greater),
            ("abc", "999", Ordering::Greater),
            ("abc", "abd", Ordering::Less),
        ];
        for (left, right, expected) in cases {
            assert_eq!(compare_decimals(left, right), expected, "{left} and {right}");
        }
    }
}
