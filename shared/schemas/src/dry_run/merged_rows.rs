//! Works out how many rows a contract's key would leave, where several files meet in one table.

use std::io;

use fleet_engine::key_counter::KeyCounter;
use fleet_formats::Input;
use fleet_model::contract::Contract;
use fleet_store::records::{CorrectionChain, Entity, MergedRows, SchemaVersion, UploadStats};
use fleet_store::{Object, ObjectInput, Result, Services};

use super::uploads::{RECENT_UPLOADS, on_upload, records_in_raw};
use crate::versions;

/// Counts over the files that wait and, if the table gets another key or strategy, over the latest that it holds.
/// Returns `None` if the contract does not merge, or if a dry run of the one waiting file says it all.
pub fn merged_rows(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Option<MergedRows>> {
    if !contract.load_strategy.needs_key() {
        return Ok(None);
    }
    let objects = &*services.objects;
    let entity: Option<Entity> =
        services.registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;
    let is_combined_anew = entity.is_some_and(|entity| {
        entity.shape.rule.primary_key != contract.primary_key
            || entity.shape.rule.strategy != contract.load_strategy
    });
    let loaded =
        if is_combined_anew { latest_records(services, version, &contract.entity)? } else { Vec::new() };
    let waiting = versions::parked_uploads(&services.registry, &version.id)?;
    if loaded.is_empty() && waiting.len() < 2 {
        return Ok(None);
    }

    let mut counter = KeyCounter::new(&contract.primary_key);
    for object in &loaded {
        io::copy(&mut ObjectInput { objects, object }.stream()?, &mut counter)?;
    }
    for upload in &waiting {
        on_upload(objects, upload, contract, &mut counter)?;
    }
    Ok(Some(MergedRows {
        files: (loaded.len() + waiting.len()) as u64,
        rows: counter.records(),
        keys: counter.keys(),
        is_exact: counter.is_exact(),
        includes_loaded: !loaded.is_empty(),
    }))
}

/// The files of records in raw of the entity's latest live batches.
fn latest_records(services: &Services, version: &SchemaVersion, entity: &str) -> Result<Vec<Object>> {
    let registry = &services.registry;
    let tenant = &version.id.tenant_id;
    let history = UploadStats::all_of(tenant, &version.id.dataset);
    let mut latest = registry.first(&history, RECENT_UPLOADS, |stats: &UploadStats| !stats.retracted)?;
    // An upload shares its place with its corrections and its reruns.
    latest.dedup_by(|a, b| a.position.place == b.position.place);

    let mut found = Vec::new();
    for stats in latest {
        let chain = CorrectionChain::read(registry, tenant, &stats.position.place)?;
        if let Some(live) = chain.live()
            && let Some(batch) = live.batch()
            && versions::find(registry, &batch.schema)?.is_some_and(|own| own.target_entity == entity)
        {
            found.extend(records_in_raw(&*services.objects, live)?);
        }
    }
    Ok(found)
}
