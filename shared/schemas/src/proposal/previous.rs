//! The approved version that a new one starts from, and what a proposal takes over from it.

use fleet_engine::profile::Profile;
use fleet_model::Version;
use fleet_model::contract::{Contract, Duplicates, LoadStrategy};
use fleet_model::structure::Binding;

use super::previous_source;
use super::sketch::Sketch;

pub struct Previous {
    pub version: Version,
    pub contract: Contract,
    /// The columns of the file that this version was proposed from.
    pub sketches: Vec<Sketch>,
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
    previous_source::carry_over(previous, profile, contract, notes);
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

pub fn drop_rules_of_absent_columns(contract: &mut Contract, notes: &mut Vec<String>) {
    let is_absent = |name: &&String| !contract.published().any(|column| column.target_name == **name);
    if let Some(name) = contract.primary_key.iter().find(is_absent) {
        notes.push(format!(
            "The key column {name} is not in the file, so the proposal has no key. Choose one."
        ));
        contract.primary_key = Vec::new();
        contract.event_time_column = None;
        contract.duplicates = Duplicates::Reject;
        // Deletes and history stay, and keep the contract from being approved until it has a key again.
        if contract.load_strategy.needs_key() && contract.delete_when.is_none() {
            contract.load_strategy = LoadStrategy::Append;
        }
    } else if let Some(name) = contract.event_time_column.as_ref().filter(is_absent) {
        notes.push(format!("The event time column {name} is not in the file, so the last batch would win."));
        contract.event_time_column = None;
    }
}
