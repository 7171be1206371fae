//! Writes and reads a backup's description, and its list of files.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use fleet_model::artifacts::Audit;
use fleet_model::{Digest, Hasher, TenantId, to_json};
use fleet_store::{Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::files::{self, Entry};
use super::inbox;
use crate::disk::Disk;
use crate::folder::{modification_time, outage_at, unless_missing};
use crate::layout::BACKUP_FILE;

const FORMAT: u32 = 1;
const LIST_FILE: &str = "files.jsonl";

/// The content of `backup.json`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Backup {
    pub format: u32,
    /// Who took it. The time is the moment that it shows.
    pub audit: Audit,
    pub files: u64,
    pub bytes: u64,
    /// The hash of `files.jsonl`.
    pub list_sha256: Digest,
    /// The tenants whose tables are on a server, and so not in the backup.
    pub postgres_tenants: Vec<TenantId>,
}

/// One line of `files.jsonl`.
#[derive(Serialize, Deserialize)]
pub struct ListedFile {
    pub path: PathBuf,
    pub sha256: Digest,
    /// This is listed since the tool that moves a backup elsewhere may not keep it.
    pub modified: Timestamp,
    /// When a file in the inbox arrived there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub arrived: Option<Timestamp>,
}

impl Backup {
    /// Lists and syncs all that has been copied from `home` to `folder`, and then describes it.
    pub(super) fn finish(
        disk: &dyn Disk,
        home: &Path,
        folder: &Path,
        audit: Audit,
        postgres_tenants: Vec<TenantId>,
    ) -> Result<Self> {
        let list_path = folder.join(LIST_FILE);
        let mut list = BufWriter::new(files::create(&list_path)?);
        let (mut count, mut bytes) = (0, 0);
        files::walk(folder, Path::new(""), &mut |entry| match entry {
            Entry::Folder(path) => Ok(disk.sync_folder(&folder.join(path))?),
            // Fleet takes in no file whose name is not UTF-8, so a restore can do without it.
            Entry::File(path) if path == Path::new(LIST_FILE) || path.to_str().is_none() => Ok(()),
            Entry::File(path) => {
                let file = File::open(folder.join(path))?;
                disk.sync_file(&file)?;
                let metadata = file.metadata()?;
                let (modified, arrived) =
                    (modification_time(&metadata), inbox::arrival_of(home, path, &metadata));
                let (sha256, size) = Hasher::read(file)?;
                count += 1;
                bytes += size;
                let listed = ListedFile { path: path.to_owned(), sha256, modified, arrived };
                Ok(writeln!(list, "{}", serde_json::json!(listed))?)
            }
        })?;
        disk.sync_file(&list.into_inner().map_err(|error| error.into_error())?)?;

        let (list_sha256, _) = Hasher::read(File::open(&list_path)?)?;
        let backup = Self { format: FORMAT, audit, files: count, bytes, list_sha256, postgres_tenants };
        let mut description = files::create(&folder.join(BACKUP_FILE))?;
        description.write_all(&to_json(&backup))?;
        disk.sync_file(&description)?;
        disk.sync_folder(folder)?;
        Ok(backup)
    }

    /// Checks the list too, but not the files in it.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(BACKUP_FILE);
        let Some(bytes) = unless_missing(fs::read(&path), &path)? else {
            return Err(Error::Invalid(format!(
                "{} has no {BACKUP_FILE}, so it is no backup, or one that was not finished.",
                folder.display()
            )));
        };
        let described: serde_json::Value = serde_json::from_slice(&bytes).unwrap_or_default();
        if let Some(format) = described["format"].as_u64().filter(|format| *format > FORMAT.into()) {
            return Err(Error::Invalid(format!(
                "The backup has format {format}, which needs a newer Fleet."
            )));
        }
        let backup: Self = serde_json::from_value(described).map_err(|_| damaged(&path))?;

        let list_path = folder.join(LIST_FILE);
        let list = File::open(&list_path).map_err(outage_at(&list_path))?;
        if Hasher::read(list)?.0 != backup.list_sha256 {
            return Err(damaged(&list_path));
        }
        Ok(backup)
    }
}

pub fn each_listed(folder: &Path, mut visit: impl FnMut(ListedFile) -> Result<()>) -> Result<()> {
    let path = folder.join(LIST_FILE);
    for line in BufReader::new(File::open(&path).map_err(outage_at(&path))?).lines() {
        let listed: ListedFile = serde_json::from_str(&line?).map_err(|_| damaged(&path))?;
        if !listed.path.components().all(|part| matches!(part, Component::Normal(_))) {
            return Err(damaged(&path));
        }
        visit(listed)?;
    }
    Ok(())
}

pub fn damaged(path: &Path) -> Error {
    Error::Invalid(format!("The backup is damaged: {} is not as it was written.", path.display()))
}
