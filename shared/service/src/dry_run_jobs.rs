//! Tries a contract in the background, since a large file outlasts a request.
//!
//! A request only records the job. The table's stream, or the embedded server's worker, then runs it.

use fleet_model::TenantId;
use fleet_model::contract::Contract;
use fleet_model::names::{grouped, shortened};
use fleet_schemas::contracts;
use fleet_store::records::{DryRunJob, DryRunResult, SchemaVersion};
use fleet_store::{Key, Record, Result};
use jiff::SignedDuration;

use crate::dry_runs::{self, UploadDryRun};
use crate::fleet::Fleet;
use crate::{random, versions};

const ID_BYTES: usize = 8;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// This is longer than a function can run, so a job that is older and has no results will never have any.
pub(crate) const TIME_LIMIT: SignedDuration = SignedDuration::from_mins(16);
/// These bounds keep a job within one item of the registry.
const MAX_RESULTS: usize = 100;
const MAX_REFUSAL_CHARACTERS: usize = 600;

pub fn request(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<DryRunJob> {
    let registry = fleet.registry();
    let contract = contracts::store(fleet.objects(), &version.id, contract)?;
    let now = fleet.now();
    for earlier in registry.all::<DryRunJob>(&DryRunJob::key_of(&version.id, ""))? {
        if now.duration_since(earlier.started_at) >= KEPT_FOR {
            registry.delete(&earlier.key())?;
        }
    }
    let job = DryRunJob {
        version: version.id.clone(),
        id: random::hex(ID_BYTES),
        contract,
        started_at: now,
        results: None,
    };
    registry.put(&job)?;
    Ok(job)
}

pub fn find(fleet: &Fleet, version: &SchemaVersion, id: &str) -> Result<Option<DryRunJob>> {
    if id.len() != 2 * ID_BYTES {
        return Ok(None);
    }
    fleet.registry().get(&DryRunJob::key_of(&version.id, id))
}

pub fn is_running(fleet: &Fleet, job: &DryRunJob) -> bool {
    job.results.is_none() && fleet.now().duration_since(job.started_at) < TIME_LIMIT
}

/// Runs each of the tenant's jobs that has no results yet.
pub fn run_requested(fleet: &Fleet, tenant: &TenantId) -> Result<()> {
    for job in fleet.registry().all::<DryRunJob>(&DryRunJob::all_of(tenant))? {
        if job.results.is_none() {
            run(fleet, &job.key())?;
        }
    }
    Ok(())
}

/// Does nothing if the job at `key` has ended. A failure of the dry run itself is stored as its result.
pub fn run(fleet: &Fleet, key: &Key) -> Result<()> {
    let job: Option<DryRunJob> = fleet.registry().get(key)?;
    let Some(job) = job.filter(|job| job.results.is_none()) else { return Ok(()) };
    let results = results_of(fleet, &job).map_err(|error| error.to_string());
    fleet.registry().transact(|transaction| {
        if let Some(latest) = transaction.get::<DryRunJob>(key)? {
            transaction.put(&DryRunJob { results: Some(results.clone()), ..latest });
        }
        Ok(())
    })
}

/// The refusals come first, so that none is cut off while an accepted upload is shown.
fn results_of(fleet: &Fleet, job: &DryRunJob) -> Result<Vec<DryRunResult>> {
    let id = &job.version;
    let version = versions::require(fleet, &id.tenant_id, &id.dataset, &id.schema_version)?;
    let contract = versions::contract_by_hash(fleet, &version, &job.contract)?;
    let mut results: Vec<DryRunResult> =
        dry_runs::on_version(fleet, &version, &contract)?.iter().map(stored_result).collect();
    results.sort_by_key(|result| result.refusal.is_none());
    results.truncate(MAX_RESULTS);
    Ok(results)
}

fn stored_result(result: &UploadDryRun) -> DryRunResult {
    let mut summary = result.dry_run.summary();
    if let Some(rows) = result.changed_rows {
        summary += &format!("; {} would change", grouped(rows));
    }
    let refusal =
        result.dry_run.refusal.as_ref().map(|refusal| shortened(&refusal.message, MAX_REFUSAL_CHARACTERS));
    DryRunResult { upload_id: result.upload.sent_as().clone(), summary, refusal }
}
