//! One stage's work on one upload whose files are pinned.
//!
//! Invariants:
//! - A job reads only the pinned bytes, and a reader's verdict counts only if they stayed in place throughout.
//! - A job's writes are void once the upload has been refused or opened again, since another execution then
//!   speaks for it.
//! - An upload that has a verdict is never refused by a job, since it may already be in raw.

use fleet_model::names::quoted;
use fleet_model::paths::{Batch, Landing};
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_model::{ReasonCode, Refusal};
use fleet_store::records::{Package, Upload};
use fleet_store::{Error, Object, Objects, Pin, Result, Services, Transaction, read_or_refuse};

use crate::ids::landing_at;
use crate::{diagnostics, quarantine};

/// `B` is what is known of the upload's batch. That is nothing, until the upload has a version.
pub struct Job<'a, B = Batch> {
    pub services: &'a Services,
    pub message: &'a Message,
    /// The upload as it was when the stage began.
    pub upload: Upload,
    pub package: Package,
    pub batch: B,
    pub run: Run,
}

/// Why a job's work ends early. `run` turns a refusal into the stage's outcome.
pub enum Stop {
    Refusal(Refusal),
    Error(Error),
}

pub type JobResult<T> = std::result::Result<T, Stop>;

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

impl From<std::io::Error> for Stop {
    fn from(error: std::io::Error) -> Self {
        Self::Error(error.into())
    }
}

/// Calls `work`, unless the upload has nothing for a stage to do.
pub fn run(
    services: &Services,
    stage: Stage,
    message: &Message,
    work: impl FnOnce(&Job) -> JobResult<Outcome>,
) -> Result<Outcome> {
    run_without_version(services, stage, message, |job| {
        // The upload has been opened again, and another execution chooses its version.
        let Some(batch) = job.upload.batch().filter(|_| !job.package.is_unsettled()) else {
            return Ok(Outcome::Done);
        };
        let upload = job.upload.clone();
        let package = job.package.clone();
        work(&Job { services, message, upload, package, batch, run: job.run.clone() })
    })
}

/// Does as [`run`], for work that also takes an upload whose version has yet to be chosen.
pub fn run_without_version(
    services: &Services,
    stage: Stage,
    message: &Message,
    work: impl FnOnce(&Job<()>) -> JobResult<Outcome>,
) -> Result<Outcome> {
    let run = Run::begin(stage, services.now());
    let landing = landing_at(&message.key)?;
    let upload: Option<Upload> = services.registry.get(&Upload::key_at(&landing))?;
    let Some(upload) = upload.filter(|upload| upload.landing == landing) else { return Ok(Outcome::Done) };
    if upload.status.is_refused() {
        // Publish has no right to write to quarantine, and the sweep files whatever is left.
        return if stage == Stage::Publish { Ok(Outcome::Done) } else { end_execution(services, &landing) };
    }
    let Some(package) = upload.package.clone() else { return Ok(Outcome::Done) };

    let job = Job { services, message, upload, package, batch: (), run };
    match work(&job) {
        Ok(outcome) => Ok(outcome),
        Err(Stop::Refusal(refusal)) => job.refuse(&refusal),
        Err(Stop::Error(error)) => Err(error),
    }
}

fn end_execution(services: &Services, landing: &Landing) -> Result<Outcome> {
    match quarantine::file_refusal(services, landing)? {
        Some(reason_code) => Ok(Outcome::Refuse { reason_code }),
        None => Ok(Outcome::Done),
    }
}

impl<B> Job<'_, B> {
    pub fn objects(&self) -> &dyn Objects {
        &*self.services.objects
    }

    /// Changes the upload's latest record in one transaction. Returns None, and changes nothing, if the job is void.
    pub fn update<T>(
        &self,
        mut change: impl FnMut(&mut Upload, &mut Transaction) -> Result<T>,
    ) -> Result<Option<T>> {
        self.services.registry.transact(|transaction| {
            let Some(mut upload) = transaction.get::<Upload>(&Upload::key_at(&self.upload.landing))? else {
                return Ok(None);
            };
            if upload.attempt != self.upload.attempt || upload.status.is_refused() {
                return Ok(None);
            }
            let result = change(&mut upload, transaction)?;
            transaction.put(&upload);
            Ok(Some(result))
        })
    }

    /// Ends an execution whose upload has been refused, or has been taken over by another execution.
    pub fn end_execution(&self) -> Result<Outcome> {
        end_execution(self.services, &self.upload.landing)
    }

    fn refuse(&self, refusal: &Refusal) -> Result<Outcome> {
        let is_accepted = self.update(|upload, transaction| {
            if upload.verdict.is_none() {
                diagnostics::record_refusal(upload, &self.run, refusal, transaction.now);
            }
            Ok(upload.verdict.is_some())
        })?;
        if is_accepted == Some(true) { Ok(self.message.onward()) } else { self.end_execution() }
    }

    /// Finds the pinned bytes, or refuses a file that no longer has them.
    pub fn locate(&self, pin: &Pin) -> JobResult<Object> {
        if let Some(object) = pin.locate(self.objects())? {
            return Ok(object);
        }
        let name = quoted(pin.object.key.rsplit('/').next().unwrap_or_default());
        Err(Stop::Refusal(ReasonCode::FileHashMismatch.because(format!(
            "The file {name} was replaced or removed after its manifest arrived. Send it again under a new upload_id."
        ))))
    }

    /// Takes the result of reading `object`, or refuses the file as unreadable.
    pub fn accept_read<T>(&self, object: &Object, result: fleet_formats::Result<T>) -> JobResult<T> {
        let result = read_or_refuse(result)?;
        if !self.objects().holds(object)? {
            return Err(Error::Outage(format!("{} changed while it was read", object.key)).into());
        }
        result.map_err(Stop::Refusal)
    }
}
