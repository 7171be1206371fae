//! Compares two column names: whether they say the same, and how alike they are spelled.

use std::collections::HashSet;

use fleet_model::names::comparable;

/// At the end of a name, these spell out what the column always held: "Customer" becomes "Customer name".
const SUFFIXES: [&str; 8] = ["name", "no", "nr", "num", "number", "#", "id", "code"];
const MAX_COMPARED_LETTERS: usize = 64;

/// How two names relate in meaning.
#[derive(Debug, PartialEq)]
pub(super) enum Meaning {
    /// They differ only in case, spacing and punctuation.
    Same,
    /// One adds a suffix or a plural to the other. That is a rename only if the values are alike too.
    NearlySame,
    Different,
}

pub(super) fn compare_meaning(a: &str, b: &str) -> Meaning {
    let mut names = [words(a), words(b)];
    names.sort_by_key(|words| (words.len(), words.last().map(String::len)));
    let [shorter, longer] = names;
    let Some((last_word, leading_words)) = longer.split_last() else { return Meaning::Different };
    if shorter == longer {
        return Meaning::Same;
    }

    let adds_suffix =
        !leading_words.is_empty() && leading_words == shorter && SUFFIXES.contains(&last_word.as_str());
    let is_plural = shorter.split_last().is_some_and(|(singular, rest)| {
        rest == leading_words && singular.len() > 2 && last_word.strip_suffix('s') == Some(singular)
    });
    if adds_suffix || is_plural { Meaning::NearlySame } else { Meaning::Different }
}

/// Splits a name into words in lower case. A sign such as `%` or `€` is a word, since it changes the meaning.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if !is_separator(previous, character) {
            match words.last_mut() {
                Some(word) if continues_word(previous, character) => word.extend(character.to_lowercase()),
                _ => words.push(character.to_lowercase().collect()),
            }
        }
        previous = character;
    }
    words
}

/// A dash separates only after a letter. Elsewhere it may be a minus sign, as in "Day -1".
fn is_separator(previous: char, character: char) -> bool {
    character.is_whitespace()
        || "_.,:;()[]'’\"".contains(character)
        || (character == '-' && previous.is_alphabetic())
}

fn continues_word(previous: char, character: char) -> bool {
    let are_digits = previous.is_numeric() && character.is_numeric();
    let are_letters = previous.is_alphabetic() && character.is_alphabetic();
    let is_camel_case_boundary = previous.is_lowercase() && character.is_uppercase();
    are_digits || (are_letters && !is_camel_case_boundary)
}

/// The share, from 0 to 1, of pairs of adjacent letters that two names have in common.
pub(super) fn spelling_likeness(a: &str, b: &str) -> f64 {
    let a = letter_pairs(a);
    let b = letter_pairs(b);
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

fn letter_pairs(name: &str) -> HashSet<[char; 2]> {
    let letters: Vec<char> = comparable(name)
        .chars()
        .filter(|letter| letter.is_alphanumeric())
        .take(MAX_COMPARED_LETTERS)
        .collect();
    letters.windows(2).map(|pair| [pair[0], pair[1]]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_say_the_same_only_if_their_words_do() {
        let cases = [
            ("First name", "first_name", Meaning::Same),
            ("Order no", "order_no", Meaning::Same),
            ("OrderNo", "Order no.", Meaning::Same),
            ("Zip-code", "ZIP code", Meaning::Same),
            ("Customer", "Customer name", Meaning::NearlySame),
            ("Asset no", "Asset", Meaning::NearlySame),
            ("Store", "Store id", Meaning::NearlySame),
            ("Depot", "Depots", Meaning::NearlySame),
            ("Gross pay", "Net pay", Meaning::Different),
            ("Q1 2026", "Q2 2026", Meaning::Different),
            ("Price", "Price incl VAT", Meaning::Different),
            ("Discount", "Discount %", Meaning::Different),
            ("Total (€)", "Total ($)", Meaning::Different),
            ("Shows", "No shows", Meaning::Different),
            ("USD to EUR", "EUR to USD", Meaning::Different),
            ("Customer name", "Customer no", Meaning::Different),
            ("Day -1", "Day 1", Meaning::Different),
            ("...", "()", Meaning::Different),
        ];
        for (old, new, expected) in cases {
            assert_eq!(compare_meaning(old, new), expected, "{old} → {new}");
        }
    }
}
