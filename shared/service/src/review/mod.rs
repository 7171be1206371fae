//! What a reviewer needs while a contract is being edited: its faults, its open questions, and the rows that it gives.

mod file;
mod sample;

use fleet_model::contract::Contract;
use fleet_schemas::{decide, draft, questions, versions};
use fleet_store::records::{SchemaStatus, SchemaVersion};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::fleet::Fleet;

pub use file::{Reading, ReviewedFile};
pub use fleet_schemas::draft::Examined;
pub use fleet_schemas::merge::{Difference, LOAD_RULE, merge, names_in_load_rule};
pub use fleet_schemas::proposal::Proposal;
pub use fleet_schemas::questions::{Question, State, Subject};
pub use sample::Sample;

/// Completes an edited contract as far as it can be read, and finds its faults.
pub fn examine(fleet: &Fleet, version: &SchemaVersion, edited: &Value) -> Result<Examined> {
    draft::examine(
        fleet.services(),
        &fleet.pipeline().reserved_entities,
        version,
        edited.to_string().as_bytes(),
    )
}

/// What Fleet proposed for the file, as `contract` reads that.
pub fn proposal(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Option<Proposal>> {
    versions::proposal_for(fleet.objects(), version, contract)
}

/// What Fleet assumed in making `proposal`, without what the proposal also has as data.
pub fn notes(fleet: &Fleet, version: &SchemaVersion, proposal: Option<&Proposal>) -> Result<Vec<String>> {
    let Some(proposal) = proposal else { return Ok(version.notes.clone()) };
    // The version has the notes of its own proposal, and any that have been added since.
    let is_own =
        versions::proposal(fleet.objects(), version)?.is_some_and(|own| own.contract == proposal.contract);
    let notes = if is_own { &version.notes } else { &proposal.notes };
    Ok(notes.iter().filter(|note| !proposal.is_note_of_finding(note)).cloned().collect())
}

/// The approved contract that the version's draft started from, or has followed.
pub fn predecessor(fleet: &Fleet, version: &SchemaVersion) -> Result<Option<Contract>> {
    let Some(named) = &version.previous_schema_version else { return Ok(None) };
    Ok(versions::previous(fleet.services(), &version.id, Some(named))?.map(|previous| previous.contract))
}

/// The questions of the proposal, each as `contract` leaves it. Only a pending version has any.
pub fn questions(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Vec<Question>> {
    questions_of(fleet, version, proposal(fleet, version, contract)?.as_ref(), contract)
}

/// The same as `questions`, for a caller that has read the proposal.
pub fn questions_of(
    fleet: &Fleet,
    version: &SchemaVersion,
    proposal: Option<&Proposal>,
    contract: &Contract,
) -> Result<Vec<Question>> {
    let Some(proposal) = proposal else { return Ok(Vec::new()) };
    if version.status != SchemaStatus::Pending {
        return Ok(Vec::new());
    }
    let predecessor = predecessor(fleet, version)?;
    Ok(questions::of(proposal, contract, predecessor.as_ref(), &version.declined_questions))
}

/// Answers that the proposal is right. That changes no contract, so it is stored at once, and holds for all reviewers.
pub fn decline(
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
    id: &str,
) -> Result<SchemaVersion> {
    if questions(fleet, version, contract)?.iter().all(|question| question.id != id) {
        return Err(Error::Invalid("The version has no such question.".into()));
    }
    decide::decline_question(fleet.services(), version, id)
}
