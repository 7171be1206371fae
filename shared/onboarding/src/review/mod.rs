//! What an operator does with a schema version: look at it, try a draft, and decide.

mod amend;
mod announce;
mod decide;
pub mod diff;
pub mod export;
mod follow_up;
mod rehearse;

use fleet_model::contract::{self, Contract};
use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, Parsing, TenantId, Version};
use fleet_store::records::{Entity, SchemaVersion, Tenant};
use fleet_store::{Error, Result};
use fleet_tabular::contract_faults;

pub use amend::Effect;
pub use decide::Approval;

use crate::Onboarding;
use crate::proposal::{Previous, Proposal};

/// A contract that a person wrote, or every fault in it.
pub fn read_contract(bytes: &[u8]) -> Result<Contract> {
    let (contract, faults) = contract::read(bytes);
    sound(contract, faults)
}

fn sound(contract: Contract, mut faults: Vec<String>) -> Result<Contract> {
    if faults.is_empty() || !contract.columns.is_empty() {
        faults.extend(contract_faults(&contract));
    }
    match faults.is_empty() {
        true => Ok(contract),
        false => Err(Error::Invalid(format!("The contract is not sound:\n  - {}", faults.join("\n  - ")))),
    }
}

impl Onboarding {
    pub fn require_version(
        &self,
        tenant: &TenantId,
        dataset: &Dataset,
        version: &Version,
    ) -> Result<SchemaVersion> {
        let Tenant { company_id, tenant_id, .. } = Tenant::require(&self.services.registry, tenant)?;
        let id =
            SchemaKey { company_id, tenant_id, dataset: dataset.clone(), schema_version: version.clone() };
        self.version(&id)?.ok_or_else(|| {
            Error::Invalid(format!(
                "Tenant {tenant} has no version {version} of {dataset}. A version is proposed by its first upload."
            ))
        })
    }

    /// The version's own contract, or `given` completed with what the registry knows. It is sound either way.
    pub fn draft(&self, version: &SchemaVersion, given: Option<&[u8]>) -> Result<Contract> {
        let (mut contract, mut faults) = match given {
            Some(bytes) => contract::read(bytes),
            None => (self.contract(&version.id, &version.contract)?, Vec::new()),
        };
        faults.extend(contract.identity_faults(&version.id));
        if self.reserved_entities.contains(&contract.entity) {
            faults.push(format!("the entity {} belongs to another source", contract.entity));
        }
        let known = version.source.clone();
        let source = match contract.source.clone() {
            Some(own) if own.file_type == known.file_type => Parsing {
                file_type: own.file_type,
                sheet_name: own.sheet_name.or(known.sheet_name),
                delimiter: own.delimiter.or(known.delimiter),
                encoding: own.encoding.or(known.encoding),
                has_header: own.has_header.or(known.has_header),
                record_path: own.record_path.or(known.record_path),
                left_margin: own.left_margin.or(known.left_margin),
            },
            other => other.unwrap_or(known),
        };
        contract.identify(&version.id, &source);
        sound(contract, faults)
    }

    /// The approved contract that a new version starts from: the one that it names, or else the latest.
    pub fn previous(&self, id: &SchemaKey, named: Option<&Version>) -> Result<Option<Previous>> {
        let mut approved: Vec<SchemaVersion> =
            self.services.registry.all(&SchemaVersion::all_of(&id.tenant_id, Some(&id.dataset)))?;
        approved.retain(|version| version.approved_contract().is_some() && version.id != *id);
        let rank =
            |version: &SchemaVersion| (Some(&version.id.schema_version) == named, version.approved_at_utc);
        let Some(version) = approved.into_iter().max_by_key(rank) else { return Ok(None) };
        Ok(Some(Previous {
            contract: self.contract(&version.id, &version.contract)?,
            sketches: self.proposal(&version)?.map_or(Vec::new(), |proposal| proposal.sketches),
            version: version.id.schema_version,
        }))
    }

    pub fn proposal(&self, version: &SchemaVersion) -> Result<Option<Proposal>> {
        self.services.objects.get_json(&version.id.proposal(&version.proposed_from))
    }

    /// How `contract` differs from the version's predecessor, and what that does to the curated table.
    pub fn diff(&self, version: &SchemaVersion, contract: &Contract) -> Result<diff::Diff> {
        let present = self.contract(&version.id, &version.contract)?;
        let is_amendment = version.approval_number.is_some() && !contract.says_the_same_as(&present);
        let previous = match (&version.previous_schema_version, version.approval_number) {
            _ if is_amendment => Some(Previous {
                version: version.id.schema_version.clone(),
                contract: present,
                sketches: Vec::new(),
            }),
            (None, Some(_)) => None,
            (named, _) => self.previous(&version.id, named.as_ref())?,
        };
        let entity: Option<Entity> =
            self.services.registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;
        // Once a version is approved, the entity's shape already includes it.
        let shape =
            entity.filter(|_| version.approval_number.is_none() || is_amendment).map(|entity| entity.shape);
        let renames = match self.proposal(version)? {
            Some(proposal) => [proposal.renames, proposal.suggested_renames].concat(),
            None => Vec::new(),
        };
        Ok(diff::diff(previous.as_ref(), contract, shape, &renames))
    }
}
