//! Notices columns that look like personal data, from their first distinct values and their name.

use std::sync::LazyLock;

use regex::RegexSet;

const SAMPLE: u32 = 60;
const KINDS: [&str; 5] = ["email", "iban", "card", "national_id", "phone"];

static SHAPES: LazyLock<Option<RegexSet>> = LazyLock::new(|| {
    RegexSet::new([
        r"(?-u)^[!-?A-~]+@[!-?A-~]+\.[A-Za-z]{2,}$",
        r"(?-u)^[A-Z]{2}\d{2}( ?[A-Z0-9]){11,30}$",
        r"(?-u)^[2-6]\d{3}([ -]?\d){9,15}$",
        // The United States, the United Kingdom, Brazil, and the Nordic countries.
        r"(?-u)^(\d{3}-\d{2}-\d{4}|[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d{2}|(\d{2})?\d{6}-\d{4})$",
        r"(?-u)^(\+\d([ ().-]{0,2}\d){6,14}|\(\d{2,4}\) ?\d{3,4}[ -]?\d{4}|\d{3}[.-]\d{3}[.-]\d{4})$",
    ])
    .ok()
});

#[derive(Default)]
pub struct Personal {
    seen: u32,
    matches: [u32; 5],
    with_many_digits: u32,
}

impl Personal {
    #[inline]
    pub fn add(&mut self, text: &str) {
        if self.seen < SAMPLE {
            self.seen += 1;
            self.examine(text.trim());
        }
    }

    fn examine(&mut self, text: &str) {
        let digits = text.bytes().filter(u8::is_ascii_digit).count();
        self.with_many_digits += u32::from(digits >= 6);
        let Some(shapes) =
            SHAPES.as_ref().filter(|_| text.len() <= 254 && (digits >= 6 || text.contains('@')))
        else {
            return;
        };
        for kind in shapes.matches(text) {
            self.matches[kind] += u32::from(match KINDS[kind] {
                "iban" => passes_mod_97(text),
                "card" => passes_luhn(text),
                _ => true,
            });
        }
    }

    pub fn kind(&self, column: &str) -> Option<&'static str> {
        let is_most = |count: u32| count * 3 > self.seen * 2;
        if let Some(kind) = self.matches.iter().position(|count| is_most(*count)) {
            return Some(KINDS[kind]);
        }
        // Bare digits say nothing by themselves.
        let name = column.to_lowercase();
        let words: Vec<&str> = name.split(|c: char| !c.is_alphabetic()).collect();
        let says = |short: &[&str], long: &[&str]| {
            short.iter().any(|word| words.contains(word))
                || long.iter().any(|word| words.concat().contains(word))
        };
        match () {
            _ if !is_most(self.with_many_digits) => None,
            _ if says(&["tel", "fax", "mobile", "cell"], &["phone", "telefon"]) => Some("phone"),
            _ if says(
                &["ssn", "nino", "bsn", "pesel", "cpf"],
                &["nationalid", "socialsecurity", "passport", "personnummer"],
            ) =>
            {
                Some("national_id")
            }
            _ => None,
        }
    }
}

fn passes_luhn(text: &str) -> bool {
    let digits = text.chars().rev().filter_map(|c| c.to_digit(10)).enumerate();
    digits.map(|(place, digit)| if place % 2 == 0 { digit } else { digit * 2 % 10 + digit / 5 }).sum::<u32>()
        % 10
        == 0
}

fn passes_mod_97(text: &str) -> bool {
    let values = text[4..].chars().chain(text[..4].chars()).filter_map(|c| c.to_digit(36));
    values.fold(0, |rest, value| (rest * if value > 9 { 100 } else { 10 } + value) % 97) == 1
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
            let mut personal = Personal::default();
            personal.add(value);
            assert_eq!(personal.kind(column), expected, "{value}");
        }
    }
}
