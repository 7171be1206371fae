//! Puts a package into landing as a customer should: the files first, and the manifest last. It only writes, so it
//! needs no more than a customer's rights.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use fleet_model::artifacts::MANIFEST_VERSION;
use fleet_model::manifest::{self, Correction, DataFile, DeclaredSchema, Manifest, SchemaFile};
use fleet_model::paths::{self, Landing};
use fleet_model::{CompanyId, Dataset, Digest, Parsing, TenantId, UploadId, to_json};
use fleet_store::{Error, Mode, Objects, PinningWriter, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::random;

const MAX_NAME_CHARACTERS: usize = 120;
/// File systems allow 255 bytes in a name, and some must be left for what is added to it.
const MAX_NAME_BYTES: usize = 200;
const COPY_BUFFER_BYTES: usize = 1 << 20;

/// How a manifest names its sender when [`send`] wrote it.
const SENT_BY_COMMAND: &str = "fleet-cli";

/// The bucket that a package is sent to.
pub struct Destination(Arc<dyn Objects>);

impl Destination {
    pub fn of(fleet: &Fleet) -> Self {
        Self(fleet.services().objects.clone())
    }

    /// A sender who has no access to the registry names the bucket alone.
    pub fn bucket(bucket: impl Objects + 'static) -> Self {
        Self(Arc::new(bucket))
    }

    pub fn url(&self, landing: &Landing) -> String {
        self.0.url(&landing.root())
    }
}

/// All that a sender says of a package.
pub struct Declaration {
    pub landing: Landing,
    pub schema: DeclaredSchema,
    pub parsing: Parsing,
    /// The upload whose place this one takes.
    pub corrects: Option<UploadId>,
    pub correction_reason: Option<String>,
}

pub struct Attachment<'a> {
    pub name: &'a str,
    pub content: Box<dyn Read + 'a>,
}

/// Makes an id that sorts by time, since uploads that S3 stores within one second are ordered by their ids.
pub fn fresh_upload_id(now: Timestamp) -> UploadId {
    let id = format!("upl_{}_{}", now.strftime("%Y%m%d_%H%M%S%3f"), random::hex(2));
    id.parse().expect("digits, letters and underscores make an id")
}

/// Names a new package's place in landing. The error says why these ids and this time give none.
pub fn landing(
    company_id: CompanyId,
    tenant_id: TenantId,
    dataset: Dataset,
    upload_id: UploadId,
    received_at: Timestamp,
) -> std::result::Result<Landing, String> {
    // A key has the time in whole seconds.
    let received_at = Timestamp::from_second(received_at.as_second()).map_err(|error| error.to_string())?;
    let landing = Landing { company_id, tenant_id, dataset, upload_id, received_at };
    Landing::parse(&landing.manifest())?;
    Ok(landing)
}

/// Sends nothing if the declaration gives a manifest that Fleet would refuse.
pub fn send(
    destination: &Destination,
    declaration: Declaration,
    data: Attachment,
    schema_file: Option<Attachment>,
    now: Timestamp,
) -> Result<()> {
    let objects = &*destination.0;
    let landing = declaration.landing.clone();
    let schema_name = schema_file.as_ref().map(|file| file.name);
    let mut manifest = manifest_for(declaration, data.name, schema_name, SENT_BY_COMMAND, now);
    if let Err(refusal) = manifest::check(&to_json(&manifest), &landing).manifest {
        return Err(Error::Invalid(refusal.message));
    }

    let data_key = landing.file(&manifest.data_file.relative_path);
    manifest.data_file.sha256 = Some(put_hashed(objects, &data_key, data)?);
    if let (Some(declared), Some(file)) = (&mut manifest.schema_file, schema_file) {
        declared.sha256 = Some(put_hashed(objects, &landing.file(&declared.relative_path), file)?);
    }
    objects.put(&landing.manifest(), &to_json(&manifest), Mode::Overwrite)?;
    Ok(())
}

fn put_hashed(objects: &dyn Objects, key: &str, file: Attachment) -> Result<Digest> {
    let mut writer = PinningWriter::create(objects, key)?;
    io::copy(&mut BufReader::with_capacity(COPY_BUFFER_BYTES, file.content), &mut writer)?;
    let (pin, _) = writer.commit()?;
    Ok(pin.sha256)
}

/// Writes the manifest for files with these names, without their hashes. It is not checked here.
pub(crate) fn manifest_for(
    declaration: Declaration,
    data_name: &str,
    schema_name: Option<&str>,
    source_system: &str,
    now: Timestamp,
) -> Manifest {
    let Declaration { landing, schema, parsing, corrects, correction_reason } = declaration;
    let data_path = relative_path(data_name);
    Manifest {
        manifest_version: MANIFEST_VERSION.into(),
        upload_id: landing.upload_id,
        company_id: landing.company_id,
        tenant_id: landing.tenant_id,
        dataset: landing.dataset,
        source_system: Some(source_system.into()),
        created_at_utc: now,
        schema,
        correction: corrects.map(|id| Correction {
            is_correction: true,
            correction_of_upload_id: Some(id),
            correction_reason,
        }),
        schema_file: schema_name.map(|name| declare_schema_file(name, &data_path)),
        data_file: DataFile {
            file_name: data_name.into(),
            relative_path: data_path,
            file_type: parsing.file_type,
            sheet_name: parsing.sheet_name,
            has_header: parsing.has_header,
            header_row: parsing.header_row,
            header_rows: parsing.header_rows,
            encoding: parsing.encoding,
            delimiter: parsing.delimiter,
            record_path: parsing.record_path,
            guessed: parsing.guessed,
            row_count: None,
            sha256: None,
        },
    }
}

fn declare_schema_file(name: &str, data_path: &str) -> SchemaFile {
    let mut path = relative_path(name);
    if path == data_path {
        path += ".schema";
    }
    SchemaFile {
        relative_path: path,
        file_name: Some(name.into()),
        file_type: Some("json".into()),
        sha256: None,
    }
}

/// Gives a file a path in its package that is safe in a key and on any disk. The manifest keeps its real name.
pub(crate) fn relative_path(file_name: &str) -> String {
    let mut safe_name = String::new();
    for character in file_name.chars().take(MAX_NAME_CHARACTERS) {
        let safe = if character.is_alphanumeric() || "._-".contains(character) { character } else { '_' };
        if safe_name.len() + safe.len_utf8() > MAX_NAME_BYTES {
            break;
        }
        safe_name.push(safe);
    }
    // A package's hidden files are ignored as clutter.
    if safe_name.is_empty() || safe_name.starts_with('.') {
        safe_name.insert_str(0, "file");
    }
    format!("{}{safe_name}", paths::SOURCE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_path_is_plain_visible_and_short() {
        let cases = [
            ("orders.csv".to_owned(), "orders.csv".to_owned()),
            ("Q1 report/ny (2).xlsx".into(), "Q1_report_ny__2_.xlsx".into()),
            ("../up".into(), "file.._up".into()),
            (String::new(), "file".into()),
            ("a".repeat(300), "a".repeat(120)),
            ("売".repeat(300), "売".repeat(66)),
        ];
        for (name, expected) in cases {
            assert_eq!(relative_path(&name), format!("source/{expected}"));
        }
    }
}
