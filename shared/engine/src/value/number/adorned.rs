//! Takes apart a number that is written with a currency, a percent sign, or an accountant's mark for its sign.

use super::exact::Number;

const MINUS_SIGNS: [char; 3] = ['-', '−', '–'];

/// How a number shows its sign.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum SignMark {
    None,
    Minus,
    Parentheses,
    TrailingMinus,
    Credit,
    Debit,
}

#[derive(Debug, PartialEq)]
pub struct Adorned<'a> {
    /// The digits and their separators.
    pub bare: &'a str,
    /// Whatever else stands on one side of the digits. The caller decides whether it is a currency.
    pub unit: Option<&'a str>,
    /// Whether there is no space between the unit and the digits.
    pub unit_touches: bool,
    pub sign: SignMark,
    pub is_percent: bool,
}

impl<'a> Adorned<'a> {
    /// Returns `None` if the text has no digit, or more than one sign or unit.
    pub fn split(text: &'a str) -> Option<Self> {
        let mut start = text.find(|c: char| c.is_ascii_digit())?;
        let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
        // The point of `.5` belongs to the number, and that of `kr.5` to the currency.
        if text[..start].strip_suffix(['.', ',']).is_some_and(|before| !before.ends_with(char::is_alphabetic))
        {
            start -= 1;
        }
        let prefix = &text[..start];
        let (suffix, ledger_mark) = without_ledger_mark(&text[end..]);

        let is_mark = |c: char| c.is_whitespace() || MINUS_SIGNS.contains(&c) || "()%".contains(c);
        let unit = match (prefix.trim_matches(is_mark), suffix.trim_matches(is_mark)) {
            ("", "") => None,
            (unit, "") | ("", unit) => Some(unit),
            _ => return None,
        };
        let unit_touches = unit.is_some_and(|unit| prefix.ends_with(unit) || suffix.starts_with(unit));

        let marks_of = |side: &str| -> String {
            let marks = side.chars().filter(|&c| is_mark(c) && !c.is_whitespace());
            marks.map(|c| if MINUS_SIGNS.contains(&c) { '-' } else { c }).collect()
        };
        let after = marks_of(suffix);
        let is_percent = after.contains('%');
        let sign = match (marks_of(prefix).as_str(), after.replacen('%', "", 1).as_str(), ledger_mark) {
            ("", "", mark) => mark,
            ("-", "", SignMark::None) => SignMark::Minus,
            ("(", ")", SignMark::None) => SignMark::Parentheses,
            ("", "-", SignMark::None) => SignMark::TrailingMinus,
            _ => return None,
        };
        Some(Self { bare: &text[start..end], unit, unit_touches, sign, is_percent })
    }

    /// Returns the value of the whole text, given `bare` as a number.
    pub fn value(&self, mut number: Number, is_negative: bool) -> Number {
        number.negative = is_negative;
        if self.is_percent {
            number.scale += 2;
        }
        number
    }
}

/// Takes `CR` or `DR` off the end, unless it is the end of a longer word such as `IDR`.
fn without_ledger_mark(suffix: &str) -> (&str, SignMark) {
    let before = suffix.trim_end_matches(char::is_alphabetic);
    match suffix[before.len()..].to_ascii_uppercase().as_str() {
        "CR" => (before, SignMark::Credit),
        "DR" => (before, SignMark::Debit),
        _ => (suffix, SignMark::None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_unit_may_stand_on_either_side_of_the_number_and_its_sign() {
        let cases = [
            ("-$1,240.50", Some(("1,240.50", Some("$"), SignMark::Minus))),
            ("$-.5", Some((".5", Some("$"), SignMark::Minus))),
            ("$ (75.25)", Some(("75.25", Some("$"), SignMark::Parentheses))),
            ("(75,25\u{a0}€)", Some(("75,25", Some("€"), SignMark::Parentheses))),
            ("312,40- EUR", Some(("312,40", Some("EUR"), SignMark::TrailingMinus))),
            ("kr.5", Some(("5", Some("kr."), SignMark::None))),
            ("£5.00 Cr", Some(("5.00", Some("£"), SignMark::Credit))),
            ("5 IDR", Some(("5", Some("IDR"), SignMark::None))),
            ("(1.5%)", Some(("1.5", None, SignMark::Parentheses))),
            ("(5", None),
            ("-(5)", None),
            ("-5 CR", None),
            ("$5 USD", None),
            ("5%%", None),
            ("$", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Adorned::split(text).map(|it| (it.bare, it.unit, it.sign)), expected, "{text}");
        }
    }
}
