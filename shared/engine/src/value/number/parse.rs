//! Reads the text of a number into its exact digits.

use super::exact::Number;
use super::style::{Grouping, NumberStyle, canonical_separator};

/// Digits below this have room for one more within 64 bits, where arithmetic is faster than in 128.
const FAST_DIGITS_LIMIT: u64 = 1 << 59;
/// Digits below this have room for one more within the 38 that the widest decimal column holds.
const DIGITS_LIMIT: u128 = 10_u128.pow(37);
/// The longest exponent, including its sign.
const MAX_EXPONENT_BYTES: usize = 5;

impl Number {
    /// Reads all of `text` as a number in the given style.
    #[inline(always)]
    pub fn parse(text: &str, style: NumberStyle) -> Option<Self> {
        let mut number = Self::default();
        let mut rest = text.as_bytes();
        number.take_sign(&mut rest);

        let starts_with_zero = rest.first() == Some(&b'0');
        let mut whole_digits = number.take_digits(&mut rest);
        let may_have_groups = style.grouping != Grouping::None
            && (1..=3).contains(&whole_digits)
            && rest.first().is_some_and(|&next| next != style.mark)
            && !starts_with_zero;
        if may_have_groups {
            // The groups are taken into copies, so that a number without any can stay in registers.
            let mut grouped = number;
            let mut after_groups = rest;
            whole_digits += grouped.take_groups(text, &mut after_groups, style, whole_digits)?;
            number = grouped;
            rest = after_groups;
        }
        number.is_padded |= starts_with_zero && whole_digits > 1;

        if rest.first() == Some(&style.mark) {
            rest = &rest[1..];
            let places = number.take_digits(&mut rest);
            if places == 0 {
                return None;
            }
            number.has_mark = true;
            number.scale += places as i32;
        } else if whole_digits == 0 {
            return None;
        }

        match rest {
            [] => Some(number),
            [b'e' | b'E', exponent @ ..] => number.with_exponent(exponent),
            _ => None,
        }
    }

    #[inline(always)]
    fn take_sign(&mut self, rest: &mut &[u8]) {
        match *rest {
            // The three bytes are the typographic minus sign, U+2212.
            [b'-', after @ ..] | [0xe2, 0x88, 0x92, after @ ..] => {
                self.negative = true;
                *rest = after;
            }
            [b'+', after @ ..] => {
                self.is_padded = true;
                *rest = after;
            }
            _ => {}
        }
    }

    /// Takes the digits at the start of `rest`, and returns how many there were.
    #[inline(always)]
    fn take_digits(&mut self, rest: &mut &[u8]) -> usize {
        let length_before = rest.len();
        if let Ok(mut digits) = u64::try_from(self.digits) {
            while digits < FAST_DIGITS_LIMIT
                && let [digit @ b'0'..=b'9', after @ ..] = *rest
            {
                digits = digits * 10 + u64::from(digit - b'0');
                *rest = after;
            }
            self.digits = digits.into();
        }
        while let [digit @ b'0'..=b'9', after @ ..] = *rest {
            self.push_digit(digit - b'0');
            *rest = after;
        }
        length_before - rest.len()
    }

    #[inline(always)]
    fn push_digit(&mut self, digit: u8) {
        if self.digits < DIGITS_LIMIT {
            self.digits = self.digits * 10 + u128::from(digit);
        } else {
            // The scale can stand in for a zero, but any other digit is lost.
            self.scale -= 1;
            self.overflows |= digit != 0;
        }
    }

    /// Takes the groups of digits after the first, and returns how many digits they hold. `rest` is the
    /// unread end of `text`.
    fn take_groups(
        &mut self,
        text: &str,
        rest: &mut &[u8],
        style: NumberStyle,
        first_group_size: usize,
    ) -> Option<usize> {
        let mut digit_count = 0;
        let mut last_group_size = None;
        // All groups between the first and the last must have one size.
        let mut inner_group_size = None;

        while let Some(character) = text[text.len() - rest.len()..].chars().next() {
            let Some(separator) = canonical_separator(character) else { break };
            if separator == char::from(style.mark) {
                break;
            }
            let mixes_separators = self.group.is_some_and(|earlier| earlier != separator);
            if mixes_separators || !style.grouping.allows(separator) {
                return None;
            }
            self.group = Some(separator);

            // Another group follows, so the one that was read last is an inner group.
            if inner_group_size.is_some() && inner_group_size != last_group_size {
                return None;
            }
            inner_group_size = last_group_size;

            *rest = &rest[character.len_utf8()..];
            let size = self.take_digits(rest);
            last_group_size = Some(size);
            digit_count += size;
        }

        let is_well_grouped = match (inner_group_size, last_group_size) {
            (_, None) | (None | Some(3), Some(3)) => true,
            // India writes 12,34,567.
            (Some(2), Some(3)) => first_group_size <= 2 && self.group == Some(','),
            _ => false,
        };
        if !is_well_grouped {
            return None;
        }
        Some(digit_count)
    }

    /// Applies `exponent`, which is all that follows the `e`.
    #[inline(always)]
    fn with_exponent(mut self, exponent: &[u8]) -> Option<Self> {
        if exponent.len() > MAX_EXPONENT_BYTES || self.group.is_some() {
            return None;
        }
        let power: i32 = std::str::from_utf8(exponent).ok()?.parse().ok()?;
        self.scale -= power;
        self.has_exponent = true;
        self.is_bare_exponent = !self.has_mark && exponent[0].is_ascii_digit();
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_have_three_digits_or_the_indian_form() {
        let cases = [
            ("123.5", Grouping::Any, Some(1235)),
            ("1,234,567,890", Grouping::Any, Some(1_234_567_890)),
            ("1’234'567", Grouping::By('\''), Some(1_234_567)),
            ("1,23,45,678", Grouping::Any, Some(12_345_678)),
            ("123,45,678", Grouping::Any, None),
            ("12 34 567", Grouping::Any, None),
            ("1,23,456,789", Grouping::Any, None),
            ("1234,567", Grouping::Any, None),
            ("1,", Grouping::Any, None),
            ("1,234e3", Grouping::Any, None),
            ("1,234", Grouping::By(' '), None),
            ("1,234", Grouping::None, None),
        ];
        for (text, grouping, expected) in cases {
            let number = Number::parse(text, NumberStyle { mark: b'.', grouping });
            assert_eq!(number.map(|number| number.digits), expected, "{text}");
        }
    }

    #[test]
    fn a_spelling_that_may_be_a_code_is_marked() {
        let parse = |text: &str| Number::parse(text, NumberStyle::PLAIN).unwrap();
        for (text, is_padded) in [("007", true), ("+7", true), ("-07", true), ("0", false), ("0.5", false)] {
            assert_eq!(parse(text).is_padded, is_padded, "{text}");
        }
        for (text, is_bare) in [("4E12", true), ("4E+12", false), ("4.0E12", false), ("4", false)] {
            assert_eq!(parse(text).is_bare_exponent, is_bare, "{text}");
        }
    }
}
