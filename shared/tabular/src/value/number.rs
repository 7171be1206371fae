//! Reads numbers digit for digit. Nothing passes through a float unless the column is one.

use std::cmp::Ordering;

/// How a column writes its numbers.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Style {
    pub mark: u8,
    pub grouping: Grouping,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Grouping {
    None,
    By(char),
    /// Inference does not know yet.
    Any,
}

impl Style {
    pub const PLAIN: Self = Self { mark: b'.', grouping: Grouping::None };
}

/// The plain form of a grouping character: exports mix three kinds of space and two apostrophes.
pub fn group_class(c: char) -> Option<char> {
    match c {
        ',' | '.' => Some(c),
        ' ' | '\u{a0}' | '\u{202f}' => Some(' '),
        '\'' | '’' => Some('\''),
        _ => None,
    }
}

/// `digits × 10^-scale`, and how it was written.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Number {
    pub negative: bool,
    pub digits: u128,
    pub scale: i32,
    /// It has more significant digits than any column can hold.
    pub overflows: bool,
    pub group: Option<char>,
    pub has_mark: bool,
    pub has_exponent: bool,
    /// It has a leading zero or `+`, which a number would lose.
    pub is_padded: bool,
    /// It could as well be a code, like `4E12`.
    pub is_bare_exponent: bool,
}

const MOST: u128 = 10_u128.pow(38);

impl Number {
    #[inline]
    pub fn parse(text: &str, style: Style) -> Option<Self> {
        let mut number = Self::default();
        let mut rest = match text.as_bytes() {
            [b'-', rest @ ..] | [0xe2, 0x88, 0x92, rest @ ..] => {
                number.negative = true;
                rest
            }
            [b'+', rest @ ..] => {
                number.is_padded = true;
                rest
            }
            rest => rest,
        };
        let starts_with_zero = rest.first() == Some(&b'0');
        let mut whole = number.take_digits(&mut rest);
        if style.grouping != Grouping::None
            && (1..=3).contains(&whole)
            && !rest.is_empty()
            && !starts_with_zero
        {
            whole += number.take_groups(text, &mut rest, style, whole)?;
        }
        number.is_padded |= starts_with_zero && whole > 1;
        if rest.first() == Some(&style.mark) {
            rest = &rest[1..];
            number.has_mark = true;
            let places = number.take_fraction(&mut rest);
            if places == 0 {
                return None;
            }
        } else if whole == 0 {
            return None;
        }
        match rest {
            [] => Some(number),
            [b'e' | b'E', exponent @ ..] if exponent.len() <= 5 && number.group.is_none() => {
                number.scale -= std::str::from_utf8(exponent).ok()?.parse::<i32>().ok()?;
                number.has_exponent = true;
                number.is_bare_exponent = !number.has_mark && exponent[0].is_ascii_digit();
                Some(number)
            }
            _ => None,
        }
    }

    #[inline]
    fn push(&mut self, digit: u8) {
        if self.digits < 1 << 59 {
            self.digits = u128::from(self.digits as u64 * 10 + u64::from(digit));
        } else if self.digits < MOST / 10 {
            self.digits = self.digits * 10 + u128::from(digit);
        } else {
            self.scale -= 1;
            self.overflows |= digit != 0;
        }
    }

    #[inline]
    fn take_digits(&mut self, rest: &mut &[u8]) -> usize {
        let before = rest.len();
        while let [digit @ b'0'..=b'9', more @ ..] = *rest {
            self.push(digit - b'0');
            *rest = more;
        }
        before - rest.len()
    }

    #[inline]
    fn take_fraction(&mut self, rest: &mut &[u8]) -> usize {
        let places = self.take_digits(rest);
        self.scale += places as i32;
        places
    }

    /// Groups have three digits, or two before the last as in India.
    fn take_groups(&mut self, text: &str, rest: &mut &[u8], style: Style, first: usize) -> Option<usize> {
        let (mut taken, mut last, mut inner) = (0, 3, None);
        while let Some(c) = text[text.len() - rest.len()..].chars().next() {
            let Some(class) = group_class(c).filter(|&class| class != char::from(style.mark)) else { break };
            let allowed = style.grouping == Grouping::Any || style.grouping == Grouping::By(class);
            if !allowed || *self.group.get_or_insert(class) != class {
                return None;
            }
            if taken > 0 && *inner.get_or_insert(last) != last {
                return None;
            }
            *rest = &rest[c.len_utf8()..];
            last = self.take_digits(rest);
            taken += last.max(1);
        }
        let is_indian = inner == Some(2) && first <= 2 && self.group == Some(',');
        (last == 3 && (inner.is_none_or(|size| size == 3) || is_indian)).then_some(taken)
    }

    /// Without the zeros that end its fraction.
    pub fn trimmed(mut self) -> Self {
        // Zero may have an exponent of thousands.
        if self.digits == 0 {
            self.scale = self.scale.min(0);
        }
        while self.scale > 0 && self.digits.is_multiple_of(10) {
            self.digits /= 10;
            self.scale -= 1;
        }
        self
    }

    pub fn whole_digits(&self) -> i32 {
        self.digits.checked_ilog10().map_or(0, |log| log as i32 + 1 - self.scale).max(0)
    }

    /// The number in units of `10^-scale`, if that loses nothing.
    #[inline]
    pub fn units(self, scale: u8) -> Option<i128> {
        let exact = if self.scale > i32::from(scale) { self.trimmed() } else { self };
        let units = match u32::try_from(i32::from(scale) - exact.scale).ok().filter(|_| !self.overflows)? {
            0 => exact.digits,
            _ if exact.digits == 0 => 0,
            shift => exact.digits.checked_mul(10_u128.checked_pow(shift)?)?,
        };
        i128::try_from(units).ok().map(|units| if self.negative { -units } else { units })
    }

    #[inline]
    pub fn integer(self) -> Option<i64> {
        self.units(0)?.try_into().ok()
    }

    /// Near enough for a profile's range.
    #[inline]
    pub fn approximate(&self) -> f64 {
        let digits = u64::try_from(self.digits).map_or_else(|_| self.digits as f64, |digits| digits as f64);
        let size = if self.scale == 0 { digits } else { digits / 10_f64.powi(self.scale) };
        if self.negative { -size } else { size }
    }

    /// The float that is written with these same digits, if there is one.
    pub fn float(self) -> Option<f64> {
        let value: f64 = format!("{}e{}", self.digits, -self.scale).parse().ok()?;
        let significant = |mut number: Self| {
            while number.digits > 0 && number.digits.is_multiple_of(10) {
                (number.digits, number.scale) = (number.digits / 10, number.scale - 1);
            }
            (number.digits, if number.digits == 0 { 0 } else { number.scale })
        };
        let own = significant(self);
        // A float is printed in its shortest form by some programs, and with 17 digits by others.
        let printed = |text: String| Self::parse(&text, Style::PLAIN).map(significant) == Some(own);
        let exact =
            self.is_surely_float() || printed(format!("{value:e}")) || printed(format!("{value:.16e}"));
        (exact && !self.overflows).then_some(if self.negative { -value } else { value })
    }

    /// Any 15 digits survive in a float, within its range.
    #[inline]
    pub fn is_surely_float(&self) -> bool {
        self.digits < 10_u128.pow(15) && self.scale.abs() < 290
    }
}

/// A number at its column's scale. It is written with as many places as it was sent with.
#[derive(Debug, Clone, Copy)]
pub struct Decimal {
    pub units: i128,
    scale: u8,
    places: u8,
}

impl Decimal {
    #[inline]
    pub fn new(number: Number, scale: u8) -> Option<Self> {
        Some(Self { units: number.units(scale)?, scale, places: number.scale.clamp(0, scale.into()) as u8 })
    }

    /// `digits × 10^-places`, if the scale has room for it.
    #[inline]
    pub fn of_digits(digits: i64, places: u8, scale: u8) -> Option<Self> {
        let factor = 10_i64.checked_pow(scale.checked_sub(places)?.into())?;
        Some(Self { units: i128::from(digits) * i128::from(factor), scale, places })
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.units.unsigned_abs()) {
            Ok(small) => buffer.format(small).as_bytes(),
            Err(_) => buffer.format(self.units.unsigned_abs()).as_bytes(),
        };
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(self.scale.into()));
        if self.units < 0 {
            out.push(b'-');
        }
        out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if self.places > 0 {
            out.push(b'.');
            let end = out.len() + usize::from(self.places);
            out.resize(out.len() + usize::from(self.scale) - fraction.len(), b'0');
            out.extend_from_slice(fraction);
            out.truncate(end);
        }
    }
}

impl PartialEq for Decimal {
    fn eq(&self, other: &Self) -> bool {
        self.units == other.units
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.units.partial_cmp(&other.units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at_scale_4(text: &str, mark: u8) -> Option<String> {
        let mut out = Vec::new();
        Decimal::new(Number::parse(text, Style { mark, grouping: Grouping::Any })?, 4)?.write(&mut out);
        String::from_utf8(out).ok()
    }

    #[test]
    fn digits_are_kept_exactly_or_not_at_all() {
        let cases = [
            (".097", b'.', Some("0.097")),
            ("-0.0010", b'.', Some("-0.0010")),
            ("1.500000", b'.', Some("1.5000")),
            ("1.00005", b'.', None),
            ("1.234.567,80", b',', Some("1234567.80")),
            ("−1\u{202f}234,5", b',', Some("-1234.5")),
            ("12,34,567", b'.', Some("1234567")),
            ("1.5e3", b'.', Some("1500")),
            ("1,23", b'.', None),
            ("0,123", b'.', None),
            ("1,234 567", b'.', None),
            ("1,,234", b'.', None),
            ("5.", b'.', None),
            ("-", b'.', None),
            ("1e", b'.', None),
        ];
        for (text, mark, expected) in cases {
            assert_eq!(at_scale_4(text, mark).as_deref(), expected, "{text}");
        }
    }

    #[test]
    fn a_float_takes_only_what_it_can_give_back() {
        let float = |text| Number::parse(text, Style::PLAIN).unwrap().float();
        assert_eq!(
            (float("0.30000000000000004"), float("0.10000000000000001")),
            (Some(0.1 + 0.2), Some(0.1))
        );
        assert_eq!((float("9007199254740993"), float("1e999"), float("1e-999")), (None, None, None));
    }
}
