//! An upload's accepted manifest and its pinned files, and how those are read.

use fleet_formats::{Edited, ErrorKind, Position, Unpacked};
use fleet_model::edits::Edits;
use fleet_model::manifest::{DataFile, Manifest};
use fleet_model::paths::{self, Batch};
use fleet_model::{Digest, limits};
use serde::{Deserialize, Serialize};

use crate::{Error, Object, ObjectInput, Objects, Pin, Result};

/// A `Package` holds the manifest that manifest-check accepted, and the pins of the files that it declares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub manifest: Manifest,
    /// The state of the object from which `manifest` was read.
    pub manifest_object: Object,
    /// The pin of the data file.
    pub data: Pin,
    pub schema_file: Option<Pin>,
    /// The pin of the sender's edits to the data file's cells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edits: Option<Pin>,
    /// Under version `auto`, how the data file has been found to be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settled_file: Option<DataFile>,
    /// The extension of the data file's copies. It is stored so that no later rule can lose them. If it is `None`,
    /// the file type gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub extension: Option<String>,
}

impl Package {
    /// Returns a hash that is equal for two packages exactly when one is a resend of the other: the same bytes, to
    /// be read and loaded in the same way.
    pub fn identity(&self) -> Digest {
        let schema_file_hash = self.schema_file.as_ref().map(|pin| &pin.sha256);
        let unedited = self.manifest.identity(&self.data.sha256, schema_file_hash);
        match &self.edits {
            Some(edits) => Digest::of_parts([unedited.as_str(), edits.sha256.as_str()]),
            None => unedited,
        }
    }

    /// Whether `manifest` is the very object that the package was pinned from.
    pub fn has_manifest(&self, manifest: &Object) -> bool {
        self.manifest_object == *manifest
    }

    /// How the data file is read.
    pub fn data_file(&self) -> &DataFile {
        self.settled_file.as_ref().unwrap_or(&self.manifest.data_file)
    }

    /// Whether the version is `auto`, and how the file is read has yet to be worked out.
    pub fn is_unsettled(&self) -> bool {
        self.manifest.schema.version.fixed().is_none() && self.settled_file.is_none()
    }

    pub fn settle(&mut self, data_file: DataFile) {
        self.extension = Some(data_file.extension());
        self.settled_file = Some(data_file);
    }

    pub fn original_extension(&self) -> &str {
        self.extension.as_deref().unwrap_or(self.data_file().parsing().file_type.extension())
    }

    /// The path of the data file's copy in a ready or a raw package.
    pub fn original_path(&self) -> String {
        paths::original(self.original_extension())
    }

    /// The same package, pinned to its copies in `batch`, which outlive those in landing. Returns `None` if raw has none.
    pub fn in_raw(&self, objects: &dyn Objects, batch: &Batch) -> Result<Option<Self>> {
        let Some(original) = objects.head(&batch.raw(&self.original_path()))? else { return Ok(None) };
        let mut package = self.clone();
        package.data.object = original;
        if let Some(edits) = &mut package.edits
            && let Some(copy) = objects.head(&batch.raw(paths::EDITS))?
        {
            edits.object = copy;
        }
        Ok(Some(package))
    }

    /// Gives the content of `object`, which is where the data file's pin has been located, with the sender's edits.
    pub fn content<'a>(
        &self,
        objects: &'a dyn Objects,
        object: &'a Object,
    ) -> fleet_formats::Result<Edited<Unpacked<ObjectInput<'a>>>> {
        let original = Unpacked::new(ObjectInput { objects, object }, self.data_file().compression);
        Ok(Edited { original, edits: self.read_edits(objects)?.edits })
    }

    /// A package without an edits file has no edits.
    pub fn read_edits(&self, objects: &dyn Objects) -> fleet_formats::Result<Edits> {
        let Some(pin) = &self.edits else { return Ok(Edits::default()) };
        let parsed = match read_pinned(objects, pin).map_err(std::io::Error::from)? {
            Some(bytes) => Edits::parse(&bytes),
            None => Err("they were replaced or removed after they arrived".into()),
        };
        parsed.map_err(|problem| {
            let message = format!("The edits that came with the file cannot be read: {problem}.");
            fleet_formats::Error::unreadable(ErrorKind::Syntax, Position::WholeFile, message)
        })
    }
}

/// Returns `None` if the pinned bytes are gone.
fn read_pinned(objects: &dyn Objects, pin: &Pin) -> Result<Option<Vec<u8>>> {
    let Some(object) = pin.locate(objects)? else { return Ok(None) };
    match objects.read(&object, limits::EDITS_FILE_BYTES)? {
        Some(bytes) if Digest::of(&bytes) == pin.sha256 => Ok(Some(bytes)),
        _ => Err(Error::Outage(format!("{} changed while it was read", object.key))),
    }
}
