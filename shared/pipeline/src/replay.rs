//! An operator's replays and retractions, of one upload or batch or of all that a filter picks.

use fleet_model::artifacts::Actor;
use fleet_model::paths::{Batch, Landing};
use fleet_model::{BatchId, Dataset, ReasonCode, Status, TenantId, UploadId};
use fleet_onboarding::resends::Resend;
use fleet_store::records::{BatchClaim, EtlBatch, Tenant, TurnedAway, Upload};
use fleet_store::{Error, Result};
use jiff::civil::Date;

use crate::Pipeline;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum From {
    Landing,
    Raw,
}

/// Each field that is set must match. The dates are those of `received_at`, and both are included.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub dataset: Option<Dataset>,
    /// The name of a status, or of the customer's status that stands for it.
    pub status: Option<String>,
    pub reason_code: Option<ReasonCode>,
    pub since: Option<Date>,
    pub until: Option<Date>,
}

/// Something that has a status.
pub enum Target {
    Upload(Box<Upload>),
    TurnedAway(Box<TurnedAway>),
    /// Of another source than Fleet.
    Batch(Box<EtlBatch>),
}

impl Target {
    pub fn name(&self) -> &str {
        match self {
            Self::Upload(upload) => upload.landing.upload_id.as_str(),
            Self::TurnedAway(turned) => turned.landing.upload_id.as_str(),
            Self::Batch(record) => record.batch.batch_id.as_str(),
        }
    }

    pub fn status(&self) -> Status {
        match self {
            Self::Upload(upload) => upload.status,
            Self::TurnedAway(turned) => turned.refusal.code.final_status(),
            Self::Batch(record) => record.status,
        }
    }

    /// Its package in raw, if it has one.
    fn raw(&self) -> Option<Batch> {
        match self {
            Self::Upload(upload) => upload.batch().filter(|_| upload.status.is_published()),
            Self::TurnedAway(_) => None,
            Self::Batch(record) => Some(record.batch.clone()),
        }
    }

    pub fn require_raw(&self) -> Result<Batch> {
        self.raw().ok_or_else(|| {
            Error::Invalid(format!(
                "{} is {}, and has not been published to raw.",
                self.name(),
                self.status()
            ))
        })
    }
}

impl Filter {
    pub fn picks(&self, target: &Target) -> bool {
        let of_landing = |landing: &Landing| (landing.dataset.clone(), landing.date());
        let ((dataset, date), code) = match target {
            Target::Upload(upload) => {
                (of_landing(&upload.landing), upload.refusal().map(|refusal| refusal.code))
            }
            Target::TurnedAway(turned) => (of_landing(&turned.landing), Some(turned.refusal.code)),
            Target::Batch(record) => ((record.batch.schema.dataset.clone(), record.batch.dt), None),
        };
        let status = target.status();
        self.dataset.as_ref().is_none_or(|wanted| *wanted == dataset)
            && self
                .status
                .as_ref()
                .is_none_or(|wanted| [status.to_string(), status.for_customer().to_string()].contains(wanted))
            && self.reason_code.is_none_or(|wanted| Some(wanted) == code)
            && self.since.is_none_or(|since| since <= date)
            && self.until.is_none_or(|until| date <= until)
    }
}

impl Pipeline {
    /// The upload with this id or else, if it has none, the last package that was turned away under it.
    pub fn find_upload(&self, tenant: &TenantId, id: &UploadId) -> Result<Option<Target>> {
        let registry = &self.services.registry;
        if let Some(upload) = registry.get::<Upload>(&Upload::key_of(tenant, id))? {
            if let Some(sent_as) = &upload.reruns_upload {
                return self.find_upload(tenant, sent_as);
            }
            return Ok(Some(Target::Upload(Box::new(upload))));
        }
        Ok(registry
            .all(&TurnedAway::all_of(tenant, Some(id)))?
            .pop()
            .map(|turned| Target::TurnedAway(Box::new(turned))))
    }

    pub fn find_batch(&self, tenant: &TenantId, id: &BatchId) -> Result<Option<Target>> {
        let registry = &self.services.registry;
        match registry.get::<BatchClaim>(&BatchClaim::key_of(tenant, id))? {
            Some(claim) => self.find_upload(tenant, &claim.upload_id),
            None => {
                Ok(registry.get(&EtlBatch::key_of(tenant, id))?.map(|record| Target::Batch(Box::new(record))))
            }
        }
    }

    /// What has become of the package whose manifest is at `key`, in landing or in raw.
    pub fn find_by_key(&self, key: &str) -> Result<Option<Target>> {
        match (Landing::parse(key), Batch::parse(key)) {
            (Ok((landing, _)), _) => match self.find_record(&landing)? {
                Some(Target::Upload(run)) if run.reruns_upload.is_some() => {
                    self.find_upload(&landing.tenant_id, run.sent_as())
                }
                other => Ok(other),
            },
            (_, Ok((batch, _))) => self.find_batch(batch.tenant(), &batch.batch_id),
            _ => Ok(None),
        }
    }

    /// It may be a rerun's.
    pub(crate) fn find_record(&self, landing: &Landing) -> Result<Option<Target>> {
        let registry = &self.services.registry;
        Ok(match registry.get(&TurnedAway::key_of(landing))? {
            Some(turned) => Some(Target::TurnedAway(Box::new(turned))),
            None => registry.get(&Upload::key_at(landing))?.map(|upload| Target::Upload(Box::new(upload))),
        })
    }

    /// Visits what the filter picks: uploads by id, then packages that were turned away, then other sources' batches.
    pub fn select(
        &self,
        tenant: &TenantId,
        filter: &Filter,
        mut visit: impl FnMut(Target) -> Result<()>,
    ) -> Result<()> {
        let registry = &self.services.registry;
        let mut offer = |target: Target| if filter.picks(&target) { visit(target) } else { Ok(()) };
        registry.each(&Upload::all_of(tenant), |upload: Upload| {
            if upload.reruns_upload.is_some() { Ok(()) } else { offer(Target::Upload(Box::new(upload))) }
        })?;
        registry
            .each(&TurnedAway::all_of(tenant, None), |turned| offer(Target::TurnedAway(Box::new(turned))))?;
        registry.each(&EtlBatch::all_of(tenant), |record: EtlBatch| {
            match record.batch.source_type == fleet_model::SourceType::fleet() {
                true => Ok(()),
                false => offer(Target::Batch(Box::new(record))),
            }
        })
    }

    /// Whether `replay` would take the target.
    pub fn can_replay(target: &Target, from: From) -> bool {
        from == From::Landing || target.raw().is_some()
    }

    /// Of targets that are about to be replayed together, the refused ones that have been sent again.
    pub fn resends(&self, tenant: &TenantId, targets: &[Target]) -> Result<Vec<Resend>> {
        let mut files = Vec::new();
        for target in targets.iter().filter(|target| target.status().is_refused()) {
            files.extend(match target {
                Target::Upload(upload) => self.onboarding.refused_file(upload)?,
                Target::TurnedAway(turned) => self.onboarding.landed_file(&turned.landing)?,
                Target::Batch(_) => None,
            });
        }
        self.onboarding.resends(tenant, &files)
    }

    /// What is published resumes at raw, wherever it is replayed from.
    pub fn replay(&self, target: &Target, from: From, actor: &Actor) -> Result<()> {
        let now = self.services.now();
        if let Target::Upload(upload) = target {
            let runs = upload
                .rerun_records(&self.services.registry)?
                .into_iter()
                .map(|run| Target::Upload(Box::new(run)));
            runs.filter(|run| Self::can_replay(run, from))
                .try_for_each(|run| self.replay(&run, from, actor))?;
        }
        match target {
            _ if from == From::Raw || target.raw().is_some() => {
                self.etl.replay(&target.require_raw()?, Some(&actor.did("replay", now)))
            }
            Target::Upload(upload) => {
                self.onboarding.replay(&upload.landing.tenant_id, &upload.landing.upload_id, actor)
            }
            Target::TurnedAway(turned) => self.onboarding.replay_turned_away(turned, actor),
            Target::Batch(_) => Ok(()),
        }
    }

    pub fn retract(&self, target: &Target, actor: &Actor) -> Result<()> {
        self.etl.retract(&target.require_raw()?, &actor.did("retract", self.services.now()))
    }

    pub fn rebuild(&self, tenant: &TenantId, actor: &Actor) -> Result<usize> {
        self.etl.rebuild(
            &Tenant::require(&self.services.registry, tenant)?,
            &actor.did("rebuild", self.services.now()),
        )
    }
}
