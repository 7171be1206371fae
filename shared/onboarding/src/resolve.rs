//! The resolve-schema stage: goes on under an approved contract, parks for a new one, or refuses.

use fleet_model::ReasonCode::SchemaVersionNotApproved;
use fleet_model::stage::{Message, Outcome, Stage, StageStatus};
use fleet_model::{Refusal, Status, paths};
use fleet_store::records::{Profiled, SchemaStatus, SchemaVersion};
use fleet_store::{Error, Record, Result};
use serde_json::json;

use crate::Onboarding;
use crate::job::{self, Job};
use crate::proposal::Proposal;

#[derive(Debug, PartialEq)]
pub(crate) enum Resolution {
    Approved,
    Pending,
    /// The version was approved or amended after the file was profiled.
    ProfileAgain,
    Refuse(Refusal),
}

pub(crate) fn resolve(profiled: Option<&Profiled>, version: &SchemaVersion) -> Resolution {
    let name = format!("Version {} of {}", version.id.schema_version, version.id.dataset);
    let why = version.audit.last().and_then(|audit| audit.reason.as_ref());
    let why = why.map_or(String::new(), |reason| format!(" ({reason})"));
    let refuse = |message: String| Resolution::Refuse(SchemaVersionNotApproved.because(message));
    match (version.status, profiled.filter(|profiled| profiled.contract.as_ref() == Some(&version.contract)))
    {
        (SchemaStatus::Pending, _) => Resolution::Pending,
        (SchemaStatus::Rejected, _) => {
            refuse(format!("{name} was rejected{why}. Send the file under another version."))
        }
        (SchemaStatus::Deprecated, _) => {
            refuse(format!("{name} is deprecated{why}. Send the file under a current version."))
        }
        (SchemaStatus::Approved, None) => Resolution::ProfileAgain,
        (SchemaStatus::Approved, Some(profiled)) => {
            profiled.drift.clone().map_or(Resolution::Approved, Resolution::Refuse)
        }
    }
}

impl Onboarding {
    pub fn resolve_schema(&self, message: &Message) -> Result<Outcome> {
        self.job(Stage::ResolveSchema, message, run)
    }
}

fn run(job: &Job) -> Result<Outcome> {
    let Job { fleet, batch, .. } = job;
    if job.upload.verdict.is_some() {
        return Ok(job.message.onward());
    }
    let version = match fleet.version(&batch.schema)? {
        Some(version) => version,
        None => propose(job)?,
    };
    if version.status == SchemaStatus::Pending {
        fleet.approve_if_routine(&version)?;
    }
    if !version.announced {
        fleet.announce(&batch.schema)?;
    }
    // Parking is conditional on the version, so an approval finds every upload that was parked before it.
    let resolved = job.update(|upload, transaction| {
        let version: SchemaVersion = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
        let (now, details) = (transaction.now, json!({"schema_version": version.id.schema_version}));
        let resolution = match upload.verdict {
            Some(_) => Resolution::Approved,
            None => resolve(upload.profiled.as_ref(), &version),
        };
        match &resolution {
            Resolution::Approved if upload.status < Status::SchemaApproved => {
                upload.advance(Status::SchemaApproved, now);
                job::record(
                    upload,
                    job.run.succeeded(vec![batch.schema.contract(&version.contract)], details),
                    now,
                );
            }
            Resolution::Pending if upload.status < Status::WaitingForSchemaApproval => {
                upload.advance(Status::WaitingForSchemaApproval, now);
                job::record(upload, job.run.ended(StageStatus::Parked, details), now);
            }
            Resolution::Refuse(refusal) => job::refuse(upload, &job.run, refusal, now),
            _ => upload.fault = None,
        }
        Ok((resolution, version))
    })?;
    match resolved {
        Some((Resolution::Approved, _)) => Ok(job.message.onward()),
        Some((Resolution::Pending, _)) => Ok(Outcome::Park),
        Some((Resolution::ProfileAgain, version)) => {
            fleet.release(&job.upload, &version).map(|()| Outcome::Done)
        }
        Some((Resolution::Refuse(_), _)) | None => job.proceed(None),
    }
}

/// Of several uploads that bring the same new version, the first gives the proposal.
fn propose(job: &Job) -> Result<SchemaVersion> {
    let Job { fleet, upload, package, batch, .. } = job;
    let (objects, id, key) =
        (&fleet.services.objects, &batch.schema, upload.landing.profiling(paths::PROPOSAL));
    let mut proposal: Proposal =
        objects.get_json(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
    let source = proposal.contract.source.clone().unwrap_or_else(|| package.manifest.data_file.parsing());
    proposal.contract.identify(id, &source);
    let hash = fleet.store_contract(id, &proposal.contract)?;
    objects.put_json(&id.proposal(&upload.landing.upload_id), &proposal)?;
    fleet.services.registry.transact(|transaction| {
        if let Some(known) = transaction.get(&SchemaVersion::key_of(id))? {
            return Ok(known);
        }
        let version = SchemaVersion {
            id: id.clone(),
            status: SchemaStatus::Pending,
            contract: hash.clone(),
            schema_hash: proposal.contract.schema_hash.clone(),
            source: source.clone(),
            target_entity: proposal.contract.entity.clone(),
            load_strategy: proposal.contract.load_strategy,
            primary_key: proposal.contract.primary_key.clone(),
            previous_schema_version: proposal.previous_version.clone(),
            change_description: package.manifest.schema.change_description.clone(),
            proposed_from: upload.landing.upload_id.clone(),
            notes: proposal.notes.iter().take(100).cloned().collect(),
            created_at_utc: transaction.now,
            approved_at_utc: None,
            approval_number: None,
            audit: Vec::new(),
            announced: false,
            earlier_revisions: Vec::new(),
            follow_up: None,
        };
        transaction.put(&version);
        Ok(version)
    })
}
