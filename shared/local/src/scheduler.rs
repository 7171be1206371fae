//! Runs the queue's executions on threads of their own, several tenants' at once.

use std::collections::{BTreeSet, HashSet};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use fleet_model::stage::Failure;
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_store::Result;

use crate::Home;
use crate::execution::{Execution, Turn};
use crate::lanes::Lanes;

/// How often the queue is read, and how long a tenant that another process has in hand is left.
const TICK: Duration = Duration::from_millis(100);
/// How long a server leaves an execution that an outage has stopped.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(30);

/// Told of each stage as it begins, with the number of executions that have ended and are known.
pub type Progress<'a> = &'a dyn Fn(&Position, usize, usize);

/// Whose executions are run.
#[derive(Clone, Copy)]
pub(crate) enum Scope<'a> {
    Everyone,
    Only(&'a BTreeSet<TenantId>),
    /// A tenant with an execution that has failed or crashed is left for a command that is meant for it. Its other
    /// executions are left too, since they may be waiting for that one.
    Untroubled,
}

pub(crate) enum News {
    /// An execution that begins with this key has been taken up.
    Found(String),
    Failed(Box<Failure>),
    Error(String),
}

enum Signal {
    Stage(Position),
    Turn(Execution, Turn),
}

pub(crate) struct Scheduler<'a> {
    home: &'a Home,
    /// A server goes on for ever, keeps the pauses that stages ask for, and tries again after an outage.
    is_server: bool,
    lanes: Lanes,
    /// The queued executions that have been taken up. A command takes up none twice.
    known: HashSet<String>,
    found: usize,
    ended: usize,
}

impl<'a> Scheduler<'a> {
    pub fn for_command(home: &'a Home) -> Self {
        Self { home, is_server: false, lanes: Lanes::default(), known: HashSet::new(), found: 0, ended: 0 }
    }

    pub fn for_server(home: &'a Home) -> Self {
        Self { is_server: true, ..Self::for_command(home) }
    }

    /// Returns when nothing in `scope` is left to run, unless this is a server's.
    pub fn run(&mut self, scope: Scope, progress: Progress, tell: &mut dyn FnMut(News)) -> Result<()> {
        let home = self.home;
        let (sender, signals) = mpsc::channel();
        thread::scope(|threads| {
            let mut next_read = Instant::now();
            loop {
                if self.lanes.is_empty() || Instant::now() >= next_read {
                    match self.read_queue(scope, tell) {
                        Err(error) if self.is_server => tell(News::Error(error.to_string())),
                        other => other?,
                    }
                    next_read = Instant::now() + TICK;
                }
                if self.lanes.is_empty() && !self.is_server {
                    return Ok(());
                }
                while let Some(execution) = self.lanes.start_next(Instant::now()) {
                    let sender = sender.clone();
                    threads.spawn(move || {
                        // The receiver outlives every thread, so neither send can fail.
                        let report = |position: &Position| drop(sender.send(Signal::Stage(position.clone())));
                        let turn = home.take_turn(&execution, &report);
                        sender.send(Signal::Turn(execution, turn)).ok();
                    });
                }
                match signals.recv_timeout(TICK) {
                    Ok(Signal::Stage(position)) => progress(&position, self.ended, self.found),
                    Ok(Signal::Turn(execution, turn)) => {
                        // A stage may be waiting for an execution that has been started since.
                        if matches!(turn, Turn::Waits(..))
                            && let Err(error) = self.read_queue(scope, tell)
                        {
                            tell(News::Error(error.to_string()));
                        }
                        self.end_turn(execution, turn, tell);
                    }
                    Err(_) => {}
                }
            }
        })
    }

    fn read_queue(&mut self, scope: Scope, tell: &mut dyn FnMut(News)) -> Result<()> {
        let queue = self.home.database.queued()?;
        // Another process may have ended some.
        let names: HashSet<&String> = queue.iter().map(|queued| &queued.name).collect();
        self.known.retain(|name| names.contains(name));
        self.lanes.retain(|execution| names.contains(&execution.name));
        let troubled = queue.iter().filter(|queued| queued.is_troubled);
        let troubled_tenants: HashSet<Option<TenantId>> = troubled
            .filter_map(|queued| queued.message().ok())
            .map(|message| paths::tenant_of(&message.key))
            .collect();
        for queued in &queue {
            if self.known.contains(&queued.name) {
                continue;
            }
            let message = match queued.message() {
                Ok(message) => message,
                Err(error) => {
                    self.known.insert(queued.name.clone());
                    tell(News::Error(error.to_string()));
                    continue;
                }
            };
            let tenant = paths::tenant_of(&message.key);
            let is_in_scope = match scope {
                Scope::Everyone => true,
                Scope::Only(tenants) => tenant.as_ref().is_some_and(|tenant| tenants.contains(tenant)),
                Scope::Untroubled => !troubled_tenants.contains(&tenant),
            };
            if is_in_scope {
                self.known.insert(queued.name.clone());
                self.found += 1;
                tell(News::Found(message.key.clone()));
                let position = Position::start(message);
                let execution = Execution { name: queued.name.clone(), tenant, position, crashes: 0 };
                self.lanes.push_back(execution, Instant::now());
            }
        }
        Ok(())
    }

    fn end_turn(&mut self, execution: Execution, turn: Turn, tell: &mut dyn FnMut(News)) {
        self.lanes.end_turn(&execution);
        let now = Instant::now();
        match turn {
            Turn::Ended => self.ended += 1,
            Turn::Waits(position, pause) => {
                let due = if self.is_server { now + pause } else { now };
                self.lanes.push_back(Execution { position, ..execution }, due);
            }
            Turn::TenantIsBusy => self.lanes.push_front(execution, now + TICK),
            Turn::HasCrashed(crashes) => self.lanes.push_back(Execution { crashes, ..execution }, now),
            Turn::Failed(failure) => {
                self.ended += 1;
                tell(News::Failed(failure));
                if self.is_server {
                    self.lanes.push_back(execution, now + PAUSE_AFTER_FAILURE);
                }
            }
        }
    }
}
