//! Notices new packages, at a cost that does not grow with the number of old ones.
//!
//! A new package changes the modification time of the folder that holds it. So the watcher looks only at the
//! few folders above the packages, and lists one again only when its time has changed. It misses a change
//! deep inside an old package, which is left to the server's slower full scan.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::{Duration, Instant, SystemTime};

use fleet_model::paths;

use crate::folder::FileTree;
use crate::new_objects::{WATCHED_ZONES, raises_events};

/// A file system may give the same modification time to two changes that are this close together.
const TIME_RESOLUTION: Duration = Duration::from_secs(2);
/// How long a package is followed while it has no manifest.
const MAX_FOLLOW_TIME: Duration = Duration::from_secs(3600);
/// Raw has a folder for each day, and only this many of the latest are likely to get more packages.
const WATCHED_DAYS: usize = 2;

/// What a folder above the packages held when it was last listed.
struct Listing {
    /// This is `None` if the folder must be listed again whatever its time.
    modified: Option<SystemTime>,
    /// The subfolders that lead to packages further down.
    branches: Vec<String>,
    packages: HashSet<String>,
}

#[derive(Debug, PartialEq)]
enum FolderKind {
    Package,
    /// The folder is one of the levels above the packages.
    Branch,
    Other,
}

#[derive(Default)]
pub struct Watcher {
    listings: HashMap<String, Listing>,
    /// The packages that are still arriving, with the time at which each was noticed.
    arriving: BTreeMap<String, Instant>,
}

impl Watcher {
    /// Takes note of the packages that are there already, none of which counts as new.
    pub fn start(tree: &FileTree) -> Self {
        let mut watcher = Self::default();
        watcher.poll(tree);
        watcher.arriving.clear();
        watcher
    }

    /// Returns the folders of the packages in which new objects are to be expected.
    pub fn poll(&mut self, tree: &FileTree) -> Vec<String> {
        let mut old_listings = std::mem::take(&mut self.listings);
        let mut folders = Vec::from(WATCHED_ZONES.map(str::to_owned));
        while let Some(folder) = folders.pop() {
            let old_listing = old_listings.remove(&folder);
            // A folder that cannot be read is skipped here, and the full scan reports it.
            let Some(listing) = self.refresh(tree, &folder, old_listing) else { continue };
            folders.extend_from_slice(&listing.branches);
            self.listings.insert(folder, listing);
        }

        // A complete package is returned this once more, so that the caller's scan finds its manifest.
        let packages = self.arriving.keys().cloned().collect();
        self.arriving
            .retain(|package, noticed| !has_manifest(tree, package) && noticed.elapsed() < MAX_FOLLOW_TIME);
        packages
    }

    /// Lists the folder again if it may have changed, and starts to follow the packages that are new in it.
    fn refresh(&mut self, tree: &FileTree, folder: &str, old_listing: Option<Listing>) -> Option<Listing> {
        let modified = tree.modified(folder)?;
        let old_packages = match old_listing {
            Some(old) if old.modified == Some(modified) => return Some(old),
            Some(old) => old.packages,
            None => HashSet::new(),
        };

        let listing = list_folder(tree, folder, modified)?;
        for package in listing.packages.difference(&old_packages) {
            self.arriving.insert(package.clone(), Instant::now());
        }
        Some(listing)
    }
}

fn list_folder(tree: &FileTree, folder: &str, modified: SystemTime) -> Option<Listing> {
    let mut listing = Listing { modified: None, branches: Vec::new(), packages: HashSet::new() };
    // A very recent time cannot be trusted, because the next change might not move it.
    if modified.elapsed().is_ok_and(|age| age > TIME_RESOLUTION) {
        listing.modified = Some(modified);
    }

    let subfolders = tree.children(folder, &|key| key.ends_with('/') && raises_events(key)).ok()?;
    for subfolder in subfolders {
        match kind_of(&subfolder) {
            FolderKind::Package => {
                listing.packages.insert(subfolder);
            }
            FolderKind::Branch => listing.branches.push(subfolder),
            FolderKind::Other => {}
        }
    }

    // The branches of a schema version are its days, in order of date.
    if name_of(folder).starts_with("schema_version=") {
        let older_days = listing.branches.len().saturating_sub(WATCHED_DAYS);
        listing.branches.drain(..older_days);
    }
    Some(listing)
}

fn kind_of(folder: &str) -> FolderKind {
    let Some((label, _)) = name_of(folder).split_once('=') else { return FolderKind::Other };
    match label {
        "upload_id" | "batch_id" => FolderKind::Package,
        "company_id" | "tenant_id" | "source_type" | "dataset" | "schema_version" | "dt" => {
            FolderKind::Branch
        }
        _ => FolderKind::Other,
    }
}

/// Returns the last segment of a folder's key.
fn name_of(folder: &str) -> &str {
    folder.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// A package in raw has its manifest at the top. One in landing has it in a `received_at` subfolder.
fn has_manifest(tree: &FileTree, package: &str) -> bool {
    if has_file(tree, package, paths::RAW_MANIFEST) {
        return true;
    }
    let subfolders = tree.children(package, &|key| key.ends_with('/')).unwrap_or_default();
    subfolders.iter().any(|subfolder| has_file(tree, subfolder, paths::UPLOAD_MANIFEST))
}

fn has_file(tree: &FileTree, folder: &str, name: &str) -> bool {
    matches!(tree.head(&format!("{folder}{name}")), Ok(Some(_)))
}

#[cfg(test)]
mod tests {
    use fleet_store::{Mode, Objects};

    use super::*;
    use crate::folder::Folder;

    fn package(tenant: &str, upload: &str) -> String {
        format!("fleet/landing/company_id=c/tenant_id={tenant}/dataset=d/upload_id={upload}/")
    }

    fn put(bucket: &Folder, package: &str, file: &str) {
        let key = format!("{package}received_at=x/{file}");
        assert!(bucket.put(&key, b"", Mode::Overwrite).unwrap());
    }

    #[test]
    fn only_a_new_package_is_followed_and_only_until_its_manifest() {
        let home = tempfile::tempdir().unwrap();
        let bucket = Folder::open(home.path().join("bucket"), home.path().join("tmp")).unwrap();
        put(&bucket, &package("a", "old"), "source/a.csv");
        let mut watcher = Watcher::start(&bucket.tree);
        assert!(watcher.poll(&bucket.tree).is_empty());

        put(&bucket, &package("a", "new"), "source/a.csv");
        put(&bucket, &package("b", "first"), paths::UPLOAD_MANIFEST);
        assert_eq!(watcher.poll(&bucket.tree), [package("a", "new"), package("b", "first")]);
        assert_eq!(watcher.poll(&bucket.tree), [package("a", "new")]);
    }

    #[test]
    fn a_folders_last_segment_gives_its_kind() {
        let cases = [
            ("fleet/landing/company_id=c/", FolderKind::Branch),
            ("raw/company_id=c/dt=2026-01-02/", FolderKind::Branch),
            ("fleet/landing/company_id=c/upload_id=u/", FolderKind::Package),
            ("raw/company_id=c/batch_id=b/", FolderKind::Package),
            ("fleet/landing/company_id=c/notes/", FolderKind::Other),
            ("fleet/landing/upload_id=u/received_at=x/", FolderKind::Other),
        ];
        for (folder, expected) in cases {
            assert_eq!(kind_of(folder), expected, "{folder}");
        }
    }
}
