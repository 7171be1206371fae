//! Plays a scenario, by choosing at each step which job starts or goes on.
//!
//! Invariants:
//! - Each job has a thread, but the scheduler waits while that runs, so only one runs at a time.
//! - The clock jumps ahead only when no job is running or due.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::{self, JoinHandle};
use std::{mem, panic};

use fleet_model::stage::Stage;
use fleet_model::{BatchId, TenantId};
use fleet_pipeline::Ids;
use fleet_pipeline::routing::Position;
use fleet_store::Clock;
use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

use crate::faults::FaultPlan;
use crate::jobs::{Job, Next};
use crate::operator::Operator;
use crate::ports::Ports;
use crate::process::{Process, SchedulerLink, Signal};
use crate::scenario::Scenario;
use crate::world::World;

const MAX_RUNNING_JOBS: usize = 6;
const MAX_STEPS: usize = 50_000;
const SECONDS_PER_HOUR: u32 = 3600;
const ACTION_SPACING_SECONDS: u32 = 600;

struct QueuedJob {
    due: Timestamp,
    job: Job,
}

struct RunningJob {
    process_number: usize,
    job: Job,
    resumptions: Sender<()>,
    signals: Receiver<Signal>,
    thread: JoinHandle<Next>,
    sleeps_until_step: usize,
}

/// A stage that had to wait or was retried.
pub struct DelayedStage {
    pub position: Position,
    pub retries: u32,
}

pub struct Run {
    pub scenario: Arc<Scenario>,
    pub world: Arc<World>,
    /// How many writes the scenario took, without those of the set-up and of the final sweeps.
    pub writes: usize,
    /// The most batches of one tenant that were ever being read at once.
    pub peak_readers: usize,
    pub delayed_stages: Vec<DelayedStage>,
    queue: Vec<QueuedJob>,
    /// The operators' jobs that had nothing to act on yet.
    blocked: Vec<Job>,
    running: Vec<RunningJob>,
    step: usize,
    has_lost_events: bool,
    _warehouse_folder: TempDir,
}

impl Run {
    pub fn new(scenario: Scenario, seed: u64) -> Self {
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        Self {
            scenario: Arc::new(scenario),
            world: Arc::new(World::new(seed, folder.path())),
            writes: 0,
            peak_readers: 0,
            delayed_stages: Vec::new(),
            queue: Vec::new(),
            blocked: Vec::new(),
            running: Vec::new(),
            step: 0,
            has_lost_events: false,
            _warehouse_folder: folder,
        }
    }

    /// The ports for setting the run up and for checking it.
    pub fn ports(&self) -> Ports {
        Ports::new(Process::unscheduled(self.world.clone()))
    }

    /// Plays the scenario under `plan`, and then lets the sweep work with no further fault.
    pub fn play(&mut self, plan: FaultPlan) {
        for tenant in 0..self.scenario.strategies.len() {
            Operator::new(&self.ports(), &self.scenario, tenant).register_tenant().unwrap();
        }
        self.enqueue_scenario();

        self.world.state().plan = plan;
        self.world.state().writes = 0;
        self.run_until_idle();
        self.writes = self.world.state().writes;

        self.world.state().plan = FaultPlan::default();
        for hours in [1, 25, 1] {
            // An operator who was looking while the last stage ended has missed what that made.
            if !self.scenario.dropped_files.is_empty() {
                self.wake_operators();
            }
            self.enqueue(hours * SECONDS_PER_HOUR, Job::Sweep { full: self.has_lost_events });
            self.run_until_idle();
        }
    }

    fn enqueue_scenario(&mut self) {
        let scenario = self.scenario.clone();
        for package in 0..scenario.packages.len() {
            self.enqueue(0, Job::Put { package, object: 0 });
        }

        for file in 0..scenario.dropped_files.len() {
            self.enqueue(0, Job::Drop { file, content: 0 });
        }
        let spacing = if scenario.has_spaced_actions { ACTION_SPACING_SECONDS } else { 0 };
        for (index, planned) in scenario.actions.iter().enumerate() {
            let job = Job::Operate { tenant: planned.tenant, action: planned.action.clone() };
            self.enqueue(spacing * index as u32, job);
        }

        self.enqueue(0, Job::Sweep { full: false });
        self.enqueue(SECONDS_PER_HOUR, Job::Sweep { full: false });
    }

    fn enqueue(&mut self, delay_seconds: u32, job: Job) {
        let due = self.world.memory.clock.now() + SignedDuration::from_secs(delay_seconds.into());
        self.queue.push(QueuedJob { due, job });
    }

    fn run_until_idle(&mut self) {
        loop {
            self.step += 1;
            assert!(self.step < MAX_STEPS, "the run does not end");

            let now = self.world.memory.clock.now();
            let startable = self.startable_jobs(now);
            let resumable = self.resumable_jobs(&startable);
            if startable.is_empty() && resumable.is_empty() {
                let Some(next_due) = self.queue.iter().map(|queued| queued.due).min() else {
                    return;
                };
                self.world.memory.clock.advance(next_due.duration_since(now));
                continue;
            }

            let choice = self.world.state().random.usize(..startable.len() + resumable.len());
            if choice < startable.len() {
                let queued = self.queue.swap_remove(startable[choice]);
                self.spawn(queued.job);
                self.resume(self.running.len() - 1);
            } else {
                self.resume(resumable[choice - startable.len()]);
            }
        }
    }

    /// Returns indexes into `queue`.
    fn startable_jobs(&self, now: Timestamp) -> Vec<usize> {
        if self.running.len() >= MAX_RUNNING_JOBS {
            return Vec::new();
        }
        (0..self.queue.len()).filter(|index| self.queue[*index].due <= now).collect()
    }

    /// Returns indexes into `running`. A sleeping job wakes early if no other can be started.
    fn resumable_jobs(&self, startable: &[usize]) -> Vec<usize> {
        let mut resumable = Vec::new();
        for (index, running) in self.running.iter().enumerate() {
            if startable.is_empty() || running.sleeps_until_step <= self.step {
                resumable.push(index);
            }
        }
        resumable
    }

    /// Gives the job a thread, which waits until it is first resumed.
    fn spawn(&mut self, job: Job) {
        if may_be_duplicated(&job) && self.world.happens(|plan| plan.duplicate_chance) {
            self.enqueue(0, job.clone());
        }
        let process_number = self.step;
        self.world.state().trace.push(format!("{process_number}: {job:?}"));

        let (resumption_sender, resumption_receiver) = mpsc::channel();
        let (signal_sender, signal_receiver) = mpsc::channel();
        let link = SchedulerLink { signals: signal_sender.clone(), resumptions: resumption_receiver };
        let scenario = self.scenario.clone();
        let world = self.world.clone();
        let thread_job = job.clone();
        let thread = thread::spawn(move || {
            link.resumptions.recv().unwrap();
            let ports = Ports::new(Process::scheduled(world, process_number, link));
            let next = thread_job.run(&scenario, &ports);
            // The scheduler is gone if a check has failed in the meantime.
            signal_sender.send(Signal::Ended).ok();
            next
        });

        self.running.push(RunningJob {
            process_number,
            job,
            resumptions: resumption_sender,
            signals: signal_receiver,
            thread,
            sleeps_until_step: 0,
        });
    }

    /// Lets one job run until it pauses or ends.
    fn resume(&mut self, index: usize) {
        self.running[index].resumptions.send(()).unwrap();
        // A thread that panics closes its channel without a signal.
        let signal = self.running[index].signals.recv().unwrap_or(Signal::Ended);
        self.update_peak_readers();

        match signal {
            Signal::Ended => self.finish(index),
            Signal::Paused => {
                // Now and then, a job sleeps long enough for others to run several stages.
                let steps: usize = self.world.state().random.choice([0, 0, 0, 0, 5, 60]).unwrap();
                self.running[index].sleeps_until_step = self.step + steps;
            }
        }
        self.enqueue_events();
        self.enqueue_executions();
    }

    fn finish(&mut self, index: usize) {
        let ended = self.running.swap_remove(index);
        self.world.state().reading_processes.remove(&ended.process_number);
        let was_stage = matches!(ended.job, Job::Stage { .. });

        match ended.thread.join() {
            Err(payload) => panic::resume_unwind(payload),
            Ok(Next::Nothing) => {}
            Ok(Next::Blocked) => self.blocked.push(ended.job),
            Ok(Next::After { seconds, job }) => {
                if let Job::Stage { position, retries } = &job
                    && seconds > 0
                {
                    self.delayed_stages.push(DelayedStage { position: position.clone(), retries: *retries });
                }
                self.enqueue(seconds, job);
            }
        }

        // The stage may have made what an operator is waiting for.
        if was_stage {
            self.wake_operators();
        }
    }

    fn wake_operators(&mut self) {
        for job in mem::take(&mut self.blocked) {
            self.enqueue(0, job);
        }
    }

    fn enqueue_events(&mut self) {
        let keys = mem::take(&mut self.world.memory.contents().new_keys);
        for key in keys {
            if self.world.happens(|plan| plan.loss_chance) {
                self.has_lost_events = true;
            } else {
                self.enqueue(0, Job::Event { key });
            }
        }
    }

    fn enqueue_executions(&mut self) {
        let messages = mem::take(&mut self.world.state().new_executions);
        for message in messages {
            self.enqueue(0, Job::Stage { position: Position::start(message), retries: 0 });
        }
    }

    fn update_peak_readers(&mut self) {
        let state = self.world.state();
        let mut batches_by_tenant: BTreeMap<TenantId, BTreeSet<BatchId>> = BTreeMap::new();
        for running in &self.running {
            let Job::Stage { position, .. } = &running.job else {
                continue;
            };
            let ids = Ids::of(&position.message).unwrap();
            let reads_rows =
                matches!(position.stage, Stage::Profile | Stage::Validate | Stage::ConvertToParquet);
            if reads_rows && state.reading_processes.contains(&running.process_number) {
                batches_by_tenant.entry(ids.tenant).or_default().extend(ids.batch);
            }
        }
        for batches in batches_by_tenant.values() {
            self.peak_readers = self.peak_readers.max(batches.len());
        }
    }
}

fn may_be_duplicated(job: &Job) -> bool {
    match job {
        Job::Event { .. } => true,
        // Duplicating each wait of an execution would make ever more of them.
        Job::Stage { position, retries } => *retries == 0 && position.message.waits == 0,
        _ => false,
    }
}
