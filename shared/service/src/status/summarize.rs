//! Summarizes an upload together with its reruns, its corrections and its batches.

use std::collections::{BTreeSet, HashMap, HashSet};

use fleet_model::{BatchId, Order, TenantId};
use fleet_store::Result;
use fleet_store::records::{BatchRows, Correction, CorrectionChain, EtlBatch, OpenWork, Upload, Work};

use super::summary::{Summary, landing_path};
use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::targets::Target;

pub fn summary(fleet: &Fleet, target: &Target) -> Result<Summary> {
    summarize(fleet, target, None)
}

/// Summarizes all of a tenant's that the filter picks, the earliest first.
pub fn summaries(fleet: &Fleet, tenant: &TenantId, filter: &Filter) -> Result<Vec<Summary>> {
    let extra_reads = ExtraReads::read(fleet, tenant)?;
    let mut summaries = Vec::new();
    filter.for_each(fleet, tenant, |target| {
        summaries.push(summarize(fleet, &target, Some(&extra_reads))?);
        Ok(())
    })?;
    summaries.sort_by_key(|summary| summary.created_at_utc);
    Ok(summaries)
}

/// Says which of a tenant's uploads have more to be read than their own record, so that a long list reads little.
struct ExtraReads {
    corrected_places: BTreeSet<Order>,
    /// Only an unsettled batch can have a fault, or wait for a warehouse.
    unsettled_batches: HashSet<BatchId>,
    batch_rows: HashMap<BatchId, BatchRows>,
}

impl ExtraReads {
    fn read(fleet: &Fleet, tenant: &TenantId) -> Result<Self> {
        let corrections: Vec<Correction> = fleet.registry().all(&Correction::all_of(tenant, None))?;
        let corrected_places = corrections.into_iter().map(|correction| correction.position.place).collect();
        let mut unsettled_batches = HashSet::new();
        for open in fleet.registry().all::<OpenWork>(&OpenWork::all_of(tenant))? {
            if let Work::Batch(id) = open.work {
                unsettled_batches.insert(id);
            }
        }
        let all_rows: Vec<BatchRows> = fleet.registry().all(&BatchRows::all_of(tenant))?;
        let batch_rows = all_rows.into_iter().map(|rows| (rows.batch_id.clone(), rows)).collect();
        Ok(Self { corrected_places, unsettled_batches, batch_rows })
    }
}

fn summarize(fleet: &Fleet, target: &Target, extra_reads: Option<&ExtraReads>) -> Result<Summary> {
    let mut summary = match target {
        Target::Upload(upload) => summarize_upload(fleet, upload, extra_reads)?,
        Target::UnclaimedRefusal(unclaimed) => Summary::of_unclaimed(fleet, unclaimed),
        Target::Batch(record) => Summary::of_batch(fleet, record),
    };
    let Some(batch) = summary.batch_id.clone().filter(|_| summary.status.is_published()) else {
        return Ok(summary);
    };

    let tenant = summary.tenant_id.clone();
    let rows_of = |batch: &BatchId| match extra_reads {
        Some(known) => Ok(known.batch_rows.get(batch).cloned()),
        None => fleet.registry().get(&BatchRows::key_of(&tenant, batch)),
    };
    summary.set_rows(rows_of(&batch)?.as_ref());
    if summary.facts.retracted {
        // An upload is retracted by its first batch, however often it has been reprocessed.
        let first_batch = target.as_upload().map_or(batch, |upload| upload.landing.batch_id());
        summary.facts.retraction_changes = rows_of(&first_batch)?.and_then(|rows| rows.retracted);
    }
    Ok(summary)
}

/// An upload has the status of its last published run, but keeps its own arrival and retraction.
fn summarize_upload(fleet: &Fleet, upload: &Upload, extra_reads: Option<&ExtraReads>) -> Result<Summary> {
    let registry = fleet.registry();
    let tenant = &upload.landing.tenant_id;
    let reruns = upload.rerun_records(registry)?;
    let current = upload.current_among(&reruns);

    let mut summary = Summary::of_run(fleet, current);
    summary.created_at_utc = upload.created_at;
    summary.facts.landing_path = landing_path(fleet, upload);
    summary.facts.retracted = upload.retraction.is_some();

    let place = &upload.position.place;
    if extra_reads.is_none_or(|known| known.corrected_places.contains(place))
        && let Some(chain) = CorrectionChain::read_if_corrected(registry, tenant, place)?
    {
        summary.facts.superseded_by = chain.superseding(current).cloned();
        summary.facts.superseded = summary.facts.superseded_by.is_some();
    }

    let published = [upload].into_iter().chain(&reruns).filter(|run| run.status.is_published());
    let mut last_batch = None;
    for run in published {
        let batch_id = run.landing.batch_id();
        if extra_reads.is_none_or(|known| known.unsettled_batches.contains(&batch_id))
            && let Some(record) = registry.get::<EtlBatch>(&EtlBatch::key_of(tenant, &batch_id))?
        {
            if record.fault.is_some() {
                summary.facts.fault = record.fault.clone();
            }
            last_batch = Some(record);
        }
    }
    Ok(summary.with_at_rest(fleet, last_batch.as_ref()))
}
