//! The profile stage: describes the file, compares it with its contract, and drafts one if there is none.

mod artifacts;
mod proposal;

use fleet_engine::drift;
use fleet_engine::profile::{Profile, profile};
use fleet_formats::SourceFile;
use fleet_model::contract::Contract;
use fleet_model::stage::{Outcome, Run};
use fleet_model::structure::Binding;
use fleet_model::{Status, paths};
use fleet_schemas::{contracts, versions};
use fleet_store::records::{Profiled, SchemaVersion};
use fleet_store::{ObjectInput, Result};
use serde_json::json;

use crate::diagnostics::record_run;
use crate::job::{Job, JobResult};

pub fn run(job: &Job) -> JobResult<Outcome> {
    let objects = job.objects();
    let version = versions::find(&job.services.registry, &job.batch.schema)?;
    if is_already_done(job, version.as_ref())? {
        return Ok(job.message.onward());
    }

    let object = job.locate(&job.package.data)?;
    let contract_hash = version.as_ref().and_then(SchemaVersion::approved_contract);
    let contract = match contract_hash {
        Some(hash) => Some(contracts::load(objects, &job.batch.schema, hash)?),
        None => None,
    };
    let source = SourceFile {
        input: &ObjectInput { objects, object: &object },
        parsing: &job.package.manifest.data_file.parsing(),
        contract: contract.as_ref(),
    };
    let mut profile = job.accept_read(&object, profile(source))?;

    let mut written = Vec::new();
    let mut structure = None;
    let mut drift = None;
    let mut percent_empty = Vec::new();
    match &contract {
        None => written.push(proposal::write(job, &object, source, &mut profile)?),
        Some(contract) => {
            drift = drift::refusal(&profile, contract);
            percent_empty = percent_empty_by_column(&profile, contract);
            // A file that fits its contract has the contract's structure, whatever types its own values suggest.
            if drift.is_none() {
                structure = Some(contract.structure(contract.source.as_ref().unwrap_or(&profile.source)));
            }
        }
    }
    let structure = structure.unwrap_or_else(|| profile.structure());
    written.extend(artifacts::write(objects, &job.upload.landing, &profile, &structure)?);

    let profiled =
        Profiled { schema_hash: structure.hash(), contract: contract_hash.cloned(), drift, percent_empty };
    let details =
        json!({"rows": profile.rows, "columns": profile.columns.len(), "issues": profile.issues.len()});
    Ok(record(job, &profiled, &job.run.with_results(written, details))?)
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

/// A column of the contract that the file lacks counts as wholly empty.
fn percent_empty_by_column(profile: &Profile, contract: &Contract) -> Vec<u8> {
    let binding = Binding::of(contract);
    let mut percents = vec![100; contract.columns.len()];
    for column in &profile.columns {
        if let Some(index) = binding.find(&column.name) {
            percents[index] = column.percent_empty();
        }
    }
    percents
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
