//! A dataset's versions, and the curated entities that they load.

use fleet_model::artifacts::Audit;
use fleet_model::contract::{Contract, LoadStrategy};
use fleet_model::entity::Shape;
use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, Digest, Parsing, TemplateName, TenantId, UploadId, Version};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use super::{Event, OpenWork, Work, WorkState};
use crate::{Key, Record, Transaction};

const MAX_AUDIT_ENTRIES: usize = 60;

/// A `SchemaStatus` says what has been decided about a version.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SchemaStatus {
    Pending,
    Approved,
    Rejected,
    Deprecated,
}

fleet_model::display_as_stored!(SchemaStatus);

impl SchemaStatus {
    /// Whether the version has been neither rejected nor deprecated. Such a version takes uploads, and its contract
    /// can be changed.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Pending | Self::Approved)
    }
}

/// A `SchemaVersion` stands for one version of a tenant's dataset: its contract, and the decisions made on it.
///
/// The contract itself is in the bucket. The fields from `schema_hash` to `primary_key` are copies from it, which
/// [`SchemaVersion::adopt`] keeps in step.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SchemaVersion {
    #[serde(flatten)]
    pub id: SchemaKey,
    pub status: SchemaStatus,
    /// The hash of the draft while the version is pending, and of the approved contract from then on.
    pub contract: Digest,
    /// The hash of the structure that the version's files have.
    pub schema_hash: Option<String>,
    /// How the version's files are parsed.
    pub source: Parsing,
    /// The name of the [`Entity`] that the version loads.
    pub target_entity: String,
    pub load_strategy: LoadStrategy,
    pub primary_key: Vec<String>,
    /// The version that the proposal was compared with.
    pub previous_schema_version: Option<Version>,
    /// What the sender's manifest says has changed.
    pub change_description: Option<String>,
    /// The upload from which the contract was drafted. A version that was declared in a file has none.
    pub proposed_from: Option<UploadId>,
    /// What the proposal assumed, for the reviewer.
    pub notes: Vec<String>,
    pub created_at_utc: Timestamp,
    pub approved_at_utc: Option<Timestamp>,
    /// The number of the version's latest approval or amendment, among all those of its entity. A higher number
    /// takes precedence in a load. It is `None` if the version has never been approved.
    pub approval_number: Option<u32>,
    pub audit: Vec<Audit>,
    /// Whether the copies in the bucket show the present status and contract, and the parked uploads have been told
    /// of them.
    pub announced: bool,
    /// The hashes of the contracts that amendments have replaced, from revision 1 on.
    #[serde(default)]
    pub earlier_revisions: Vec<Digest>,
    /// The work that is still owed to the version's uploads and its table.
    pub follow_up: Option<FollowUp>,
    /// What senders are told of why the version was rejected or deprecated, which may be nothing. If this is `None`,
    /// they are told the reason in the last audit entry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message_to_sender: Option<String>,
    /// The versions that were approved while this one was pending, and whose decisions its draft has taken over.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub followed: Vec<Version>,
    /// The ids of the proposal's questions to which a reviewer has answered that the draft is right as it is.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub declined_questions: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub template: Option<TemplateOrigin>,
}

/// A `TemplateOrigin` says which template a version's contract came from.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TemplateOrigin {
    pub name: TemplateName,
    /// The hash of the template as the version last took it, which is stored with the version's own contracts. Whatever
    /// the version's contract says otherwise is the tenant's own.
    pub contract: Digest,
}

/// A `FollowUp` stands for an amendment or a reopening that has yet to be applied to the version's uploads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FollowUp {
    /// Who amended or reopened the version.
    pub audit: Audit,
    /// Whether the uploads that were judged under an earlier contract are to be judged again.
    pub reprocess: bool,
    /// Whether the key or the load strategy has changed, which the table must follow at once.
    #[serde(default)]
    pub changes_load_rule: bool,
}

impl SchemaVersion {
    /// Makes a pending version, whose draft is `contract` and is stored under `hash`.
    pub fn pending(
        id: SchemaKey,
        contract: &Contract,
        hash: Digest,
        source: Parsing,
        now: Timestamp,
    ) -> Self {
        Self {
            id,
            status: SchemaStatus::Pending,
            contract: hash,
            schema_hash: contract.schema_hash.clone(),
            source,
            target_entity: contract.entity.clone(),
            load_strategy: contract.load_strategy,
            primary_key: contract.primary_key.clone(),
            previous_schema_version: None,
            change_description: None,
            proposed_from: None,
            notes: Vec::new(),
            created_at_utc: now,
            approved_at_utc: None,
            approval_number: None,
            audit: Vec::new(),
            announced: false,
            earlier_revisions: Vec::new(),
            follow_up: None,
            message_to_sender: None,
            followed: Vec::new(),
            declined_questions: Vec::new(),
            template: None,
        }
    }

    pub fn key_of(id: &SchemaKey) -> Key {
        Self::all_of(&id.tenant_id, Some(&id.dataset)).followed_by(id.schema_version.as_str())
    }

    /// The prefix of one dataset's versions or, without a dataset, of all the tenant's.
    pub fn all_of(tenant: &TenantId, dataset: Option<&Dataset>) -> Key {
        let partition = format!("schemas#{tenant}");
        match dataset {
            Some(dataset) => Key::new(partition, format!("{dataset}#")),
            None => Key::new(partition, ""),
        }
    }

    /// Returns the hash of the contract if the version has ever been approved, whatever its status is now.
    pub fn approved_contract(&self) -> Option<&Digest> {
        if self.approval_number.is_some() { Some(&self.contract) } else { None }
    }

    /// The number of the present contract. The first is revision 1, and each amendment adds one.
    pub fn revision(&self) -> u32 {
        self.earlier_revisions.len() as u32 + 1
    }

    /// Returns the hash of the contract that was approved as this revision, if one was.
    pub fn contract_of(&self, revision: u32) -> Option<&Digest> {
        if revision == self.revision() {
            return self.approved_contract();
        }
        let index = revision.checked_sub(1)?;
        self.earlier_revisions.get(index as usize)
    }

    /// Records a decision that leaves work to do. If an earlier follow-up is unfinished, the new one takes over what
    /// that still owes.
    pub fn decide_and_follow_up(&mut self, status: SchemaStatus, mut follow_up: FollowUp) {
        if let Some(unfinished) = &self.follow_up {
            follow_up.reprocess |= unfinished.reprocess;
            follow_up.changes_load_rule |= unfinished.changes_load_rule;
        }
        self.decide(status, follow_up.audit.clone());
        self.follow_up = Some(follow_up);
    }

    /// Makes `contract`, which is stored under `hash`, the version's contract. That must then be announced.
    pub fn adopt(&mut self, contract: &Contract, hash: Digest) {
        self.contract = hash;
        self.schema_hash = contract.schema_hash.clone();
        if let Some(source) = &contract.source {
            self.source = source.clone();
        }
        self.target_entity = contract.entity.clone();
        self.load_strategy = contract.load_strategy;
        self.primary_key = contract.primary_key.clone();
        self.announced = false;
    }

    /// Records a decision, which must then be announced.
    pub fn decide(&mut self, status: SchemaStatus, audit: Audit) {
        self.status = status;
        self.announced = false;
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }

    /// Returns the state of the version's open work, or `None` if nothing remains to be done.
    fn work_state(&self) -> Option<WorkState> {
        if self.announced && self.follow_up.is_none() {
            return None;
        }
        Some(WorkState::Running)
    }
}

impl Record for SchemaVersion {
    fn key(&self) -> Key {
        Self::key_of(&self.id)
    }

    fn on_put(&self, before: Option<&Self>, transaction: &mut Transaction) {
        let work = Work::Schema(self.id.clone());
        OpenWork::follow(&self.id.tenant_id, work, self.work_state(), transaction);

        if before.is_none()
            && self.status == SchemaStatus::Pending
            && let Some(upload_id) = &self.proposed_from
        {
            let event = Event::of_proposal(&self.id, upload_id, transaction.now);
            transaction.put(&event);
        }
    }
}

/// An `Entity` stands for one of a tenant's curated tables, which belongs to one dataset.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entity {
    pub tenant_id: TenantId,
    pub name: String,
    pub dataset: Dataset,
    /// How many contracts have been approved for it, amendments included. Each takes the next `approval_number`.
    pub approvals: u32,
    /// The columns and the load rule that those contracts give the table together.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::records::tests::{audit, noon};

    fn announced_draft() -> SchemaVersion {
        let record = json!({
            "company_id": "acme", "tenant_id": "north", "dataset": "orders", "schema_version": "1.0.0",
            "status": "Pending", "contract": Digest::of(b"present"), "source": {"file_type": "csv"},
            "target_entity": "orders", "load_strategy": "append", "primary_key": [], "proposed_from": "may.1",
            "notes": [], "created_at_utc": noon(), "audit": [], "announced": true,
        });
        serde_json::from_value(record).unwrap()
    }

    #[test]
    fn only_an_approved_revision_has_a_contract() {
        let first = Digest::of(b"first");
        let present = Digest::of(b"present");
        let draft = announced_draft();
        let amended = SchemaVersion {
            approval_number: Some(2),
            earlier_revisions: vec![first.clone()],
            ..draft.clone()
        };
        let cases = [
            (&draft, 1, None),
            (&amended, 0, None),
            (&amended, 1, Some(&first)),
            (&amended, 2, Some(&present)),
            (&amended, 3, None),
        ];
        for (version, revision, expected) in cases {
            assert_eq!(version.contract_of(revision), expected, "revision {revision}");
        }
    }

    #[test]
    fn a_version_is_open_work_until_it_is_announced_and_followed_up() {
        let mut version = announced_draft();
        assert_eq!(version.work_state(), None);

        version.decide(SchemaStatus::Approved, audit());
        assert_eq!(version.work_state(), Some(WorkState::Running));

        version.announced = true;
        version.follow_up = Some(FollowUp { audit: audit(), reprocess: false, changes_load_rule: false });
        assert_eq!(version.work_state(), Some(WorkState::Running));
    }

    #[test]
    fn a_new_follow_up_takes_over_what_an_unfinished_one_owes() {
        let owes_all = FollowUp { audit: audit(), reprocess: true, changes_load_rule: true };
        let owes_nothing = FollowUp { audit: audit(), reprocess: false, changes_load_rule: false };

        let mut version = announced_draft();
        version.decide_and_follow_up(SchemaStatus::Approved, owes_all.clone());
        version.decide_and_follow_up(SchemaStatus::Approved, owes_nothing);
        assert_eq!(version.follow_up, Some(owes_all));
    }
}
