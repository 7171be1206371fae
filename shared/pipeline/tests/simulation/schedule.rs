//! Runs a story. Each job has a thread, but only one runs at a time, so a seed fixes the whole run.

use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use fleet_local::SqliteWarehouse;
use fleet_model::stage::Stage;
use fleet_pipeline::Pipeline;
use fleet_pipeline::routing::Position;
use fleet_store::{Clock, Settings};
use jiff::{SignedDuration, Timestamp};
use tempfile::TempDir;

use crate::jobs::{Job, Then, actor};
use crate::memory::Memory;
use crate::ports::{Ports, State, Weather, World};
use crate::story::{Story, tenant_id};

pub const SLOTS: u32 = 2;
const MOST_PROCESSES: usize = 6;
const MOST_STEPS: usize = 50_000;

struct Process {
    number: usize,
    job: Job,
    resume: Sender<()>,
    /// True once it has ended.
    signals: Receiver<bool>,
    thread: JoinHandle<Then>,
    sleeps_until: usize,
}

pub struct Run {
    pub story: Arc<Story>,
    pub world: Arc<World>,
    /// The most files of one tenant that were ever being read at once.
    pub most_readers: usize,
    /// The stages that had to wait or were retried.
    pub delayed: Vec<(Position, u32)>,
    queue: Vec<(Timestamp, Job)>,
    blocked: Vec<Job>,
    processes: Vec<Process>,
    step: usize,
    has_lost_events: bool,
    _warehouse: TempDir,
}

impl Run {
    pub fn new(story: Story, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let memory = Memory::new(random.bool(), random.choice([1, 2, 1000]).unwrap());
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let settings = Settings {
            tenant_concurrency: Some(SLOTS),
            file_wait: SignedDuration::from_secs(20),
            ..Settings::default()
        };
        let (weather, trace, names, started, events, mail, opened) = Default::default();
        let world = Arc::new(World {
            warehouse: SqliteWarehouse::new(folder.path().into(), Arc::new(memory.clone())),
            state: Mutex::new(State {
                random,
                weather,
                writes: 0,
                trace,
                names,
                started,
                events,
                mail,
                opened,
            }),
            memory,
            settings,
        });
        let (delayed, queue, blocked, processes) = Default::default();
        let story = Arc::new(story);
        Self {
            story,
            world,
            most_readers: 0,
            delayed,
            queue,
            blocked,
            processes,
            step: 0,
            has_lost_events: false,
            _warehouse: folder,
        }
    }

    pub fn pipeline(&self) -> Pipeline {
        Ports::new(&self.world, 0, None).pipeline()
    }

    /// Plays the story under `weather`, and then lets the sweep work in peace. Returns the story's writes.
    pub fn play(&mut self, weather: Weather) -> usize {
        let (story, company) = (self.story.clone(), "c".parse().unwrap());
        for tenant in (0..story.tenants.len()).map(|tenant| tenant_id(tenant).parse().unwrap()) {
            self.pipeline().onboarding.add_tenant(&company, &tenant, None, &actor()).unwrap();
            self.pipeline().set_contact(&tenant, Some("data@example.com"), None, &actor()).unwrap();
        }
        (0..story.sent.len()).for_each(|package| self.add(0, Job::Put(package, 0)));
        for ((tenant, deed), turn) in story.deeds.iter().zip(0..) {
            self.add(if story.is_unhurried { 600 * turn } else { 0 }, Job::Operate(*tenant, deed.clone()));
        }
        self.add(0, Job::Sweep { full: false });
        self.add(3600, Job::Sweep { full: false });
        let mut state = self.world.state();
        (state.weather, state.writes) = (weather, 0);
        drop(state);
        self.drain();
        let writes = self.world.state().writes;
        self.world.state().weather = Weather::default();
        for hours in [1, 25, 1] {
            self.add(hours * 3600, Job::Sweep { full: self.has_lost_events });
            self.drain();
        }
        writes
    }

    fn add(&mut self, seconds: u32, job: Job) {
        self.queue.push((self.world.memory.time.now() + SignedDuration::from_secs(seconds.into()), job));
    }

    fn drain(&mut self) {
        loop {
            self.step += 1;
            assert!(self.step < MOST_STEPS, "the run does not end");
            let (now, step) = (self.world.memory.time.now(), self.step);
            let has_room = self.processes.len() < MOST_PROCESSES;
            let due: Vec<usize> =
                (0..self.queue.len()).filter(|index| has_room && self.queue[*index].0 <= now).collect();
            let is_awake = |index: &usize| due.is_empty() || self.processes[*index].sleeps_until <= step;
            let awake: Vec<usize> = (0..self.processes.len()).filter(is_awake).collect();
            if due.is_empty() && awake.is_empty() {
                let Some(next) = self.queue.iter().map(|(time, _)| *time).min() else { return };
                self.world.memory.time.pass(next.duration_since(now));
                continue;
            }
            let choice = self.world.state().random.usize(..due.len() + awake.len());
            match due.get(choice) {
                Some(index) => {
                    let (_, job) = self.queue.swap_remove(*index);
                    self.spawn(job);
                    self.resume(self.processes.len() - 1);
                }
                None => self.resume(awake[choice - due.len()]),
            }
        }
    }

    fn spawn(&mut self, job: Job) {
        let ((resume, resumed), (signal, signals)) = (mpsc::channel(), mpsc::channel());
        let (number, story, world, own) = (self.step, self.story.clone(), self.world.clone(), job.clone());
        // Doubling each wait of an execution would make ever more of them.
        let may_double =
            matches!(job, Job::Event(_)) || matches!(&job, Job::Stage(at, 0) if at.message.waits == 0);
        if may_double && world.state().happens(|weather| weather.doubles) {
            self.add(0, job.clone());
        }
        world.state().trace.push(format!("{number}: {job:?}"));
        let thread = thread::spawn(move || {
            resumed.recv().unwrap();
            let then = own.run(&story, &world, &Ports::new(&world, number, Some((signal.clone(), resumed))));
            signal.send(true).ok();
            then
        });
        self.processes.push(Process { number, job, resume, signals, thread, sleeps_until: 0 });
    }

    /// Lets one process run until it pauses or ends.
    fn resume(&mut self, index: usize) {
        self.processes[index].resume.send(()).unwrap();
        let has_ended = self.processes[index].signals.recv().unwrap_or(true);
        self.count_readers();
        if has_ended {
            let Process { number, job, thread, .. } = self.processes.swap_remove(index);
            self.world.state().opened.remove(&number);
            match thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                Then::NotYet => self.blocked.push(job),
                then => self.follow(&job, then),
            }
        } else {
            // Now and then, long enough for others to run several stages.
            let steps = self.world.state().random.choice([0, 0, 0, 0, 5, 60]).unwrap();
            self.processes[index].sleeps_until = self.step + steps;
        }
        for key in std::mem::take(&mut self.world.clone().memory.contents().created) {
            let is_lost = self.world.state().happens(|weather| weather.losses);
            self.has_lost_events |= is_lost;
            (!is_lost).then(|| self.add(0, Job::Event(key)));
        }
        let started = std::mem::take(&mut self.world.state().started);
        started.into_iter().for_each(|message| self.add(0, Job::Stage(Position::start(message), 0)));
    }

    fn follow(&mut self, job: &Job, then: Then) {
        if let Then::After(seconds, next) = then {
            if let (Job::Stage(position, retries), 1..) = (&next, seconds) {
                self.delayed.push((position.clone(), *retries));
            }
            self.add(seconds, next);
        }
        if matches!(job, Job::Stage(..)) {
            std::mem::take(&mut self.blocked).into_iter().for_each(|job| self.add(0, job));
        }
    }

    fn count_readers(&mut self) {
        let state = self.world.state();
        let reader = |process: &Process| {
            let Job::Stage(Position { stage, message }, _) = &process.job else { return None };
            let is_heavy = [Stage::Profile, Stage::Validate, Stage::ConvertToParquet].contains(stage);
            let ids = Pipeline::ids(message).unwrap();
            (is_heavy && state.opened.contains_key(&process.number)).then_some((ids.tenant, ids.batch))
        };
        let readers: BTreeSet<_> = self.processes.iter().filter_map(reader).collect();
        let counts =
            readers.iter().map(|(tenant, _)| readers.iter().filter(|other| other.0 == *tenant).count());
        self.most_readers = counts.fold(self.most_readers, usize::max);
    }
}
