//! Holds a package's files to its manifest, and pins them. It reads the bucket and changes nothing.

use fleet_model::ReasonCode::*;
use fleet_model::manifest::Manifest;
use fleet_model::names::{listed, quoted};
use fleet_model::paths::{self, Landing};
use fleet_model::{Digest, Refusal, limits};
use fleet_store::records::Package;
use fleet_store::{Error, Object, Objects, Pin, Result};

/// Enough to tell that a package holds more than it declares.
const MOST_LISTED: usize = 1000;

/// A package as it lies in landing at one moment.
pub struct Snapshot {
    pub manifest: Object,
    pub manifest_bytes: Vec<u8>,
    pub files: Vec<Object>,
}

impl Snapshot {
    /// None if the package has no manifest.
    pub fn take(objects: &dyn Objects, landing: &Landing) -> Result<Option<Self>> {
        let Some(manifest) = objects.head(&landing.manifest())? else { return Ok(None) };
        let changed = || Error::Outage(format!("{} changed while it was read", manifest.key));
        let manifest_bytes = objects.read(&manifest, limits::MANIFEST_BYTES)?.ok_or_else(changed)?;
        let files = objects.first(&landing.file(paths::SOURCE), MOST_LISTED)?;
        Ok(Some(Self { manifest, manifest_bytes, files }))
    }

    /// Differs between any two states of any two packages.
    pub fn fingerprint(&self) -> Digest {
        let objects = [&self.manifest].into_iter().chain(&self.files);
        Digest::of_parts(objects.flat_map(|object| [&object.key, &object.etag]))
    }

    pub fn pin(
        &self,
        objects: &dyn Objects,
        landing: &Landing,
        manifest: &Manifest,
    ) -> Result<std::result::Result<Package, Refusal>> {
        let (data, schema) = (&manifest.data_file, manifest.schema_file.as_ref());
        let mut declared = vec![(&data.relative_path, &data.sha256, limits::DATA_FILE_BYTES)];
        declared.extend(schema.map(|file| (&file.relative_path, &file.sha256, limits::SCHEMA_FILE_BYTES)));
        let root = landing.root();
        let present: Vec<(&str, u64)> =
            self.files.iter().filter_map(|file| Some((file.key.strip_prefix(&root)?, file.size))).collect();
        let limits: Vec<(&str, u64)> =
            declared.iter().map(|(path, _, limit)| (path.as_str(), *limit)).collect();
        if let Some(refusal) = compare(&limits, &present) {
            return Ok(Err(refusal));
        }
        let mut pins = Vec::new();
        for (path, expected, limit) in declared {
            let pin = Pin::take(objects, &landing.file(path))?.filter(|pin| pin.object.size <= limit);
            let pin = pin.ok_or_else(|| {
                Error::Outage(format!("{} changed while it was checked", landing.file(path)))
            })?;
            if let Some(expected) = expected.as_ref().filter(|expected| **expected != pin.sha256) {
                return Ok(Err(FileHashMismatch.because(format!(
                    "The manifest gives {} the sha256 {expected}, but the {} bytes that arrived have {}. Send the \
                     whole file again, or correct the hash.",
                    quoted(path),
                    pin.object.size,
                    pin.sha256
                ))));
            }
            pins.push(pin);
        }
        let (data, schema_file) = (pins.remove(0), pins.pop());
        Ok(Ok(Package {
            manifest: manifest.clone(),
            manifest_object: self.manifest.clone(),
            data,
            schema_file,
        }))
    }
}

/// Both lists hold paths within the package: the declared ones with their limits, the present with their sizes.
fn compare(declared: &[(&str, u64)], present: &[(&str, u64)]) -> Option<Refusal> {
    let size_of = |path: &str| present.iter().find(|(name, _)| *name == path).map(|(_, size)| *size);
    let is_clutter =
        |path: &str| path.ends_with('/') || path.rsplit('/').next().is_some_and(|name| name.starts_with('.'));
    let is_declared = |path: &str| declared.iter().any(|(name, _)| *name == path);
    let others = present.iter().filter(|(path, _)| !is_declared(path) && !is_clutter(path));
    let others = listed(others.map(|(path, _)| quoted(path)), 5, ", ");
    if let Some((path, _)) = declared.iter().find(|(path, _)| size_of(path).is_none()) {
        let instead = if others.is_empty() { String::new() } else { format!(", which holds {others}") };
        return Some(MissingDataFile.because(format!(
            "The manifest declares {}, but it is not in the package{instead}. Upload it, or correct relative_path.",
            quoted(path)
        )));
    }
    if !others.is_empty() {
        return Some(MultipleDataFilesNotSupported.because(format!(
            "The package also holds {others}, which the manifest does not declare. Send each data file as its \
             own upload, with its own upload_id."
        )));
    }
    let (path, limit) = declared.iter().find(|(path, limit)| size_of(path) > Some(*limit))?;
    Some(crate::trial::too_large(&quoted(path), *limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_held_to_what_is_declared() {
        let declared = [("source/a.csv", 10)];
        let cases: [(&[(&str, u64)], _); 5] = [
            (&[("source/", 0), ("source/.DS_Store", 99), ("source/a.csv", 10)], None),
            (&[], Some(MissingDataFile)),
            (&[("source/A.csv", 1)], Some(MissingDataFile)),
            (&[("source/a.csv", 11), ("source/more/b.csv", 1)], Some(MultipleDataFilesNotSupported)),
            (&[("source/a.csv", 11)], Some(UnreadableFile)),
        ];
        for (present, code) in cases {
            assert_eq!(compare(&declared, present).map(|refusal| refusal.code), code, "{present:?}");
        }
    }
}
