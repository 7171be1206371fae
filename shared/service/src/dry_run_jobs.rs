//! Tries a contract in the background, since a large file outlasts a request.
//!
//! A request only records the job. The table's stream, or the embedded server's worker, then runs it.

use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::names::{grouped, shortened};
use fleet_schemas::{contracts, dry_run};
use fleet_store::records::{DryRunJob, DryRunResult, DryRunTotals, SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Key, Record, Result};
use jiff::SignedDuration;

use crate::dry_runs::{self, UploadDryRun};
use crate::fleet::Fleet;
use crate::random;
use crate::versions::{self, Scope};

const ID_BYTES: usize = 8;
const KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);
/// This is longer than a function can run, so a job that is older and has no results will never have any.
pub(crate) const TIME_LIMIT: SignedDuration = SignedDuration::from_mins(16);
/// These bounds keep a job within one item of the registry.
const MAX_RESULTS: usize = 100;
const MAX_REFUSAL_CHARACTERS: usize = 600;
const MAX_WARNINGS: usize = 2;
const MAX_WARNING_CHARACTERS: usize = 150;
const MAX_FILE_NAME_CHARACTERS: usize = 80;

/// The job keeps the actor's reason and `scope` for the decision that may follow.
pub fn request(
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
    scope: Scope,
    actor: &Actor,
) -> Result<DryRunJob> {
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
        totals: None,
        is_confirmed: false,
        seen: Some(version.contract.clone()),
        reason: actor.reason.as_deref().map(Actor::bounded_reason),
        reprocess: scope == Scope::AllUploads,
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

/// Notes that the version has been approved or amended by the job's contract.
pub fn note_confirmed(fleet: &Fleet, job: &DryRunJob) -> Result<()> {
    fleet.registry().transact(|transaction| {
        if let Some(latest) = transaction.get::<DryRunJob>(&job.key())? {
            transaction.put(&DryRunJob { is_confirmed: true, ..latest });
        }
        Ok(())
    })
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
    let (results, totals) = match results_of(fleet, &job) {
        Ok((results, totals)) => (Ok(results), Some(totals)),
        Err(error) => (Err(error.to_string()), None),
    };
    fleet.registry().transact(|transaction| {
        if let Some(latest) = transaction.get::<DryRunJob>(key)? {
            transaction.put(&DryRunJob { results: Some(results.clone()), totals: totals.clone(), ..latest });
        }
        Ok(())
    })
}

/// The refusals come first, so that none is cut off while an accepted upload is shown.
fn results_of(fleet: &Fleet, job: &DryRunJob) -> Result<(Vec<DryRunResult>, DryRunTotals)> {
    let id = &job.version;
    let version = versions::require(fleet, &id.tenant_id, &id.dataset, &id.schema_version)?;
    let contract = versions::contract_by_hash(fleet, &version, &job.contract)?;
    let dry_runs = dry_runs::on_version(fleet, &version, &contract)?;
    let arrives =
        |result: &&UploadDryRun| version.status == SchemaStatus::Pending && !result.dry_run.is_refused();
    let arriving: Vec<&Upload> = dry_runs.iter().filter(arrives).map(|result| &result.upload).collect();
    let table = dry_run::forecast_table(fleet.services(), &version, &contract, &arriving)?;
    let totals = DryRunTotals { table, ..totals_of(&dry_runs) };

    let mut results: Vec<DryRunResult> = dry_runs.iter().map(stored_result).collect();
    results.sort_by_key(|result| result.refusal.is_none());
    results.truncate(MAX_RESULTS);
    Ok((results, totals))
}

fn totals_of(dry_runs: &[UploadDryRun]) -> DryRunTotals {
    let mut totals = DryRunTotals { uploads: dry_runs.len() as u64, ..DryRunTotals::default() };
    for result @ UploadDryRun { dry_run, .. } in dry_runs {
        if dry_run.is_refused() {
            totals.newly_refused += u64::from(result.is_newly_refused());
        } else if let Some(findings) = &dry_run.findings {
            totals.accepted_rows += findings.accepted_rows;
            totals.rejected_rows += findings.rejected_rows;
            totals.duplicates_dropped += findings.duplicates_dropped;
            totals.filtered_rows += findings.filtered_rows;
        }
    }
    totals
}

fn stored_result(result: &UploadDryRun) -> DryRunResult {
    let UploadDryRun { upload, dry_run, changed_rows } = result;
    let mut summary = dry_run.summary();
    if let Some(rows) = changed_rows {
        summary += &format!("; {} would change", grouped(*rows));
    }
    let file_name = upload.package.as_ref().map(|package| &package.data_file().file_name);
    // The warnings of a contract's own checks come last.
    let warnings = dry_run.findings.iter().flat_map(|findings| &findings.warnings).rev().take(MAX_WARNINGS);
    DryRunResult {
        upload_id: upload.sent_as().clone(),
        summary,
        refusal: dry_run.refusal.as_ref().map(|refusal| shortened(&refusal.message, MAX_REFUSAL_CHARACTERS)),
        file_name: file_name.map(|name| shortened(name, MAX_FILE_NAME_CHARACTERS)),
        warnings: warnings.map(|warning| shortened(warning, MAX_WARNING_CHARACTERS)).collect(),
    }
}
