//! What an operator has set for a dataset.

use fleet_model::artifacts::Audit;
use fleet_model::names::FilePattern;
use fleet_model::{Dataset, ModelName, Period, TenantId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use crate::{Key, Record};

const MAX_AUDIT_ENTRIES: usize = 60;

/// A `Policy` holds an operator's settings for one of a tenant's datasets. A dataset need not have one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    /// Whether a version is approved without review when its only change is to add optional columns.
    pub auto_approve: bool,
    /// The share of the rows of its table or of a partition, from 0 to 1, that an upload may drop or delete. One
    /// that would drop more is held for an operator.
    pub max_drop: Option<f64>,
    /// How often a file should arrive. Without this, the dataset is never overdue.
    pub expected: Option<Expectation>,
    /// The latest missed deadline for which an event was raised, so that each deadline raises only one.
    pub told_overdue: Option<Timestamp>,
    /// The model that the dataset's contracts are proposed onto, and held to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelName>,
    /// The names of the inbox files that the dataset takes, where they lie in no dataset's folder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub file_patterns: Vec<FilePattern>,
    /// Whether any upload whose records are already loaded is held, and not only one from the inbox or the page.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hold_repeats: bool,
    pub audit: Vec<Audit>,
}

/// An `Expectation` says how often a dataset's file should arrive.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub every: Period,
    /// How late a file may be before the dataset is overdue.
    pub grace: Period,
    /// The time from which the deadline is counted, for as long as no upload has been accepted.
    pub since: Timestamp,
}

impl Expectation {
    /// When the next file is due, grace included, if the last one came at `last`.
    pub fn deadline_after(&self, last: Option<Timestamp>) -> Timestamp {
        self.grace.after(self.every.after(last.unwrap_or(self.since)))
    }
}

impl Policy {
    /// Makes the policy of a dataset for which nothing has been set.
    pub fn unset(tenant: &TenantId, dataset: &Dataset) -> Self {
        Self {
            tenant_id: tenant.clone(),
            dataset: dataset.clone(),
            auto_approve: false,
            max_drop: None,
            expected: None,
            told_overdue: None,
            model: None,
            file_patterns: Vec::new(),
            hold_repeats: false,
            audit: Vec::new(),
        }
    }

    pub fn key_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("policies#{tenant}"), dataset)
    }

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("policies#{tenant}"), "")
    }

    /// Adds an entry to the audit trail.
    pub fn note(&mut self, audit: Audit) {
        push_bounded(&mut self.audit, audit, MAX_AUDIT_ENTRIES);
    }
}

impl Record for Policy {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset)
    }
}
