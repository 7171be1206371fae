//! Takes one turn at an execution: it runs stages, as Step Functions would, until the execution ends or must
//! wait.
//!
//! - A turn holds the tenant's lock throughout, and first checks that the execution is still queued. No two
//!   processes can therefore run the same execution at once, or run one that has ended.
//! - An attempt is counted before it starts, and is uncounted when it ends in any orderly way. What stays in
//!   the count is the attempts that took their process with them, which are called crashes.
//! - Reaching a further stage resets the count. At `MAX_CRASHES` the execution is set aside.
//! - A failed execution leaves the queue only if its failure has been recorded and is not an outage.

use std::time::Duration;

use fleet_model::stage::{CaughtError, Failure, Outcome};
use fleet_pipeline::routing::Position;
use fleet_store::{Error, Result};

use crate::execution::{Execution, MAX_CRASHES};
use crate::home::Home;
use crate::locks::WorkKind;
use crate::queue::Attempts;

/// A stage that meets an outage is tried this often, with no pause. The retries are for a file that was still
/// being written, and waiting would not mend a broken disk.
const MAX_TRIES_PER_STAGE: usize = 3;

pub enum TurnOutcome {
    Ended,
    /// A stage has asked to be run again after a pause.
    Waiting {
        position: Position,
        pause: Duration,
    },
    /// Nothing was run, because someone else holds the tenant's lock.
    TenantIsBusy,
    /// Nothing was run, because the execution has crashed more often than the scheduler knew when it chose
    /// it.
    CrashedBefore {
        crashes: u32,
    },
    /// A stage or the turn itself has failed. The execution stays in the queue after an outage, and if the failure
    /// could not be recorded.
    Failed(Box<Failure>),
}

/// Runs stages until the execution ends, fails, or asks to wait. `on_stage` is called as each stage begins.
pub fn take_turn(home: &Home, execution: &Execution, on_stage: &dyn Fn(&Position)) -> TurnOutcome {
    match try_turn(home, execution, on_stage) {
        Ok(outcome) => outcome,
        Err(error) => TurnOutcome::Failed(failure_at(execution.position.clone(), &error)),
    }
}

fn try_turn(home: &Home, execution: &Execution, on_stage: &dyn Fn(&Position)) -> Result<TurnOutcome> {
    let name = execution.name.as_str();
    let Some(_lock) = home.locks.try_lock_tenant(WorkKind::Executions, execution.tenant.as_ref())? else {
        return Ok(TurnOutcome::TenantIsBusy);
    };
    if !home.queue.is_queued(name)? {
        return Ok(TurnOutcome::Ended);
    }

    let attempts = match home.queue.attempts(name)? {
        Some(attempts) => attempts,
        None => Attempts { furthest: execution.position.clone(), unfinished: 0, failed: false },
    };
    if attempts.unfinished >= MAX_CRASHES {
        return set_aside(home, name, attempts.furthest);
    }
    if attempts.unfinished > execution.crashes {
        return Ok(TurnOutcome::CrashedBefore { crashes: attempts.unfinished });
    }

    let attempt = Attempt { home, name, position: execution.position.clone(), history: attempts };
    attempt.run(on_stage)
}

/// Ends an execution that keeps crashing, with a fault on its upload.
fn set_aside(home: &Home, name: &str, position: Position) -> Result<TurnOutcome> {
    let cause = format!(
        "the process ended {MAX_CRASHES} times during this stage, so the upload is set aside; `fleet replay` tries it again"
    );
    let failure = failure_at(position, &Error::Fault(cause));
    fleet_pipeline::record_failure(&home.pipeline, &failure)?;
    home.queue.end(name)?;
    Ok(TurnOutcome::Failed(failure))
}

fn failure_at(position: Position, error: &Error) -> Box<Failure> {
    let error = CaughtError { error: error.name().into(), cause: Some(error.to_string()) };
    Box::new(Failure { stage: position.stage, message: position.message, error })
}

/// One attempt at an execution, which is made under the tenant's lock.
struct Attempt<'a> {
    home: &'a Home,
    name: &'a str,
    position: Position,
    history: Attempts,
}

/// Why an attempt that did not fail has stopped running stages.
enum Stop {
    ExecutionEnded,
    Wait(Duration),
}

impl Attempt<'_> {
    fn run(mut self, on_stage: &dyn Fn(&Position)) -> Result<TurnOutcome> {
        self.history.unfinished += 1;
        self.history.failed = false;
        self.save_history()?;

        let result = self.run_stages(on_stage);
        self.history.unfinished -= 1;

        match result {
            Ok(Stop::ExecutionEnded) => {
                self.home.queue.end(self.name)?;
                Ok(TurnOutcome::Ended)
            }
            Ok(Stop::Wait(pause)) => {
                self.save_history()?;
                Ok(TurnOutcome::Waiting { position: self.position, pause })
            }
            Err(error) => Ok(self.fail(&error)),
        }
    }

    fn run_stages(&mut self, on_stage: &dyn Fn(&Position)) -> Result<Stop> {
        loop {
            if self.position.stage > self.history.furthest.stage {
                // Crashes in earlier stages no longer count, so this attempt is the only unfinished one.
                self.history = Attempts { furthest: self.position.clone(), unfinished: 1, failed: false };
                self.save_history()?;
            }

            on_stage(&self.position);
            let outcome = run_stage_with_retries(self.home, &self.position)?;
            let Some((next, seconds)) = self.position.after(&outcome) else {
                return Ok(Stop::ExecutionEnded);
            };

            self.position = next;
            if matches!(outcome, Outcome::Wait { .. }) {
                return Ok(Stop::Wait(Duration::from_secs(seconds.into())));
            }
        }
    }

    fn fail(mut self, error: &Error) -> TurnOutcome {
        let failure = failure_at(self.position.clone(), error);
        let recorded = fleet_pipeline::record_failure(&self.home.pipeline, &failure);
        self.history.failed = recorded.is_ok();

        // An error from either write is ignored: the execution then stays queued, and the stage's own error
        // says more about the cause.
        let is_outage = matches!(error, Error::Outage(_));
        if recorded.is_ok() && !is_outage {
            self.home.queue.end(self.name).ok();
        } else {
            self.save_history().ok();
        }
        TurnOutcome::Failed(failure)
    }

    fn save_history(&self) -> Result<()> {
        self.home.queue.save_attempts(self.name, &self.history)
    }
}

fn run_stage_with_retries(home: &Home, position: &Position) -> Result<Outcome> {
    let mut tries = 1;
    loop {
        let result = fleet_pipeline::run_stage(&home.pipeline, position.stage, &position.message);
        match result {
            Err(Error::Outage(_)) if tries < MAX_TRIES_PER_STAGE => tries += 1,
            result => return result,
        }
    }
}
