//! Does what S3's events do on AWS: it finds the objects that are new, and gives each to the trigger.

use std::cell::RefCell;
use std::time::Duration;

use fleet_model::paths;
use fleet_pipeline::Triggered;
use fleet_store::{Object, Result};

use crate::folder::{QUIET_TIME, Walk, time_until_quiet};
use crate::home::Home;

/// The zones in which a new package raises an event. A new file in the inbox raises one too.
pub const WATCHED_ZONES: [&str; 2] = [paths::LANDING, paths::RAW];

/// What a scan of some folders has found.
#[derive(Default)]
pub struct Scan {
    objects: Vec<Object>,
    /// A file or folder that cannot be read is noted here, and stops nothing else.
    errors: Vec<String>,
}

impl Scan {
    /// Waits until the files in the inbox are old enough to be taken, unless they change again.
    pub fn await_quiet(&self) {
        let files = self.objects.iter().filter(|object| object.key.starts_with(paths::INBOX));
        std::thread::sleep(files.map(|file| time_until_quiet(file, QUIET_TIME)).max().unwrap_or_default());
    }

    /// Leaves the files that have changed within `quiet_time` to a later scan.
    pub fn keep_quiet(&mut self, quiet_time: Duration) {
        self.objects.retain(|object| time_until_quiet(object, quiet_time).is_zero());
    }
}

/// What could not be taken in.
pub struct IntakeProblems {
    /// The keys in landing that are in no package.
    pub strays: Vec<String>,
    pub errors: Vec<String>,
}

/// Returns false for the folder of Fleet's own raw packages. The execution that published one also loads it.
pub fn raises_events(key: &str) -> bool {
    let is_own_raw_folder = key.starts_with(paths::RAW) && key.ends_with("/source_type=fleet/");
    !is_own_raw_folder
}

/// Finds the objects under `folders` whose present state has not been given to the trigger.
pub fn scan(home: &Home, folders: &[impl AsRef<str>]) -> Result<Scan> {
    let mut scan = Scan::default();
    let misnamed = RefCell::new(Vec::new());
    let is_wanted = |key: &str| {
        // Such a file cannot be found by its key, and would be passed over without a word.
        if key.starts_with(paths::INBOX) && key.contains(char::REPLACEMENT_CHARACTER) {
            misnamed
                .borrow_mut()
                .push(format!("{key}: the name is not UTF-8, so it cannot be taken in. Rename it."));
            return false;
        }
        raises_events(key)
    };
    for folder in folders {
        home.folder.tree.walk(folder.as_ref(), &is_wanted, &mut |found| {
            match found {
                Ok(object) if home.queue.has_seen(&object)? => {}
                Ok(object) => scan.objects.push(object),
                Err(error) => scan.errors.push(error.to_string()),
            }
            Ok(Walk::Continue)
        })?;
    }
    scan.errors.extend(misnamed.into_inner());
    Ok(scan)
}

/// Gives the new objects to the trigger, oldest first. An object that fails is found again by the next scan.
pub fn trigger(home: &Home, scan: Scan) -> Result<IntakeProblems> {
    let Scan { mut objects, errors } = scan;
    let mut problems = IntakeProblems { strays: Vec::new(), errors };
    if objects.is_empty() {
        return Ok(problems);
    }

    let _lock = home.locks.lock_home_shared()?;
    objects.sort_by_key(|object| object.modified);
    sync_packages(home, &objects);
    for object in &objects {
        let result = fleet_pipeline::trigger(&home.pipeline, &object.key);
        match result {
            Ok(Triggered::StillWritten) => {}
            Ok(triggered) => {
                if triggered == Triggered::Stray {
                    problems.strays.push(object.key.clone());
                }
                home.queue.mark_seen(object)?;
            }
            Err(error) => problems.errors.push(format!("{}: {error}", object.key)),
        }
    }
    Ok(problems)
}

/// Syncs each file before its manifest, and all before the registry names any. A file that cannot be opened is left for
/// its stage to report. Those of the inbox are synced when they are taken in.
fn sync_packages(home: &Home, objects: &[Object]) {
    let mut files: Vec<&Object> =
        objects.iter().filter(|object| !object.key.starts_with(paths::INBOX)).collect();
    files.sort_by_key(|file| {
        [paths::UPLOAD_MANIFEST, paths::RAW_MANIFEST].iter().any(|name| file.key.ends_with(name))
    });
    for file in files {
        home.folder.tree.sync_found(file).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_folder_of_fleets_own_raw_packages_is_left_out() {
        let cases = [
            ("raw/company_id=c/tenant_id=t/source_type=fleet/", false),
            ("raw/company_id=c/tenant_id=t/source_type=other/", true),
            ("raw/company_id=c/tenant_id=t/", true),
            ("fleet/landing/company_id=c/tenant_id=t/source_type=fleet/", true),
        ];
        for (key, expected) in cases {
            assert_eq!(raises_events(key), expected, "{key}");
        }
    }
}
