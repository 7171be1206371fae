//! Turns what a reviewer wrote into a sound contract, and says how it differs from what was approved before.

use fleet_engine::{contract_faults, spread_sensitivity};
use fleet_model::Parsing;
use fleet_model::contract::{self, Contract, Fault};
use fleet_store::records::{Entity, SchemaVersion};
use fleet_store::{Error, Result, Services};

use crate::diff::{self, Change, Diff};
use crate::models::membership;
use crate::proposal::Previous;
use crate::{contracts, models, versions};

/// As much of a contract as could be read, and all that is wrong with it.
pub struct Examined {
    pub contract: Contract,
    pub faults: Vec<Fault>,
}

impl Examined {
    /// `faults` are those that were found as the contract was read.
    pub(crate) fn new(mut contract: Contract, mut faults: Vec<Fault>) -> Self {
        // A document from which no column could be read would only add faults that follow from that one.
        let was_unreadable = !faults.is_empty() && contract.columns.is_empty();
        if !was_unreadable {
            faults.extend(contract_faults(&contract));
        }
        spread_sensitivity(&mut contract);
        Self { contract, faults }
    }

    /// The error lists every fault.
    pub fn into_sound(self) -> Result<Contract> {
        if self.faults.is_empty() {
            return Ok(self.contract);
        }
        let list = Fault::texts(&self.faults).join("\n  - ");
        Err(Error::Invalid(format!("The contract is not sound:\n  - {list}")))
    }
}

/// Reads a contract that belongs to no version. The error lists every fault in it.
pub fn read_contract(bytes: &[u8]) -> Result<Contract> {
    let (contract, faults) = contract::read(bytes);
    Examined::new(contract, faults).into_sound()
}

/// Does as [`read_contract`], and completes its `source` from `known`, which is how its file is read.
pub fn read_contract_for(bytes: &[u8], known: &Parsing) -> Result<Contract> {
    let (contract, faults) = contract::read_for(bytes, known);
    Examined::new(contract, faults).into_sound()
}

/// Gives the version's own contract, or else `given` completed with what the registry knows, its model's terms
/// included. It is sound either way.
///
/// `reserved_entities` are those that other sources load, which no contract may name.
pub fn complete(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
    given: Option<&[u8]>,
) -> Result<Contract> {
    let bytes = match given {
        Some(bytes) => bytes,
        None => &contracts::current(&*services.objects, version)?.sealed().0,
    };
    examine(services, reserved_entities, version, bytes)?.into_sound()
}

/// Does as [`complete`] for a contract that is still being edited, and so may be unsound.
pub fn examine(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
    bytes: &[u8],
) -> Result<Examined> {
    let (mut contract, mut faults) = contract::read_for(bytes, &version.source);
    faults.extend(contract.identity_faults(&version.id));
    if reserved_entities.contains(&contract.entity) {
        faults.push(Fault::at("entity", format!("the entity {} belongs to another source", contract.entity)));
    }
    if !contract.columns.is_empty() {
        faults.extend(models::hold_to_model(&services.registry, &version.id, &mut contract)?);
    }
    let source = contract.source.clone().unwrap_or_else(|| version.source.clone());
    contract.identify(&version.id, &source);
    Ok(Examined::new(contract, faults))
}

/// Compares `contract` with the version's predecessor or, if it would amend the version, with its present contract.
pub fn diff(services: &Services, version: &SchemaVersion, contract: &Contract) -> Result<Diff> {
    let objects = &*services.objects;
    let present = contracts::current(objects, version)?;
    let was_approved = version.approval_number.is_some();
    let is_amendment = was_approved && !contract.says_the_same_as(&present);

    let previous = if is_amendment {
        Some(Previous { version: version.id.schema_version.clone(), contract: present, sketches: Vec::new() })
    } else if was_approved && version.previous_schema_version.is_none() {
        // The dataset's first version has no predecessor, whatever has been approved since.
        None
    } else {
        versions::previous(services, &version.id, version.previous_schema_version.as_ref())?
    };

    let entity: Option<Entity> =
        services.registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;
    let is_part_of_entity = was_approved && !is_amendment;
    let shape = if is_part_of_entity { None } else { entity.map(|entity| entity.shape) };

    let renames = match versions::proposal(objects, version)? {
        Some(proposal) => [proposal.renames, proposal.suggested_renames].concat(),
        None => Vec::new(),
    };
    let mut diff = diff::compare(previous.as_ref(), contract, shape, &renames);
    if !is_part_of_entity {
        let effects = membership::breaking_effects(&services.registry, version, contract)?;
        diff.changes.extend(effects.into_iter().map(Change::of_serving));
    }
    Ok(diff)
}
