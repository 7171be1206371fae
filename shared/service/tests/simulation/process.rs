//! One simulated process, which may be paused, throttled or killed at any call to a port.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex};

use fleet_store::{Error, Result};
use jiff::SignedDuration;

use crate::faults::Fault;
use crate::world::World;

const CALL_DURATION: SignedDuration = SignedDuration::from_millis(1);

/// Why a process hands control back to the scheduler.
#[derive(Debug, Clone, Copy)]
pub enum Signal {
    Paused,
    Ended,
}

/// The channels on which a process tells the scheduler of a pause, and waits to be resumed.
pub struct SchedulerLink {
    pub signals: Sender<Signal>,
    pub resumptions: Receiver<()>,
}

pub struct Process {
    pub world: Arc<World>,
    pub number: usize,
    /// A process without a link is never paused.
    scheduler: Option<Mutex<SchedulerLink>>,
    is_dead: AtomicBool,
}

impl Process {
    pub fn scheduled(world: Arc<World>, number: usize, link: SchedulerLink) -> Self {
        Self { world, number, scheduler: Some(Mutex::new(link)), is_dead: AtomicBool::new(false) }
    }

    /// The process that sets a run up and checks it, while no job is running.
    pub fn unscheduled(world: Arc<World>) -> Self {
        Self { world, number: 0, scheduler: None, is_dead: AtomicBool::new(false) }
    }

    pub fn is_dead(&self) -> bool {
        self.is_dead.load(Ordering::SeqCst)
    }

    /// Makes a call that changes nothing.
    pub fn read<T>(&self, operation: impl FnOnce(&World) -> Result<T>) -> Result<T> {
        self.call(None, operation)
    }

    /// Makes a call that changes something, and that the trace lists as `name`.
    pub fn write<T>(&self, name: &str, operation: impl FnOnce(&World) -> Result<T>) -> Result<T> {
        self.call(Some(name), operation)
    }

    fn call<T>(&self, write_name: Option<&str>, operation: impl FnOnce(&World) -> Result<T>) -> Result<T> {
        if self.is_dead() {
            return Err(injected_outage());
        }
        self.pause_by_chance()?;

        let world: &World = &self.world;
        world.memory.clock.advance(CALL_DURATION);
        let Some(fault) = self.choose_fault(write_name) else {
            return operation(world);
        };
        if fault.takes_effect {
            operation(world)?;
        }
        self.is_dead.store(fault.kills_process, Ordering::SeqCst);
        Err(injected_outage())
    }

    fn pause_by_chance(&self) -> Result<()> {
        let Some(scheduler) = &self.scheduler else {
            return Ok(());
        };
        if !self.world.happens(|plan| plan.switch_chance) {
            return Ok(());
        }

        // The scheduler is gone only after a failed check, and the outage then lets this thread end.
        let link = scheduler.lock().unwrap();
        if link.signals.send(Signal::Paused).is_err() || link.resumptions.recv().is_err() {
            return Err(injected_outage());
        }
        Ok(())
    }

    /// Decides whether this call fails, and notes the write and the fault in the trace.
    fn choose_fault(&self, write_name: Option<&str>) -> Option<Fault> {
        let mut fault = self.draw_fault();

        let mut state = self.world.state();
        if let Some(name) = write_name {
            if fault.is_none() {
                fault = state.plan.fault_at(state.writes);
            }
            state.writes += 1;
            state.trace.push(format!("{}:   {name}", self.number));
        }
        if let Some(fault) = fault {
            state.injected_faults += 1;
            state.trace.push(format!("{}:   {fault:?}", self.number));
        }
        fault
    }

    fn draw_fault(&self) -> Option<Fault> {
        // These two are drawn even for a call that does not fail, and the pinned seeds depend on that.
        let takes_effect = self.world.state().random.bool();
        let kills_process = self.world.state().random.bool();
        if !self.world.happens(|plan| plan.failure_chance) {
            return None;
        }
        Some(Fault { takes_effect, kills_process })
    }
}

fn injected_outage() -> Error {
    Error::Outage("injected".into())
}
