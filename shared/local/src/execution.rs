//! Runs one execution's stages, as Step Functions would, and notices one that keeps ending the process.
//!
//! An attempt is counted before it starts, and the count is taken back when it ends in any orderly way. So what
//! is left in the count is the attempts that took their process with them.

use std::time::Duration;

use fleet_model::TenantId;
use fleet_model::stage::{Caught, Failure, Outcome};
use fleet_pipeline::routing::Position;
use fleet_store::{Error, Result};

use crate::Home;
use crate::locks::Duty;
use crate::queue::Attempts;

/// A disk does not mend by waiting. These are for a file that was still being written.
const TRIES: usize = 3;
/// After this many in one stage, the execution is set aside for an operator.
pub(crate) const MOST_CRASHES: u32 = 3;

#[derive(Debug, Clone)]
pub(crate) struct Execution {
    pub name: String,
    pub tenant: Option<TenantId>,
    pub position: Position,
    /// As far as the scheduler knows.
    pub crashes: u32,
}

impl Execution {
    pub fn is_on_last_attempt(&self) -> bool {
        self.crashes + 1 >= MOST_CRASHES
    }
}

/// How one turn at an execution ended.
pub(crate) enum Turn {
    Ended,
    Waits(Position, Duration),
    /// Another process is running one of the tenant's executions.
    TenantIsBusy,
    /// It has crashed this often, which the scheduler did not know, and so was not run.
    HasCrashed(u32),
    /// Its upload carries the fault. After an outage it stays in the queue.
    Failed(Box<Failure>),
}

fn failure_at(position: Position, error: &Error) -> Box<Failure> {
    let error = Caught { error: error.name().into(), cause: Some(error.to_string()) };
    Box::new(Failure { stage: position.stage, message: position.message, error })
}

impl Home {
    /// Runs stages until the execution ends, fails, or asks to wait. `report` is told of each as it begins.
    pub(crate) fn take_turn(&self, execution: &Execution, report: &dyn Fn(&Position)) -> Turn {
        self.try_turn(execution, report)
            .unwrap_or_else(|error| Turn::Failed(failure_at(execution.position.clone(), &error)))
    }

    fn try_turn(&self, execution: &Execution, report: &dyn Fn(&Position)) -> Result<Turn> {
        let name = &execution.name;
        let Some(_lock) = self.try_lock_tenant(Duty::Executions, execution.tenant.as_ref())? else {
            return Ok(Turn::TenantIsBusy);
        };
        if !self.database.is_queued(name)? {
            return Ok(Turn::Ended);
        }
        let first = Attempts { furthest: execution.position.clone(), unfinished: 0, failed: false };
        let mut attempts = self.database.attempts(name)?.unwrap_or(first);
        if attempts.unfinished >= MOST_CRASHES {
            return self.set_aside(name, attempts.furthest);
        }
        if attempts.unfinished > execution.crashes {
            return Ok(Turn::HasCrashed(attempts.unfinished));
        }
        attempts.unfinished += 1;
        attempts.failed = false;
        self.database.save_attempts(name, &attempts)?;

        let mut position = execution.position.clone();
        let ran = self.run_stages(name, &mut position, &mut attempts, report);
        attempts.unfinished -= 1;
        match ran {
            Ok(Some(pause)) => {
                self.database.save_attempts(name, &attempts)?;
                Ok(Turn::Waits(position, pause))
            }
            Ok(None) => self.database.end(name).map(|()| Turn::Ended),
            Err(error) => {
                let failure = failure_at(position, &error);
                attempts.failed = self.pipeline.record_failure(&failure).is_ok();
                let is_over = attempts.failed && !matches!(error, Error::Outage(_));
                let saved = if is_over {
                    self.database.end(name)
                } else {
                    self.database.save_attempts(name, &attempts)
                };
                // What stopped the stage says more than a write that then failed too. The execution stays queued.
                saved.ok();
                Ok(Turn::Failed(failure))
            }
        }
    }

    /// Returns the pause that a stage has asked for, or None at the execution's end.
    fn run_stages(
        &self,
        name: &str,
        position: &mut Position,
        attempts: &mut Attempts,
        report: &dyn Fn(&Position),
    ) -> Result<Option<Duration>> {
        loop {
            if position.stage > attempts.furthest.stage {
                *attempts = Attempts { furthest: position.clone(), unfinished: 1, failed: false };
                self.database.save_attempts(name, attempts)?;
            }
            report(position);
            let outcome = self.run_stage(position)?;
            let Some((next, seconds)) = position.after(&outcome) else { return Ok(None) };
            *position = next;
            if matches!(outcome, Outcome::Wait { .. }) {
                return Ok(Some(Duration::from_secs(seconds.into())));
            }
        }
    }

    fn run_stage(&self, position: &Position) -> Result<Outcome> {
        let mut tries = 1;
        loop {
            match self.pipeline.run_stage(position.stage, &position.message) {
                Err(Error::Outage(_)) if tries < TRIES => tries += 1,
                result => return result,
            }
        }
    }

    fn set_aside(&self, name: &str, position: Position) -> Result<Turn> {
        let cause = format!(
            "the process ended {MOST_CRASHES} times during this stage, so the upload is set aside; `fleet replay` tries it again"
        );
        let failure = failure_at(position, &Error::Fault(cause));
        self.pipeline.record_failure(&failure)?;
        self.database.end(name)?;
        Ok(Turn::Failed(failure))
    }
}
