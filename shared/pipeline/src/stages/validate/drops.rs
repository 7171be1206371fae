//! Decides whether an upload would drop more rows than its dataset's policy allows, and so must be held.
//!
//! This stage cannot reach the warehouse. It knows the table's size from the registry, and what a partition holds from
//! the records of earlier uploads. Those are counted once, and the counts are kept in the validation zone.

use std::collections::BTreeMap;
use std::io::BufReader;

use fleet_engine::MASK;
use fleet_engine::record_groups::{GroupBy, MAX_GROUPS, RecordGroups};
use fleet_model::contract::Contract;
use fleet_model::names::quoted;
use fleet_model::paths::Batch;
use fleet_model::{Digest, Order, paths, to_json};
use fleet_store::records::{CorrectionChain, Hold, HoldCause, Policy, SchemaVersion, TableRows, UploadStats};
use fleet_store::{Body, Error, Object, ObjectInput, Pin, Result};

use crate::job::Job;

/// A partition that none of this many latest uploads has is taken for a new one.
const MAX_EARLIER_UPLOADS: usize = 100;
/// This keeps a drop of exactly the allowed share from being held through a rounding error.
const ROUNDING_MARGIN: f64 = 1e-6;

/// An upload that validation has accepted.
pub struct Accepted<'a> {
    pub job: &'a Job<'a>,
    pub contract: &'a Contract,
    pub records: &'a Pin,
    pub rows: u64,
}

/// The live batch of a place in the order.
struct LiveBatch {
    place: Order,
    batch: Batch,
}

pub fn find_hold(accepted: &Accepted, warnings: &mut Vec<String>) -> Result<Option<Hold>> {
    let Accepted { job, contract, .. } = accepted;
    let landing = &job.upload.landing;
    let policy: Option<Policy> =
        job.services.registry.get(&Policy::key_of(&landing.tenant_id, &landing.dataset))?;
    let Some(max_drop) = policy.and_then(|policy| policy.max_drop) else { return Ok(None) };

    if contract.delete_when.is_some() {
        accepted.hold_of_deletes(max_drop)
    } else if !contract.partition_by.is_empty() {
        accepted.hold_of_partitions(max_drop, warnings)
    } else if contract.load_strategy.replaces_table() {
        accepted.hold_of_table(max_drop)
    } else {
        Ok(None)
    }
}

fn drops_more_than(share: f64, rows_before: u64, dropped: u64) -> bool {
    dropped as f64 > share * rows_before as f64 + ROUNDING_MARGIN
}

impl Accepted<'_> {
    fn hold_of_table(&self, max_drop: f64) -> Result<Option<Hold>> {
        let Some(last) = self.recent_uploads(1)?.pop() else { return Ok(None) };
        // A batch that comes before the last one in the order replaces nothing.
        let is_held = last.position.place <= self.job.upload.position.place
            && drops_more_than(max_drop, last.rows, last.rows.saturating_sub(self.rows));
        Ok(is_held.then_some(Hold { rows: self.rows, replaced_rows: last.rows, cause: None }))
    }

    /// Each partition is held to the share by itself, so that a full day cannot make up for one that is cut short.
    fn hold_of_partitions(&self, max_drop: f64, warnings: &mut Vec<String>) -> Result<Option<Hold>> {
        let by = GroupBy::Partition(&self.contract.partition_by);
        let own = by.count(self.open_own()?)?;
        if own.other_rows > 0 {
            warnings.push(format!(
                "Only the file's first {MAX_GROUPS} partitions were checked for dropped rows."
            ));
        }

        let mut unmet: BTreeMap<u64, u64> = own.rows;
        let mut worst: Option<(u64, Hold)> = None;
        self.visit_live_batches(|live| {
            for (partition, replaced_rows) in self.groups_of(&live.batch, by)?.rows {
                let Some(rows) = unmet.remove(&partition) else { continue };
                let dropped = replaced_rows.saturating_sub(rows);
                let is_replaced = live.place <= self.job.upload.position.place;
                let is_worst =
                    worst.as_ref().is_none_or(|(_, hold)| dropped > hold.replaced_rows - hold.rows);
                if is_replaced && is_worst && drops_more_than(max_drop, replaced_rows, dropped) {
                    worst = Some((partition, Hold { rows, replaced_rows, cause: None }));
                }
            }
            Ok(if unmet.is_empty() { Visit::Stop } else { Visit::Next })
        })?;

        let Some((partition, hold)) = worst else { return Ok(None) };
        let name = self.name_of_partition(&by.values_of(self.open_own()?, partition)?);
        Ok(Some(Hold { cause: Some(HoldCause::Partition(name)), ..hold }))
    }

    /// A feed may repeat its deletes in every file, so those of the last file do not count again.
    fn hold_of_deletes(&self, max_drop: f64) -> Result<Option<Hold>> {
        let key = TableRows::key_of(&self.job.upload.landing.tenant_id, &self.contract.entity);
        let Some(table) = self.job.services.registry.get::<TableRows>(&key)? else { return Ok(None) };

        let by = GroupBy::DeletedKey(&self.contract.primary_key);
        let mut own = by.count(self.open_own()?)?;
        let count = |own: &RecordGroups| (own.rows.len() as u64 + own.other_rows).min(table.rows);
        if drops_more_than(max_drop, table.rows, count(&own)) {
            self.visit_live_batches(|last| {
                let repeated = self.groups_of(&last.batch, by)?;
                own.rows.retain(|key, _| !repeated.rows.contains_key(key));
                Ok(Visit::Stop)
            })?;
        }
        let hold = Hold { rows: count(&own), replaced_rows: table.rows, cause: Some(HoldCause::Deletes) };
        Ok(drops_more_than(max_drop, table.rows, hold.rows).then_some(hold))
    }

    fn name_of_partition(&self, values: &[String]) -> String {
        let mut parts = Vec::new();
        for (name, json) in self.contract.partition_by.iter().zip(values) {
            let is_sensitive =
                self.contract.published().any(|column| column.target_name == *name && column.sensitive);
            let text = serde_json::from_str::<String>(json).unwrap_or_else(|_| json.clone());
            parts.push(format!("{name} {}", if is_sensitive { MASK.to_owned() } else { quoted(&text) }));
        }
        parts.join(", ")
    }

    fn recent_uploads(&self, count: usize) -> Result<Vec<UploadStats>> {
        let landing = &self.job.upload.landing;
        let history = UploadStats::all_of(&landing.tenant_id, &landing.dataset);
        self.job.services.registry.first(&history, count, |past: &UploadStats| !past.retracted)
    }

    /// Visits the latest live batches of the upload's entity, the last in the order first.
    fn visit_live_batches(&self, mut visit: impl FnMut(LiveBatch) -> Result<Visit>) -> Result<()> {
        let registry = &self.job.services.registry;
        let landing = &self.job.upload.landing;
        let versions: Vec<SchemaVersion> =
            registry.all(&SchemaVersion::all_of(&landing.tenant_id, Some(&landing.dataset)))?;
        let loads_entity = |batch: &Batch| {
            versions
                .iter()
                .any(|version| version.id == batch.schema && version.target_entity == self.contract.entity)
        };

        let mut places: Vec<Order> =
            self.recent_uploads(MAX_EARLIER_UPLOADS)?.into_iter().map(|past| past.position.place).collect();
        places.dedup();
        for place in places {
            let chain = CorrectionChain::read(registry, &landing.tenant_id, &place)?;
            if let Some(batch) = chain.live().and_then(|live| live.batch()).filter(loads_entity)
                && visit(LiveBatch { place, batch })? == Visit::Stop
            {
                break;
            }
        }
        Ok(())
    }

    fn groups_of(&self, batch: &Batch, by: GroupBy) -> Result<RecordGroups> {
        let objects = self.job.objects();
        let kept_at = batch.record_groups(&Digest::of(&to_json(&by)));
        if let Some(groups) = objects.get_json(&kept_at)? {
            return Ok(groups);
        }
        let key = batch.raw(paths::RAW_RECORDS);
        let records = objects.head(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
        let groups = by.count(self.open(&records)?)?;
        objects.put_json(&kept_at, &groups)?;
        Ok(groups)
    }

    /// Another validation of the same upload may have written the same records again.
    fn open_own(&self) -> Result<BufReader<Body>> {
        let records = self.records.locate(self.job.objects())?;
        self.open(
            &records.ok_or_else(|| Error::Outage("the records changed while they were counted".into()))?,
        )
    }

    fn open(&self, object: &Object) -> Result<BufReader<Body>> {
        Ok(BufReader::new(ObjectInput { objects: self.job.objects(), object }.body()?))
    }
}

#[derive(PartialEq)]
enum Visit {
    Next,
    Stop,
}
