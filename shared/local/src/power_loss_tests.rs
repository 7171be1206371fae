//! Cuts the power at each sync of a home's work, on a disk that forgets all that was not synced.
//!
//! The databases are taken as they were last committed, which is what SQLite's own syncs promise.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use fleet_model::artifacts::Actor;
use fleet_model::{Digest, TenantId};
use fleet_service::verify::{self, Verified};
use fleet_service::versions::{self, Approval, BreakingConsent};
use fleet_service::{Filter, status, tenants, warehouse};
use rusqlite::backup::Progress;
use serde_json::json;

use crate::disk::{Disk, Unsynced};
use crate::home::{Home, WarehouseMode};

const TENANT: &str = "north";
const FILES: [(&str, &str); 2] =
    [("monday", "id,depot\n1,Graz\n2,Linz\n"), ("tuesday", "id,depot\n3,Wels\n")];

/// What the disk fails to keep though it was asked to, which stands for a sync that Fleet might lack.
#[derive(Clone, Copy, PartialEq)]
enum Flaw {
    None,
    LosesContents,
    LosesNames,
}

struct ForgetfulDisk {
    home: PathBuf,
    /// Holds a link to every file that has been named, and a copy of the home for each power cut.
    store: PathBuf,
    flaw: Flaw,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// The length of each synced file, by its inode.
    lengths: HashMap<u64, u64>,
    /// What each folder held at its last sync. A file has its inode, and a folder has none.
    folders: HashMap<PathBuf, BTreeMap<PathBuf, Option<u64>>>,
    /// Keeping the files open keeps their inodes from being used again.
    open_files: Vec<File>,
    cuts: Vec<PathBuf>,
}

impl Disk for ForgetfulDisk {
    fn sync_file(&self, file: &File) -> io::Result<()> {
        let mut kept = self.kept.lock().unwrap();
        self.cut_power(&mut kept);
        let metadata = file.metadata()?;
        if self.flaw != Flaw::LosesContents {
            kept.lengths.insert(metadata.ino(), metadata.len());
        }
        let own_handle = file.try_clone()?;
        // The handle shares any lock that Fleet has on the file, which would then outlive Fleet's own handle.
        own_handle.unlock()?;
        kept.open_files.push(own_handle);
        Ok(())
    }

    fn sync_folder(&self, path: &Path) -> io::Result<()> {
        let mut kept = self.kept.lock().unwrap();
        let is_lost = self.flaw == Flaw::LosesNames && path.ends_with("raw");
        if is_lost || !path.starts_with(self.home.join("bucket")) {
            return Ok(());
        }
        let mut entries = BTreeMap::new();
        for entry in fs::read_dir(path)? {
            let entry = entry?;
            let inode = entry.file_type()?.is_file().then_some(entry.metadata()?.ino());
            if let Some(inode) = inode {
                fs::hard_link(entry.path(), self.store.join(inode.to_string())).ok();
            }
            entries.insert(entry.path(), inode);
        }
        kept.folders.insert(path.to_owned(), entries);
        Ok(())
    }
}

impl ForgetfulDisk {
    /// Leaves a copy of the home as it would be after a power cut now.
    fn cut_power(&self, kept: &mut Kept) {
        let copy = self.store.join(format!("cut-{}", kept.cuts.len()));
        fs::create_dir_all(copy.join("warehouse")).unwrap();
        for database in ["registry.sqlite", "warehouse/fleet_north.sqlite"] {
            if self.home.join(database).exists() {
                let connection = rusqlite::Connection::open(self.home.join(database)).unwrap();
                connection.backup(rusqlite::MAIN_DB, copy.join(database), None::<fn(Progress)>).unwrap();
            }
        }
        self.copy_kept(kept, &self.home.join("bucket"), &copy);
        kept.cuts.push(copy);
    }

    fn copy_kept(&self, kept: &Kept, folder: &Path, copy: &Path) {
        let in_copy = |path: &Path| copy.join(path.strip_prefix(&self.home).unwrap());
        fs::create_dir_all(in_copy(folder)).unwrap();
        for (path, inode) in kept.folders.get(folder).into_iter().flatten() {
            let Some(inode) = inode else {
                self.copy_kept(kept, path, copy);
                continue;
            };
            let link = self.store.join(inode.to_string());
            if kept.lengths.get(inode) == Some(&link.metadata().unwrap().len()) {
                fs::hard_link(link, in_copy(path)).unwrap();
            } else {
                File::create(in_copy(path)).unwrap();
            }
        }
    }
}

fn tenant() -> TenantId {
    TENANT.parse().unwrap()
}

fn actor() -> Actor {
    Actor { name: "operator".into(), reason: None }
}

/// Writes a package as a sender's tool would, with no sync. A file that is there whole is left alone.
fn land(home: &Path, upload_id: &str, text: &str) {
    let package = home.join(format!(
        "bucket/fleet/landing/company_id=acme/tenant_id={TENANT}/dataset=depots/upload_id={upload_id}/\
         received_at=2026-03-02T08-00-00Z"
    ));
    let manifest = json!({
        "manifest_version": "1.0", "upload_id": upload_id, "company_id": "acme", "tenant_id": TENANT,
        "dataset": "depots", "created_at_utc": "2026-03-02T08:00:00Z",
        "schema": {"version": "1.0.0"},
        "data_file": {
            "file_name": "depots.csv", "file_type": "csv", "relative_path": "source/depots.csv",
            "delimiter": ",", "encoding": "utf-8", "has_header": true, "sha256": Digest::of(text.as_bytes()),
        },
    });
    for (path, content) in
        [("source/depots.csv", text), ("metadata/upload-manifest.json", &manifest.to_string())]
    {
        if !fs::read_to_string(package.join(path)).is_ok_and(|present| present == content) {
            fs::create_dir_all(package.join(path).parent().unwrap()).unwrap();
            fs::write(package.join(path), content).unwrap();
        }
    }
}

/// Does whatever of the story remains to be done. The sender sends again only what Fleet has no record of.
fn play(home: &Home) -> Result<(), Box<dyn std::error::Error>> {
    let fleet = &home.fleet;
    tenants::add(fleet, &"acme".parse()?, &tenant(), None, &actor())?;
    for (upload_id, text) in FILES {
        let known = status::summaries(fleet, &tenant(), &Filter::default())?;
        if known.iter().all(|upload| upload.name() != upload_id) {
            land(&home.path, upload_id, text);
        }
        crate::run(home, &|_| {})?;
        let version = versions::require(fleet, &tenant(), &"depots".parse()?, &"1.0.0".parse()?)?;
        let approval = Approval {
            contract: &versions::draft(fleet, &version, None)?,
            seen: &version.contract,
            breaking: BreakingConsent::by_flag(false),
            actor: &actor(),
        };
        versions::approve(fleet, &version, &approval)?;
        crate::run(home, &|_| {})?;
    }
    Ok(())
}

fn finish_after_cut(path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let home = Home::open_on(Arc::new(Unsynced), path, WarehouseMode::Enabled)?;
    play(&home)?;
    let mut verified = Verified::default();
    verify::tenant(&home.fleet, &tenants::require(&home.fleet, &tenant())?, &mut verified)?;
    let rows = warehouse::query(&home.fleet, &tenant(), "SELECT depot FROM curated.depots ORDER BY id")?;
    let is_whole = verified.mismatches.is_empty() && verified.unfinished == 0;
    if !is_whole || json!(rows.values) != json!([["Graz"], ["Linz"], ["Wels"]]) {
        return Err(format!("{:?}, with the rows {:?}", verified.mismatches, rows.values).into());
    }
    Ok(())
}

/// Returns the home as it would be after each power cut.
fn cuts_in(folder: &Path, flaw: Flaw) -> Vec<PathBuf> {
    let folder = folder.canonicalize().unwrap();
    let (home, store) = (folder.join("home"), folder.join("store"));
    fs::create_dir(&store).unwrap();
    let disk = Arc::new(ForgetfulDisk { home: home.clone(), store, flaw, kept: Mutex::default() });
    play(&Home::open_on(disk.clone(), &home, WarehouseMode::Enabled).unwrap()).unwrap();

    let mut kept = disk.kept.lock().unwrap();
    disk.cut_power(&mut kept);
    kept.cuts.clone()
}

#[test]
fn a_power_loss_at_any_moment_loses_and_doubles_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let cuts = cuts_in(folder.path(), Flaw::None);
    assert!(cuts.len() > 40, "{}", cuts.len());
    for cut in cuts {
        finish_after_cut(&cut).unwrap_or_else(|error| panic!("{}: {error}", cut.display()));
    }
}

#[test]
fn a_missing_sync_would_be_noticed() {
    for flaw in [Flaw::LosesContents, Flaw::LosesNames] {
        let folder = tempfile::tempdir().unwrap();
        let last = cuts_in(folder.path(), flaw).pop().unwrap();
        assert!(finish_after_cut(&last).is_err());
    }
}

#[test]
fn a_database_syncs_each_commit_unless_syncing_is_off() {
    const NORMAL: i64 = 1;
    const FULL: i64 = 2;
    let folder = tempfile::tempdir().unwrap();
    let connection = crate::sqlite::connect(&folder.path().join("any.sqlite")).unwrap();
    let mode: i64 = connection.pragma_query_value(None, "synchronous", |row| row.get(0)).unwrap();
    assert_eq!(mode, if crate::disk::is_sync_off() { NORMAL } else { FULL });
}
