//! Does what AWS would: raises an event for each new object, and runs the executions one after another.

use std::collections::VecDeque;

use fleet_model::stage::{Caught, Failure, Outcome};
use fleet_model::{TenantId, paths};
use fleet_pipeline::routing::Position;
use fleet_pipeline::{Sweep, Swept, Triggered};
use fleet_store::records::{Event, Letter};
use fleet_store::{Error, Object, Result};
use jiff::SignedDuration;

use crate::Home;

/// A disk does not mend by waiting. These are for a file that was still being written.
const TRIES: usize = 3;

/// Told of each stage as it begins, with the number of executions that have ended and are known.
pub type Progress<'a> = &'a dyn Fn(&Position, usize, usize);

#[derive(Debug, Default)]
pub struct Ran {
    /// The key that each execution began with.
    pub keys: Vec<String>,
    pub failures: Vec<Failure>,
    /// Keys in landing that are in no package.
    pub strays: Vec<String>,
    pub swept: Swept,
    /// The last execution that was taken up. One that an outage stopped waits for the next run.
    last: i64,
}

impl Ran {
    /// For a sweep whose executions run elsewhere.
    pub fn of(swept: Swept) -> Self {
        Self { swept, ..Self::default() }
    }
}

impl Home {
    /// Processes what has landed, and whatever an earlier run left unfinished.
    pub fn run(&self, progress: Progress) -> Result<Ran> {
        self.run_and_sweep(Sweep { retries_faults: false, ..Sweep::default() }, progress)
    }

    pub fn run_and_sweep(&self, sweep: Sweep, progress: Progress) -> Result<Ran> {
        let (_lock, mut ran) = (self.lock()?, Ran::default());
        self.folder.clear_scratch()?;
        for object in self.new_objects()? {
            if self.pipeline.trigger(&object.key)? == Triggered::Stray {
                ran.strays.push(object.key.clone());
            }
            self.database.mark_seen(&object)?;
        }
        self.drain(&mut ran, progress)?;
        // Under the lock nothing else is running, so whatever is still open has stalled.
        if ran.failures.is_empty() {
            ran.swept = self.pipeline.sweep(Sweep { patience: SignedDuration::ZERO, ..sweep })?;
            self.drain(&mut ran, progress)?;
        }
        Ok(ran)
    }

    /// Runs the executions that a command has started, and looks for nothing new.
    pub fn finish(&self, progress: Progress) -> Result<Ran> {
        let (_lock, mut ran) = (self.lock()?, Ran::default());
        self.drain(&mut ran, progress)?;
        Ok(ran)
    }

    /// In the order in which they were stored.
    fn new_objects(&self) -> Result<Vec<Object>> {
        let mut objects = Vec::new();
        let mut note = |object: Object| {
            objects.extend((!self.database.has_seen(&object)?).then_some(object));
            Ok(true)
        };
        self.folder.walk(paths::LANDING, &|_| true, &mut note)?;
        self.folder.walk(paths::RAW, &|key| !key.ends_with("/source_type=fleet/"), &mut note)?;
        objects.sort_by_key(|object| object.modified);
        Ok(objects)
    }

    fn drain(&self, ran: &mut Ran, progress: Progress) -> Result<()> {
        let mut queue = VecDeque::new();
        loop {
            if queue.iter().all(|(_, position): &(i64, Position)| position.message.waits > 0) {
                for (number, message) in self.database.queued(ran.last)? {
                    ran.last = number;
                    ran.keys.push(message.key.clone());
                    queue.push_back((number, Position::start(message)));
                }
            }
            let Some((number, position)) = queue.pop_front() else { break };
            let report =
                |position: &Position| progress(position, ran.keys.len() - queue.len() - 1, ran.keys.len());
            match self.advance(position, &report) {
                Ok(Some(waiting)) => queue.push_back((number, waiting)),
                Ok(None) => self.database.end(number)?,
                Err(stopped) => {
                    let (Position { stage, message }, error) = *stopped;
                    let caught = Caught { error: error.name().into(), cause: Some(error.to_string()) };
                    let failure = Failure { stage, message, error: caught };
                    if self.pipeline.record_failure(&failure).is_ok() && !matches!(error, Error::Outage(_)) {
                        self.database.end(number)?;
                    }
                    ran.failures.push(failure);
                }
            }
        }
        let send = |tenant: TenantId| self.pipeline.send_events(&tenant, self, SignedDuration::MIN);
        self.tenants_with(Event::PARTITION)?.into_iter().try_for_each(send)?;
        self.deliver(false)
    }

    /// Tries the letters to customers that are due or, if `is_eager`, all.
    pub fn deliver(&self, is_eager: bool) -> Result<()> {
        self.tenants_with(Letter::PARTITION)?
            .iter()
            .try_for_each(|tenant| self.pipeline.deliver(tenant, self, is_eager))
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

    /// Runs stages until the execution ends, fails, or asks to wait. Then the rest of the queue goes first.
    fn advance(
        &self,
        mut position: Position,
        report: &dyn Fn(&Position),
    ) -> std::result::Result<Option<Position>, Box<(Position, Error)>> {
        loop {
            report(&position);
            let mut tries = 1..TRIES;
            let outcome = loop {
                match self.pipeline.run_stage(position.stage, &position.message) {
                    Err(Error::Outage(_)) if tries.next().is_some() => {}
                    Err(error) => return Err(Box::new((position, error))),
                    Ok(outcome) => break outcome,
                }
            };
            match (position.after(&outcome), outcome) {
                (Some((next, _)), Outcome::Continue { .. }) => position = next,
                (next, _) => return Ok(next.map(|(waiting, _)| waiting)),
            }
        }
    }
}
