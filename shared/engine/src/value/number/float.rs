//! Converts a number to a float, but only if the float gives the same digits back.

use super::exact::Number;
use super::style::NumberStyle;

impl Number {
    /// The float that is written with these same digits, if there is one.
    pub fn float(self) -> Option<f64> {
        if self.overflows {
            return None;
        }
        let magnitude: f64 = format!("{}e{}", self.digits, -self.scale).parse().ok()?;

        // A float is printed in its shortest form by some programs, and with 17 digits by others.
        let is_exact = self.is_surely_float()
            || self.has_magnitude(&format!("{magnitude:e}"))
            || self.has_magnitude(&format!("{magnitude:.16e}"));
        if !is_exact {
            return None;
        }
        Some(if self.negative { -magnitude } else { magnitude })
    }

    /// Whether the number is known to survive in a float without trying it. Any 15 digits do, as long as
    /// they lie within a float's range.
    #[inline]
    pub fn is_surely_float(&self) -> bool {
        self.digits < 10_u128.pow(15) && self.scale.abs() < 290
    }

    /// Whether `printed` spells exactly this number, apart from its sign.
    fn has_magnitude(self, printed: &str) -> bool {
        let Some(other) = Self::parse(printed, NumberStyle::PLAIN) else { return false };
        let other = other.normalized();
        let own = self.normalized();
        own.digits == other.digits && own.scale == other.scale
    }

    /// The same number with no zero at the end of `digits`, so that equal numbers have equal parts.
    fn normalized(mut self) -> Self {
        if self.digits == 0 {
            self.scale = 0;
            return self;
        }
        while self.digits.is_multiple_of(10) {
            self.digits /= 10;
            self.scale -= 1;
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_takes_only_what_it_can_give_back() {
        let cases = [
            ("0.30000000000000004", Some(0.1 + 0.2)),
            ("0.10000000000000001", Some(0.1)),
            ("9007199254740993", None),
            ("1e999", None),
            ("1e-999", None),
        ];
        for (text, expected) in cases {
            let number = Number::parse(text, NumberStyle::PLAIN).unwrap();
            assert_eq!(number.float(), expected, "{text}");
        }
    }
}
