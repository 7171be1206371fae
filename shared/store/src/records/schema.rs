//! A dataset's versions, and the curated entities that they load.

use fleet_model::artifacts::Audit;
use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::entity::Shape;
use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, Digest, Parsing, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Event, Open, Work, WorkState};
use crate::{Key, Record, Transaction};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SchemaStatus {
    Pending,
    Approved,
    Rejected,
    Deprecated,
}

fleet_model::display_as_stored!(SchemaStatus);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SchemaVersion {
    #[serde(flatten)]
    pub id: SchemaKey,
    pub status: SchemaStatus,
    /// The draft while the version is pending, and the contract from approval on.
    pub contract: Digest,
    pub schema_hash: Option<String>,
    pub source: Parsing,
    pub target_entity: String,
    pub load_strategy: LoadStrategy,
    pub primary_key: Vec<String>,
    pub previous_schema_version: Option<Version>,
    pub change_description: Option<String>,
    pub proposed_from: UploadId,
    /// What the proposal assumed, for the reviewer.
    pub notes: Vec<String>,
    pub created_at_utc: Timestamp,
    pub approved_at_utc: Option<Timestamp>,
    pub approval_number: Option<u32>,
    pub audit: Vec<Audit>,
    /// Whether the copies in the bucket show this state, and parked uploads have been told of it.
    pub announced: bool,
    /// The contracts that amendments have replaced, from revision 1 on.
    #[serde(default)]
    pub earlier_revisions: Vec<Digest>,
    pub follow_up: Option<FollowUp>,
}

/// An amendment or a reopening of which the version's uploads have yet to be told.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FollowUp {
    pub audit: Audit,
    pub reprocess: bool,
    /// The key or the strategy has changed, which the table must follow at once.
    #[serde(default)]
    pub changes_load_rule: bool,
}

impl SchemaVersion {
    pub fn key_of(id: &SchemaKey) -> Key {
        let Key { partition, sort } = Self::all_of(&id.tenant_id, Some(&id.dataset));
        Key::new(partition, format!("{sort}{}", id.schema_version))
    }

    pub fn all_of(tenant: &TenantId, dataset: Option<&Dataset>) -> Key {
        Key::new(format!("schemas#{tenant}"), dataset.map_or(String::new(), |dataset| format!("{dataset}#")))
    }

    /// The contract, if the version has ever been approved.
    pub fn approved_contract(&self) -> Option<&Digest> {
        self.approval_number.map(|_| &self.contract)
    }

    pub fn revision(&self) -> u32 {
        self.earlier_revisions.len() as u32 + 1
    }

    /// The contract that was approved as this revision.
    pub fn contract_of(&self, revision: u32) -> Option<&Digest> {
        self.earlier_revisions.iter().chain(self.approved_contract()).nth((revision as usize).checked_sub(1)?)
    }

    /// What an unfinished follow-up still owes is owed by the new one.
    pub fn decide_and_follow_up(&mut self, status: SchemaStatus, mut follow_up: FollowUp) {
        if let Some(unfinished) = &self.follow_up {
            follow_up.reprocess |= unfinished.reprocess;
            follow_up.changes_load_rule |= unfinished.changes_load_rule;
        }
        self.decide(status, follow_up.audit.clone());
        self.follow_up = Some(follow_up);
    }

    pub fn adopt(&mut self, contract: &Contract, hash: Digest) {
        self.contract = hash;
        self.schema_hash = contract.schema_hash.clone();
        self.source = contract.source.clone().unwrap_or_else(|| self.source.clone());
        self.target_entity = contract.entity.clone();
        self.load_strategy = contract.load_strategy;
        self.primary_key = contract.primary_key.clone();
        self.announced = false;
    }

    pub fn decide(&mut self, status: SchemaStatus, audit: Audit) {
        (self.status, self.announced) = (status, false);
        super::push_bounded(&mut self.audit, audit, 60);
    }
}

impl Record for SchemaVersion {
    fn key(&self) -> Key {
        Self::key_of(&self.id)
    }

    fn on_put(&self, before: Option<&Self>, transaction: &mut Transaction) {
        let state = (!self.announced || self.follow_up.is_some()).then_some(WorkState::Running);
        Open::follow(&self.id.tenant_id, Work::Schema(self.id.clone()), state, transaction);
        if before.is_none() {
            transaction.put(&Event::of_proposal(self, transaction.now));
        }
    }
}

/// A curated table, which belongs to one dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub tenant_id: TenantId,
    pub name: String,
    pub dataset: Dataset,
    pub approvals: u32,
    pub shape: Shape,
}

impl Entity {
    pub fn key_of(tenant: &TenantId, name: &str) -> Key {
        Key::new(format!("entities#{tenant}"), name)
    }
}

impl Record for Entity {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.name)
    }
}
