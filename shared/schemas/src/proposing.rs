//! Completes a drafted proposal with what the registry knows, and makes another when a reviewer has the file read anew.

use std::collections::HashSet;
use std::io;

use fleet_engine::drift;
use fleet_engine::profile::{Profile, profile, profile_head};
use fleet_engine::proposal::TargetNames;
use fleet_formats::{Parallelism, SourceFile};
use fleet_model::Parsing;
use fleet_model::contract::{Column, Contract};
use fleet_model::paths::SchemaKey;
use fleet_model::structure::Binding;
use fleet_store::records::SchemaVersion;
use fleet_store::{Error, Objects, Result, Services, read_or_refuse};

use crate::models::{hold_to_model, mapping};
use crate::proposal::{self, Previous, Proposal, drop_rules_of_absent_columns};
use crate::{templates, versions};

/// Puts a matching template in the draft's place, or else maps the draft onto the dataset's model. The columns that the
/// proposal then calls sensitive are masked in `profile`.
pub fn complete(
    services: &Services,
    id: &SchemaKey,
    source: SourceFile,
    previous: Option<&Previous>,
    profile: &mut Profile,
    proposal: &mut Proposal,
) -> fleet_formats::Result<()> {
    // An error of the store passes through an I/O error unchanged.
    let target = mapping::Target::find(&services.registry, id, proposal.contract.model.as_ref(), previous)
        .map_err(io::Error::from)?;
    let model = target.as_ref().map(|target| &target.current.model.name);
    let has_template =
        templates::propose_matching_template(services, source, profile, previous, model, proposal)
            .map_err(io::Error::from)?;
    if has_template {
        // The template may have the terms of an earlier revision of its model.
        let faults =
            hold_to_model(&services.registry, id, &mut proposal.contract).map_err(io::Error::from)?;
        proposal.notes.extend(faults.iter().map(Proposal::note_of_fault));
    } else if let Some(target) = target {
        let as_found = SourceFile { parsing: &profile.source, ..source };
        mapping::map_onto(&target, as_found, profile, previous, proposal)?;
    }
    if previous.is_none() && !has_template && proposal.contract.model.is_none() {
        proposal.notes.extend(proposal.contract.note_on_periods());
    }

    let binding = Binding::of(&proposal.contract);
    profile.mask(|name| binding.find(name).is_some_and(|index| proposal.contract.columns[index].sensitive));
    proposal.issues = profile.issues.clone();
    Ok(())
}

/// Returns the first of `drafts` with the columns that the file has when it is read by `parsing`. `declared` is the
/// file as its sender declared it. The other drafts are those that the reviewer had for other readings, the latest
/// first. A column that any of them has comes back as it was there.
pub fn read_again(
    services: &Services,
    version: &SchemaVersion,
    drafts: &[Contract],
    declared: SourceFile,
    parsing: &Parsing,
) -> Result<Contract> {
    let objects = &*services.objects;
    let [draft, ..] = drafts else { return Err(Error::Fault("there is no draft to read again".into())) };
    let previous = versions::previous(services, &version.id, version.previous_schema_version.as_ref())?;
    let source = SourceFile { parsing, contract: None, ..declared };
    let mut proposal = readable(propose(services, &version.id, source, previous.as_ref(), draft))?;
    let found = proposal.contract.source.clone().unwrap_or_else(|| parsing.clone());
    proposal.contract.identify(&version.id, &found);
    require_overruled(declared, &proposal.contract)?;

    let edited = edited_columns(objects, version, drafts)?;
    let key = version.id.proposal_of_reading(&versions::reading_of(&proposal.contract));
    objects.put_json(&key, &proposal)?;
    let mut contract = with_edits(proposal.contract, drafts, &edited);
    // Where the reviewer's own rules give the same columns, Fleet's guesses do not overrule them.
    if draft.source.as_ref() == Some(parsing) && contract.source_names() == draft.source_names() {
        contract.source.clone_from(&draft.source);
    }
    Ok(contract)
}

/// The columns that are not as they were proposed, each from the first of `drafts` that has it.
fn edited_columns(
    objects: &dyn Objects,
    version: &SchemaVersion,
    drafts: &[Contract],
) -> Result<Vec<Column>> {
    let mut seen_names = HashSet::new();
    let mut edited = Vec::new();
    for draft in drafts {
        let proposal = versions::proposal_for(objects, version, draft)?;
        let proposed = proposal.map(|proposal| proposal.contract.columns).unwrap_or_default();
        for column in &draft.columns {
            if seen_names.insert(&column.source_name) && !proposed.contains(column) {
                edited.push(column.clone());
            }
        }
    }
    Ok(edited)
}

fn propose(
    services: &Services,
    id: &SchemaKey,
    source: SourceFile,
    previous: Option<&Previous>,
    draft: &Contract,
) -> fleet_formats::Result<Proposal> {
    let mut profile = profile(source, Parallelism::default())?;
    let as_found = SourceFile { parsing: &profile.source, ..source };
    let mut proposal = proposal::draft(as_found, &profile, &id.dataset, previous, None)?;
    if draft.model.is_some() {
        proposal.contract.model.clone_from(&draft.model);
    }
    complete(services, id, source, previous, &mut profile, &mut proposal)?;
    Ok(proposal)
}

fn readable<T>(result: fleet_formats::Result<T>) -> Result<T> {
    read_or_refuse(result)?.map_err(|refusal| {
        Error::Invalid(format!("The file cannot be read in that way. {}", refusal.message))
    })
}

/// A contract overrules only what Fleet guessed of a file.
fn require_overruled(declared: SourceFile, contract: &Contract) -> Result<()> {
    let source = SourceFile { contract: Some(contract), ..declared };
    let (head, _) = readable(profile_head(source, Parallelism::default()))?;
    let names: Vec<&str> = head.columns.iter().map(|column| column.name.as_str()).collect();
    if !head.source.file_type.is_grid() || drift::fits(contract, &head.source, &names) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "The sender has stated how the file is read ({}), and a contract cannot overrule that. Ask for the file again.",
        head.source
    )))
}

/// `edited` are the columns of `drafts` that are not as they were proposed.
fn with_edits(proposed: Contract, drafts: &[Contract], edited: &[Column]) -> Contract {
    let mut contract = Contract { columns: proposed.columns, source: proposed.source, ..drafts[0].clone() };
    let by_name = Binding::new(edited.iter().map(|column| column.source_name.as_str()));
    let edit_of = |column: &Column| by_name.find(&column.source_name).map(|index| &edited[index]);
    let edited_names: Vec<&String> =
        contract.columns.iter().filter_map(edit_of).map(|it| &it.target_name).collect();
    let mut free_names = TargetNames::new(contract.columns.len());
    for column in contract.valued().chain(edited) {
        free_names.reserve(&column.target_name);
    }
    for (index, column) in contract.columns.iter_mut().enumerate() {
        match edit_of(column) {
            Some(edited) => column.clone_from(edited),
            None if edited_names.contains(&&column.target_name) => {
                column.target_name = free_names.claim(&column.source_name, index);
            }
            None => {}
        }
    }

    let names: Vec<String> = contract.source_names().into_iter().map(str::to_owned).collect();
    if let Some(position @ 1..) = drafts.iter().position(|draft| draft.has_source_names(&names)) {
        take_back_rules(&mut contract, &drafts[position]);
    }
    // The page tells of a key that is gone in its own words.
    drop_rules_of_absent_columns(&mut contract, &mut Vec::new());
    contract
}

/// The rules that name columns were dropped as the reviewer left the reading that `earlier` has.
fn take_back_rules(contract: &mut Contract, earlier: &Contract) {
    contract.set_table_rule(earlier.table_rule());
    contract.duplicates = earlier.duplicates;
    if let Some(source) = &mut contract.source
        && let Some(earlier) = &earlier.source
    {
        source.total_row.clone_from(&earlier.total_row);
        source.skip_rows.clone_from(&earlier.skip_rows);
    }
}
