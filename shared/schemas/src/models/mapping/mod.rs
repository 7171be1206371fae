//! Maps the columns of a proposal onto the model that its dataset is bound to.
//!
//! A match is applied only if the names agree, the values fit the model's type, and neither column has a rival that is
//! as good. Any other is a suggestion, since a wrong match would serve one thing under the name of another.

mod choice;
mod looks;
mod names;
mod values;
mod vocabulary;

use fleet_engine::profile::Profile;
use fleet_engine::proposal::TargetNames;
use fleet_formats::SourceFile;
use fleet_model::ModelName;
use fleet_model::contract::{Column, Contract};
use fleet_model::models::Model;
use fleet_model::paths::SchemaKey;
use fleet_store::records::{CurrentModel, LearntNames, ModelRevision, Policy};
use fleet_store::{Registry, Result};

use super::take_terms;
use crate::proposal::{ModelMatch, Previous, Proposal};
use choice::Candidate;
use names::KnownNames;

/// A model, with all that a proposal needs to know of it.
pub struct Target {
    pub current: ModelRevision,
    /// The revision whose terms the previous contract has, if that has this model.
    earlier: Option<Model>,
    learnt: Vec<LearntNames>,
}

impl Target {
    /// Finds the model that the version's dataset is bound to, or else the one that a reviewer has `chosen`, or else
    /// the one of its previous contract.
    pub fn find(
        registry: &Registry,
        version: &SchemaKey,
        chosen: Option<&ModelName>,
        previous: Option<&Previous>,
    ) -> Result<Option<Self>> {
        let policy: Option<Policy> = registry.get(&Policy::key_of(&version.tenant_id, &version.dataset))?;
        let previous = previous.map(|previous| &previous.contract);
        let name = policy
            .and_then(|policy| policy.model)
            .or(chosen.cloned())
            .or(previous.and_then(|contract| contract.model.clone()));
        let Some(name) = name else { return Ok(None) };

        let mut earlier: Option<ModelRevision> = None;
        if let Some(Contract { model: Some(model), model_revision: Some(revision), .. }) = previous {
            earlier = registry.get(&ModelRevision::key_of(model, *revision))?;
        }
        Ok(Some(Self {
            current: CurrentModel::require(registry, &name)?,
            earlier: earlier.map(|earlier| earlier.model),
            learnt: registry.all(&LearntNames::all_of(&name, None))?,
        }))
    }
}

/// `proposal` must have the profile's columns first, and in its order. The file is read once more, to try the model's
/// types on its values.
pub fn map_onto(
    target: &Target,
    source: SourceFile,
    profile: &Profile,
    previous: Option<&Previous>,
    proposal: &mut Proposal,
) -> fleet_formats::Result<()> {
    let model = &target.current.model;
    let contract = &mut proposal.contract;
    let earlier = target.earlier.as_ref();

    // What a reviewer has decided of a column under this model stands, be it a match or none.
    let decided = previous.filter(|previous| previous.contract.model.as_ref() == Some(&model.name));
    let is_decided = |column: &Column| {
        let is_same = |old: &Column| old.target_name == column.target_name && old.ignore == column.ignore;
        decided.is_some_and(|previous| previous.contract.columns.iter().any(is_same))
    };
    let open_columns: Vec<usize> = (0..profile.columns.len())
        .filter(|&index| !contract.columns[index].ignore && !is_decided(&contract.columns[index]))
        .collect();
    let is_given = |name: &str| {
        let is_derived =
            contract.derived.iter().any(|derived| derived.name() == name && derived.column.is_published());
        is_derived || contract.columns.iter().any(|column| column.target_name == name && is_decided(column))
    };
    let open_targets: Vec<usize> =
        (0..model.columns.len()).filter(|&index| !is_given(model.columns[index].name())).collect();

    let known = KnownNames::new(model, &target.learnt);
    let mut candidates = choice::candidates(&known, model, profile, &open_columns, &open_targets);
    values::try_types(source, profile, contract, model, &mut candidates)?;
    let (applied, suggested) = choice::choose(candidates);

    apply(contract, model, &open_columns, &applied);
    if decided.is_none() {
        // The rule of a contract from before the model gives way to the model's.
        contract.set_table_rule(Default::default());
    }
    let faults = take_terms(contract, &target.current, earlier);

    let describe = |candidate: &Candidate, is_applied| ModelMatch {
        source_name: profile.columns[candidate.column].name.clone(),
        model_column: model.columns[candidate.target].name().to_owned(),
        is_applied,
        evidence: candidate.evidence(model),
    };
    proposal.model_matches = applied.iter().map(|candidate| describe(candidate, true)).collect();
    proposal.model_matches.extend(suggested.iter().map(|candidate| describe(candidate, false)));

    // These notes come first, since a version's record has room for only some.
    let mut notes: Vec<String> = faults.iter().map(Proposal::note_of_fault).collect();
    notes.extend(proposal.model_matches.iter().map(|found| found.note(&model.name)));
    proposal.notes.splice(0..0, notes);
    Ok(())
}

/// Gives each matched column the model's name and type. Any other column that has a name of the model's gets another.
fn apply(contract: &mut Contract, model: &Model, open_columns: &[usize], applied: &[Candidate]) {
    let mut free_names = TargetNames::new(contract.columns.len());
    for name in contract
        .valued()
        .map(|column| column.target_name.as_str())
        .chain(model.columns.iter().map(|it| it.name()))
    {
        free_names.reserve(name);
    }
    for &index in open_columns {
        let column = &mut contract.columns[index];
        if let Some(candidate) = applied.iter().find(|candidate| candidate.column == index) {
            if let Some(reading) = &candidate.reading {
                *column = reading.clone();
            }
            column.target_name = model.columns[candidate.target].name().to_owned();
            column.load = None;
        } else if model.column(&column.target_name).is_some() {
            column.target_name = free_names.claim(&column.source_name, index);
        }
    }
}
