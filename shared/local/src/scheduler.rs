//! Runs the queue's executions on threads of their own, for several tenants at once.
//!
//! - The queue is the only record of what is left to do. The scheduler reads it again and again, because
//!   other processes start and end executions too.
//! - Only the thread that calls `run` changes the scheduler. A worker thread takes one turn at one execution,
//!   and reports back over a channel.
//! - An execution that has been accepted is either in its lane or with one worker, never both. It is not
//!   accepted again while it stays in the queue, so a command leaves one that has failed and comes to an end.
//! - `lanes.rs` orders the turns within this process. The tenant's lock, which each turn takes, keeps
//!   processes apart.

use std::collections::{BTreeSet, HashSet};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use fleet_model::stage::{Failure, Message};
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_store::Result;

use crate::execution::Execution;
use crate::home::Home;
use crate::lanes::Lanes;
use crate::progress::{OnProgress, Progress};
use crate::queue::QueuedExecution;
use crate::turn::{TurnOutcome, take_turn};

/// How often the queue is read, and how long a tenant is left alone when another process holds its lock.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// How long a server waits before it tries again an execution that an outage has stopped.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A command skips the pauses that stages ask for, and returns when nothing is left to run.
    Command,
    /// A server keeps those pauses, tries again after an outage, and never returns.
    Server,
}

/// Says whose executions are run.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    AllTenants,
    Only(&'a BTreeSet<TenantId>),
    /// A tenant with an execution that has failed or crashed is left to a command that is meant for that
    /// tenant. Its other executions are left too, because they may be waiting for the troubled one.
    UntroubledTenants,
}

/// What the scheduler tells its caller.
pub enum SchedulerEvent {
    /// The scheduler will run an execution that begins with this key.
    Accepted {
        key: String,
    },
    Failed(Box<Failure>),
    Error(String),
}

/// What a worker thread tells the scheduler.
enum WorkerSignal {
    StageBegan(Position),
    TurnEnded(Execution, TurnOutcome),
}

pub struct Scheduler<'a> {
    home: &'a Home,
    role: Role,
    lanes: Lanes,
    /// The names of the queued executions that have been accepted, or reported as unreadable.
    known_names: HashSet<String>,
    accepted_count: usize,
    ended_count: usize,
}

impl<'a> Scheduler<'a> {
    pub fn new(home: &'a Home, role: Role) -> Self {
        Self {
            home,
            role,
            lanes: Lanes::default(),
            known_names: HashSet::new(),
            accepted_count: 0,
            ended_count: 0,
        }
    }

    /// Runs the executions in `scope`. For a command, it returns when none is left.
    pub fn run(
        &mut self,
        scope: Scope,
        progress: OnProgress,
        notify: &mut dyn FnMut(SchedulerEvent),
    ) -> Result<()> {
        let home = self.home;
        let (sender, signals) = mpsc::channel();
        thread::scope(|threads| {
            let mut next_read = Instant::now();
            loop {
                if self.lanes.is_empty() || Instant::now() >= next_read {
                    if let Err(error) = self.read_queue(scope, notify) {
                        match self.role {
                            Role::Command => return Err(error),
                            Role::Server => notify(SchedulerEvent::Error(error.to_string())),
                        }
                    }
                    next_read = Instant::now() + POLL_INTERVAL;
                }
                if self.lanes.is_empty() && self.role == Role::Command {
                    return Ok(());
                }

                while let Some(execution) = self.lanes.start_next(Instant::now()) {
                    let sender = sender.clone();
                    threads.spawn(move || run_worker(home, execution, &sender));
                }

                if let Ok(signal) = signals.recv_timeout(POLL_INTERVAL) {
                    self.handle_signal(signal, scope, progress, notify);
                }
            }
        })
    }

    fn handle_signal(
        &mut self,
        signal: WorkerSignal,
        scope: Scope,
        progress: OnProgress,
        notify: &mut dyn FnMut(SchedulerEvent),
    ) {
        match signal {
            WorkerSignal::StageBegan(position) => {
                progress(&Progress {
                    position: &position,
                    ended: self.ended_count,
                    found: self.accepted_count,
                });
            }
            WorkerSignal::TurnEnded(execution, outcome) => {
                // The stage may be waiting for an execution that was started after the queue was last read.
                // Reading the queue now puts that execution ahead of the waiting one.
                if matches!(outcome, TurnOutcome::Waiting { .. })
                    && let Err(error) = self.read_queue(scope, notify)
                {
                    notify(SchedulerEvent::Error(error.to_string()));
                }
                self.end_turn(execution, outcome, notify);
            }
        }
    }

    /// Brings the lanes up to date with the queue.
    fn read_queue(&mut self, scope: Scope, notify: &mut dyn FnMut(SchedulerEvent)) -> Result<()> {
        let queue = self.home.queue.list()?;
        self.forget_ended(&queue);
        let troubled_tenants = troubled_tenants(&queue);

        for queued in &queue {
            if self.known_names.contains(&queued.name) {
                continue;
            }
            let message = match queued.message() {
                Ok(message) => message,
                Err(error) => {
                    self.known_names.insert(queued.name.clone());
                    notify(SchedulerEvent::Error(error.to_string()));
                    continue;
                }
            };

            let tenant = paths::tenant_of(&message.key);
            let is_in_scope = match scope {
                Scope::AllTenants => true,
                Scope::Only(tenants) => tenant.as_ref().is_some_and(|tenant| tenants.contains(tenant)),
                Scope::UntroubledTenants => !troubled_tenants.contains(&tenant),
            };
            if is_in_scope {
                notify(SchedulerEvent::Accepted { key: message.key.clone() });
                self.accept(&queued.name, tenant, message);
            }
        }
        Ok(())
    }

    /// Forgets the executions that have left the queue, some of which another process may have ended.
    fn forget_ended(&mut self, queue: &[QueuedExecution]) {
        let queued_names: HashSet<&String> = queue.iter().map(|queued| &queued.name).collect();
        self.known_names.retain(|name| queued_names.contains(name));
        self.lanes.retain(|execution| queued_names.contains(&execution.name));
    }

    fn accept(&mut self, name: &str, tenant: Option<TenantId>, message: Message) {
        self.known_names.insert(name.to_owned());
        self.accepted_count += 1;
        let execution =
            Execution { name: name.to_owned(), tenant, position: Position::start(message), crashes: 0 };
        self.lanes.push_back(execution, Instant::now());
    }

    fn end_turn(
        &mut self,
        execution: Execution,
        outcome: TurnOutcome,
        notify: &mut dyn FnMut(SchedulerEvent),
    ) {
        self.lanes.end_turn(&execution);
        let now = Instant::now();
        match outcome {
            TurnOutcome::Ended => self.ended_count += 1,
            TurnOutcome::Waiting { position, pause } => {
                let due = match self.role {
                    Role::Command => now,
                    Role::Server => now + pause,
                };
                self.lanes.push_back(Execution { position, ..execution }, due);
            }
            TurnOutcome::TenantIsBusy => self.lanes.push_front(execution, now + POLL_INTERVAL),
            TurnOutcome::CrashedBefore { crashes } => {
                self.lanes.push_back(Execution { crashes, ..execution }, now)
            }
            TurnOutcome::Failed(failure) => {
                self.ended_count += 1;
                notify(SchedulerEvent::Failed(failure));
                // If the failure has ended the execution, the next reading of the queue takes it out again.
                if self.role == Role::Server {
                    self.lanes.push_back(execution, now + PAUSE_AFTER_FAILURE);
                }
            }
        }
    }
}

/// The scheduler's receiver outlives every worker, so neither send can fail.
fn run_worker(home: &Home, execution: Execution, signals: &Sender<WorkerSignal>) {
    let on_stage = |position: &Position| {
        signals.send(WorkerSignal::StageBegan(position.clone())).ok();
    };
    let outcome = take_turn(home, &execution, &on_stage);
    signals.send(WorkerSignal::TurnEnded(execution, outcome)).ok();
}

/// The set holds `None` if a troubled execution's key names no tenant.
fn troubled_tenants(queue: &[QueuedExecution]) -> HashSet<Option<TenantId>> {
    let mut tenants = HashSet::new();
    for queued in queue {
        if queued.is_troubled
            && let Ok(message) = queued.message()
        {
            tenants.insert(paths::tenant_of(&message.key));
        }
    }
    tenants
}
