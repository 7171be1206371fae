//! Does a home's work for one command: it takes in new objects, runs executions, sweeps, and sends notices.

use std::collections::BTreeSet;

use fleet_model::stage::Failure;
use fleet_model::{TenantId, paths};
use fleet_service::sweep::{Sweep, Swept};
use fleet_store::Result;

use crate::home::Home;
use crate::progress::OnProgress;
use crate::scheduler::{Role, Scheduler, SchedulerEvent, Scope};
use crate::{new_objects, outbox, sweep};

/// What a command's run has done.
#[derive(Debug, Default)]
pub struct RunReport {
    /// The key that each execution began with.
    pub keys: Vec<String>,
    pub failures: Vec<Failure>,
    /// A message for each thing that could not be read or sent. The rest of the run went on.
    pub errors: Vec<String>,
    /// The keys in landing that are in no package.
    pub strays: Vec<String>,
    pub swept: Swept,
}

impl RunReport {
    /// Reports a sweep whose executions run elsewhere, as they do on AWS.
    pub fn of(swept: Swept) -> Self {
        Self { swept, ..Self::default() }
    }

    fn record(&mut self, event: SchedulerEvent) {
        match event {
            SchedulerEvent::Accepted { key } => self.keys.push(key),
            SchedulerEvent::Failed(failure) => self.failures.push(*failure),
            SchedulerEvent::Error(error) => self.errors.push(error),
        }
    }
}

/// Processes what has landed for any tenant, and whatever an earlier run left unfinished.
pub fn run(home: &Home, progress: OnProgress) -> Result<RunReport> {
    run_and_sweep(home, sweep::routine_options(), progress)
}

/// Does the same as `run`, with a sweep that has the given options.
pub fn run_and_sweep(home: &Home, options: Sweep, progress: OnProgress) -> Result<RunReport> {
    let mut runner = Runner::new(home, progress);
    runner.take_in_new_objects()?;
    runner.run_executions(Scope::AllTenants)?;
    runner.sweep(options)?;
    runner.run_executions(Scope::AllTenants)?;
    runner.send_events()?;
    runner.deliver_notifications()?;
    Ok(runner.report)
}

/// Processes what has landed for one tenant. Other tenants' work follows, unless a server is running.
pub fn run_for_tenant(home: &Home, tenant: &TenantId, progress: OnProgress) -> Result<RunReport> {
    let mut runner = Runner::new(home, progress);
    runner.take_in_new_objects()?;
    let own_tenants = BTreeSet::from([tenant.clone()]);
    runner.run_own_tenants_first(&own_tenants, Some(sweep::routine_options()))?;
    Ok(runner.report)
}

/// Runs the executions that this process has started, and neither looks for new objects nor sweeps.
/// Other tenants' queued executions follow, unless a server is running.
pub fn finish_started(home: &Home, progress: OnProgress) -> Result<RunReport> {
    let mut runner = Runner::new(home, progress);
    let own_tenants = home.queue.started_tenants();
    runner.run_own_tenants_first(&own_tenants, None)?;
    Ok(runner.report)
}

/// The steps of one command's run, each of which adds to the report.
struct Runner<'a> {
    home: &'a Home,
    progress: OnProgress<'a>,
    /// All the steps share one scheduler, so that the command takes up no execution twice.
    scheduler: Scheduler<'a>,
    report: RunReport,
}

impl<'a> Runner<'a> {
    fn new(home: &'a Home, progress: OnProgress<'a>) -> Self {
        Self { home, progress, scheduler: Scheduler::new(home, Role::Command), report: RunReport::default() }
    }

    fn take_in_new_objects(&mut self) -> Result<()> {
        self.home.folder.scratch.remove_abandoned()?;
        let zones = [new_objects::WATCHED_ZONES.as_slice(), &[paths::INBOX]].concat();
        let scan = new_objects::scan(self.home, &zones)?;
        scan.await_quiet();
        let problems = new_objects::trigger(self.home, scan)?;
        self.report.strays.extend(problems.strays);
        self.report.errors.extend(problems.errors);
        Ok(())
    }

    fn run_own_tenants_first(
        &mut self,
        own_tenants: &BTreeSet<TenantId>,
        sweep_options: Option<Sweep>,
    ) -> Result<()> {
        self.run_executions(Scope::Only(own_tenants))?;
        if self.home.locks.is_server_running()? {
            return self.send_events();
        }

        self.run_executions(Scope::UntroubledTenants)?;
        if let Some(options) = sweep_options {
            self.sweep(options)?;
            self.run_executions(Scope::UntroubledTenants)?;
        }
        self.send_events()?;
        self.deliver_notifications()
    }

    fn run_executions(&mut self, scope: Scope) -> Result<()> {
        let report = &mut self.report;
        self.scheduler.run(scope, self.progress, &mut |event| report.record(event))
    }

    fn sweep(&mut self, options: Sweep) -> Result<()> {
        self.report.swept = sweep::sweep_idle_tenants(self.home, options)?;
        Ok(())
    }

    fn send_events(&mut self) -> Result<()> {
        let errors = outbox::send_events(self.home)?;
        self.report.errors.extend(errors);
        Ok(())
    }

    fn deliver_notifications(&mut self) -> Result<()> {
        let errors = outbox::deliver_due_notifications(self.home)?;
        self.report.errors.extend(errors);
        Ok(())
    }
}
