//! Keeps a home's work going for `fleet serve`. Each chore has a thread, so that none holds up another.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use fleet_model::paths;
use fleet_store::Result;
use fleet_store::records::LatelyRefused;

use crate::Home;
use crate::runner::routine_sweep;
use crate::scheduler::{News, Scheduler, Scope};
use crate::watcher::Watcher;

const PAUSE: Duration = Duration::from_millis(250);
/// A chore whose cost grows with the home rests this many times as long as it took.
const REST_FACTOR: u32 = 200;
const LONGEST_PAUSE_BETWEEN_SWEEPS: Duration = Duration::from_secs(300);
/// A lasting trouble is met again and again, and is reported this often.
const REMINDER: Duration = Duration::from_secs(600);

struct Log<'a> {
    write: &'a (dyn Fn(&str) + Sync),
    reported: Mutex<HashMap<String, Instant>>,
}

impl Log<'_> {
    fn error(&self, error: String) {
        let mut reported = self.reported.lock().unwrap_or_else(PoisonError::into_inner);
        reported.retain(|_, at| at.elapsed() < REMINDER);
        reported.entry(error).or_insert_with_key(|error| {
            (self.write)(error);
            Instant::now()
        });
    }

    fn errors(&self, errors: Vec<String>) {
        errors.into_iter().for_each(|error| self.error(error));
    }

    /// Does `chore` for ever. It returns how long to pause, if that is more than the least.
    fn repeat(&self, mut chore: impl FnMut() -> Result<Duration>) {
        loop {
            let pause = chore().unwrap_or_else(|error| {
                self.error(error.to_string());
                20 * PAUSE
            });
            thread::sleep(pause.max(PAUSE));
        }
    }
}

impl Home {
    /// Processes uploads as they land, until the process ends. Returns only if it cannot begin.
    pub fn serve(&self, report_error: &(dyn Fn(&str) + Sync)) -> Result<()> {
        let _server = self.announce_server()?;
        let log = &Log { write: report_error, reported: Mutex::default() };
        // What lands before this is found by the first look through everything.
        let mut watcher = Watcher::start(&self.folder);
        thread::scope(|threads| {
            threads.spawn(move || {
                log.repeat(|| {
                    let packages = watcher.look(&self.folder);
                    self.take_in_from(packages.iter().map(String::as_str), log).map(|_| PAUSE)
                })
            });
            threads.spawn(|| log.repeat(|| Ok(self.take_in_mended(log)? * REST_FACTOR)));
            threads.spawn(|| {
                log.repeat(|| Ok(self.take_in_from([paths::LANDING, paths::RAW], log)? * REST_FACTOR))
            });
            threads.spawn(|| {
                log.repeat(|| {
                    let started = Instant::now();
                    self.folder.clear_scratch()?;
                    log.errors(self.sweep_idle_tenants(routine_sweep())?.errors);
                    Ok((started.elapsed() * REST_FACTOR).min(LONGEST_PAUSE_BETWEEN_SWEEPS))
                })
            });
            threads.spawn(|| {
                log.repeat(|| {
                    log.errors(self.send_events()?);
                    Ok(PAUSE)
                })
            });
            threads.spawn(|| {
                log.repeat(|| {
                    log.errors(self.deliver(false)?);
                    Ok(PAUSE)
                })
            });
            Scheduler::for_server(self).run(Scope::Everyone, &|_, _, _| (), &mut |news| match news {
                News::Found(_) => {}
                News::Failed(failure) => log.error(failure.to_string()),
                News::Error(error) => log.error(error),
            })
        })
    }

    /// A package that was refused lately is the likeliest to change in place. Returns how long the look took.
    fn take_in_mended(&self, log: &Log) -> Result<Duration> {
        let started = Instant::now();
        let refused: Vec<LatelyRefused> = self.pipeline.services.registry.all(&LatelyRefused::all())?;
        let folders: BTreeSet<String> = refused.iter().map(|note| note.landing.upload_folder()).collect();
        let listing = started.elapsed();
        Ok(listing + self.take_in_from(folders.iter().map(String::as_str), log)?)
    }

    /// Returns how long it took to look through the folders.
    fn take_in_from<'f>(&self, folders: impl IntoIterator<Item = &'f str>, log: &Log) -> Result<Duration> {
        let started = Instant::now();
        let mut arrivals = self.find_new_objects(folders)?;
        let took = started.elapsed();
        self.raise_events(&mut arrivals)?;
        log.errors(arrivals.errors);
        Ok(took)
    }
}
