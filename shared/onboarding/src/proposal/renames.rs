//! Pairs a new file's columns with the previous contract's, by name and then by resemblance.

use std::collections::HashSet;

use fleet_model::contract::{Column, Type};
use fleet_model::names::{comparable, quoted};
use fleet_model::structure::Binding;
use fleet_tabular::profile::ColumnProfile;
use fleet_tabular::proposal::snake_case;
use serde::{Deserialize, Serialize};

use super::Previous;

/// No single kind of evidence reaches this, except names that are nearly the same.
const CONVINCING: f64 = 0.55;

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

/// For each new column, the index of the previous one that it continues.
pub fn pair(previous: &Previous, columns: &[Sketch]) -> (Vec<Option<usize>>, Vec<Rename>) {
    let (old, binding) = (&previous.contract.columns, Binding::of(&previous.contract));
    let mut taken = HashSet::new();
    let mut matched: Vec<Option<usize>> = columns
        .iter()
        .map(|column| binding.find(&column.name).filter(|index| taken.insert(*index)))
        .collect();
    let sketched = Binding::new(previous.sketches.iter().map(|sketch| sketch.name.as_str()));
    let mut pairs = Vec::new();
    // Where hundreds of columns are new at once, it is another table and not a few renames.
    for at in (0..columns.len()).filter(|at| matched[*at].is_none()).take(200) {
        // Measured from the nearest known column on the left, so that an insertion does not shift it.
        let anchor = (0..at).rev().find_map(|left| Some(matched[left]? + at - left)).unwrap_or(at);
        for index in (0..old.len()).filter(|index| !taken.contains(index)).take(200) {
            let was = sketched.find(&old[index].source_name).map(|found| &previous.sketches[found]);
            let (score, evidence) = weigh(&old[index], was, &columns[at], index == anchor);
            pairs.extend((score >= CONVINCING).then_some((score, at, index, evidence)));
        }
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut renames = Vec::new();
    for (_, at, index, evidence) in pairs {
        if matched[at].is_none() && taken.insert(index) {
            matched[at] = Some(index);
            let Column { source_name: from, target_name, .. } = old[index].clone();
            renames.push(Rename { from, to: columns[at].name.clone(), target_name, evidence });
        }
    }
    (matched, renames)
}
