//! Rounds a number, for a column that asks for it.

use std::cmp::Ordering;

use fleet_model::contract::Rounding;

use super::exact::Number;

impl Number {
    /// Whether the number has a digit other than zero beyond `places` decimal places.
    pub fn is_finer_than(self, places: u8) -> bool {
        self.scale > i32::from(places) && (self.overflows || self.trimmed().scale > i32::from(places))
    }

    pub fn rounded(self, places: u8, rounding: Rounding) -> Self {
        if !self.is_finer_than(places) {
            return self;
        }
        let scale = i32::from(places);
        // A divisor that is too large for 128 bits is more than twice any number's digits.
        let Some(divisor) = 10_u128.checked_pow(self.scale.abs_diff(scale)) else {
            return Self { digits: 0, scale, overflows: false, ..self };
        };

        let kept = self.digits / divisor;
        let goes_up = match (self.digits % divisor).cmp(&(divisor / 2)) {
            Ordering::Less => false,
            Ordering::Greater => true,
            // The digits that overflowed make it more than a half.
            Ordering::Equal => self.overflows || rounding == Rounding::HalfUp || kept % 2 == 1,
        };
        Self { digits: kept + u128::from(goes_up), scale, overflows: false, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::number::NumberStyle;

    #[test]
    fn only_an_exact_half_depends_on_the_rounding() {
        let long_half = format!("0.125{}1", "0".repeat(40));
        let cases = [
            ("0.125", 13, 12),
            ("-0.135", -14, -14),
            ("0.1249", 12, 12),
            ("9.999", 1000, 1000),
            ("2.5", 250, 250),
            ("1e-99", 0, 0),
            (long_half.as_str(), 13, 13),
        ];
        for (text, half_up, half_even) in cases {
            let number = Number::parse(text, NumberStyle::PLAIN).unwrap();
            assert_eq!(number.rounded(2, Rounding::HalfUp).units(2), Some(half_up), "{text}");
            assert_eq!(number.rounded(2, Rounding::HalfEven).units(2), Some(half_even), "{text}");
        }
    }
}
