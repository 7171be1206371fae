//! Says roughly what a cell holds, which is enough to tell names from records before any type is known.

use crate::chunk::Kind;
use crate::currency;

/// What people type where there is no value, in lower case.
const PLACEHOLDERS: [&str; 9] = ["na", "n/a", "n.a.", "#n/a", "nan", "null", "none", "nil", "\\n"];
const PLACEHOLDER_MARKS: &str = "-–—.…*:?_ ";
const MONTHS: &str = "january february march april may june july august september october november december";
const OTHER_DATE_WORDS: &str = "t z am pm st nd rd th mon tue wed thu fri sat sun";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Class {
    Word,
    /// A number in any spelling, with or without a currency, a percent sign or parentheses.
    Figure,
    /// A date, a time, or a period such as `2026-01`.
    Date,
    Boolean,
    /// A stand-in for a missing value, which may appear in a column of any class.
    Placeholder,
}

impl Class {
    pub fn of(kind: Kind, text: &str) -> Self {
        match kind {
            Kind::Number => Self::Figure,
            Kind::Boolean => Self::Boolean,
            Kind::Date | Kind::Time | Kind::Timestamp => Self::Date,
            Kind::Broken => Self::Placeholder,
            Kind::Json => Self::Word,
            Kind::Text => Self::of_text(text.trim()),
        }
    }

    fn of_text(text: &str) -> Self {
        let is_one_of = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
        if is_one_of(&PLACEHOLDERS) || text.chars().all(|c| PLACEHOLDER_MARKS.contains(c)) {
            return Self::Placeholder;
        }
        if is_one_of(&["true", "false"]) {
            return Self::Boolean;
        }

        // `£000` is a unit, and no amount.
        let digits = text.trim_matches(|c: char| !c.is_ascii_digit());
        if digits.is_empty() || (digits == "000" && text != digits) {
            return Self::Word;
        }
        let mut words = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
        if (words.clone().any(is_month) || has_shape_of_date(text)) && words.clone().all(is_date_word) {
            return Self::Date;
        }
        let is_number_word =
            |word: &str| currency::is_word(word) || ["CR", "DR"].contains(&word) || is_exponent(word, text);
        if words.all(is_number_word) { Self::Figure } else { Self::Word }
    }
}

/// Returns the year that a cell would be, if it is one.
pub fn as_year(text: &str) -> Option<u16> {
    text.trim().parse().ok().filter(|year| (1900..=2100).contains(year))
}

fn is_month(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    word.len() >= 3 && MONTHS.split(' ').any(|month| month.starts_with(&word))
}

fn is_date_word(word: &str) -> bool {
    let is_zone = (3..=4).contains(&word.len()) && (word == "UTC" || word.ends_with('T'));
    is_month(word) || is_zone || OTHER_DATE_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

fn is_exponent(word: &str, text: &str) -> bool {
    word.eq_ignore_ascii_case("e") && text.parse::<f64>().is_ok()
}

fn has_shape_of_date(text: &str) -> bool {
    let joins_digits = |bytes: &[u8]| {
        bytes[0].is_ascii_digit() && matches!(bytes[1], b'-' | b'/' | b':') && bytes[2].is_ascii_digit()
    };
    let groups: Vec<&str> = text.splitn(4, '.').collect();
    let is_dotted = groups.len() == 3 && groups[1].len() <= 2;
    is_dotted || text.as_bytes().windows(3).any(joins_digits)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_classed_by_its_spelling() {
        let cases: [(Class, &[&str]); 4] = [
            (Class::Word, &["Region", "Q1", "E-10", "%", "£000", "May", "Printed 3 May 2026", "Tax 2"]),
            (Class::Figure, &["12", "($1,240.50)", "312,40-", "12.5%", "1.234.567", "5 EUR", "1e-3", "000"]),
            (Class::Date, &["2026-01", "14.04.2026", "Mar 4, 2026", "2026-03-06 16:20:00 PST", "9:05 PM"]),
            (Class::Placeholder, &["-", "..", "N/A", " "]),
        ];
        for (class, texts) in cases {
            for text in texts {
                assert_eq!(Class::of(Kind::Text, text), class, "{text}");
            }
        }
    }
}
