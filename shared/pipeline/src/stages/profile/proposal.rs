//! Writes the proposal for a file whose version has no approved contract.

use fleet_engine::profile::Profile;
use fleet_formats::SourceFile;
use fleet_model::{limits, paths};
use fleet_schemas::proposal::{self, Previous};
use fleet_schemas::proposing;
use fleet_store::Object;
use fleet_store::records::Review;

use crate::job::{Job, JobResult};

/// Returns the proposal's key. The columns that the proposal calls sensitive are masked in `profile`.
pub fn write(
    job: &Job,
    object: &Object,
    source: SourceFile,
    previous: Option<Previous>,
    profile: &mut Profile,
) -> JobResult<String> {
    let landing = &job.upload.landing;
    let named_previous = job.package.manifest.schema.previous_version.as_ref();
    let schema_file = match &job.package.schema_file {
        Some(pin) => job.objects().read(&job.locate(pin)?, limits::SCHEMA_FILE_BYTES)?,
        None => None,
    };

    // The file is read again as its profile found that it should be, so that a total is not taken for a value.
    let as_found = SourceFile { parsing: &profile.source, ..source };
    let drafted =
        proposal::draft(as_found, profile, &landing.dataset, previous.as_ref(), schema_file.as_deref());
    let mut proposal = job.accept_read(object, drafted)?;
    // A mistake in a filled template makes a bad row, and is no reason to read its column in another way.
    if let Some(previous) = &previous
        && job.upload.version_choice.as_ref().is_some_and(|choice| choice.review == Review::UnlessTemplate)
    {
        proposal.contract.columns.clone_from(&previous.contract.columns);
        proposal.is_of_filled_template = true;
    }
    if let Some(named) = named_previous
        && proposal.previous_version.as_ref() != Some(named)
    {
        proposal.notes.push(format!("The sender's previous_version, {named}, was never approved."));
    }
    let completed = proposing::complete(
        job.services,
        &job.batch.schema,
        source,
        previous.as_ref(),
        profile,
        &mut proposal,
    );
    job.accept_read(object, completed)?;

    let key = landing.profiling(paths::PROPOSAL);
    job.objects().put_json(&key, &proposal)?;
    Ok(key)
}
