//! Puts a proposal together, column by column.

use std::fmt::Display;

use fleet_engine::profile::Profile;
use fleet_engine::proposal::{TargetNames, propose};
use fleet_engine::{count_misfits, expression_faults};
use fleet_formats::{Issue, Result, SourceFile};
use fleet_model::contract::{Column, Contract};
use fleet_model::names::quoted;
use fleet_model::{Dataset, ModelName, TemplateName, Version};
use serde::{Deserialize, Serialize};

use super::previous::{Previous, carry_over};
use super::renames::{self, Pairing, Rename};
use super::schema_file::{self, Declared};
use super::{readings, sheets, sketch::Sketch};

const NOTE_OF_FAULT: &str = "To mend before approval: ";

/// The content of `proposal.json`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub contract: Contract,
    pub previous_version: Option<Version>,
    /// The renames that the contract applies.
    pub renames: Vec<Rename>,
    /// The renames that are left to the reviewer. The contract has their columns as new ones.
    #[serde(default)]
    pub suggested_renames: Vec<Rename>,
    /// How the columns were paired with those of the dataset's model, if it has one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub model_matches: Vec<ModelMatch>,
    /// What was assumed, for the reviewer. No note holds a cell's value.
    pub notes: Vec<String>,
    pub issues: Vec<Issue>,
    /// These are kept so that the next version's columns can be recognized by their values.
    pub sketches: Vec<Sketch>,
    /// The workbook's other sheets that have the same columns. A later workbook is told from this one by them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alike_sheets: Vec<String>,
    /// The file was the previous version's Excel template, and no other kind of workbook is taken for this version.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_of_filled_template: bool,
    /// The template that the contract was taken from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<TemplateName>,
}

impl Proposal {
    /// The sheets of the proposal's workbook that have its columns.
    pub fn sheets(self) -> Vec<String> {
        let own = self.contract.source.and_then(|source| source.sheet_name);
        own.into_iter().chain(self.alike_sheets).collect()
    }

    /// The note for something that keeps the proposed contract from being approved as it is.
    pub fn note_of_fault(fault: impl Display) -> String {
        format!("{NOTE_OF_FAULT}{fault}.")
    }

    /// Whether the note only words a fault, a suggested rename or a match with the model, all of which can be had
    /// as data.
    pub fn is_note_of_finding(&self, note: &str) -> bool {
        let model = self.contract.model.as_ref();
        note.starts_with(NOTE_OF_FAULT)
            || self.suggested_renames.iter().any(|rename| rename.suggestion() == note)
            || model.is_some_and(|model| self.model_matches.iter().any(|found| found.note(model) == note))
    }
}

/// A column of the file, and the model's column that it is or may be.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ModelMatch {
    pub source_name: String,
    pub model_column: String,
    /// A match that is not applied is a suggestion for the reviewer.
    #[serde(rename = "applied")]
    pub is_applied: bool,
    pub evidence: Vec<String>,
}

impl ModelMatch {
    pub(crate) fn note(&self, model: &ModelName) -> String {
        let name = quoted(&self.source_name);
        let target = format!("{model}.{}", self.model_column);
        let evidence = self.evidence.join("; ");
        if self.is_applied {
            return format!("Column {name} is {target}: {evidence}.");
        }
        format!("Column {name} may be {target}, which is not applied: {evidence}.")
    }
}

/// Reads the file once more if a column could be read in several ways.
pub fn draft(
    source: SourceFile,
    profile: &Profile,
    dataset: &Dataset,
    previous: Option<&Previous>,
    schema_file: Option<&[u8]>,
) -> Result<Proposal> {
    let inferred = propose(profile, dataset.as_str());
    let sketches: Vec<Sketch> = profile.columns.iter().map(Sketch::of).collect();
    let mut notes = Vec::new();
    let declared = schema_file::declarations(schema_file, profile, &mut notes);
    let pairing = match previous {
        Some(previous) => renames::pair(previous, &sketches),
        None => Pairing::all_new(sketches.len()),
    };
    notes.extend(pairing.applied.iter().map(Rename::note));
    notes.extend(pairing.suggested.iter().map(Rename::suggestion));

    let no_contract = Contract::default();
    let previous_contract = previous.map_or(&no_contract, |previous| &previous.contract);
    let bases = base_columns(&inferred, profile, previous_contract, &pairing.matched, &declared);
    let columns = choose_readings(source, profile, &bases, &declared, &mut notes)?;
    let mut contract = Contract { columns, ..inferred };
    if let Some(previous) = previous {
        carry_over(&previous.contract, profile, &pairing.matched, &mut contract, &mut notes);
        // An expression that no longer fits is kept, since only the reviewer can say what should take its place.
        notes.extend(expression_faults(&contract).iter().map(Proposal::note_of_fault));
        // So is a partition, without which each file would replace the whole table.
        for name in &contract.partition_by {
            if contract.published().all(|column| column.target_name != *name) {
                notes
                    .push(Proposal::note_of_fault(format!("the partition column {name} is not in the file")));
            }
        }
    }
    let alike_sheets = sheets::alike_sheets(source, &contract, &[])?;
    if let Some(read) = source.parsing.sheet_name.as_deref().filter(|_| !alike_sheets.is_empty()) {
        notes.push(sheets::note_on_sheets(read, &alike_sheets));
    }
    Ok(Proposal {
        alike_sheets,
        is_of_filled_template: false,
        template: None,
        contract,
        previous_version: previous.map(|previous| previous.version.clone()),
        renames: pairing.applied,
        suggested_renames: pairing.suggested,
        model_matches: Vec::new(),
        notes,
        issues: Vec::new(),
        sketches,
    })
}

/// Starts each column from the previous one that it continues, or else from what was inferred.
fn base_columns(
    inferred: &Contract,
    profile: &Profile,
    previous: &Contract,
    matched: &[Option<usize>],
    declared: &[Declared],
) -> Vec<Column> {
    // A new column must not take the name of an old one, even if that is gone, since the table still has it.
    let mut target_names = TargetNames::new(inferred.columns.len());
    for column in previous.columns.iter().chain(previous.valued()) {
        target_names.reserve(&column.target_name);
    }
    let mut bases = Vec::new();
    for (index, (inferred, profiled)) in inferred.columns.iter().zip(&profile.columns).enumerate() {
        let mut base = match matched[index] {
            Some(previous_index) => previous.columns[previous_index].clone(),
            None => Column { target_name: target_names.claim(&profiled.name, index), ..inferred.clone() },
        };
        base.source_name = profiled.name.clone();
        if let Some(required) = declared[index].required {
            base.required = required;
        }
        bases.push(base);
    }
    bases
}

fn choose_readings(
    source: SourceFile,
    profile: &Profile,
    bases: &[Column],
    declared: &[Declared],
    notes: &mut Vec<String>,
) -> Result<Vec<Column>> {
    let mut candidates = Vec::new();
    for (index, base) in bases.iter().enumerate() {
        candidates.push(readings::candidates(base, &profile.columns[index], &declared[index]));
    }
    let has_a_choice = candidates.iter().any(|readings| readings.len() > 1);
    let misfit_counts =
        if has_a_choice { count_misfits(source, &candidates)? } else { vec![vec![0]; candidates.len()] };

    let mut columns = Vec::new();
    for (index, readings) in candidates.iter().enumerate() {
        columns.push(readings::choose(readings, &misfit_counts[index], &profile.columns[index], notes));
    }
    Ok(columns)
}
