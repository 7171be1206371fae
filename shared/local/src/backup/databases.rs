//! Copies SQLite files that may be in use, each as it stands at one moment.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fleet_store::{Error, Result};
use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::files::{self, Entry};
use crate::folder::etag_of;
use crate::layout::WAREHOUSE_FOLDER;
use crate::sqlite::BUSY_TIMEOUT;

/// As the number of pages in a step, this copies all of them in one transaction.
const ALL_PAGES: i32 = -1;

/// The copy is one file, with no log beside it.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    files::create(to)?;
    match copy_pages(from, to) {
        Ok(StepResult::Done) => Ok(()),
        Ok(_) => Err(Error::Outage(format!("{} stayed locked, and could not be copied", from.display()))),
        Err(error) => Err(Error::Outage(format!("copying {}: {error}", from.display()))),
    }
}

fn copy_pages(from: &Path, to: &Path) -> rusqlite::Result<StepResult> {
    let source = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    source.busy_timeout(BUSY_TIMEOUT)?;
    let mut target = Connection::open(to)?;
    // A copy that fails is thrown away, and one that succeeds is synced with the other files.
    target.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    Backup::new(&source, &mut target)?.step(ALL_PAGES)
}

/// Copies the tenants' warehouses, and remembers the state in which it found each.
#[derive(Default)]
pub struct WarehouseCopies(BTreeMap<PathBuf, Option<Vec<String>>>);

impl WarehouseCopies {
    /// Spares the warehouses that have not changed since the last call.
    pub fn update(&mut self, home: &Path, copy_root: &Path) -> Result<()> {
        let mut earlier = std::mem::take(&mut self.0);
        files::walk(home, Path::new(WAREHOUSE_FOLDER), &mut |entry| {
            let Entry::File(path) = entry else { return Ok(()) };
            if path.extension().is_none_or(|extension| extension != "sqlite") {
                return Ok(());
            }
            let state = state_of(&home.join(path));
            let earlier_state = earlier.remove(path).flatten();
            if state.is_none() || state != earlier_state {
                copy(&home.join(path), &copy_root.join(path))?;
            }
            self.0.insert(path.to_owned(), state);
            Ok(())
        })?;
        for gone in earlier.keys() {
            fs::remove_file(copy_root.join(gone))?;
        }
        Ok(())
    }
}

/// The ETags of the database and of its log. It is `None` if they might stay the same through a further change.
fn state_of(database: &Path) -> Option<Vec<String>> {
    let mut etags = Vec::new();
    for path in [database.to_owned(), database.with_extension("sqlite-wal")] {
        // A mere reader leaves an empty log.
        let Some(metadata) = fs::metadata(path).ok().filter(|metadata| metadata.len() > 0) else { continue };
        if !files::was_settled_at(&metadata, SystemTime::now()) {
            return None;
        }
        etags.push(etag_of(&metadata));
    }
    Some(etags)
}
