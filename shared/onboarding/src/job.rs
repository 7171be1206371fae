//! One stage's work on one upload. Its writes are void once the upload is refused or opened again.

use std::ops::ControlFlow;

use fleet_model::paths::{Batch, Landing};
use fleet_model::stage::{Message, Outcome, Run, Stage, StageStatus, Subject};
use fleet_model::{ReasonCode, Refusal};
use fleet_store::records::{Package, Upload};
use fleet_store::{Error, Object, Pin, Result, Transaction};
use jiff::Timestamp;
use serde_json::json;

use crate::{Onboarding, source};

pub(crate) struct Job<'a> {
    pub fleet: &'a Onboarding,
    pub message: &'a Message,
    /// As it was when the stage began.
    pub upload: Upload,
    pub package: Package,
    pub batch: Batch,
    pub run: Run,
}

pub(crate) fn landing_at(key: &str) -> Result<Landing> {
    Landing::parse(key)
        .map(|(landing, _)| landing)
        .map_err(|problem| Error::Fault(format!("{key}: {problem}")))
}

/// Stores a run's diagnostics with the upload.
pub(crate) fn record(upload: &mut Upload, run: Run, now: Timestamp) {
    let subject = Subject {
        company_id: upload.landing.company_id.clone(),
        tenant_id: upload.landing.tenant_id.clone(),
        business_date: upload.landing.date(),
        batch_id: upload.landing.batch_id(),
        upstream_batch_id: upload.corrects.as_ref().map(|corrected| corrected.batch_id.clone()),
    };
    upload.record(run.envelope(source::descriptor(), subject, now));
}

pub(crate) fn refuse(upload: &mut Upload, run: &Run, refusal: &Refusal, now: Timestamp) {
    upload.refuse(refusal.clone(), now);
    record(upload, run.ended(StageStatus::Refused, json!({"reason_code": refusal.code})), now);
}

impl Onboarding {
    /// Calls `work`, unless the upload has nothing for a stage to do.
    pub(crate) fn job(
        &self,
        stage: Stage,
        message: &Message,
        work: impl FnOnce(&Job) -> Result<Outcome>,
    ) -> Result<Outcome> {
        let (run, landing) = (Run::begin(stage, self.services.now()), landing_at(&message.key)?);
        let upload: Option<Upload> = self.services.registry.get(&Upload::key_at(&landing))?;
        let Some(upload) = upload.filter(|upload| upload.landing == landing) else {
            return Ok(Outcome::Done);
        };
        if upload.status.is_refused() {
            // Publish may not write to quarantine, and the sweep files whatever is left.
            return if stage == Stage::Publish { Ok(Outcome::Done) } else { self.conclude(&landing) };
        }
        let Some(package) = upload.package.clone() else { return Ok(Outcome::Done) };
        let batch = landing.batch(package.version());
        work(&Job { fleet: self, message, upload, package, batch, run })
    }

    /// Ends an execution whose upload was refused, or has been taken over by another execution.
    pub(crate) fn conclude(&self, landing: &Landing) -> Result<Outcome> {
        let refused = self.file_refusal(landing)?;
        Ok(refused.map_or(Outcome::Done, |reason_code| Outcome::Refuse { reason_code }))
    }
}

impl Job<'_> {
    /// None if the job is void, and then nothing is changed.
    pub fn update<T>(
        &self,
        mut change: impl FnMut(&mut Upload, &mut Transaction) -> Result<T>,
    ) -> Result<Option<T>> {
        self.fleet.services.registry.transact(|transaction| {
            let upload: Option<Upload> = transaction.get(&Upload::key_at(&self.upload.landing))?;
            let is_own =
                |upload: &Upload| upload.attempt == self.upload.attempt && !upload.status.is_refused();
            let Some(mut upload) = upload.filter(is_own) else { return Ok(None) };
            let result = change(&mut upload, transaction)?;
            transaction.put(&upload);
            Ok(Some(result))
        })
    }

    /// Goes on to the next stage if `goes_on` is true.
    pub fn proceed(&self, goes_on: Option<bool>) -> Result<Outcome> {
        if goes_on == Some(true) {
            Ok(self.message.onward())
        } else {
            self.fleet.conclude(&self.upload.landing)
        }
    }

    /// An upload that another execution has accepted meanwhile stays accepted: it may already be in raw.
    pub fn refuse(&self, refusal: Refusal) -> Result<Outcome> {
        self.proceed(self.update(|upload, transaction| {
            if upload.verdict.is_none() {
                refuse(upload, &self.run, &refusal, transaction.now);
            }
            Ok(upload.verdict.is_some())
        })?)
    }

    /// Where the pinned bytes are, or the refusal for a file that no longer has them.
    pub fn locate(&self, pin: &Pin) -> Result<ControlFlow<Refusal, Object>> {
        let name = pin.object.key.rsplit('/').next().unwrap_or_default();
        Ok(match pin.locate(&*self.fleet.services.objects)? {
            Some(object) => ControlFlow::Continue(object),
            None => ControlFlow::Break(ReasonCode::FileHashMismatch.because(format!(
                "The file {} was replaced or removed after its manifest arrived. Send it again under a new upload_id.",
                fleet_model::names::quoted(name)
            ))),
        })
    }

    /// A reader's verdict on `object` counts only if the object stayed as it was throughout.
    pub fn read<T>(
        &self,
        object: &Object,
        result: fleet_tabular::Result<T>,
    ) -> Result<ControlFlow<Refusal, T>> {
        let result = match result {
            Ok(value) => ControlFlow::Continue(value),
            Err(fleet_tabular::Error::Io(error)) => return Err(error.into()),
            Err(fleet_tabular::Error::Fault(fault)) => return Err(Error::Fault(fault)),
            Err(fleet_tabular::Error::Unreadable(problem)) => {
                ControlFlow::Break(crate::trial::unreadable(&problem))
            }
        };
        match self.fleet.services.objects.holds(object)? {
            true => Ok(result),
            false => Err(Error::Outage(format!("{} changed while it was read", object.key))),
        }
    }
}

/// The value of a `ControlFlow`, or else an early return with the job's refusal.
macro_rules! or_refuse {
    ($job:expr, $flow:expr) => {
        match $flow {
            std::ops::ControlFlow::Continue(value) => value,
            std::ops::ControlFlow::Break(refusal) => return $job.refuse(refusal),
        }
    };
}
pub(crate) use or_refuse;
