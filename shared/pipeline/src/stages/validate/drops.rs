//! Decides whether an upload would drop more rows than its dataset's policy allows, and so must be held.
//!
//! This stage cannot reach the warehouse. It knows the table's size from the registry, and what a partition holds from
//! the records of earlier uploads. Those are counted once, and the counts are kept in the validation zone.

use std::io::BufReader;

use fleet_engine::MASK;
use fleet_engine::record_groups::{GroupBy, MAX_GROUPS, RecordGroups};
use fleet_model::contract::Contract;
use fleet_model::entity::TableRule;
use fleet_model::names::quoted;
use fleet_model::paths::Batch;
use fleet_model::{Digest, Order, paths, to_json};
use fleet_store::records::{
    BatchRows, CorrectionChain, Hold, HoldCause, Policy, SchemaVersion, TableRows, UploadStats,
};
use fleet_store::{Body, Error, Object, ObjectInput, Pin, Result};

use super::partition_sizes::PartitionSizes;
use crate::job::Job;

/// A partition that none of this many latest uploads has is taken for a new one.
const MAX_EARLIER_UPLOADS: usize = 100;
/// This keeps a drop of exactly the allowed share from being held through a rounding error.
const ROUNDING_MARGIN: f64 = 1e-6;

/// An upload that validation has accepted.
pub struct Accepted<'a> {
    pub job: &'a Job<'a>,
    pub contract: &'a Contract,
    /// The rule of its table, which a later version than its own may have set.
    pub rule: &'a TableRule,
    pub records: &'a Pin,
    pub rows: u64,
}

/// The live batch of a place in the order.
struct LiveBatch {
    place: Order,
    batch: Batch,
}

pub fn find_hold(accepted: &Accepted, warnings: &mut Vec<String>) -> Result<Option<Hold>> {
    let Accepted { job, contract, rule, .. } = accepted;
    let landing = &job.upload.landing;
    let policy: Option<Policy> =
        job.services.registry.get(&Policy::key_of(&landing.tenant_id, &landing.dataset))?;
    let Some(max_drop) = policy.and_then(|policy| policy.max_drop) else { return Ok(None) };

    if contract.delete_when.is_some() && rule.strategy.can_delete() {
        accepted.hold_of_deletes(max_drop)
    } else if !rule.partition_by.is_empty() {
        accepted.hold_of_partitions(max_drop, warnings)
    } else if rule.strategy.replaces_table() {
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
        let by = GroupBy::Partition(&self.rule.partition_by);
        let own = by.count(self.open_own()?)?;
        if own.other_rows > 0 {
            warnings.push(format!(
                "Only the file's first {MAX_GROUPS} partitions were checked for dropped rows."
            ));
        }

        let own_place = &self.job.upload.position.place;
        let mut sizes = PartitionSizes::of_upload(own.rows);
        let mut corrected = None;
        self.visit_live_batches(|live| {
            sizes.add_batch(live.place.cmp(own_place), self.groups_of(&live.batch, by)?.rows);
            if live.place == *own_place {
                corrected = Some(live.batch);
            }
            Ok(if live.place <= *own_place && sizes.is_complete() { Visit::Stop } else { Visit::Next })
        })?;

        let too_small =
            sizes.shrunk().filter(|size| drops_more_than(max_drop, size.before, size.before - size.after));
        let Some(worst) = too_small.max_by_key(|size| size.before - size.after) else { return Ok(None) };
        let mut values = by.values_of(self.open_own()?, worst.partition)?;
        if let Some(batch) = corrected.filter(|_| values.is_empty()) {
            values = by.values_of(self.open_raw(&batch)?, worst.partition)?;
        }
        let cause = HoldCause::Partition(self.name_of_partition(&values));
        Ok(Some(Hold { rows: worst.after, replaced_rows: worst.before, cause: Some(cause) }))
    }

    /// A feed may repeat its deletes in every file, so those of the last file do not count again, unless all of that
    /// file lost to newer rows.
    fn hold_of_deletes(&self, max_drop: f64) -> Result<Option<Hold>> {
        let key = TableRows::key_of(&self.job.upload.landing.tenant_id, &self.contract.entity);
        let Some(table) = self.job.services.registry.get::<TableRows>(&key)? else { return Ok(None) };

        let by = GroupBy::DeletedKey(&self.rule.primary_key);
        let mut own = by.count(self.open_own()?)?;
        let count = |own: &RecordGroups| (own.rows.len() as u64 + own.other_rows).min(table.rows);
        if drops_more_than(max_drop, table.rows, count(&own)) {
            self.visit_live_batches(|last| {
                let key = BatchRows::key_of(last.batch.tenant(), &last.batch.batch_id);
                let presence =
                    self.job.services.registry.get::<BatchRows>(&key)?.and_then(|rows| rows.presence);
                if presence.is_none_or(|presence| presence.has_rows) {
                    let repeated = self.groups_of(&last.batch, by)?;
                    own.rows.retain(|key, _| !repeated.rows.contains_key(key));
                }
                Ok(Visit::Stop)
            })?;
        }
        let hold = Hold { rows: count(&own), replaced_rows: table.rows, cause: Some(HoldCause::Deletes) };
        Ok(drops_more_than(max_drop, table.rows, hold.rows).then_some(hold))
    }

    fn name_of_partition(&self, values: &[String]) -> String {
        let mut parts = Vec::new();
        for (name, json) in self.rule.partition_by.iter().zip(values) {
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
        let groups = by.count(self.open_raw(batch)?)?;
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

    fn open_raw(&self, batch: &Batch) -> Result<BufReader<Body>> {
        let key = batch.raw(paths::RAW_RECORDS);
        self.open(&self.job.objects().head(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?)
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
