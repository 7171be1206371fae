//! What a dataset's published uploads looked like, so that an unusual, repeated or late one can be noticed.

use fleet_model::paths::Landing;
use fleet_model::{Dataset, Digest, Position, TenantId, UploadId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::bounded_list::push_bounded;
use super::{CorrectionChain, RowPeriod, SchemaVersion, Upload};
use crate::{Key, Page, Record, Registry, Result, Transaction};

const MAX_UPLOADS_OF_ONE_FINGERPRINT: usize = 20;

/// An `UploadStats` sums up one published upload or rerun, for comparison with the uploads that follow it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct UploadStats {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    /// The id that the customer knows, even if these are the figures of a rerun.
    pub upload_id: UploadId,
    pub position: Position,
    /// The hash of the contract under which the upload was accepted.
    pub contract: Digest,
    /// How many rows were accepted.
    pub rows: u64,
    /// How many bad rows were left out.
    #[serde(default)]
    pub rejected_rows: u64,
    /// The percentage of empty cells in each of the contract's columns, in the contract's order.
    pub percent_empty: Vec<u8>,
    pub retracted: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub period: Option<RowPeriod>,
}

impl UploadStats {
    /// The prefix of a dataset's history. The last upload in batch order comes first.
    pub fn all_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("deliveries#{tenant}"), format!("{dataset}#"))
    }

    /// Finds the upload or rerun whose batch is the last live one of `versions`, which must all load one entity.
    /// Under `replace`, that batch is what the entity's table holds.
    pub fn last_live(registry: &Registry, versions: &[&SchemaVersion]) -> Result<Option<Upload>> {
        let Some(first_version) = versions.first() else {
            return Ok(None);
        };
        let tenant = &first_version.id.tenant_id;
        let history = Self::all_of(tenant, &first_version.id.dataset);

        let mut after: Option<String> = None;
        loop {
            let page: Page<Self> = registry.page(&history, after.as_deref())?;
            for stats in &page.items {
                if !is_contract_of_any(&stats.contract, versions) {
                    continue;
                }
                // What is live in this place may be a correction that loads another entity.
                let chain = CorrectionChain::read(registry, tenant, &stats.position.place)?;
                if let Some(live) = chain.live()
                    && let Some(verdict) = &live.verdict
                    && is_contract_of_any(&verdict.contract, versions)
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

/// Whether `contract` is the present contract of one of the versions, or an earlier revision of it.
fn is_contract_of_any(contract: &Digest, versions: &[&SchemaVersion]) -> bool {
    versions
        .iter()
        .any(|version| version.contract == *contract || version.earlier_revisions.contains(contract))
}

impl Record for UploadStats {
    fn key(&self) -> Key {
        let place = self.position.place.reversed();
        let sequence = self.position.sequence.reversed();
        let suffix = format!("{place}#{sequence}#{}", self.upload_id);
        Self::all_of(&self.tenant_id, &self.dataset).followed_by(&suffix)
    }
}

/// A `KnownContent` leads from the hash of a data file to a published upload that had the same bytes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownContent {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub sha256: Digest,
    pub upload_id: UploadId,
}

impl KnownContent {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset, sha256: &Digest) -> Key {
        Key::new(format!("contents#{tenant}"), format!("{dataset}#{sha256}"))
    }
}

impl Record for KnownContent {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset, &self.sha256)
    }
}

/// A `KnownRecords` leads from the fingerprint of a file's accepted records to the latest uploads and reruns that had it.
/// It is only an index: each upload's own record says whether it still counts, and its records whether they are equal.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownRecords {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub fingerprint: Digest,
    pub upload_ids: Vec<UploadId>,
}

impl KnownRecords {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset, fingerprint: &Digest) -> Key {
        Key::new(format!("contents#{tenant}"), format!("{dataset}#records#{fingerprint}"))
    }

    /// Reads the record as part of a transaction, or makes an empty one.
    pub fn read(landing: &Landing, fingerprint: &Digest, transaction: &mut Transaction) -> Result<Self> {
        let known = transaction.get(&Self::key_of(&landing.tenant_id, &landing.dataset, fingerprint))?;
        Ok(known.unwrap_or_else(|| Self {
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            fingerprint: fingerprint.clone(),
            upload_ids: Vec::new(),
        }))
    }

    pub fn add(&mut self, upload_id: &UploadId) {
        if !self.upload_ids.contains(upload_id) {
            push_bounded(&mut self.upload_ids, upload_id.clone(), MAX_UPLOADS_OF_ONE_FINGERPRINT);
        }
    }
}

impl Record for KnownRecords {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset, &self.fingerprint)
    }
}

/// A `LastArrival` says when a dataset's latest upload was accepted, from which its next deadline is counted.
/// A rerun is no arrival.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastArrival {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub at: Timestamp,
}

impl LastArrival {
    pub fn key_of(tenant: &TenantId, dataset: &Dataset) -> Key {
        Key::new(format!("arrivals#{tenant}"), dataset)
    }
}

impl Record for LastArrival {
    fn key(&self) -> Key {
        Self::key_of(&self.tenant_id, &self.dataset)
    }
}
