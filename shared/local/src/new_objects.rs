//! Does what S3's events do on AWS: it finds the objects that are new, and gives each to the trigger.

use fleet_model::paths;
use fleet_pipeline::Triggered;
use fleet_store::{Object, Result};

use crate::folder::Walk;
use crate::home::Home;

/// The zones in which a new object raises an event.
pub const WATCHED_ZONES: [&str; 2] = [paths::LANDING, paths::RAW];

/// What a scan of some folders has found.
#[derive(Default)]
pub struct Scan {
    objects: Vec<Object>,
    /// A file or folder that cannot be read is noted here, and stops nothing else.
    errors: Vec<String>,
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
    for folder in folders {
        home.folder.tree.walk(folder.as_ref(), &raises_events, &mut |found| {
            match found {
                Ok(object) if home.queue.has_seen(&object)? => {}
                Ok(object) => scan.objects.push(object),
                Err(error) => scan.errors.push(error.to_string()),
            }
            Ok(Walk::Continue)
        })?;
    }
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
    for object in &objects {
        let result = fleet_pipeline::trigger(&home.pipeline, &object.key);
        match result {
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
