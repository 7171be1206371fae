//! Tries a contract in the background, since a large file outlasts a request.

use fleet_model::UploadId;
use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use fleet_onboarding::trial::{Trial, grouped};
use fleet_pipeline::Pipeline;
use fleet_store::records::{Rehearsal, SchemaStatus, SchemaVersion, Tried};
use fleet_store::{Key, Record, Result};

const RECENT_UPLOADS: usize = 10;
const MOST_SHOWN: usize = 100;

/// Only records the wish. The table's stream, or the server's worker, calls `rehearse`.
pub(crate) fn request(
    pipeline: &Pipeline,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Rehearsal> {
    let registry = &pipeline.services.registry;
    let (contract, now) = (pipeline.onboarding.store_contract(&version.id, contract)?, registry.now());
    let earlier: Vec<Rehearsal> = registry.all(&Rehearsal::key_of(&version.id, ""))?;
    earlier
        .iter()
        .filter(|old| now.duration_since(old.started_at).as_hours() >= 24)
        .try_for_each(|old| registry.delete(&old.key()))?;
    let rehearsal = Rehearsal {
        version: version.id.clone(),
        id: crate::credentials::random_hex(8),
        contract,
        started_at: now,
        results: None,
    };
    registry.put(&rehearsal).map(|()| rehearsal)
}

/// Does nothing if the rehearsal at `key` has ended.
pub fn rehearse(pipeline: &Pipeline, key: &Key) -> Result<()> {
    let registry = &pipeline.services.registry;
    let Some(rehearsal) = registry.get::<Rehearsal>(key)?.filter(|found| found.results.is_none()) else {
        return Ok(());
    };
    let results = Some(try_all(pipeline, &rehearsal).map_err(|error| error.to_string()));
    registry.transact(|transaction| {
        if let Some(now) = transaction.get::<Rehearsal>(key)? {
            transaction.put(&Rehearsal { results: results.clone(), ..now });
        }
        Ok(())
    })
}

fn try_all(pipeline: &Pipeline, rehearsal: &Rehearsal) -> Result<Vec<Tried>> {
    let (onboarding, id) = (&pipeline.onboarding, &rehearsal.version);
    let version = onboarding.require_version(&id.tenant_id, &id.dataset, &id.schema_version)?;
    let contract = onboarding.contract(id, &rehearsal.contract)?;
    let tried = |upload_id: &UploadId, trial: &Trial, changed: Option<u64>| Tried {
        upload_id: upload_id.clone(),
        summary: trial.summary()
            + &changed.map_or(String::new(), |rows| format!("; {} would change", grouped(rows))),
        refusal: trial.refusal.as_ref().map(|refusal| shortened(&refusal.message, 600)),
    };
    let mut results: Vec<Tried> = match version.status {
        SchemaStatus::Pending => onboarding
            .try_contract(&version, &contract)?
            .iter()
            .map(|(id, trial)| tried(id, trial, None))
            .collect(),
        _ => onboarding
            .try_amendment(&version, &contract, RECENT_UPLOADS)?
            .iter()
            .map(|e| tried(e.upload.sent_as(), &e.trial, e.changed_rows))
            .collect(),
    };
    results.sort_by_key(|tried| tried.refusal.is_none());
    results.truncate(MOST_SHOWN);
    Ok(results)
}
