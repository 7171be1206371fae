//! Notices new packages at a cost that does not grow with the old ones.
//!
//! A new package changes the time of the folder that holds it, so only the few folders above the packages are
//! looked at, and one is listed again only when its time has moved. A change deep in an old package goes unseen
//! here, and is left to the server's slower look through everything.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant, SystemTime};

use fleet_model::paths;
use fleet_store::Objects;

use crate::Folder;
use crate::new_objects::raises_events;

/// A file system may give two changes this close together the same time.
const TIME_STEP: Duration = Duration::from_secs(2);
/// How long a package is followed while it has no manifest.
const FOLLOWED_FOR: Duration = Duration::from_secs(3600);
/// Raw has a folder for each day, of which only the latest are likely to get more.
const LATEST_DAYS: usize = 2;

struct Listing {
    /// None if the folder must be listed again, whatever its time.
    modified: Option<SystemTime>,
    /// The folders that lead to further packages.
    branches: Vec<String>,
    packages: HashSet<String>,
}

#[derive(Default)]
pub(crate) struct Watcher {
    listings: HashMap<String, Listing>,
    /// The packages that are still arriving, with the time at which each was noticed.
    arriving: BTreeMap<String, Instant>,
}

fn name_of(folder: &str) -> &str {
    folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

impl Watcher {
    /// Takes note of what is there already, none of which counts as new.
    pub fn start(bucket: &Folder) -> Self {
        let mut watcher = Self::default();
        watcher.look(bucket);
        watcher.arriving.clear();
        watcher
    }

    /// The folders of the packages in which new objects are to be expected.
    pub fn look(&mut self, bucket: &Folder) -> Vec<String> {
        let mut before = std::mem::take(&mut self.listings);
        let mut folders = vec![paths::LANDING.to_owned(), paths::RAW.to_owned()];
        while let Some(folder) = folders.pop() {
            // A folder that cannot be read is reported by the look through everything.
            if let Some(listing) = self.refresh(bucket, &folder, before.remove(&folder)) {
                folders.extend(listing.branches.iter().cloned());
                self.listings.insert(folder, listing);
            }
        }
        let packages = self.arriving.keys().cloned().collect();
        self.forget_complete(bucket);
        packages
    }

    fn refresh(&mut self, bucket: &Folder, folder: &str, known: Option<Listing>) -> Option<Listing> {
        let modified = bucket.modified(folder)?;
        let known = match known {
            Some(known) if known.modified == Some(modified) => return Some(known),
            other => other.map(|known| known.packages).unwrap_or_default(),
        };
        let is_settled = modified.elapsed().is_ok_and(|age| age > TIME_STEP);
        let mut listing = Listing {
            modified: is_settled.then_some(modified),
            branches: Vec::new(),
            packages: HashSet::new(),
        };
        for key in bucket.children(folder, &|key| key.ends_with('/') && raises_events(key)).ok()? {
            match name_of(&key).split_once('=') {
                Some(("upload_id" | "batch_id", _)) => {
                    if !known.contains(&key) {
                        self.arriving.insert(key.clone(), Instant::now());
                    }
                    listing.packages.insert(key);
                }
                Some((
                    "company_id" | "tenant_id" | "source_type" | "dataset" | "schema_version" | "dt",
                    _,
                )) => {
                    listing.branches.push(key);
                }
                _ => {}
            }
        }
        if name_of(folder).starts_with("schema_version=") {
            listing.branches.drain(..listing.branches.len().saturating_sub(LATEST_DAYS));
        }
        Some(listing)
    }

    /// Stops following each package whose manifest has come. The next look into it is the last.
    fn forget_complete(&mut self, bucket: &Folder) {
        self.arriving.retain(|package, noticed| {
            let has_manifest =
                |folder: &String, name: &str| matches!(bucket.head(&format!("{folder}{name}")), Ok(Some(_)));
            let sendings = bucket.children(package, &|key| key.ends_with('/')).unwrap_or_default();
            let is_complete = has_manifest(package, paths::RAW_MANIFEST)
                || sendings.iter().any(|sending| has_manifest(sending, paths::UPLOAD_MANIFEST));
            !is_complete && noticed.elapsed() < FOLLOWED_FOR
        });
    }
}

#[cfg(test)]
mod tests {
    use fleet_store::Mode;

    use super::*;

    #[test]
    fn only_a_new_package_is_followed_and_only_until_its_manifest() {
        let home = tempfile::tempdir().unwrap();
        let bucket = Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap();
        let package = |tenant: &str, id: &str| {
            format!("fleet/landing/company_id=c/tenant_id={tenant}/dataset=d/upload_id={id}/")
        };
        let put = |key: String| assert!(bucket.put(&key, b"", Mode::Overwrite).unwrap());
        put(package("a", "old") + "received_at=x/source/a.csv");
        let mut watcher = Watcher::start(&bucket);
        assert_eq!(watcher.look(&bucket), [""; 0]);

        put(package("a", "new") + "received_at=x/source/a.csv");
        put(package("b", "first") + "received_at=x/" + paths::UPLOAD_MANIFEST);
        assert_eq!(watcher.look(&bucket), [package("a", "new"), package("b", "first")]);
        assert_eq!(watcher.look(&bucket), [package("a", "new")]);
    }
}
