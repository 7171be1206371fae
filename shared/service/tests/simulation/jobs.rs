//! Does what S3, SQS, Step Functions, the customers and the operators do, one step at a time.

use fleet_model::stage::{CaughtError, Failure};
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_service::notify::Attempt;
use fleet_service::sweep::Sweep;
use fleet_service::{notify, purge, sweep, tenants};
use fleet_store::records::{SchemaStatus, SchemaVersion, Tombstone};
use fleet_store::{Error, Result};
use jiff::SignedDuration;

use crate::operator::{ActionOutcome, Operator, actor};
use crate::ports::Ports;
use crate::scenario::{Action, Scenario, schema_key, tenant_id};
use crate::world::World;

const RETRY_SECONDS: u32 = 2;

/// The words by which publish reports that the ready package is gone. That fault has no type of its own.
const READY_PACKAGE_GONE: &str = "a replay writes it again";

#[derive(Debug, Clone)]
pub enum Job {
    /// A customer puts one of a package's objects into landing.
    Put {
        package: usize,
        object: usize,
    },
    /// A customer writes one of the contents of a file in the inbox.
    Drop {
        file: usize,
        content: usize,
    },
    /// S3 reports a new object.
    Event {
        key: String,
    },
    /// An execution runs a stage, on which it has already spent `retries`.
    Stage {
        position: Position,
        retries: u32,
    },
    /// An execution gives up on a stage.
    RecordFailure(Failure),
    Operate {
        tenant: usize,
        action: Action,
    },
    Sweep {
        full: bool,
    },
}

/// What follows a job.
pub enum Next {
    Nothing,
    After {
        seconds: u32,
        job: Job,
    },
    /// The operator has nothing to act on yet, and tries again once a stage has run.
    Blocked,
}

impl Job {
    pub fn run(&self, scenario: &Scenario, ports: &Ports) -> Next {
        let result = self.attempt(scenario, ports);
        let world: &World = &ports.process().world;
        let is_dead = ports.process().is_dead();

        match result {
            Err(error) if self.may_end_with(&error, world) => Next::Nothing,
            // A killed stage takes its execution with it, so only the sweep can go on.
            _ if is_dead && matches!(self, Self::Stage { .. }) => Next::Nothing,
            _ if is_dead => self.after_failure(world),
            Ok(next) => next,
            Err(Error::Outage(_)) => self.after_failure(world),
            Err(Error::Fault(problem) | Error::Invalid(problem)) => {
                panic!("{self:?} failed for good, though every fault was a passing one: {problem}")
            }
        }
    }

    fn attempt(&self, scenario: &Scenario, ports: &Ports) -> Result<Next> {
        match self {
            Self::Put { package, object } => Ok(put(scenario, &ports.process().world, *package, *object)),
            Self::Drop { file, content } => Ok(drop_file(scenario, &ports.process().world, *file, *content)),
            Self::Event { key } => {
                fleet_pipeline::trigger(&ports.pipeline(), key)?;
                Ok(Next::Nothing)
            }
            Self::Stage { position, .. } => run_stage(ports, position),
            Self::RecordFailure(failure) => {
                fleet_pipeline::record_failure(&ports.pipeline(), failure)?;
                Ok(Next::Nothing)
            }
            Self::Operate { tenant, action } => {
                match Operator::new(ports, scenario, *tenant).perform(action)? {
                    ActionOutcome::Done => Ok(Next::Nothing),
                    ActionOutcome::TooEarly => Ok(Next::Blocked),
                }
            }
            Self::Sweep { full } => {
                run_sweep(ports, Sweep { full: *full, ..Sweep::default() })?;
                Ok(Next::Nothing)
            }
        }
    }

    /// Whether this is one of the lasting errors that a sound Fleet may give.
    fn may_end_with(&self, error: &Error, world: &World) -> bool {
        // In a bucket without versions, a late run under an earlier revision overwrites the ready package. The
        // sweep's restart writes it again.
        if let Error::Fault(problem) = error
            && problem.contains(READY_PACKAGE_GONE)
            && !world.memory.is_versioned
        {
            return true;
        }

        // A purge takes away what the work under way needs.
        let is_lasting = matches!(error, Error::Fault(_) | Error::Invalid(_));
        is_lasting && self.tenant_it_needs().is_some_and(|tenant| is_purged(world, &tenant))
    }

    /// The tenant whose purge can make this job fail.
    fn tenant_it_needs(&self) -> Option<TenantId> {
        match self {
            Self::Event { key } => paths::tenant_of(key),
            Self::Stage { position, .. } => paths::tenant_of(&position.message.key),
            Self::RecordFailure(failure) => paths::tenant_of(&failure.message.key),
            Self::Put { .. }
            | Self::Drop { .. }
            | Self::Sweep { .. }
            | Self::Operate { action: Action::Purge, .. } => None,
            Self::Operate { tenant, .. } => Some(tenant_id(*tenant)),
        }
    }

    /// Decides whether a job that met an outage, or was killed, is tried again.
    fn after_failure(&self, world: &World) -> Next {
        match self {
            Self::Stage { position, retries: 0 } => {
                let job = Self::Stage { position: position.clone(), retries: 1 };
                Next::After { seconds: RETRY_SECONDS, job }
            }
            Self::Stage { position, .. } => {
                let error = CaughtError { error: "Fleet.Outage".into(), cause: None };
                let failure = Failure { stage: position.stage, message: position.message.clone(), error };
                Next::After { seconds: 0, job: Self::RecordFailure(failure) }
            }
            Self::RecordFailure(_) | Self::Sweep { .. } => Next::Nothing,
            // An operator who sees the command fail may well think that it worked, if the status says so.
            Self::Operate { tenant, action: Action::Approve(version) | Action::Reject(version) }
                if is_decided(world, *tenant, *version) =>
            {
                Next::Nothing
            }
            Self::Operate { action: Action::Rebuild { is_retried: false }, .. } => Next::Nothing,
            Self::Put { .. } | Self::Drop { .. } | Self::Event { .. } | Self::Operate { .. } => {
                Next::After { seconds: RETRY_SECONDS, job: self.clone() }
            }
        }
    }
}

fn is_purged(world: &World, tenant: &TenantId) -> bool {
    Tombstone::exists(&world.direct_registry(), tenant).unwrap()
}

fn is_decided(world: &World, tenant: usize, version: usize) -> bool {
    let key = SchemaVersion::key_of(&schema_key(tenant, version));
    let record: Option<SchemaVersion> = world.direct_registry().get(&key).unwrap();
    record.is_some_and(|record| record.status != SchemaStatus::Pending)
}

fn put(scenario: &Scenario, world: &World, package: usize, object: usize) -> Next {
    // The customer's credentials end with the purge.
    if is_purged(world, &tenant_id(scenario.packages[package].tenant)) {
        return Next::Nothing;
    }
    let objects = scenario.packages[package].objects();
    world.memory.put_unchecked(&objects[object].key, &objects[object].bytes);

    // The pause is drawn after the last object too, and the pinned seeds depend on that.
    let seconds = world.state().random.choice([0, 0, 0, 1, 400]).unwrap();
    if object + 1 == objects.len() {
        return Next::Nothing;
    }
    Next::After { seconds, job: Job::Put { package, object: object + 1 } }
}

fn drop_file(scenario: &Scenario, world: &World, file: usize, content: usize) -> Next {
    if is_purged(world, &tenant_id(0)) {
        return Next::Nothing;
    }
    let dropped = &scenario.dropped_files[file];
    world.memory.put_unchecked(&dropped.key(), dropped.contents[content].csv().as_bytes());
    if content + 1 == dropped.contents.len() {
        return Next::Nothing;
    }
    let seconds = world.state().random.choice([0, 0, 1, 400]).unwrap();
    Next::After { seconds, job: Job::Drop { file, content: content + 1 } }
}

fn run_stage(ports: &Ports, position: &Position) -> Result<Next> {
    let outcome = fleet_pipeline::run_stage(&ports.pipeline(), position.stage, &position.message)?;
    match position.after(&outcome) {
        Some((position, seconds)) => Ok(Next::After { seconds, job: Job::Stage { position, retries: 0 } }),
        None => Ok(Next::Nothing),
    }
}

fn run_sweep(ports: &Ports, options: Sweep) -> Result<()> {
    let fleet = ports.fleet();
    let swept = sweep::sweep(&fleet, options)?;
    assert_eq!(swept.stalled, Vec::<String>::new(), "the sweep gave up");

    for tenant in tenants::all(&fleet)? {
        notify::send_events(&fleet, &tenant.tenant_id, ports, SignedDuration::ZERO)?;
        notify::deliver(&fleet, &tenant.tenant_id, ports, Attempt::Due)?;
    }

    // The runbook tells the operator to run an unfinished purge again.
    for tenant in &swept.unfinished_purges {
        purge::purge(&fleet, tenant, &actor())?;
    }
    Ok(())
}
