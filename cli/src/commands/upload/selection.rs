//! Lists the files that `fleet upload` is to send.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fleet_model::names::is_clutter;

use crate::files::name_of;
use crate::terminal;

/// Returns each file once, in order of name. All of them exist, so that a slip of the hand sends nothing.
pub fn in_order(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in given {
        if path.is_dir() {
            files.extend(data_files_in(path).with_context(|| path.display().to_string())?);
        } else {
            fs::File::open(path).with_context(|| path.display().to_string())?;
            files.push(path.clone());
        }
    }
    files.sort_by_cached_key(|path| (name_of(path), path.clone()));
    let mut seen = HashSet::new();
    files.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(files)
}

/// Leaves out what the inbox would leave alone.
fn data_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if is_clutter(&name_of(&path)) {
            continue;
        }
        let metadata = fs::metadata(&path).with_context(|| path.display().to_string())?;
        if metadata.is_file() && metadata.len() > 0 {
            files.push(path);
        } else {
            let what = if metadata.is_dir() { "a folder" } else { "empty" };
            terminal::warn(&format!("{} is {what}, and is not sent.", path.display()));
        }
    }
    ensure!(!files.is_empty(), "the folder holds no file to send.");
    Ok(files)
}
