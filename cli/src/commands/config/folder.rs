//! Reads and writes the folder that holds a configuration.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fleet_service::config::{FOLDERS, SCHEMAS_FOLDER};

use crate::{files, terminal};

/// Gives each file's bytes by its path in the folder. Hidden files and Markdown are passed over.
pub fn read(root: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut found = BTreeMap::new();
    for folder in FOLDERS.iter().filter(|folder| root.join(folder).exists()) {
        read_into(&mut found, root, folder)?;
    }
    Ok(found)
}

fn read_into(found: &mut BTreeMap<String, Vec<u8>>, root: &Path, path: &str) -> Result<()> {
    let whole = root.join(path);
    if !whole.is_dir() {
        found.insert(path.to_owned(), files::read(&whole)?);
        return Ok(());
    }
    for entry in fs::read_dir(&whole).with_context(|| whole.display().to_string())? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_markdown = name.ends_with(".md") && entry.path().is_file();
        if !name.starts_with('.') && !is_markdown {
            read_into(found, root, &format!("{path}/{name}"))?;
        }
    }
    Ok(())
}

/// A mistyped folder would otherwise declare nothing, and so seem to need no change.
pub fn require_configuration(root: &Path) -> Result<()> {
    ensure!(
        FOLDERS.iter().chain(&[SCHEMAS_FOLDER]).any(|folder| root.join(folder).is_dir()),
        "{} has none of the folders {}. `fleet config pull` writes them.",
        root.display(),
        FOLDERS.join(", ")
    );
    Ok(())
}

/// Leaves alone each file that has its bytes already, and returns the paths of the others.
pub fn write<'a>(root: &Path, contents: &'a BTreeMap<String, Vec<u8>>) -> Result<Vec<&'a str>> {
    warn_of_case(contents.keys());
    let mut written = Vec::new();
    for (path, bytes) in contents {
        let whole = root.join(path);
        if !fs::read(&whole).is_ok_and(|present| present == *bytes) {
            if let Some(folder) = whole.parent() {
                fs::create_dir_all(folder).with_context(|| folder.display().to_string())?;
            }
            files::write(&whole, bytes)?;
            written.push(path.as_str());
        }
    }
    Ok(written)
}

fn warn_of_case<'a>(paths: impl Iterator<Item = &'a String>) {
    let mut by_lower_case = HashMap::new();
    for path in paths {
        if let Some(other) = by_lower_case.insert(path.to_lowercase(), path) {
            terminal::warn(&format!(
                "warning: {other} and {path} are one file where letter case is ignored, as on macOS."
            ));
        }
    }
}

/// Also removes the folders that this leaves empty.
pub fn remove(root: &Path, path: &str) -> Result<()> {
    let whole = root.join(path);
    fs::remove_file(&whole).with_context(|| whole.display().to_string())?;
    for folder in whole.ancestors().skip(1).take_while(|folder| *folder != root) {
        fs::remove_dir(folder).ok();
    }
    Ok(())
}
