//! Picks up whatever a crash or a lost event left behind. It reads only the open work, unless it is `full`.

use std::collections::BTreeMap;
use std::fmt;

use fleet_model::ReasonCode::MissingUploadManifest;
use fleet_model::paths::{self, Landing, SchemaKey};
use fleet_model::{BatchId, SourceType, TenantId, UploadId};
use fleet_store::records::{
    EtlBatch, Landed, Open, SchemaStatus, Tenant, Tombstone, TurnedAway, Upload, Work, WorkState,
};
use fleet_store::{Cause, Record, Result};
use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use crate::{Pipeline, Triggered};

const MOST_RESTARTS: u32 = 3;
const MANIFEST_WAIT: SignedDuration = SignedDuration::from_hours(24);

#[derive(Debug, Clone, Copy)]
pub struct Sweep {
    /// Also lists landing and raw, for objects of which no event came.
    pub full: bool,
    /// How long work may show no life before it is restarted.
    pub patience: SignedDuration,
    /// Whether work that ended with a recorded fault is restarted too.
    pub retries_faults: bool,
}

impl Default for Sweep {
    /// Three runs of a function that times out, with their pauses, fit in the patience.
    fn default() -> Self {
        Self { full: false, patience: SignedDuration::from_mins(50), retries_faults: true }
    }
}

/// Each list names its uploads, batches or versions as `tenant/id`.
#[derive(Debug, Default, Serialize)]
pub struct Swept {
    pub open: u64,
    pub restarted: Vec<String>,
    /// Restarted as often as is allowed. Each needs an operator.
    pub stalled: Vec<String>,
    pub overdue_approvals: Vec<String>,
    /// Those that have become overdue since the last sweep.
    pub overdue_datasets: Vec<String>,
    pub unfinished_purges: Vec<TenantId>,
    pub missing_manifests: Vec<String>,
    pub strays: u64,
    /// What the sweep itself could not see to. It went on with the rest.
    pub errors: Vec<String>,
}

struct Sweeper<'a> {
    pipeline: &'a Pipeline,
    options: Sweep,
    now: Timestamp,
    swept: Swept,
    pending: BTreeMap<String, Option<fleet_store::records::SchemaVersion>>,
}

impl Pipeline {
    pub fn sweep(&self, options: Sweep) -> Result<Swept> {
        self.sweep_where(options, &mut |_| Ok(true))
    }

    /// Leaves alone the work of any tenant for which `may_restart` is false. That is asked before each item.
    /// Trouble with one tenant or one item is reported, and stops nothing else.
    pub fn sweep_where(
        &self,
        options: Sweep,
        may_restart: &mut dyn FnMut(&TenantId) -> Result<bool>,
    ) -> Result<Swept> {
        let (registry, now) = (&self.services.registry, self.services.now());
        let mut sweeper =
            Sweeper { pipeline: self, options, now, swept: Swept::default(), pending: BTreeMap::new() };
        if options.full {
            sweeper.attempt("landing", Sweeper::list_landing);
        }
        for tenant in Tenant::all(registry)? {
            let id = &tenant.tenant_id;
            if options.full {
                sweeper.attempt(id, |sweeper| sweeper.list_raw(&tenant));
            }
            sweeper.attempt(id, |sweeper| {
                let late = self.raise_overdue(&tenant)?;
                sweeper.swept.overdue_datasets.extend(late.iter().map(|name| format!("{id}/{name}")));
                Ok(())
            });
            for open in registry.all::<Open>(&Open::all_of(id))? {
                sweeper.attempt(id, |sweeper| if may_restart(id)? { sweeper.open(&open) } else { Ok(()) });
            }
        }
        for landed in registry.all::<Landed>(&Landed::all())? {
            let id = &landed.landing.tenant_id;
            sweeper.attempt(id, |sweeper| if may_restart(id)? { sweeper.landed(&landed) } else { Ok(()) });
        }
        self.forget_old_refusals()?;
        Ok(Swept { unfinished_purges: self.confirm_purges()?, ..sweeper.swept })
    }
}

impl Sweeper<'_> {
    fn attempt(&mut self, subject: impl fmt::Display, work: impl FnOnce(&mut Self) -> Result<()>) {
        if let Err(error) = work(self) {
            self.swept.errors.push(format!("{subject}: {error}"));
        }
    }

    fn is_stalled(&self, since: Timestamp) -> bool {
        self.options.patience.is_zero() || self.now.duration_since(since) >= self.options.patience
    }

    fn is_overdue(&self, since: Timestamp) -> bool {
        self.now.duration_since(since) >= self.pipeline.services.settings.approval_alarm
    }

    fn open(&mut self, open: &Open) -> Result<()> {
        let tenant = &open.tenant_id;
        self.swept.open += u64::from(
            open.state != WorkState::Resting && matches!(open.work, Work::Upload(_) | Work::Batch(_)),
        );
        match (&open.work, &open.state) {
            (Work::Schema(id), _) => {
                self.pipeline.onboarding.announce(id).and_then(|()| self.pipeline.onboarding.follow_up(id))
            }
            (Work::Upload(upload), WorkState::Parked(version)) => self.parked(open, upload, version),
            (Work::Upload(upload), WorkState::Held) => {
                self.swept
                    .overdue_approvals
                    .extend(self.is_overdue(open.since).then(|| format!("{tenant}/{upload}")));
                Ok(())
            }
            (Work::Batch(_), WorkState::Resting) if self.pipeline.etl.warehouse.is_none() => Ok(()),
            (Work::Batch(batch), WorkState::Resting) => self.restart_batch(tenant, batch),
            _ if !self.is_stalled(open.since) => Ok(()),
            (Work::Upload(upload), _) => self.restart_upload(tenant, upload),
            (Work::Batch(batch), _) => self.restart_batch(tenant, batch),
            (Work::Rebuild(_), _) => self.pipeline.etl.finish_rebuild(open),
        }
    }

    fn parked(&mut self, open: &Open, upload: &UploadId, id: &SchemaKey) -> Result<()> {
        let (onboarding, name) =
            (&self.pipeline.onboarding, format!("{}/{}/{}", id.tenant_id, id.dataset, id.schema_version));
        if !self.pending.contains_key(&name) {
            let version = onboarding.version(id)?;
            if version
                .as_ref()
                .is_some_and(|v| v.status == SchemaStatus::Pending && self.is_overdue(v.created_at_utc))
            {
                self.swept.overdue_approvals.push(name.clone());
            }
            self.pending.insert(name.clone(), version);
        }
        let Some(version) =
            self.pending[&name].as_ref().filter(|version| version.status != SchemaStatus::Pending)
        else {
            return Ok(());
        };
        if self.is_stalled(version.audit.last().map_or(open.since, |audit| audit.at_utc.max(open.since))) {
            return self.restart_upload(&id.tenant_id, upload);
        }
        onboarding
            .release(&Upload::require(&self.pipeline.services.registry, &id.tenant_id, upload)?, version)
    }

    /// Counts a restart in the record at `key`. None if the record needs none, or has had them all.
    fn count_restart<R: Record>(
        &mut self,
        name: String,
        key: &fleet_store::Key,
        restarts: impl Fn(&mut R) -> Option<&mut u32>,
    ) -> Result<Option<R>> {
        let counted = self.pipeline.services.registry.transact(|transaction| {
            let Some(mut record) = transaction.get::<R>(key)? else { return Ok(None) };
            let Some(count) = restarts(&mut record) else { return Ok(None) };
            if *count >= MOST_RESTARTS {
                return Ok(Some(None));
            }
            *count += 1;
            transaction.put(&record);
            Ok(Some(Some(record)))
        })?;
        match counted {
            Some(Some(_)) => self.swept.restarted.push(name),
            Some(None) => self.swept.stalled.push(name),
            None => {}
        }
        Ok(counted.flatten())
    }

    fn restart_upload(&mut self, tenant: &TenantId, id: &UploadId) -> Result<()> {
        let (onboarding, retries_faults) = (&self.pipeline.onboarding, self.options.retries_faults);
        onboarding.file_refusal(&Upload::require(&self.pipeline.services.registry, tenant, id)?.landing)?;
        let upload = self.count_restart(
            format!("{tenant}/{id}"),
            &Upload::key_of(tenant, id),
            |upload: &mut Upload| {
                let is_open = upload.status.is_undecided();
                (is_open && (retries_faults || upload.fault.is_none())).then_some(&mut upload.restarts)
            },
        )?;
        upload.map_or(Ok(()), |upload| {
            onboarding.start(&upload.landing, Cause::Restart { count: upload.restarts, at: self.now })
        })
    }

    fn restart_batch(&mut self, tenant: &TenantId, id: &BatchId) -> Result<()> {
        let retries_faults = self.options.retries_faults;
        let batch = self.count_restart(
            format!("{tenant}/{id}"),
            &EtlBatch::key_of(tenant, id),
            |batch: &mut EtlBatch| {
                if batch.resting {
                    batch.request(None);
                }
                (!batch.is_settled() && (retries_faults || batch.fault.is_none()))
                    .then_some(&mut batch.restarts)
            },
        )?;
        batch.map_or(Ok(()), |batch| self.pipeline.etl.start(&batch))
    }

    fn landed(&mut self, landed: &Landed) -> Result<()> {
        let (Pipeline { services, onboarding, .. }, landing) = (self.pipeline, &landed.landing);
        let name = format!("{}/{}", landing.tenant_id, landing.upload_id);
        if !self.is_stalled(landed.since) || Tombstone::exists(&services.registry, &landing.tenant_id)? {
            return Ok(());
        }
        if services.objects.head(&landing.manifest())?.is_some() {
            let now = self.now;
            let retries_faults = self.options.retries_faults;
            let restarted = self.count_restart(name, &landed.key(), |landed: &mut Landed| {
                landed.since = now;
                (retries_faults || landed.fault.is_none()).then_some(&mut landed.restarts)
            })?;
            return restarted.map_or(Ok(()), |landed| {
                onboarding.start(landing, Cause::Restart { count: landed.restarts, at: now })
            });
        }
        if self.now.duration_since(landed.since) < MANIFEST_WAIT {
            return Ok(());
        }
        let upload: Option<Upload> = services.registry.get(&Upload::key_at(landing))?;
        if upload.is_some_and(|upload| upload.landing == *landing)
            || services.objects.first(&landing.root(), 1)?.is_empty()
        {
            return services.registry.delete(&landed.key());
        }
        let refusal = MissingUploadManifest.because(format!(
            "Files arrived more than a day ago, but {} never did. Upload it, and the package is processed.",
            paths::UPLOAD_MANIFEST
        ));
        onboarding.turn_away(landing, refusal, landing.quarantine_apart())?;
        self.swept.missing_manifests.push(name);
        // A manifest that landed just now would have lost its note.
        self.pipeline.trigger(&landing.manifest()).map(drop)
    }

    fn list_landing(&mut self) -> Result<()> {
        let (pipeline, registry) = (self.pipeline, &self.pipeline.services.registry);
        let mut last: Option<(Landing, bool)> = None;
        pipeline.services.objects.each(paths::LANDING, |object| {
            if let Ok((landing, _)) = Landing::parse(&object.key) {
                if last.as_ref().is_none_or(|(known, _)| *known != landing) {
                    let upload: Option<Upload> = registry.get(&Upload::key_at(&landing))?;
                    let is_settled = upload
                        .is_some_and(|upload| upload.landing == landing && upload.package.is_some())
                        || registry.get::<TurnedAway>(&TurnedAway::key_of(&landing))?.is_some_and(|turned| {
                            turned.refusal.code != MissingUploadManifest || object.key != landing.manifest()
                        });
                    last = Some((landing, is_settled));
                }
                if last.as_ref().is_some_and(|(_, is_settled)| *is_settled) {
                    return Ok(());
                }
            }
            self.swept.strays += u64::from(pipeline.trigger(&object.key)? == Triggered::Stray);
            Ok(())
        })
    }

    fn list_raw(&mut self, tenant: &Tenant) -> Result<()> {
        let (pipeline, prefix) =
            (self.pipeline, paths::tenant_zone("raw", &tenant.company_id, &tenant.tenant_id));
        pipeline.services.objects.each(&prefix, |object| match paths::Batch::parse(&object.key) {
            Ok((batch, paths::RAW_MANIFEST)) if batch.source_type != SourceType::fleet() => {
                pipeline.trigger(&object.key).map(drop)
            }
            Ok((_, paths::RETRACTION)) => pipeline.trigger(&object.key).map(drop),
            _ => Ok(()),
        })
    }
}
