//! Completes the profile of a file of which the profile stage read only the head.

use fleet_engine::profile::Profile;
use fleet_model::contract::Contract;
use fleet_model::stage::{Diagnostics, Stage};
use fleet_schemas::resolve::{Resolution, resolve};
use fleet_store::records::{Profiled, SchemaVersion, Upload};
use fleet_store::{Record, Result};

use crate::job::Job;
use crate::stages::auto_version::refuse_or_leave;
use crate::stages::profile::description::{self, Approved, Description};

/// Writes the profile's artifacts, records what it found, and refuses the upload if the file has drifted.
pub fn complete(
    job: &Job,
    version: &SchemaVersion,
    contract: &Contract,
    profile: &Profile,
) -> Result<Profiled> {
    let description = description::write(job, profile, Some(Approved { hash: &version.contract, contract }))?;

    job.update(|upload, transaction| {
        let judged_by = upload.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
        if upload.verdict.is_some() || judged_by != Some(&version.contract) {
            return Ok(());
        }
        upload.profiled = Some(description.profiled.clone());
        complete_profile_run(upload, &description);

        // An amendment starts the upload again, and its own profile then decides.
        let latest: SchemaVersion = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
        if description.profiled.drift.is_some()
            && let Resolution::Refuse(refusal) = resolve(upload.profiled.as_ref(), &latest)
        {
            refuse_or_leave(upload, &latest, &job.run, &refusal, transaction.now);
        }
        Ok(())
    })?;
    Ok(description.profiled)
}

/// The profile's counts and artifacts are listed with the profile stage's run, whichever stage gathered them.
fn complete_profile_run(upload: &mut Upload, description: &Description) {
    for diagnostics in upload.stages.iter_mut().rev() {
        if let Diagnostics::Envelope(run) = diagnostics
            && run.pipeline_stage == Stage::Profile
        {
            run.artifacts = description.artifacts.clone();
            run.details = description.details.clone();
            return;
        }
    }
}
