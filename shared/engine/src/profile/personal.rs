//! Notices columns that look like personal data, from their first distinct values and their name.

use std::sync::LazyLock;

use regex::RegexSet;

const MAX_EXAMINED_VALUES: u32 = 60;
/// An email address, which is the longest of the kinds, has no more bytes than this.
const MAX_VALUE_BYTES: usize = 254;
/// Every kind but an email address has at least this many digits.
const MIN_DIGITS: usize = 6;

#[derive(Clone, Copy)]
pub enum PersonalKind {
    Email,
    Iban,
    Card,
    NationalId,
    Phone,
}

/// A column that resembles several kinds is reported as the first of them.
const KINDS: [PersonalKind; 5] = [
    PersonalKind::Email,
    PersonalKind::Iban,
    PersonalKind::Card,
    PersonalKind::NationalId,
    PersonalKind::Phone,
];

/// The pattern of each of `KINDS`, in the same order.
static PATTERNS: LazyLock<Option<RegexSet>> =
    LazyLock::new(|| RegexSet::new(KINDS.map(PersonalKind::pattern)).ok());

impl PersonalKind {
    /// The name under which the profile stores the kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::Email => "email",
            Self::Iban => "iban",
            Self::Card => "card",
            Self::NationalId => "national_id",
            Self::Phone => "phone",
        }
    }

    fn pattern(self) -> &'static str {
        match self {
            Self::Email => r"(?-u)^[!-?A-~]+@[!-?A-~]+\.[A-Za-z]{2,}$",
            Self::Iban => r"(?-u)^[A-Z]{2}\d{2}( ?[A-Z0-9]){11,30}$",
            Self::Card => r"(?-u)^[2-6]\d{3}([ -]?\d){9,15}$",
            // These are the ids of the United States, the United Kingdom, Brazil and the Nordic countries.
            Self::NationalId => {
                r"(?-u)^(\d{3}-\d{2}-\d{4}|[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d{2}|(\d{2})?\d{6}-\d{4})$"
            }
            Self::Phone => {
                r"(?-u)^(\+\d([ ().-]{0,2}\d){6,14}|\(\d{2,4}\) ?\d{3,4}[ -]?\d{4}|\d{3}[.-]\d{3}[.-]\d{4})$"
            }
        }
    }

    /// `text` must match the kind's pattern. A kind without check digits always passes.
    fn passes_checksum(self, text: &str) -> bool {
        match self {
            Self::Iban => passes_mod_97(text),
            Self::Card => passes_luhn(text),
            Self::Email | Self::NationalId | Self::Phone => true,
        }
    }
}

/// Parts of a column's name which show that its bare digits are personal data.
struct NameHint {
    kind: PersonalKind,
    /// These count only as whole words, so that "hotel" is not taken for "tel".
    words: &'static [&'static str],
    /// These count anywhere among the name's letters.
    fragments: &'static [&'static str],
}

const NAME_HINTS: [NameHint; 2] = [
    NameHint {
        kind: PersonalKind::Phone,
        words: &["tel", "fax", "mobile", "cell"],
        fragments: &["phone", "telefon"],
    },
    NameHint {
        kind: PersonalKind::NationalId,
        words: &["ssn", "nino", "bsn", "pesel", "cpf"],
        fragments: &["nationalid", "socialsecurity", "passport", "personnummer"],
    },
];

#[derive(Default)]
pub struct PersonalDataDetector {
    examined: u32,
    /// For each of `KINDS`, how many of the examined values are of that kind.
    matches: [u32; KINDS.len()],
    with_many_digits: u32,
}

impl PersonalDataDetector {
    #[inline]
    pub fn add(&mut self, text: &str) {
        if self.examined < MAX_EXAMINED_VALUES {
            self.examined += 1;
            self.examine(text.trim());
        }
    }

    fn examine(&mut self, text: &str) {
        let has_many_digits = text.bytes().filter(u8::is_ascii_digit).count() >= MIN_DIGITS;
        if has_many_digits {
            self.with_many_digits += 1;
        }

        let Some(patterns) = PATTERNS.as_ref() else { return };
        let may_match = text.len() <= MAX_VALUE_BYTES && (has_many_digits || text.contains('@'));
        if !may_match {
            return;
        }
        for index in patterns.matches(text) {
            if KINDS[index].passes_checksum(text) {
                self.matches[index] += 1;
            }
        }
    }

    /// The kind of personal data that the column seems to hold, if any.
    pub fn kind(&self, column_name: &str) -> Option<PersonalKind> {
        if let Some(index) = self.matches.iter().position(|&count| self.is_over_two_thirds(count)) {
            return Some(KINDS[index]);
        }
        // Bare digits could be anything, so the column's name has to say what they are.
        if self.is_over_two_thirds(self.with_many_digits) {
            return kind_by_name(column_name);
        }
        None
    }

    fn is_over_two_thirds(&self, count: u32) -> bool {
        count * 3 > self.examined * 2
    }
}

fn kind_by_name(column_name: &str) -> Option<PersonalKind> {
    let name = column_name.to_lowercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphabetic()).collect();
    let letters = words.concat();

    for hint in NAME_HINTS {
        let has_word = hint.words.iter().any(|word| words.contains(word));
        let has_fragment = hint.fragments.iter().any(|&fragment| letters.contains(fragment));
        if has_word || has_fragment {
            return Some(hint.kind);
        }
    }
    None
}

/// The check of a card number: every second digit from the right is doubled, and all digits are summed.
fn passes_luhn(text: &str) -> bool {
    let digits_from_right = text.chars().rev().filter_map(|c| c.to_digit(10));
    let mut sum: u32 = 0;
    for (place, digit) in digits_from_right.enumerate() {
        let is_doubled = place % 2 == 1;
        let value = if is_doubled { digit * 2 } else { digit };
        sum += value / 10 + value % 10;
    }
    sum.is_multiple_of(10)
}

/// The check of an IBAN: with its first four characters moved to the end and its letters read as 10 to 35,
/// it leaves 1 when divided by 97.
fn passes_mod_97(text: &str) -> bool {
    let (country_and_check, account) = text.split_at(4);
    let rearranged = account.chars().chain(country_and_check.chars());
    let mut remainder = 0;
    for value in rearranged.filter_map(|c| c.to_digit(36)) {
        let shift = if value > 9 { 100 } else { 10 };
        remainder = (remainder * shift + value) % 97;
    }
    remainder == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn personal_values_are_told_from_lookalikes() {
        let cases = [
            ("contact", "ada@example.org", Some("email")),
            ("account", "GB82 WEST 1234 5698 7654 32", Some("iban")),
            ("account", "GB83 WEST 1234 5698 7654 32", None),
            ("number", "4111 1111 1111 1111", Some("card")),
            ("number", "4111 1111 1111 1112", None),
            ("id", "078-05-1120", Some("national_id")),
            ("contact", "+47 22 00 00 00", Some("phone")),
            ("Home phone", "22000000", Some("phone")),
            ("hotel", "22000000", None),
        ];
        for (column, value, expected) in cases {
            let mut detector = PersonalDataDetector::default();
            detector.add(value);
            assert_eq!(detector.kind(column).map(PersonalKind::name), expected, "{value}");
        }
    }
}
