//! The approved version that a new one starts from, and what a proposal takes over from it.

use fleet_engine::profile::Profile;
use fleet_formats::XSI_TYPE;
use fleet_model::contract::{Contract, Duplicates, LoadStrategy};
use fleet_model::structure::Binding;
use fleet_model::{Parsing, Version};

use super::sketch::Sketch;

pub struct Previous {
    pub version: Version,
    pub contract: Contract,
    /// The columns of the file that this version was proposed from.
    pub sketches: Vec<Sketch>,
}

impl Previous {
    /// Gives a new version's file the rules that no proposal could guess, since its sender's layout likely needs them.
    pub fn lend_reshaping(&self, parsing: &mut Parsing) {
        let Some(source) = &self.contract.source else { return };
        if source.file_type.is_grid() == parsing.file_type.is_grid() {
            parsing.skip_rows.clone_from(&source.skip_rows);
            parsing.unpivot.clone_from(&source.unpivot);
            parsing.explode.clone_from(&source.explode);
        }
    }
}

/// Gives `contract` the previous one's entity, its rules for the file, and its optional fields.
///
/// `matched` has, for each column of the new file, the index of the previous column that it continues.
pub(super) fn carry_over(
    previous: &Contract,
    profile: &Profile,
    matched: &[Option<usize>],
    contract: &mut Contract,
    notes: &mut Vec<String>,
) {
    keep_absent_optional_fields(previous, matched, contract);
    let columns = std::mem::take(&mut contract.columns);
    let source = contract.source.take();
    *contract = Contract { columns, source, ..previous.clone() };
    drop_reshaping_of_absent_columns(contract);
    if let Some(source) = &mut contract.source
        && let Some(previous_source) = &previous.source
    {
        keep_reading_rules(previous_source, profile, source);
    }
    drop_rules_of_absent_columns(contract, notes);
}

/// In JSON and XML, an optional field that no record of this file has may well come again in the next file.
fn keep_absent_optional_fields(previous: &Contract, matched: &[Option<usize>], contract: &mut Contract) {
    let has_optional_fields = contract.source.as_ref().is_some_and(|source| !source.file_type.is_grid());
    if !has_optional_fields {
        return;
    }
    let present = Binding::of(contract);
    for (index, column) in previous.columns.iter().enumerate() {
        let is_absent = !matched.contains(&Some(index)) && present.find(&column.source_name).is_none();
        if is_absent && !previous.requires(column) {
            contract.columns.push(column.clone());
        }
    }
}

/// A rule that the previous contract lacks is proposed only if this file needs it, so that a new column alone is
/// no change of format.
fn keep_reading_rules(previous: &Parsing, profile: &Profile, source: &mut Parsing) {
    if previous.file_type != source.file_type {
        return;
    }
    let layout = profile.layout.unwrap_or_default();
    let has_type_column = profile.columns.iter().any(|column| column.name.ends_with(XSI_TYPE));

    source.suspect_rows = previous.suspect_rows;
    source.skip_notes &= previous.skip_notes || layout.notes.is_some();
    source.skip_repeated_header &= previous.skip_repeated_header || layout.repeated_headers > 0;
    source.zero_masks &= previous.zero_masks || layout.has_zero_masks;
    source.xsi_type &= previous.xsi_type || has_type_column;

    // A header under mere titles is found by its names alone.
    let is_under_titles = layout.has_only_titles_above && source.header_rows.is_none();
    if is_under_titles {
        source.header_row = previous.header_row;
    }
}

fn drop_reshaping_of_absent_columns(contract: &mut Contract) {
    let binding = Binding::of(contract);
    if let Some(source) = &mut contract.source {
        source.skip_rows.retain(|rule| binding.find(&rule.column).is_some());
        source.unpivot.take_if(|unpivot| binding.find(&unpivot.names_to).is_none());
    }
}

fn drop_rules_of_absent_columns(contract: &mut Contract, notes: &mut Vec<String>) {
    let is_absent = |name: &&String| !contract.published().any(|column| column.target_name == **name);
    if let Some(name) = contract.primary_key.iter().find(is_absent) {
        notes.push(format!(
            "The key column {name} is not in the file, so the proposal has no key. Choose one."
        ));
        contract.primary_key = Vec::new();
        contract.event_time_column = None;
        contract.duplicates = Duplicates::Reject;
        if contract.load_strategy.needs_key() {
            contract.load_strategy = LoadStrategy::Append;
        }
    } else if let Some(name) = contract.event_time_column.as_ref().filter(is_absent) {
        notes.push(format!("The event time column {name} is not in the file, so the last batch would win."));
        contract.event_time_column = None;
    }
}
