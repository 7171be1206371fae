//! An operator's approval of a contract, and the rules by which the contract joins its entity.

use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::entity::Shape;
use fleet_model::paths::SchemaKey;
use fleet_model::{Digest, limits};
use fleet_store::records::{Entity, SchemaVersion};
use fleet_store::{Error, Result, Services, Transaction};

use crate::loadable;
use crate::models::membership;

/// Redshift allows 1,600 columns in a table, and Fleet adds some of its own.
const MAX_CURATED_COLUMNS: usize = limits::COLUMNS + 90;

pub struct Approval<'a> {
    /// A contract that `draft::complete` has found sound.
    pub contract: &'a Contract,
    /// The version's contract when the reviewer last saw it. If that has changed since, nothing is approved.
    pub seen: &'a Digest,
    pub breaking: BreakingConsent,
    pub actor: &'a Actor,
}

/// Whether the operator allows a change that rebuilds the curated table.
#[derive(Debug, Clone, Copy)]
pub struct BreakingConsent {
    pub is_given: bool,
    /// What the operator would use to give it, which a refusal names.
    pub how_to_give: &'static str,
}

impl BreakingConsent {
    /// The consent that the command line's flag gives.
    pub fn by_flag(is_given: bool) -> Self {
        Self { is_given, how_to_give: "--breaking" }
    }
}

/// Takes the approved contract into its entity, and returns the number of this approval there.
pub(crate) fn extend_entity(
    services: &Services,
    version: &SchemaVersion,
    approval: &Approval,
    transaction: &mut Transaction,
) -> Result<u32> {
    let contract = approval.contract;
    let mut entity = entity_of(&version.id, contract, transaction)?;
    if entity.dataset != version.id.dataset {
        return Err(needs_another_entity(&format!(
            "The entity {} belongs to dataset {}.",
            entity.name, entity.dataset
        )));
    }

    let effects = entity.shape.absorb(&contract.fields(), &contract.table_rule());
    if entity.shape.columns.len() > MAX_CURATED_COLUMNS {
        return Err(needs_another_entity(&format!(
            "The entity {} would have more than {MAX_CURATED_COLUMNS} columns.",
            entity.name
        )));
    }
    if let Some(obstacle) = loadable::obstacle(services, version, contract)? {
        // An amendment keeps its entity, so the other entity needs another version too.
        let place = if version.approval_number.is_none() { "in the contract" } else { "in a new version" };
        return Err(Error::Invalid(format!(
            "The entity {} {obstacle}. Name another `entity` {place}.",
            entity.name
        )));
    }
    let mut breaking: Vec<String> =
        effects.into_iter().filter(|effect| effect.breaking).map(|effect| effect.description).collect();
    breaking.extend(membership::breaking_effects(&services.registry, version, contract)?);
    if !breaking.is_empty() && !approval.breaking.is_given {
        // An amendment keeps its entity, so only a first approval has the other way out.
        let alternative = if version.approval_number.is_none() { ", or name another `entity`" } else { "" };
        return Err(Error::Invalid(format!(
            "The contract is a breaking change to {}:\n  - {}\nApprove it with {}{alternative}.",
            entity.name,
            breaking.join("\n  - "),
            approval.breaking.how_to_give
        )));
    }

    entity.approvals += 1;
    membership::require_present_terms(contract, transaction)?;
    membership::record_approval(version, contract, entity.approvals, transaction)?;
    transaction.put(&entity);
    Ok(entity.approvals)
}

/// Reads the entity that the contract loads, or makes it if this is its first.
pub(crate) fn entity_of(
    id: &SchemaKey,
    contract: &Contract,
    transaction: &mut Transaction,
) -> Result<Entity> {
    let known: Option<Entity> = transaction.get(&Entity::key_of(&id.tenant_id, &contract.entity))?;
    Ok(known.unwrap_or_else(|| Entity {
        tenant_id: id.tenant_id.clone(),
        name: contract.entity.clone(),
        dataset: id.dataset.clone(),
        approvals: 0,
        shape: Shape::default(),
    }))
}

fn needs_another_entity(problem: &str) -> Error {
    Error::Invalid(format!("{problem} Name another `entity` in the contract."))
}
