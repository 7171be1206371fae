//! Tells whether a sender may still be writing a file in the inbox. Unlike S3, a folder shows half a file.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use fleet_store::Object;
use jiff::Timestamp;

/// A file is not taken until it has been unchanged for this long.
pub const QUIET_TIME: Duration = Duration::from_secs(1);

/// Whoever has opened a file since a look this recent has either not changed it, or has done so within the quiet time.
const MAX_AGE_OF_LOOK: Duration = Duration::from_millis(250);

const OWNER_MAY_WRITE: u32 = 0o200;

/// The latest look at the open files, which serves all the files of one scan.
static LAST_LOOK: Mutex<Option<(Instant, HashSet<PathBuf>)>> = Mutex::new(None);

/// How long it is until the file has been unchanged for `quiet_time`.
pub fn time_until_quiet(object: &Object, quiet_time: Duration) -> Duration {
    // A time in the future comes from another machine's clock, and must not keep the file waiting for long.
    quiet_time.saturating_sub(Timestamp::now().duration_since(object.modified).unsigned_abs())
}

/// This sees only the processes that Linux shows to this user in `/proc`, and none on another system.
pub fn is_open_for_writing(path: &Path) -> bool {
    let mut last_look = LAST_LOOK.lock().unwrap_or_else(PoisonError::into_inner);
    last_look.take_if(|(at, _)| at.elapsed() > MAX_AGE_OF_LOOK);
    let (_, open_files) = last_look.get_or_insert_with(|| (Instant::now(), files_open_for_writing()));
    path.canonicalize().is_ok_and(|path| open_files.contains(&path))
}

fn files_open_for_writing() -> HashSet<PathBuf> {
    let entries = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files = HashSet::new();
    for process in entries("/proc".into()) {
        for descriptor in entries(process.path().join("fd")) {
            // The link's own permissions say how the file was opened.
            let is_writer =
                descriptor.metadata().is_ok_and(|link| link.permissions().mode() & OWNER_MAY_WRITE != 0);
            if is_writer && let Ok(file) = fs::read_link(descriptor.path()) {
                files.insert(file);
            }
        }
    }
    files
}
