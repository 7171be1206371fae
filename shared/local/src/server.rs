//! Keeps a home's work going for `fleet serve`. Each chore has a thread, so that none holds up another.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use fleet_model::paths;
use fleet_store::Result;
use fleet_store::records::RecentRefusal;

use crate::home::Home;
use crate::scheduler::{Role, Scheduler, SchedulerEvent, Scope};
use crate::watcher::Watcher;
use crate::{new_objects, outbox, sweep};

const MIN_PAUSE: Duration = Duration::from_millis(250);
const PAUSE_AFTER_ERROR: Duration = Duration::from_secs(5);
const MAX_PAUSE_BETWEEN_SWEEPS: Duration = Duration::from_secs(300);
/// A chore whose cost grows with the home pauses this many times as long as it took. That keeps the cost of
/// an idle server from growing too.
const PAUSE_FACTOR: u32 = 200;
/// A server looks while files are on their way, so it gives their writers longer than a command does.
const INBOX_QUIET_TIME: Duration = Duration::from_secs(5);

/// A lasting error is met again and again, and is reported only this often.
const REPEAT_ERROR_AFTER: Duration = Duration::from_secs(600);

/// Processes uploads as they land, until the process ends. It returns only if it cannot begin.
pub fn serve(home: &Home, report_error: &(dyn Fn(&str) + Sync)) -> Result<()> {
    let _lock = home.locks.lock_server()?;
    let log = &ErrorLog { write: report_error, last_reported: Mutex::default() };
    // Whatever has landed before the watcher starts is found by the first full scan.
    let mut watcher = Watcher::start(&home.folder.tree);

    thread::scope(|threads| {
        threads.spawn(move || repeat(log, || take_in_arriving_packages(home, &mut watcher, log)));
        threads.spawn(move || repeat(log, || take_in_refused_packages(home, log)));
        threads.spawn(move || repeat(log, || take_in_everything(home, log)));
        threads.spawn(move || repeat(log, || take_in_inbox_files(home, log)));
        threads.spawn(move || repeat(log, || clean_and_sweep(home, log)));
        threads.spawn(move || repeat(log, || send_events(home, log)));
        threads.spawn(move || repeat(log, || deliver_notifications(home, log)));
        run_executions(home, log)
    })
}

/// Does `chore` for ever. Each time, the chore returns how long to pause before the next.
fn repeat(log: &ErrorLog, mut chore: impl FnMut() -> Result<Duration>) {
    loop {
        let pause = match chore() {
            Ok(pause) => pause.max(MIN_PAUSE),
            Err(error) => {
                log.report(error.to_string());
                PAUSE_AFTER_ERROR
            }
        };
        thread::sleep(pause);
    }
}

fn take_in_arriving_packages(home: &Home, watcher: &mut Watcher, log: &ErrorLog) -> Result<Duration> {
    let packages = watcher.poll(&home.folder.tree);
    take_in(home, &packages, log)?;
    Ok(MIN_PAUSE)
}

/// The watcher misses a change inside an old package, and a recently refused one is the likeliest to be
/// mended.
fn take_in_refused_packages(home: &Home, log: &ErrorLog) -> Result<Duration> {
    let started = Instant::now();
    let services = &home.pipeline.services;
    let refusals: Vec<RecentRefusal> = services.registry.all(&RecentRefusal::all())?;
    let distinct_packages: BTreeSet<String> =
        refusals.iter().map(|refusal| refusal.landing.upload_folder()).collect();
    let packages: Vec<String> = distinct_packages.into_iter().collect();
    let listing_time = started.elapsed();

    let scan_time = take_in(home, &packages, log)?;
    Ok((listing_time + scan_time) * PAUSE_FACTOR)
}

fn take_in_everything(home: &Home, log: &ErrorLog) -> Result<Duration> {
    let scan_time = take_in(home, &new_objects::WATCHED_ZONES, log)?;
    Ok(scan_time * PAUSE_FACTOR)
}

fn take_in_inbox_files(home: &Home, log: &ErrorLog) -> Result<Duration> {
    let started = Instant::now();
    let mut scan = new_objects::scan(home, &[paths::INBOX])?;
    let scan_time = started.elapsed();
    scan.keep_quiet(INBOX_QUIET_TIME);
    log.report_all(new_objects::trigger(home, scan)?.errors);
    Ok(scan_time * PAUSE_FACTOR)
}

/// Triggers the new objects under `folders`. It returns the time of the scan alone, which an idle server
/// spends too.
fn take_in(home: &Home, folders: &[impl AsRef<str>], log: &ErrorLog) -> Result<Duration> {
    let started = Instant::now();
    let scan = new_objects::scan(home, folders)?;
    let scan_time = started.elapsed();

    let problems = new_objects::trigger(home, scan)?;
    log.report_all(problems.errors);
    Ok(scan_time)
}

fn clean_and_sweep(home: &Home, log: &ErrorLog) -> Result<Duration> {
    let started = Instant::now();
    home.folder.scratch.remove_abandoned()?;
    let swept = sweep::sweep_idle_tenants(home, sweep::routine_options())?;
    log.report_all(swept.errors);

    let pause = started.elapsed() * PAUSE_FACTOR;
    Ok(pause.min(MAX_PAUSE_BETWEEN_SWEEPS))
}

fn send_events(home: &Home, log: &ErrorLog) -> Result<Duration> {
    log.report_all(outbox::send_events(home)?);
    Ok(MIN_PAUSE)
}

fn deliver_notifications(home: &Home, log: &ErrorLog) -> Result<Duration> {
    log.report_all(outbox::deliver_due_notifications(home)?);
    Ok(MIN_PAUSE)
}

fn run_executions(home: &Home, log: &ErrorLog) -> Result<()> {
    let mut log_event = |event: SchedulerEvent| match event {
        SchedulerEvent::Accepted { .. } => {}
        SchedulerEvent::Failed(failure) => log.report(failure.to_string()),
        SchedulerEvent::Error(error) => log.report(error),
    };
    Scheduler::new(home, Role::Server).run(Scope::AllTenants, &|_| (), &mut log_event)
}

/// Passes errors on, but leaves out those that it has passed on recently.
struct ErrorLog<'a> {
    write: &'a (dyn Fn(&str) + Sync),
    last_reported: Mutex<HashMap<String, Instant>>,
}

impl ErrorLog<'_> {
    fn report(&self, error: String) {
        let mut last_reported = self.last_reported.lock().unwrap_or_else(PoisonError::into_inner);
        last_reported.retain(|_, time| time.elapsed() < REPEAT_ERROR_AFTER);
        if last_reported.contains_key(&error) {
            return;
        }

        (self.write)(&error);
        last_reported.insert(error, Instant::now());
    }

    fn report_all(&self, errors: Vec<String>) {
        for error in errors {
            self.report(error);
        }
    }
}
