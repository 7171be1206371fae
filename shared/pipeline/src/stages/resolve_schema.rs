//! The resolve-schema stage: goes on under an approved contract, parks the upload for a new one, or refuses it.
//!
//! Parking is conditional on the version's record, so a decision finds every upload that was parked before it, and
//! no upload is parked after it.

use fleet_model::stage::{Outcome, StageStatus};
use fleet_model::{Status, paths};
use fleet_schemas::proposal::Proposal;
use fleet_schemas::resolve::{Resolution, resolve};
use fleet_schemas::{announce, auto_approve, contracts, recovery, versions};
use fleet_store::records::{Review, SchemaStatus, SchemaVersion, TemplateOrigin, Upload};
use fleet_store::{Error, Record, Result};
use jiff::Timestamp;
use serde_json::json;

use super::auto_version::refuse_or_leave;
use crate::diagnostics::record_run;
use crate::job::Job;

/// The version's record has room for this many of the proposal's notes. The proposal itself keeps them all.
const MAX_NOTES: usize = 100;

pub fn run(job: &Job, reserved_entities: &[String]) -> Result<Outcome> {
    if job.upload.verdict.is_some() {
        return Ok(job.message.onward());
    }
    recovery::require_not_behind(job.services, &job.batch.schema)?;
    let version = match versions::find(&job.services.registry, &job.batch.schema)? {
        Some(version) if has_lost_its_file(job, &version)? => register_proposal(job, Some(&version))?,
        Some(version) => version,
        None => register_proposal(job, None)?,
    };
    if version.status == SchemaStatus::Pending {
        auto_approve::approve_if_routine(job.services, reserved_entities, &version)?;
    }
    if !version.announced {
        announce::announce(job.services, &version.id)?;
    }

    let resolved = job.update(|upload, transaction| {
        let latest: SchemaVersion = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
        let resolution = match upload.verdict {
            Some(_) => Resolution::Approved,
            None => resolve(upload.profiled.as_ref(), &latest),
        };
        apply(job, upload, &resolution, &latest, transaction.now);
        Ok((resolution, latest))
    })?;
    match resolved {
        Some((Resolution::Approved, _)) => Ok(job.message.onward()),
        Some((Resolution::Pending, _)) => Ok(Outcome::Park),
        Some((Resolution::ProfileAgain, latest)) => {
            announce::release(job.services, &job.upload, &latest)?;
            Ok(Outcome::Done)
        }
        Some((Resolution::Refuse(_), _)) | None => job.end_execution(),
    }
}

fn apply(job: &Job, upload: &mut Upload, resolution: &Resolution, version: &SchemaVersion, now: Timestamp) {
    let details = json!({"schema_version": version.id.schema_version});
    match resolution {
        Resolution::Approved if upload.status < Status::SchemaApproved => {
            upload.advance(Status::SchemaApproved, now);
            record_run(
                upload,
                job.run.with_results(vec![job.batch.schema.contract(&version.contract)], details),
                now,
            );
        }
        Resolution::Pending if upload.status < Status::WaitingForSchemaApproval => {
            upload.advance(Status::WaitingForSchemaApproval, now);
            record_run(upload, job.run.ended(StageStatus::Parked, details), now);
        }
        Resolution::Refuse(refusal) => refuse_or_leave(upload, version, &job.run, refusal, now),
        // The status stays as it is, but the stage has now succeeded, so a fault of an earlier run is over.
        Resolution::Approved | Resolution::Pending | Resolution::ProfileAgain => upload.fault = None,
    }
}

/// Whether the version's draft was inferred from a file that its sender has withdrawn, and this upload can propose
/// another. The mistakes of that file would otherwise decide the types of the columns.
fn has_lost_its_file(job: &Job, version: &SchemaVersion) -> Result<bool> {
    let landing = &job.upload.landing;
    let is_untouched = version.status == SchemaStatus::Pending && version.audit.is_empty();
    let by_another = version.proposed_from.as_ref().filter(|proposer| **proposer != landing.upload_id);
    let Some(proposer) = by_another.filter(|_| is_untouched) else { return Ok(false) };
    let proposer = Upload::require(&job.services.registry, &landing.tenant_id, proposer)?;
    // Only that upload's record says that the layout must have a reviewer.
    let needs_reviewer = proposer.version_choice.is_some_and(|choice| choice.review == Review::Always);
    Ok(proposer.withdrawal.is_some()
        && !needs_reviewer
        && job.objects().head(&landing.profiling(paths::PROPOSAL))?.is_some())
}

/// Makes a pending version from the upload's proposal, in the place of an `outdated` one if that is still as it was.
/// Of several uploads that bring one version, the first wins.
fn register_proposal(job: &Job, outdated: Option<&SchemaVersion>) -> Result<SchemaVersion> {
    let objects = job.objects();
    let id = &job.batch.schema;
    let manifest = &job.package.manifest;
    let upload_id = &job.upload.landing.upload_id;

    let key = job.upload.landing.profiling(paths::PROPOSAL);
    let mut proposal: Proposal =
        objects.get_json(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
    let source = proposal.contract.source.clone().unwrap_or_else(|| job.package.data_file().parsing());
    proposal.contract.identify(id, &source);
    let hash = contracts::store(objects, id, &proposal.contract)?;
    objects.put_json(&id.proposal(upload_id), &proposal)?;

    job.services.registry.transact(|transaction| {
        if let Some(known) = transaction.get(&SchemaVersion::key_of(id))?
            && Some(&known) != outdated
        {
            return Ok(known);
        }
        let version = SchemaVersion {
            previous_schema_version: proposal.previous_version.clone(),
            change_description: manifest.schema.change_description.clone(),
            proposed_from: Some(upload_id.clone()),
            notes: proposal.notes.iter().take(MAX_NOTES).cloned().collect(),
            template: proposal.template.clone().map(|name| TemplateOrigin { name, contract: hash.clone() }),
            ..SchemaVersion::pending(
                id.clone(),
                &proposal.contract,
                hash.clone(),
                source.clone(),
                transaction.now,
            )
        };
        transaction.put(&version);
        Ok(version)
    })
}
