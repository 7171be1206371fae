//! Gives an upload that was sent as `auto` its version before it is profiled, and another if it then drifts.
//!
//! Invariants:
//! - One conditional write gives an attempt both its version and the rules by which its file is read.
//! - One upload at a time opens a version of a dataset. Others that match nothing wait until that version exists,
//!   and are then matched against it. So the files of one new layout share one review.
//! - An upload leaves a version only in place of being refused for drift. It never returns to one that it has left,
//!   and never leaves one that was proposed from its own file.

use fleet_model::manifest::DataFile;
use fleet_model::paths::SchemaKey;
use fleet_model::stage::{Message, Outcome, Run};
use fleet_model::{ReasonCode, Refusal, Version};
use fleet_schemas::matching::{self, AutoFile, Choice, Chosen, History};
use fleet_store::records::{OpeningVersion, SchemaVersion, Upload, VersionChoice};
use fleet_store::{Cause, Error, ObjectInput, Result, Services, Transaction};
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::diagnostics::record_refusal;
use crate::ids::landing_at;
use crate::job::{Job, JobResult, Stop};
use crate::landing;

const MAX_VERSIONS_LEFT: usize = 5;

/// This is longer than a function can run. An upload that has not opened its version by then has stalled.
const OPENING_TIME: SignedDuration = SignedDuration::from_mins(20);

/// The names must fit in the upload's record.
const MAX_REMEMBERED_SHEETS: usize = 400;

/// All that is stored of a choice.
struct Settlement {
    data_file: DataFile,
    /// This is `None` if a version is to be opened.
    existing: Option<Version>,
    choice: VersionChoice,
}

/// Goes on once the upload has a version, and it is settled how its file is read.
pub fn choose(job: &Job<()>) -> JobResult<Outcome> {
    if !job.package.is_unsettled() {
        return Ok(job.message.onward());
    }
    let left = job.upload.version_choice.as_ref().map(|choice| choice.left.clone()).unwrap_or_default();
    let history = History::read(&job.services.registry, &job.upload.landing, left)?;
    let object = job.locate(&job.package.data)?;
    let sent = ObjectInput { objects: job.objects(), object: &object };
    let file = job.accept_read(&object, AutoFile::open(&sent, &job.package.manifest.data_file))?;
    // An operator may have named the version.
    let choice = matching::choose(job.objects(), &file, &history, job.upload.version.as_ref());
    let Choice { parsing, version } = job.accept_read(&object, choice)?;
    let (existing, mut choice) = match version {
        Chosen::Existing(version) => (Some(version), VersionChoice::default()),
        Chosen::New { previous, review } => {
            (None, VersionChoice { previous, review, ..VersionChoice::default() })
        }
        Chosen::Neither(refusal) => return Err(Stop::Refusal(refusal)),
    };
    choice.left = history.left.clone();
    choice.sheets = job.accept_read(&object, file.sheets_with_rows(&parsing))?;
    if choice.sheets.len() > MAX_REMEMBERED_SHEETS {
        choice.sheets.clear();
    }
    let settlement = Settlement { data_file: file.described_by(parsing), existing, choice };

    let is_settled =
        job.update(|upload, transaction| settle(upload, &settlement, &history.versions, transaction))?;
    match is_settled {
        Some(true) => Ok(job.message.onward()),
        Some(false) => Ok(job.message.wait(Value::Null)),
        None => Ok(job.end_execution()?),
    }
}

/// Returns false if the file must be matched again later. `versions` are those that it was matched against.
fn settle(
    upload: &mut Upload,
    settlement: &Settlement,
    versions: &[SchemaVersion],
    transaction: &mut Transaction,
) -> Result<bool> {
    if upload.package.as_ref().is_none_or(|package| !package.is_unsettled()) {
        return Ok(true);
    }
    if upload.version.is_none() {
        let version = match &settlement.existing {
            Some(version) => Some(version.clone()),
            None => open_version(upload, versions, transaction)?,
        };
        if version.is_none() {
            return Ok(false);
        }
        upload.version = version;
        upload.version_choice = Some(settlement.choice.clone());
    }
    if let Some(package) = &mut upload.package {
        package.settle(settlement.data_file.clone());
    }
    Ok(true)
}

/// Returns `None` if there is, or soon will be, a version that is not among the known `versions`.
fn open_version(
    upload: &Upload,
    versions: &[SchemaVersion],
    transaction: &mut Transaction,
) -> Result<Option<Version>> {
    let landing = &upload.landing;
    let next = Version::next_minor(versions.iter().map(|version| &version.id.schema_version))
        .map_err(|error| Error::Fault(format!("the dataset has no further version: {error}")))?;
    let id = landing.schema(&next);
    if exists(&id, transaction)? {
        return Ok(None);
    }
    if let Some(opening) =
        transaction.get::<OpeningVersion>(&OpeningVersion::key_of(&landing.tenant_id, &landing.dataset))?
        && versions.iter().all(|version| version.id != opening.id)
        && (exists(&opening.id, transaction)? || is_under_way(&opening, transaction)?)
    {
        return Ok(None);
    }
    transaction.put(&OpeningVersion { id, upload_id: landing.upload_id.clone(), since: transaction.now });
    Ok(Some(next))
}

fn exists(id: &SchemaKey, transaction: &mut Transaction) -> Result<bool> {
    Ok(transaction.get::<SchemaVersion>(&SchemaVersion::key_of(id))?.is_some())
}

fn is_under_way(opening: &OpeningVersion, transaction: &mut Transaction) -> Result<bool> {
    let opener: Option<Upload> =
        transaction.get(&Upload::key_of(&opening.id.tenant_id, &opening.upload_id))?;
    let is_at_work = |opener: Upload| {
        opener.version.as_ref() == Some(&opening.id.schema_version)
            && opener.status.is_undecided()
            && opener.fault.is_none()
    };
    Ok(opener.is_some_and(is_at_work) && transaction.now.duration_since(opening.since) < OPENING_TIME)
}

/// Refuses the upload, unless it has only drifted from a version that Fleet chose for it.
pub fn refuse_or_leave(
    upload: &mut Upload,
    version: &SchemaVersion,
    run: &Run,
    refusal: &Refusal,
    now: Timestamp,
) {
    if let Some(choice) = &mut upload.version_choice
        && refusal.code == ReasonCode::SchemaDriftDetected
        && version.proposed_from.as_ref() != Some(&upload.landing.upload_id)
        && choice.left.len() < MAX_VERSIONS_LEFT
    {
        choice.left.push(version.id.schema_version.clone());
        upload.reopen_under(None, now);
    } else {
        record_refusal(upload, run, refusal, now);
    }
}

/// Passes on a stage's `outcome`. If the stage ended because the upload has left its version, a new execution
/// takes the upload on.
pub fn start_again_if_left(services: &Services, message: &Message, outcome: Outcome) -> Result<Outcome> {
    if outcome != Outcome::Done {
        return Ok(outcome);
    }
    if let Some(upload) = services.registry.get::<Upload>(&Upload::key_at(&landing_at(&message.key)?))?
        && upload.version.is_none()
        && !upload.status.is_refused()
        && upload.version_choice.is_some()
    {
        landing::start(services, &upload.landing, Cause::VersionLeft { attempt: upload.attempt })?;
    }
    Ok(outcome)
}
