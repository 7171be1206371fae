//! Edits, approves, rejects and deprecates versions. Each is one conditional write.

use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_model::{Digest, limits};
use fleet_store::records::{Entity, Policy, SchemaStatus, SchemaVersion};
use fleet_store::{Error, Record, Result, Transaction};

use crate::Onboarding;

/// Redshift's 1,600, less Fleet's own columns.
const MOST_CURATED_COLUMNS: usize = limits::COLUMNS + 90;

pub struct Approval<'a> {
    /// From `Onboarding::draft`.
    pub contract: &'a Contract,
    /// The draft that the reviewer last saw. If it has changed since, nothing is approved.
    pub seen: &'a Digest,
    pub breaking: bool,
    pub actor: &'a Actor,
}

pub(super) fn named(version: &SchemaVersion) -> String {
    format!("Version {} of {}", version.id.schema_version, version.id.dataset)
}

fn require_draft(version: &SchemaVersion, seen: &Digest) -> Result<()> {
    if version.status != SchemaStatus::Pending {
        let status = format!("{:?}", version.status).to_lowercase();
        let cure = if version.status == SchemaStatus::Approved { "amend" } else { "reopen" };
        return Err(Error::Invalid(format!(
            "{} is already {status}, and its contract cannot change. See `fleet schema {cure}`.",
            named(version)
        )));
    }
    if version.contract != *seen {
        let by = version.audit.last().map_or("someone else", |audit| &audit.by);
        return Err(Error::Invalid(format!(
            "The draft was changed by {by} since you saw it. Look at it again."
        )));
    }
    Ok(())
}

impl Onboarding {
    pub(super) fn decide(
        &self,
        version: &SchemaVersion,
        change: impl Fn(&mut SchemaVersion, &mut Transaction) -> Result<()>,
    ) -> Result<SchemaVersion> {
        let decided = self.services.registry.transact(|transaction| {
            let mut version = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
            change(&mut version, transaction)?;
            transaction.put(&version);
            Ok(version)
        })?;
        self.announce(&decided.id)?;
        Ok(decided)
    }

    /// The contract's hash. It is stored only if the version can still take it.
    fn offer(&self, version: &SchemaVersion, contract: &Contract) -> Result<Digest> {
        match version.status {
            SchemaStatus::Pending => self.store_contract(&version.id, contract),
            _ => Ok(contract.sealed().1),
        }
    }

    pub fn save_draft(
        &self,
        version: &SchemaVersion,
        contract: &Contract,
        seen: &Digest,
        actor: &Actor,
    ) -> Result<SchemaVersion> {
        let hash = self.offer(version, contract)?;
        self.decide(version, |version, transaction| {
            require_draft(version, seen)?;
            if version.contract != hash {
                version.adopt(contract, hash.clone());
                version.decide(SchemaStatus::Pending, actor.did(Action::Edit, transaction.now));
            }
            Ok(())
        })
    }

    /// Approving the same contract again changes nothing.
    pub fn approve(&self, version: &SchemaVersion, approval: &Approval) -> Result<SchemaVersion> {
        let hash = self.offer(version, approval.contract)?;
        self.decide(version, |version, transaction| {
            if version.status == SchemaStatus::Approved && version.contract == hash {
                return Ok(());
            }
            require_draft(version, approval.seen)?;
            version.approval_number = Some(extend_entity(version, approval, transaction)?);
            version.approved_at_utc = Some(transaction.now);
            version.adopt(approval.contract, hash.clone());
            let action = if approval.breaking { "approve as breaking" } else { "approve" };
            version.decide(SchemaStatus::Approved, approval.actor.did(action, transaction.now));
            Ok(())
        })
    }

    pub fn reject(&self, version: &SchemaVersion, actor: &Actor) -> Result<SchemaVersion> {
        self.decide(version, |version, transaction| match version.status {
            SchemaStatus::Pending => {
                version.decide(SchemaStatus::Rejected, actor.did("reject", transaction.now));
                Ok(())
            }
            SchemaStatus::Rejected => Ok(()),
            _ => Err(Error::Invalid(format!(
                "{} has been approved, so it can only be deprecated.",
                named(version)
            ))),
        })
    }

    /// Further uploads of the version are refused. What it has loaded stays.
    pub fn deprecate(&self, version: &SchemaVersion, actor: &Actor) -> Result<SchemaVersion> {
        self.decide(version, |version, transaction| match version.status {
            SchemaStatus::Approved => {
                version.decide(SchemaStatus::Deprecated, actor.did("deprecate", transaction.now));
                Ok(())
            }
            SchemaStatus::Deprecated => Ok(()),
            _ => Err(Error::Invalid(format!(
                "{} was never approved, so it can only be rejected.",
                named(version)
            ))),
        })
    }

    /// Approves an untouched proposal that only adds optional columns, where the dataset's policy allows.
    pub(crate) fn approve_if_routine(&self, version: &SchemaVersion) -> Result<()> {
        let policy: Option<Policy> =
            self.services.registry.get(&Policy::key_of(&version.id.tenant_id, &version.id.dataset))?;
        if !policy.is_some_and(|policy| policy.auto_approve) || !version.audit.is_empty() {
            return Ok(());
        }
        let approved = self.draft(version, None).and_then(|contract| {
            if !self.diff(version, &contract)?.only_adds_optional_columns() {
                return Ok(());
            }
            let actor =
                &Actor { name: "auto-approve".into(), reason: Some("it only adds optional columns".into()) };
            self.approve(
                version,
                &Approval { contract: &contract, seen: &version.contract, breaking: false, actor },
            )
            .map(drop)
        });
        // Whatever an operator would be refused is left for an operator.
        if let Err(Error::Invalid(_)) = approved { Ok(()) } else { approved }
    }
}

/// Takes the contract into its entity, and returns the number of this approval there.
pub(super) fn extend_entity(
    version: &SchemaVersion,
    approval: &Approval,
    transaction: &mut Transaction,
) -> Result<u32> {
    let (tenant, contract) = (&version.id.tenant_id, approval.contract);
    let mut entity = transaction.get(&Entity::key_of(tenant, &contract.entity))?.unwrap_or_else(|| Entity {
        tenant_id: tenant.clone(),
        name: contract.entity.clone(),
        dataset: version.id.dataset.clone(),
        approvals: 0,
        shape: Default::default(),
    });
    let refuse =
        |problem: String| Err(Error::Invalid(format!("{problem} Name another `entity` in the contract.")));
    if entity.dataset != version.id.dataset {
        return refuse(format!("The entity {} belongs to dataset {}.", entity.name, entity.dataset));
    }
    let effects = entity.shape.absorb(&contract.fields(), &contract.load_rule());
    if entity.shape.columns.len() > MOST_CURATED_COLUMNS {
        return refuse(format!(
            "The entity {} would have more than {MOST_CURATED_COLUMNS} columns.",
            entity.name
        ));
    }
    let breaking: Vec<String> =
        effects.into_iter().filter(|effect| effect.breaking).map(|effect| effect.description).collect();
    if !breaking.is_empty() && !approval.breaking {
        return Err(Error::Invalid(format!(
            "The contract is a breaking change to {}:\n  - {}\nApprove it with --breaking{}.",
            entity.name,
            breaking.join("\n  - "),
            if version.approval_number.is_none() { ", or name another `entity`" } else { "" }
        )));
    }
    entity.approvals += 1;
    transaction.put(&entity);
    Ok(entity.approvals)
}
