//! What an operator has set for a dataset, and what its latest uploads looked like.

use fleet_model::artifacts::Audit;
use fleet_model::{Dataset, Digest, Period, Position, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CorrectionChain, SchemaVersion, Upload};
use crate::{Key, Page, Record, Registry, Result};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Policy {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    /// Approves a version whose only change is added optional columns.
    pub auto_approve: bool,
    /// Holds a `replace` that would drop more than this share of the rows.
    pub max_drop: Option<f64>,
    pub expected: Option<Expectation>,
    /// The deadline of the last silence for which an event was raised.
    pub told_overdue: Option<Timestamp>,
    pub audit: Vec<Audit>,
}

/// How often a file should come.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expectation {
    pub every: Period,
    pub grace: Period,
    /// Counted from while no upload has been accepted.
    pub since: Timestamp,
}

impl Policy {
    pub fn unset(tenant: &TenantId, dataset: &Dataset) -> Self {
        let (tenant_id, dataset) = (tenant.clone(), dataset.clone());
        Self {
            tenant_id,
            dataset,
            auto_approve: false,
            max_drop: None,
            expected: None,
            told_overdue: None,
            audit: Vec::new(),
        }
    }

    pub fn key_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("policies#{tenant}"), dataset)
    }

    pub fn all_of(tenant: &TenantId) -> Key {
        Key::new(format!("policies#{tenant}"), "")
    }

    pub fn note(&mut self, audit: Audit) {
        super::push_bounded(&mut self.audit, audit, 60);
    }
}

impl Record for Policy {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset)
    }
}

/// One published upload in a dataset's history.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Delivery {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub upload_id: UploadId,
    pub position: Position,
    pub contract: Digest,
    pub rows: u64,
    /// For each of the contract's columns.
    pub percent_empty: Vec<u8>,
    pub retracted: bool,
}

impl Delivery {
    /// The last in batch order comes first.
    pub fn all_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("deliveries#{tenant}"), format!("{dataset}#"))
    }

    /// The run whose batch is the last live one of these versions, which load one entity. That is what its
    /// table holds under `replace`.
    pub fn last_live(registry: &Registry, versions: &[&SchemaVersion]) -> Result<Option<Upload>> {
        let Some(first) = versions.first() else { return Ok(None) };
        let tenant = &first.id.tenant_id;
        let is_of_versions = |contract: &Digest| {
            versions
                .iter()
                .any(|version| version.contract == *contract || version.earlier_revisions.contains(contract))
        };
        let mut after = None;
        loop {
            let page: Page<Self> =
                registry.page(&Self::all_of(tenant, &first.id.dataset), after.as_deref())?;
            for delivery in page.items.iter().filter(|delivery| is_of_versions(&delivery.contract)) {
                let chain = CorrectionChain::read(registry, tenant, &delivery.position.place)?;
                if let Some(live) = chain.live()
                    && live.verdict.as_ref().is_some_and(|verdict| is_of_versions(&verdict.contract))
                {
                    return Ok(Some(live.clone()));
                }
            }
            after = page.next;
            if after.is_none() {
                return Ok(None);
            }
        }
    }
}

impl Record for Delivery {
    fn key(&self) -> Key {
        let Key { partition, sort } = Self::all_of(&self.tenant_id, &self.dataset);
        let Position { place, sequence } = &self.position;
        Key::new(partition, format!("{sort}{}#{}#{}", place.reversed(), sequence.reversed(), self.upload_id))
    }
}

/// A published upload that had these bytes as its data file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub sha256: Digest,
    pub upload_id: UploadId,
}

impl Content {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset, sha256: &Digest) -> Key {
        Key::new(format!("contents#{tenant}"), format!("{dataset}#{sha256}"))
    }
}

impl Record for Content {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset, &self.sha256)
    }
}

/// When the dataset's latest upload was accepted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Arrival {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub at: Timestamp,
}

impl Arrival {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("arrivals#{tenant}"), dataset)
    }
}

impl Record for Arrival {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset)
    }
}
