//! The profile stage: describes the file, compares it with its contract, and drafts one if there is none.
//!
//! Of a long file under an approved contract it reads only the head. If that fits, validation gathers the profile
//! in its own pass.

mod artifacts;
pub(super) mod description;
mod proposal;

use fleet_engine::profile::{profile, profile_unless_head_fits};
use fleet_formats::{Input, Parallelism, SourceFile};
use fleet_model::stage::{Outcome, Run};
use fleet_model::{Status, paths};
use fleet_schemas::proposal::parsing_after;
use fleet_schemas::{contracts, versions};
use fleet_store::records::{Profiled, SchemaStatus, SchemaVersion};
use fleet_store::{Object, Result};

use crate::diagnostics::record_run;
use crate::job::{Job, JobResult};
use description::{Approved, Description};

pub fn run(job: &Job) -> JobResult<Outcome> {
    let version = versions::find(&job.services.registry, &job.batch.schema)?;
    if is_already_done(job, version.as_ref())? {
        return Ok(job.message.onward());
    }

    let object = job.locate(&job.package.data)?;
    let input = job.accept_read(&object, job.package.content(job.objects(), &object))?;
    job.accept_read(&object, input.original.check_whole())?;
    let description = match &version {
        Some(version) if version.approved_contract().is_some() => {
            describe_under_contract(job, &object, &input, version)?
        }
        _ => describe_and_propose(job, &object, &input)?,
    };
    let Description { profiled, artifacts, details } = description;
    Ok(record(job, &profiled, &job.run.with_results(artifacts, details))?)
}

/// `input` is the content of `object`.
fn describe_under_contract(
    job: &Job,
    object: &Object,
    input: &dyn Input,
    version: &SchemaVersion,
) -> JobResult<Description> {
    let contract = contracts::load(job.objects(), &job.batch.schema, &version.contract)?;
    let approved = Approved { hash: &version.contract, contract: &contract };
    let source = SourceFile { input, parsing: &job.package.data_file().parsing(), contract: Some(&contract) };

    // A file for a version that has been closed never reaches validation.
    let read = match version.status {
        SchemaStatus::Approved => profile_unless_head_fits(source, &contract, Parallelism::default()),
        _ => profile(source, Parallelism::default()).map(Some),
    };
    match job.accept_read(object, read)? {
        Some(profile) => Ok(description::write(job, &profile, Some(approved))?),
        None => Ok(description::of_head(job, approved)),
    }
}

fn describe_and_propose(job: &Job, object: &Object, input: &dyn Input) -> JobResult<Description> {
    let chosen_previous = job.upload.version_choice.as_ref().and_then(|choice| choice.previous.as_ref());
    let named_previous = job.package.manifest.schema.previous_version.as_ref().or(chosen_previous);
    let previous = versions::previous(job.services, &job.batch.schema, named_previous)?;
    let mut parsing = job.package.data_file().parsing();
    if let Some(previous) = &previous {
        parsing = job.accept_read(object, parsing_after(&previous.contract, input, &parsing))?;
    }
    let source = SourceFile { input, parsing: &parsing, contract: None };
    let mut profile = job.accept_read(object, profile(source, Parallelism::default()))?;

    let proposal_key = proposal::write(job, object, source, previous, &mut profile)?;
    let mut description = description::write(job, &profile, None)?;
    description.artifacts.insert(0, proposal_key);
    Ok(description)
}

fn is_already_done(job: &Job, version: Option<&SchemaVersion>) -> Result<bool> {
    if job.upload.verdict.is_some() {
        return Ok(true);
    }
    let approved = version.and_then(SchemaVersion::approved_contract);
    let is_current =
        job.upload.profiled.as_ref().is_some_and(|profiled| profiled.contract.as_ref() == approved);
    if !is_current {
        return Ok(false);
    }
    // A version that does not exist yet is made from the proposal, which may have expired.
    Ok(version.is_some() || job.objects().head(&job.upload.landing.profiling(paths::PROPOSAL))?.is_some())
}

fn record(job: &Job, profiled: &Profiled, run: &Run) -> Result<Outcome> {
    let updated = job.update(|upload, transaction| {
        // A run that began before an approval or an amendment must not undo one that began after it.
        let version: Option<SchemaVersion> = transaction.get(&SchemaVersion::key_of(&job.batch.schema))?;
        let is_current =
            version.as_ref().and_then(SchemaVersion::approved_contract) == profiled.contract.as_ref();
        let is_news =
            upload.profiled.as_ref().is_none_or(|known| is_current && known.contract != profiled.contract);
        if upload.verdict.is_none() && is_news {
            upload.profiled = Some(profiled.clone());
            upload.advance(Status::Profiled, transaction.now);
            record_run(upload, run.clone(), transaction.now);
        }
        Ok(())
    })?;
    match updated {
        Some(()) => Ok(job.message.onward()),
        None => job.end_execution(),
    }
}
