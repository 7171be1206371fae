//! Pairs a new file's columns with the previous contract's, by name and then by resemblance.
//!
//! Resemblance alone only suggests a rename: "Net Sales" resembles "Gross Sales" in every way, and is another
//! measure. A rename is applied only where the two names say the same.

use std::collections::HashSet;

use fleet_engine::proposal::snake_case;
use fleet_model::contract::Column;
use fleet_model::names::quoted;
use fleet_model::structure::Binding;
use serde::{Deserialize, Serialize};

use super::name_likeness::{Meaning, compare_meaning, spelling_likeness};
use super::previous::Previous;
use super::sketch::Sketch;

/// No single kind of evidence reaches this score, except names that are nearly the same.
const SCORE_WORTH_SUGGESTING: f64 = 0.55;
const LEAST_NAME_LIKENESS: f64 = 0.4;
const NAME_WEIGHT: f64 = 0.65;
const POSITION_WEIGHT: f64 = 0.3;
const VALUES_WEIGHT: f64 = 0.3;
/// Where hundreds of columns are new at once, the file is another table and not a few renames.
const MAX_UNMATCHED_COLUMNS: usize = 200;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rename {
    pub from: String,
    pub to: String,
    pub target_name: String,
    pub evidence: Vec<String>,
}

impl Rename {
    /// Tells the reviewer of a rename that was applied.
    pub(super) fn note(&self) -> String {
        format!(
            "Column {} is taken to be {} renamed, and stays {}: {}.",
            quoted(&self.to),
            quoted(&self.from),
            self.target_name,
            self.evidence.join(", ")
        )
    }

    /// Tells the reviewer of a rename that is left to them.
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

pub(super) struct Pairing {
    /// For each new column, the index of the previous one that it continues.
    pub matched: Vec<Option<usize>>,
    pub applied: Vec<Rename>,
    pub suggested: Vec<Rename>,
}

impl Pairing {
    pub fn all_new(column_count: usize) -> Self {
        Self { matched: vec![None; column_count], applied: Vec::new(), suggested: Vec::new() }
    }
}

/// A new column and a previous one, neither of which has a namesake, that may be the same column.
struct Candidate {
    new_index: usize,
    old_index: usize,
    says_the_same: bool,
    resemblance: Resemblance,
}

#[derive(Default)]
struct Resemblance {
    score: f64,
    evidence: Vec<String>,
}

pub(super) fn pair(previous: &Previous, columns: &[Sketch]) -> Pairing {
    let mut pairing = Pairing::all_new(columns.len());
    let mut taken_old = HashSet::new();
    let binding = Binding::of(&previous.contract);
    for (new_index, column) in columns.iter().enumerate() {
        if let Some(old_index) = binding.find(&column.name)
            && taken_old.insert(old_index)
        {
            pairing.matched[new_index] = Some(old_index);
        }
    }

    let candidates = candidates_by_strength(previous, columns, &pairing.matched, &taken_old);
    let mut taken_new = HashSet::new();
    for candidate in &candidates {
        if taken_new.contains(&candidate.new_index) || taken_old.contains(&candidate.old_index) {
            continue;
        }
        taken_new.insert(candidate.new_index);
        taken_old.insert(candidate.old_index);

        let old = &previous.contract.columns[candidate.old_index];
        let rename = Rename {
            from: old.source_name.clone(),
            to: columns[candidate.new_index].name.clone(),
            target_name: old.target_name.clone(),
            evidence: candidate.resemblance.evidence.clone(),
        };
        if candidate.says_the_same && !has_rival(candidate, &candidates) {
            pairing.matched[candidate.new_index] = Some(candidate.old_index);
            pairing.applied.push(rename);
        } else {
            pairing.suggested.push(rename);
        }
    }
    pairing
}

/// "Customer" may have become both "Customer name" and "Customer no", and then neither rename is sure.
fn has_rival(candidate: &Candidate, candidates: &[Candidate]) -> bool {
    candidates.iter().any(|other| {
        let shares_new = other.new_index == candidate.new_index;
        let shares_old = other.old_index == candidate.old_index;
        other.says_the_same && shares_new != shares_old
    })
}

fn candidates_by_strength(
    previous: &Previous,
    columns: &[Sketch],
    matched: &[Option<usize>],
    taken_old: &HashSet<usize>,
) -> Vec<Candidate> {
    let old_columns = &previous.contract.columns;
    let sketches = Binding::new(previous.sketches.iter().map(|sketch| sketch.name.as_str()));
    let free_new = (0..columns.len()).filter(|index| matched[*index].is_none());
    let free_old: Vec<usize> = (0..old_columns.len())
        .filter(|index| !taken_old.contains(index))
        .take(MAX_UNMATCHED_COLUMNS)
        .collect();

    let mut candidates = Vec::new();
    for new_index in free_new.take(MAX_UNMATCHED_COLUMNS) {
        let new = &columns[new_index];
        let old_position = position_in_previous(matched, new_index);
        for &old_index in &free_old {
            let old = &old_columns[old_index];
            let old_sketch = sketches.find(&old.source_name).map(|index| &previous.sketches[index]);
            let says_the_same = match compare_meaning(&old.source_name, &new.name) {
                Meaning::Same => true,
                Meaning::NearlySame => old_sketch.is_some_and(|sketch| sketch.resembles(new)),
                Meaning::Different => false,
            };
            let resemblance = weigh(old, old_sketch, new, old_index == old_position);
            if says_the_same || resemblance.score >= SCORE_WORTH_SUGGESTING {
                candidates.push(Candidate { new_index, old_index, says_the_same, resemblance });
            }
        }
    }
    candidates.sort_by(|a, b| {
        b.says_the_same.cmp(&a.says_the_same).then(b.resemblance.score.total_cmp(&a.resemblance.score))
    });
    candidates
}

/// The position is measured from the nearest matched column on the left, so that an insertion does not shift it.
fn position_in_previous(matched: &[Option<usize>], new_index: usize) -> usize {
    for left in (0..new_index).rev() {
        if let Some(old_index) = matched[left] {
            return old_index + new_index - left;
        }
    }
    new_index
}

fn weigh(old: &Column, old_sketch: Option<&Sketch>, new: &Sketch, is_in_same_position: bool) -> Resemblance {
    let mut resemblance = Resemblance::default();
    let name_likeness = spelling_likeness(&old.source_name, &new.name)
        .max(spelling_likeness(&old.target_name, &snake_case(&new.name)));
    if name_likeness >= LEAST_NAME_LIKENESS {
        resemblance.score += name_likeness * NAME_WEIGHT;
        resemblance.evidence.push(format!("the names are {:.0}% alike", name_likeness * 100.0));
    }
    if is_in_same_position {
        resemblance.score += POSITION_WEIGHT;
        resemblance.evidence.push("it has the same position".into());
    }
    if old_sketch.is_some_and(|sketch| sketch.resembles(new)) {
        resemblance.score += VALUES_WEIGHT;
        resemblance.evidence.push("its values have the same type, lengths and spread".into());
    } else if has_another_type(old, old_sketch, new) {
        resemblance.score -= VALUES_WEIGHT;
    }
    resemblance
}

/// Whether the new values are of neither the type that was approved nor the one that the old values showed.
fn has_another_type(old: &Column, old_sketch: Option<&Sketch>, new: &Sketch) -> bool {
    let shown_before = match old_sketch {
        Some(sketch) if sketch.has_values => sketch.kind,
        _ => old.kind,
    };
    let are_both_numbers = shown_before.is_numeric() && new.kind.is_numeric();
    new.has_values && new.kind != shown_before && new.kind != old.kind && !are_both_numbers
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::Type;
    use serde_json::{Value, json};

    use super::*;
    use crate::samples;

    /// A column whose name starts with `#` holds integers, and any other holds text.
    fn sketch(name: &str) -> Sketch {
        Sketch {
            name: name.trim_start_matches('#').into(),
            kind: if name.starts_with('#') { Type::Integer } else { Type::String },
            has_values: true,
            lengths: (4, 8),
            percent_empty: 0,
            percent_distinct: 80,
        }
    }

    fn pair_names(old: &[&str], new: &[&str]) -> Pairing {
        let sketches: Vec<Sketch> = old.iter().map(|name| sketch(name)).collect();
        let columns: Value = sketches
            .iter()
            .map(|old| json!({"source_name": old.name, "target_name": snake_case(&old.name), "type": old.kind}))
            .collect();
        let contract = samples::contract(columns, json!({}));
        let previous = Previous { version: "1.0.0".parse().unwrap(), contract, sketches };
        pair(&previous, &new.iter().map(|name| sketch(name)).collect::<Vec<_>>())
    }

    fn arrows(renames: &[Rename]) -> String {
        let arrows: Vec<String> = renames.iter().map(|it| format!("{} → {}", it.from, it.to)).collect();
        arrows.join(", ")
    }

    #[test]
    fn a_rename_is_applied_only_if_the_names_say_the_same_and_have_no_rival() {
        // Each case has the old names, the new names, the renames that are applied, and those that are suggested.
        let cases: [(&[&str], &[&str], &str, &str); 9] = [
            (&["Id", "City"], &["CITY", "id"], "", ""),
            (&["Id", "First name"], &["Id", "first_name"], "First name → first_name", ""),
            (&["Id", "#Order no"], &["Id", "order_no"], "Order no → order_no", ""),
            (&["Id", "Customer"], &["Id", "Customer name"], "Customer → Customer name", ""),
            (&["Id", "Store"], &["#Store id", "Id"], "", ""),
            (&["Id", "#Gross sales"], &["Id", "#Net sales"], "", "Gross sales → Net sales"),
            (&["Id", "Customer"], &["Id", "Customer name", "Customer no"], "", "Customer → Customer name"),
            (&["Id", "Town"], &["Note", "Id", "Place"], "", "Town → Place"),
            (&["Id", "Town"], &["Id", "#Weight"], "", ""),
        ];
        for (old, new, applied, suggested) in cases {
            let pairing = pair_names(old, new);
            assert_eq!(arrows(&pairing.applied), applied, "{old:?} → {new:?}");
            assert_eq!(arrows(&pairing.suggested), suggested, "{old:?} → {new:?}");
        }
    }

    #[test]
    fn only_a_namesake_or_an_applied_rename_continues_a_previous_column() {
        let pairing = pair_names(&["Id", "First name", "#Gross sales"], &["first_name", "ID", "#Net sales"]);
        assert_eq!(pairing.matched, [Some(1), Some(0), None]);
    }
}
