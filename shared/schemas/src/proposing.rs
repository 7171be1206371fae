//! Completes a drafted proposal with what the registry knows, and makes another when a reviewer has the file read anew.

use std::io;

use fleet_engine::drift;
use fleet_engine::profile::{Profile, profile, profile_head};
use fleet_engine::proposal::TargetNames;
use fleet_formats::{Parallelism, SourceFile};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_model::structure::Binding;
use fleet_store::records::SchemaVersion;
use fleet_store::{Error, Result, Services, read_or_refuse};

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
    let target = mapping::Target::find(&services.registry, id, previous).map_err(io::Error::from)?;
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

/// Returns `draft` with the columns that the file has when it is read by `parsing`. `declared` is the file as its sender
/// declared it. The columns that stay keep the reviewer's edits.
pub fn read_again(
    services: &Services,
    version: &SchemaVersion,
    draft: &Contract,
    declared: SourceFile,
    parsing: &Parsing,
) -> Result<Contract> {
    let objects = &*services.objects;
    let previous = versions::previous(services, &version.id, version.previous_schema_version.as_ref())?;
    let source = SourceFile { parsing, contract: None, ..declared };
    let mut proposal = readable(propose(services, &version.id, source, previous.as_ref()))?;
    let found = proposal.contract.source.clone().unwrap_or_else(|| parsing.clone());
    proposal.contract.identify(&version.id, &found);
    require_overruled(declared, &proposal.contract)?;

    let earlier = versions::proposal_for(objects, version, draft)?.map(|earlier| earlier.contract);
    objects
        .put_json(&version.id.proposal_of_reading(&versions::reading_of(&proposal.contract)), &proposal)?;
    Ok(with_edits(proposal.contract, draft, &earlier.unwrap_or_default()))
}

fn propose(
    services: &Services,
    id: &SchemaKey,
    source: SourceFile,
    previous: Option<&Previous>,
) -> fleet_formats::Result<Proposal> {
    let mut profile = profile(source, Parallelism::default())?;
    let as_found = SourceFile { parsing: &profile.source, ..source };
    let mut proposal = proposal::draft(as_found, &profile, &id.dataset, previous, None)?;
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

/// `earlier` is the proposal to which the edits in `draft` were made.
fn with_edits(proposed: Contract, draft: &Contract, earlier: &Contract) -> Contract {
    let mut contract = Contract { columns: proposed.columns, source: proposed.source, ..draft.clone() };
    let in_draft = Binding::of(draft);
    let mut free_names = TargetNames::new(contract.columns.len());
    for column in draft.valued().chain(&contract.columns) {
        free_names.reserve(&column.target_name);
    }
    let edited_column = |name: &str| {
        let column = &draft.columns[in_draft.find(name)?];
        Some(column).filter(|column| !earlier.columns.contains(column))
    };
    let edited_names: Vec<&String> = contract
        .columns
        .iter()
        .filter_map(|column| Some(&edited_column(&column.source_name)?.target_name))
        .collect();

    for (index, column) in contract.columns.iter_mut().enumerate() {
        match edited_column(&column.source_name) {
            Some(edited) => column.clone_from(edited),
            None if edited_names.contains(&&column.target_name) => {
                column.target_name = free_names.claim(&column.source_name, index);
            }
            None => {}
        }
    }
    // The page shows that the key is gone, so the note on that is not kept.
    drop_rules_of_absent_columns(&mut contract, &mut Vec::new());
    contract
}
