//! Pairs a new file's columns with the previous contract's, by name and then by resemblance.
//!
//! Resemblance alone only suggests a rename: "Net Sales" resembles "Gross Sales" in every way, and is another
//! measure. A rename is applied only where the two names say the same.

use std::collections::HashSet;

use fleet_model::contract::{Column, Type};
use fleet_model::names::{comparable, quoted};
use fleet_model::structure::Binding;
use fleet_tabular::profile::ColumnProfile;
use fleet_tabular::proposal::snake_case;
use serde::{Deserialize, Serialize};

use super::Previous;

/// No single kind of evidence reaches this, except names that are nearly the same.
const WORTH_SUGGESTING: f64 = 0.55;
/// At the end of a name, these spell out what the column always held: "Customer" becomes "Customer name".
const SUFFIXES: [&str; 8] = ["name", "no", "nr", "num", "number", "#", "id", "code"];

/// What a column's values look like, without any of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sketch {
    pub name: String,
    pub kind: Type,
    pub has_values: bool,
    pub lengths: (usize, usize),
    pub percent_empty: u8,
    pub percent_distinct: u8,
}

impl Sketch {
    pub fn of(column: &ColumnProfile) -> Self {
        let percent = |part: u64, whole: u64| (part * 100 / whole.max(1)) as u8;
        Self {
            name: column.name.clone(),
            kind: column.inferred.kind,
            has_values: column.values > 0,
            lengths: (column.min_length, column.max_length),
            percent_empty: percent(column.nulls, column.nulls + column.values),
            percent_distinct: percent(column.distinct, column.values),
        }
    }

    fn resembles(&self, other: &Self) -> bool {
        let is_near = |a: usize, b: usize| a.abs_diff(b) <= 1.max(a.max(b) / 2);
        self.has_values
            && other.has_values
            && self.kind == other.kind
            && is_near(self.lengths.0, other.lengths.0)
            && is_near(self.lengths.1, other.lengths.1)
            && self.percent_empty.abs_diff(other.percent_empty) <= 35
            && self.percent_distinct.abs_diff(other.percent_distinct) <= 50
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rename {
    pub from: String,
    pub to: String,
    pub target_name: String,
    pub evidence: Vec<String>,
}

impl Rename {
    pub(super) fn note(&self) -> String {
        let (to, from) = (quoted(&self.to), quoted(&self.from));
        format!(
            "Column {to} is taken to be {from} renamed, and stays {}: {}.",
            self.target_name,
            self.evidence.join(", ")
        )
    }

    pub(super) fn suggestion(&self) -> String {
        format!(
            "Column {} is proposed as new, but may be {} renamed: {}. If it is, give it the target_name {}.",
            quoted(&self.to),
            quoted(&self.from),
            self.evidence.join(", "),
            self.target_name
        )
    }
}

/// For each new column, the index of the previous one that it continues, and the renames behind that.
#[derive(Default)]
pub struct Pairing {
    pub matched: Vec<Option<usize>>,
    pub applied: Vec<Rename>,
    pub suggested: Vec<Rename>,
}

/// A name's words in lower case. A sign such as `%` or `€` is a word, since it changes the meaning.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for c in name.chars() {
        let is_separator =
            c.is_whitespace() || "_.,:;()[]'’\"".contains(c) || c == '-' && previous.is_alphabetic();
        let continues = c.is_numeric() && previous.is_numeric()
            || c.is_alphabetic()
                && previous.is_alphabetic()
                && !(c.is_uppercase() && previous.is_lowercase());
        match words.last_mut() {
            _ if is_separator => {}
            Some(word) if continues => word.extend(c.to_lowercase()),
            _ => words.push(c.to_lowercase().collect()),
        }
        previous = c;
    }
    words
}

/// Whether the new name says what the old one did. Names that differ by more than their punctuation must
/// also have values that are alike.
fn says_the_same(old: &str, new: &str, values_are_alike: bool) -> bool {
    let mut names = [words(old), words(new)];
    names.sort_by_key(|words| (words.len(), words.last().map(String::len)));
    let [short, long] = names;
    let Some((last, start)) = long.split_last() else { return false };
    let adds_suffix = !start.is_empty() && start == short && SUFFIXES.contains(&last.as_str());
    let is_plural = short.split_last().is_some_and(|(singular, rest)| {
        rest == start && singular.len() > 2 && last.strip_suffix('s') == Some(singular)
    });
    short == long || values_are_alike && (adds_suffix || is_plural)
}

/// The share of adjacent pairs of letters that two names have in common.
fn likeness(a: &str, b: &str) -> f64 {
    let pairs = |name: &str| -> HashSet<[char; 2]> {
        let letters: Vec<char> = comparable(name).chars().filter(|c| c.is_alphanumeric()).take(64).collect();
        letters.windows(2).map(|pair| [pair[0], pair[1]]).collect()
    };
    let (a, b) = (pairs(a), pairs(b));
    2.0 * a.intersection(&b).count() as f64 / (a.len() + b.len()).max(1) as f64
}

fn weigh(old: &Column, was: Option<&Sketch>, new: &Sketch, is_in_place: bool) -> (f64, Vec<String>) {
    let (mut score, mut evidence) = (0.0, Vec::new());
    let names = likeness(&old.source_name, &new.name).max(likeness(&old.target_name, &snake_case(&new.name)));
    if names >= 0.4 {
        score += names * 0.65;
        evidence.push(format!("the names are {:.0}% alike", names * 100.0));
    }
    if is_in_place {
        score += 0.3;
        evidence.push("it has the same position".into());
    }
    let kind = was.filter(|was| was.has_values).map_or(old.kind, |was| was.kind);
    if was.is_some_and(|was| was.resembles(new)) {
        score += 0.3;
        evidence.push("its values have the same type, lengths and spread".into());
    } else if new.has_values
        && kind != new.kind
        && old.kind != new.kind
        && !(kind.is_numeric() && new.kind.is_numeric())
    {
        score -= 0.3;
    }
    (score, evidence)
}

struct Candidate {
    /// The indexes of the new column and of the previous one.
    new: usize,
    old: usize,
    score: f64,
    says_the_same: bool,
    evidence: Vec<String>,
}

pub fn pair(previous: &Previous, columns: &[Sketch]) -> Pairing {
    let (old, binding) = (&previous.contract.columns, Binding::of(&previous.contract));
    let mut taken = HashSet::new();
    let matched: Vec<Option<usize>> = columns
        .iter()
        .map(|column| binding.find(&column.name).filter(|index| taken.insert(*index)))
        .collect();
    let sketched = Binding::new(previous.sketches.iter().map(|sketch| sketch.name.as_str()));
    let mut candidates = Vec::new();
    // Where hundreds of columns are new at once, it is another table and not a few renames.
    for at in (0..columns.len()).filter(|at| matched[*at].is_none()).take(200) {
        // Measured from the nearest known column on the left, so that an insertion does not shift it.
        let anchor = (0..at).rev().find_map(|left| Some(matched[left]? + at - left)).unwrap_or(at);
        for index in (0..old.len()).filter(|index| !taken.contains(index)).take(200) {
            let was = sketched.find(&old[index].source_name).map(|found| &previous.sketches[found]);
            let (score, evidence) = weigh(&old[index], was, &columns[at], index == anchor);
            let values_are_alike = was.is_some_and(|was| was.resembles(&columns[at]));
            let says_the_same = says_the_same(&old[index].source_name, &columns[at].name, values_are_alike);
            if says_the_same || score >= WORTH_SUGGESTING {
                candidates.push(Candidate { new: at, old: index, score, says_the_same, evidence });
            }
        }
    }
    candidates.sort_by(|a, b| b.says_the_same.cmp(&a.says_the_same).then(b.score.total_cmp(&a.score)));
    let mut pairing = Pairing { matched, ..Pairing::default() };
    let mut paired = HashSet::new();
    for candidate in &candidates {
        if paired.contains(&candidate.new) || !taken.insert(candidate.old) {
            continue;
        }
        paired.insert(candidate.new);
        let Column { source_name: from, target_name, .. } = old[candidate.old].clone();
        let to = columns[candidate.new].name.clone();
        let rename = Rename { from, to, target_name, evidence: candidate.evidence.clone() };
        // "Customer" may have become "Customer name" and "Customer no", and then neither is sure.
        let is_rival = |other: &Candidate| {
            other.says_the_same && (other.new == candidate.new) != (other.old == candidate.old)
        };
        if candidate.says_the_same && !candidates.iter().any(is_rival) {
            pairing.matched[candidate.new] = Some(candidate.old);
            pairing.applied.push(rename);
        } else {
            pairing.suggested.push(rename);
        }
    }
    pairing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_that_say_the_same_are_a_rename() {
        let renames = [
            ("First name", "first_name"),
            ("OrderNo", "Order no."),
            ("Zip-code", "ZIP code"),
            ("Customer", "Customer name"),
            ("Asset no", "Asset"),
            ("Depot", "Depots"),
        ];
        for (old, new) in renames {
            assert!(says_the_same(old, new, true), "{old} → {new}");
        }
        let other_columns = [
            ("Gross pay", "Net pay"),
            ("Q1 2026", "Q2 2026"),
            ("Price", "Price incl VAT"),
            ("Discount", "Discount %"),
            ("Total (€)", "Total ($)"),
            ("Shows", "No shows"),
            ("USD to EUR", "EUR to USD"),
            ("Customer name", "Customer no"),
            ("Day -1", "Day 1"),
        ];
        for (old, new) in other_columns {
            assert!(!says_the_same(old, new, true), "{old} → {new}");
        }
        assert!(says_the_same("Order no", "order_no", false) && !says_the_same("Store", "Store id", false));
    }
}
