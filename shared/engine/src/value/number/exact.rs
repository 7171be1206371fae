//! A number with exactly the digits that were sent, and its conversions to whole units.

/// A number whose magnitude is `digits × 10^-scale`, with the facts of how it was written.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Number {
    pub negative: bool,
    pub digits: u128,
    pub scale: i32,
    /// The number has more significant digits than any column can hold.
    pub overflows: bool,
    /// The thousands separator that the number has, in its canonical form.
    pub group: Option<char>,
    /// The number has a decimal mark.
    pub has_mark: bool,
    pub has_exponent: bool,
    /// The text has a leading zero or `+`, which a numeric column would lose.
    pub is_padded: bool,
    /// The text has an unsigned exponent and no decimal mark, like `4E12`, so it could as well be a code.
    pub is_bare_exponent: bool,
}

impl Number {
    /// The same number without the zeros that end its fraction.
    #[inline(always)]
    pub fn trimmed(mut self) -> Self {
        // Zero may have an exponent of thousands, which the loop would count down one by one.
        if self.digits == 0 {
            self.scale = self.scale.min(0);
        }
        while self.scale > 0 && self.digits.is_multiple_of(10) {
            self.digits /= 10;
            self.scale -= 1;
        }
        self
    }

    /// How many digits stand before the decimal mark, not counting leading zeros.
    #[inline]
    pub fn whole_digits(&self) -> i32 {
        let Some(logarithm) = self.digits.checked_ilog10() else { return 0 };
        let digit_count = logarithm as i32 + 1;
        (digit_count - self.scale).max(0)
    }

    /// The number in units of `10^-scale`, if that loses nothing.
    #[inline(always)]
    pub fn units(self, scale: u8) -> Option<i128> {
        if self.overflows {
            return None;
        }
        let scale = i32::from(scale);
        let number = if self.scale > scale { self.trimmed() } else { self };

        // A negative count means that the number has more places than the scale allows.
        let missing_places = u32::try_from(scale - number.scale).ok()?;
        let mut magnitude = number.digits;
        if missing_places > 0 && magnitude > 0 {
            magnitude = magnitude.checked_mul(10_u128.checked_pow(missing_places)?)?;
        }

        let units = i128::try_from(magnitude).ok()?;
        Some(if self.negative { -units } else { units })
    }

    /// The number as an integer, if it is whole and fits in 64 bits.
    #[inline(always)]
    pub fn integer(self) -> Option<i64> {
        self.units(0)?.try_into().ok()
    }

    /// A float that is near enough to find the least and greatest values of a profile.
    #[inline]
    pub fn approximate(&self) -> f64 {
        // Converting 64 bits is faster than converting 128.
        let digits = match u64::try_from(self.digits) {
            Ok(small) => small as f64,
            Err(_) => self.digits as f64,
        };
        let magnitude = if self.scale == 0 { digits } else { digits / 10_f64.powi(self.scale) };
        if self.negative { -magnitude } else { magnitude }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::number::NumberStyle;

    #[test]
    fn an_integer_is_whole_and_fits_in_64_bits() {
        let cases = [
            ("12.00", Some(12)),
            ("1.5e3", Some(1500)),
            ("0e9999", Some(0)),
            ("-9223372036854775808", Some(i64::MIN)),
            ("9223372036854775808", None),
            ("12.5", None),
        ];
        for (text, expected) in cases {
            let number = Number::parse(text, NumberStyle::PLAIN).unwrap();
            assert_eq!(number.integer(), expected, "{text}");
        }
    }
}
