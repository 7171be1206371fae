//! Checks a package's files against its manifest, and pins them. It reads the bucket and changes nothing.

use fleet_model::manifest::Manifest;
use fleet_model::names::{listed, quoted};
use fleet_model::paths::{self, Landing};
use fleet_model::{Digest, Order, ReasonCode, Refusal, limits};

use crate::records::Package;
use crate::{Error, Object, Objects, Pin, Result};

/// Listing this many files is enough to tell that a package holds more than it declares.
const MAX_LISTED_FILES: usize = 1000;
/// How many undeclared files a refusal names.
const MAX_NAMED_FILES: usize = 5;

/// A package as it lies in landing at one moment.
pub struct PackageFiles {
    pub manifest: Object,
    /// The manifest's content, cut off one byte past the size limit.
    pub manifest_bytes: Vec<u8>,
    /// The objects in the package's `source/` folder, whether or not the manifest declares them.
    pub files: Vec<Object>,
}

/// A file that the manifest names. Its `path` is relative to the package.
struct DeclaredFile<'a> {
    path: &'a str,
    sha256: Option<&'a Digest>,
    max_bytes: u64,
}

/// A file that is in landing. Its `path` is relative to the package.
#[derive(Debug)]
struct PresentFile<'a> {
    path: &'a str,
    size: u64,
}

impl PackageFiles {
    /// The package's place among the tenant's uploads, unless it corrects one of them.
    pub fn order(&self, landing: &Landing) -> Order {
        Order::new(landing.received_at, self.manifest.modified, landing.upload_id.as_str())
    }

    /// Reads the manifest and lists the files. Returns `None` if the package has no manifest.
    pub fn read(objects: &dyn Objects, landing: &Landing) -> Result<Option<Self>> {
        let Some(manifest) = objects.head(&landing.manifest())? else {
            return Ok(None);
        };
        let Some(manifest_bytes) = objects.read(&manifest, limits::MANIFEST_BYTES)? else {
            return Err(Error::Outage(format!("{} changed while it was read", manifest.key)));
        };
        let files = objects.first(&landing.file(paths::SOURCE), MAX_LISTED_FILES)?;
        Ok(Some(Self { manifest, manifest_bytes, files }))
    }

    /// Returns a hash that differs between any two states of any two packages.
    pub fn fingerprint(&self) -> Digest {
        let mut parts = vec![&self.manifest.key, &self.manifest.etag];
        for file in &self.files {
            parts.push(&file.key);
            parts.push(&file.etag);
        }
        Digest::of_parts(parts)
    }

    /// Pins the files that `manifest` declares. The package is refused if it does not hold exactly those files,
    /// if one is too large, or if one does not have the hash that the manifest gives.
    pub fn pin(
        &self,
        objects: &dyn Objects,
        landing: &Landing,
        manifest: &Manifest,
    ) -> Result<std::result::Result<Package, Refusal>> {
        let declared = declared_files(manifest);
        if let Some(refusal) = check_listing(&declared, &self.present_files(landing)) {
            return Ok(Err(refusal));
        }

        let mut pins = Vec::new();
        for file in &declared {
            let pin = pin_file(objects, landing, file)?;
            if let Some(refusal) = check_hash(file, &pin) {
                return Ok(Err(refusal));
            }
            pins.push(pin);
        }

        let data = pins.remove(0);
        let edits = if manifest.edits_file.is_some() { pins.pop() } else { None };
        let schema_file = pins.pop();
        let manifest_object = self.manifest.clone();
        let extension = Some(manifest.data_file.extension());
        Ok(Ok(Package {
            manifest: manifest.clone(),
            manifest_object,
            data,
            schema_file,
            edits,
            settled_file: None,
            extension,
        }))
    }

    fn present_files(&self, landing: &Landing) -> Vec<PresentFile<'_>> {
        let root = landing.root();
        let mut present = Vec::new();
        for file in &self.files {
            if let Some(path) = file.key.strip_prefix(&root) {
                present.push(PresentFile { path, size: file.size });
            }
        }
        present
    }
}

/// Returns the data file, followed by the schema file and the edits if there are any.
fn declared_files(manifest: &Manifest) -> Vec<DeclaredFile<'_>> {
    let mut declared = vec![DeclaredFile {
        path: &manifest.data_file.relative_path,
        sha256: manifest.data_file.sha256.as_ref(),
        max_bytes: limits::DATA_FILE_BYTES,
    }];
    if let Some(schema_file) = &manifest.schema_file {
        declared.push(DeclaredFile {
            path: &schema_file.relative_path,
            sha256: schema_file.sha256.as_ref(),
            max_bytes: limits::SCHEMA_FILE_BYTES,
        });
    }
    if let Some(edits_file) = &manifest.edits_file {
        declared.push(DeclaredFile {
            path: &edits_file.relative_path,
            sha256: edits_file.sha256.as_ref(),
            max_bytes: limits::EDITS_FILE_BYTES,
        });
    }
    declared
}

/// Refuses a package for a missing file, or else for an undeclared one, or else for one that is too large.
fn check_listing(declared: &[DeclaredFile], present: &[PresentFile]) -> Option<Refusal> {
    let undeclared = name_undeclared_files(declared, present);
    for file in declared {
        if find_present(present, file.path).is_none() {
            return Some(missing_file(file.path, undeclared.as_deref()));
        }
    }

    if let Some(undeclared) = undeclared {
        return Some(ReasonCode::MultipleDataFilesNotSupported.because(format!(
            "The package also holds {undeclared}, which the manifest does not declare. Send each data file as its \
             own upload, with its own upload_id."
        )));
    }

    for file in declared {
        if let Some(found) = find_present(present, file.path)
            && found.size > file.max_bytes
        {
            return Some(Refusal::too_large(&quoted(file.path), file.max_bytes));
        }
    }
    None
}

fn find_present<'a>(present: &'a [PresentFile<'a>], path: &str) -> Option<&'a PresentFile<'a>> {
    present.iter().find(|file| file.path == path)
}

/// Lists the undeclared files for a message. Returns `None` if there are none.
fn name_undeclared_files(declared: &[DeclaredFile], present: &[PresentFile]) -> Option<String> {
    let mut names = Vec::new();
    for file in present {
        let is_declared = declared.iter().any(|candidate| candidate.path == file.path);
        if !is_declared && !is_folder_or_hidden(file.path) {
            names.push(quoted(file.path));
        }
    }

    if names.is_empty() {
        return None;
    }
    Some(listed(names, MAX_NAMED_FILES, ", "))
}

/// A sender's tools add folder markers and files such as `.DS_Store` unasked, so those are no reason to refuse.
fn is_folder_or_hidden(path: &str) -> bool {
    let file_name = path.rsplit('/').next().unwrap_or(path);
    path.ends_with('/') || file_name.starts_with('.')
}

/// The message names any undeclared files, since one of them may be the missing file under another name.
fn missing_file(path: &str, undeclared: Option<&str>) -> Refusal {
    let instead = match undeclared {
        Some(names) => format!(", which holds {names}"),
        None => String::new(),
    };
    ReasonCode::MissingDataFile.because(format!(
        "The manifest declares {}, but it is not in the package{instead}. Upload it, or correct relative_path.",
        quoted(path)
    ))
}

/// The listing showed this file within its size limit. If it is now gone or too large, it has changed since, and
/// a retry will judge the package as it then is.
fn pin_file(objects: &dyn Objects, landing: &Landing, file: &DeclaredFile) -> Result<Pin> {
    let key = landing.file(file.path);
    match Pin::take(objects, &key)? {
        Some(pin) if pin.object.size <= file.max_bytes => Ok(pin),
        _ => Err(Error::Outage(format!("{key} changed while it was checked"))),
    }
}

/// Refuses a file whose hash is not the one that the manifest gives. A manifest need not give one.
fn check_hash(file: &DeclaredFile, pin: &Pin) -> Option<Refusal> {
    let expected = file.sha256?;
    if *expected == pin.sha256 {
        return None;
    }
    Some(ReasonCode::FileHashMismatch.because(format!(
        "The manifest gives {} the sha256 {expected}, but the {} bytes that arrived have {}. Send the \
         whole file again, or correct the hash.",
        quoted(file.path),
        pin.object.size,
        pin.sha256
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DECLARED: [DeclaredFile<'static>; 1] =
        [DeclaredFile { path: "source/a.csv", sha256: None, max_bytes: 10 }];

    fn file(path: &str, size: u64) -> PresentFile<'_> {
        PresentFile { path, size }
    }

    #[test]
    fn files_are_held_to_what_is_declared() {
        let cases = [
            (vec![file("source/", 0), file("source/.DS_Store", 99), file("source/a.csv", 10)], None),
            (vec![], Some(ReasonCode::MissingDataFile)),
            (vec![file("source/A.csv", 1)], Some(ReasonCode::MissingDataFile)),
            (
                vec![file("source/a.csv", 11), file("source/more/b.csv", 1)],
                Some(ReasonCode::MultipleDataFilesNotSupported),
            ),
            (vec![file("source/a.csv", 11)], Some(ReasonCode::UnreadableFile)),
        ];
        for (present, code) in cases {
            let refusal = check_listing(&DECLARED, &present);
            assert_eq!(refusal.map(|refusal| refusal.code), code, "{present:?}");
        }
    }

    #[test]
    fn the_refusal_for_a_missing_file_names_what_came_instead() {
        let refusal = check_listing(&DECLARED, &[file("source/A.csv", 1)]).unwrap();
        assert_eq!(
            refusal.message,
            "The manifest declares \"source/a.csv\", but it is not in the package, which holds \"source/A.csv\". \
             Upload it, or correct relative_path."
        );
    }
}
