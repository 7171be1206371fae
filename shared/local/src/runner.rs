//! What a command does to an embedded home: it takes in new objects, runs executions, sweeps, and sends events.

use std::collections::{BTreeMap, BTreeSet};

use fleet_model::stage::Failure;
use fleet_model::{TenantId, paths};
use fleet_pipeline::{Sweep, Swept};
use fleet_store::Result;
use fleet_store::records::{Event, Letter};
use jiff::SignedDuration;

use crate::Home;
use crate::locks::{Duty, TenantLock};
use crate::scheduler::{News, Progress, Scheduler, Scope};

#[derive(Debug, Default)]
pub struct Ran {
    /// The key that each execution began with.
    pub keys: Vec<String>,
    pub failures: Vec<Failure>,
    /// What could not be read or sent. The rest went on.
    pub errors: Vec<String>,
    /// Keys in landing that are in no package.
    pub strays: Vec<String>,
    pub swept: Swept,
}

impl Ran {
    /// For a sweep whose executions run elsewhere.
    pub fn of(swept: Swept) -> Self {
        Self { swept, ..Self::default() }
    }

    fn note(&mut self, news: News) {
        match news {
            News::Found(key) => self.keys.push(key),
            News::Failed(failure) => self.failures.push(*failure),
            News::Error(error) => self.errors.push(error),
        }
    }
}

/// A fault is left for `fleet sweep` or a replay.
pub(crate) fn routine_sweep() -> Sweep {
    Sweep { retries_faults: false, ..Sweep::default() }
}

impl Home {
    /// Processes what has landed, and whatever an earlier run left unfinished.
    pub fn run(&self, progress: Progress) -> Result<Ran> {
        self.run_and_sweep(routine_sweep(), progress)
    }

    pub fn run_and_sweep(&self, sweep: Sweep, progress: Progress) -> Result<Ran> {
        let mut ran = self.take_in()?;
        let mut scheduler = Scheduler::for_command(self);
        scheduler.run(Scope::Everyone, progress, &mut |news| ran.note(news))?;
        ran.swept = self.sweep_idle_tenants(sweep)?;
        scheduler.run(Scope::Everyone, progress, &mut |news| ran.note(news))?;
        self.tell_everyone(&mut ran)?;
        Ok(ran)
    }

    /// The same, for a command that waits for one tenant's upload.
    pub fn run_for(&self, tenant: &TenantId, progress: Progress) -> Result<Ran> {
        let ran = self.take_in()?;
        self.run_own_first(&BTreeSet::from([tenant.clone()]), Some(routine_sweep()), ran, progress)
    }

    /// Runs the executions that a command has started, and looks for nothing new.
    pub fn finish(&self, progress: Progress) -> Result<Ran> {
        self.run_own_first(&self.database.tenants_started_for(), None, Ran::default(), progress)
    }

    fn take_in(&self) -> Result<Ran> {
        self.folder.clear_scratch()?;
        let mut arrivals = self.find_new_objects([paths::LANDING, paths::RAW])?;
        self.raise_events(&mut arrivals)?;
        Ok(Ran { strays: arrivals.strays, errors: arrivals.errors, ..Ran::default() })
    }

    /// Other tenants' work follows, unless a server sees to it.
    fn run_own_first(
        &self,
        own: &BTreeSet<TenantId>,
        sweep: Option<Sweep>,
        mut ran: Ran,
        progress: Progress,
    ) -> Result<Ran> {
        let mut scheduler = Scheduler::for_command(self);
        scheduler.run(Scope::Only(own), progress, &mut |news| ran.note(news))?;
        if self.is_served()? {
            ran.errors.extend(self.send_events()?);
            return Ok(ran);
        }
        scheduler.run(Scope::Untroubled, progress, &mut |news| ran.note(news))?;
        if let Some(sweep) = sweep {
            ran.swept = self.sweep_idle_tenants(sweep)?;
            scheduler.run(Scope::Untroubled, progress, &mut |news| ran.note(news))?;
        }
        self.tell_everyone(&mut ran)?;
        Ok(ran)
    }

    /// Where a tenant has nothing running and nothing queued, whatever is still open has stalled.
    pub(crate) fn sweep_idle_tenants(&self, sweep: Sweep) -> Result<Swept> {
        let _home = self.lock_shared()?;
        let mut held: Option<(TenantId, Option<TenantLock>)> = None;
        // The sweep's own restarts do not make a tenant busy.
        let mut was_idle: BTreeMap<TenantId, bool> = BTreeMap::new();
        let mut may_restart = |tenant: &TenantId| {
            if held.as_ref().is_none_or(|(holder, _)| holder != tenant) {
                held = Some((tenant.clone(), self.try_lock_tenant(Duty::Executions, Some(tenant))?));
            }
            if !matches!(held, Some((_, Some(_)))) {
                return Ok(false);
            }
            if !was_idle.contains_key(tenant) {
                was_idle.insert(tenant.clone(), !self.database.has_work_for(tenant)?);
            }
            Ok(was_idle[tenant])
        };
        self.pipeline.sweep_where(Sweep { patience: SignedDuration::ZERO, ..sweep }, &mut may_restart)
    }

    fn tell_everyone(&self, ran: &mut Ran) -> Result<()> {
        ran.errors.extend(self.send_events()?);
        ran.errors.extend(self.deliver(false)?);
        Ok(())
    }

    /// Empties the outbox. Returns an error for each tenant whose events could not be sent.
    pub(crate) fn send_events(&self) -> Result<Vec<String>> {
        self.for_each_tenant_with(Event::PARTITION, Duty::Events, |tenant| {
            self.pipeline.send_events(tenant, self, SignedDuration::MIN)
        })
    }

    /// Tries the letters to customers that are due or, if `is_eager`, all. Returns errors in the same way.
    pub fn deliver(&self, is_eager: bool) -> Result<Vec<String>> {
        self.for_each_tenant_with(Letter::PARTITION, Duty::Letters, |tenant| {
            self.pipeline.deliver(tenant, self, is_eager)
        })
    }

    fn for_each_tenant_with(
        &self,
        kind: &str,
        duty: Duty,
        work: impl Fn(&TenantId) -> Result<()>,
    ) -> Result<Vec<String>> {
        let mut errors = Vec::new();
        for tenant in self.tenants_with(kind)? {
            let _lock = self.lock_tenant(duty, Some(&tenant))?;
            if let Err(error) = work(&tenant) {
                errors.push(format!("{tenant}: {error}"));
            }
        }
        Ok(errors)
    }

    /// Those that have an item in a partition that starts with `kind`.
    pub fn tenants_with(&self, kind: &str) -> Result<Vec<TenantId>> {
        Ok(self
            .database
            .partitions(kind)?
            .iter()
            .filter_map(|partition| partition[kind.len()..].parse().ok())
            .collect())
    }
}
