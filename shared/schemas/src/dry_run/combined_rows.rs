//! Works out what a contract's strategy makes of the rows of several files, those that are loaded included.

use std::cmp::Reverse;
use std::io;

use fleet_engine::rows_left::RowsLeft;
use fleet_formats::Input;
use fleet_model::contract::Contract;
use fleet_model::entity::TableRule;
use fleet_store::records::{
    CombinedRows, CorrectionChain, Entity, SchemaVersion, TableForecast, Upload, UploadStats,
};
use fleet_store::{ObjectInput, Registry, Result, Services};

use super::uploads::{RECENT_UPLOADS, on_upload, records_in_raw};
use crate::versions;

/// `arriving` are the waiting uploads that the contract accepts.
pub fn forecast_table(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
    arriving: &[&Upload],
) -> Result<TableForecast> {
    let registry = &services.registry;
    let rule = contract.table_rule();
    let entity: Option<Entity> = registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;
    let is_combined_anew =
        entity.is_some_and(|entity| TableRule { history: rule.history, ..entity.shape.rule } != rule);
    let mut forecast = TableForecast { is_combined_anew, combined: None, replaced_rows: None };
    if rule.strategy.doubles_resent_rows() {
        return Ok(forecast);
    }

    let mut loaded = latest_live(registry, version, &contract.entity)?;
    if !is_combined_anew {
        if rule.strategy.replaces_table() && rule.partition_by.is_empty() && !arriving.is_empty() {
            let report = loaded.first().and_then(|last| last.report.as_ref());
            forecast.replaced_rows = report.map(|report| report.findings.accepted_rows);
        }
        loaded.clear();
    }
    // The dry run of a single waiting file says it all.
    if !loaded.is_empty() || arriving.len() > 1 {
        let files = loaded.iter().chain(arriving.iter().copied()).collect();
        forecast.combined = Some(combine(services, contract, files)?);
    }
    Ok(forecast)
}

fn combine(services: &Services, contract: &Contract, mut files: Vec<&Upload>) -> Result<CombinedRows> {
    let objects = &*services.objects;
    let rule = contract.table_rule();
    let mut counter = RowsLeft::new(&rule);
    files.sort_by_key(|upload| Reverse(&upload.position.place));
    for upload in &files {
        if let Some(object) = &records_in_raw(objects, upload)? {
            io::copy(&mut ObjectInput { objects, object }.stream()?, &mut counter)?;
        } else {
            on_upload(objects, upload, contract, &mut counter)?;
        }
        counter.end_file();
    }
    Ok(CombinedRows {
        files: files.len() as u64,
        rows: counter.rows(),
        left: counter.left(),
        is_exact: counter.is_exact(),
    })
}

/// The uploads of the entity's latest live batches, the last first.
fn latest_live(registry: &Registry, version: &SchemaVersion, entity: &str) -> Result<Vec<Upload>> {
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
            found.push(live.clone());
        }
    }
    Ok(found)
}
