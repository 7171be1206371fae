//! Writes the manifest for a customer who sent only a file: how it is read, and which version it is.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};

use fleet_engine::drift;
use fleet_formats::{Input, Parallelism, RowChunk, SourceFile, Unpacked, read, sniff};
use fleet_model::contract::Contract;
use fleet_model::manifest::{self, DataFile, DeclaredSchema, DeclaredVersion, Manifest};
use fleet_model::paths::Landing;
use fleet_model::structure::Binding;
use fleet_model::{FileType, Parsing, to_json};
use fleet_schemas::matching::settled_under;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use fleet_store::{Error, Object, ObjectInput, Result, read_or_refuse};
use jiff::Timestamp;

use super::request::NewUpload;
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::sending::{self, Declaration};
use crate::versions;

/// A request has only seconds, so it looks no further into a text file than this.
const HEAD_BYTES: u64 = 32 << 20;
const MAX_VERSIONS_TRIED: usize = 5;
const FIRST_VERSION: &str = "1.0.0";

/// Refuses a request that can give no manifest, before its file is sent. Returns the manifest that it gives by itself.
pub(crate) fn check(landing: &Landing, request: &NewUpload, now: Timestamp) -> RequestResult<Manifest> {
    if request.has_header == Some(false) && (request.header_row.is_some() || request.header_rows.is_some()) {
        return Err(RequestError::BadRequest(
            "header_row and header_rows need a file that has a header.".into(),
        ));
    }
    let data_file = DataFile::named(&request.file_name);
    let data_file = match request.schema_version {
        Some(DeclaredVersion::Auto) => data_file.stating(request.file_type, request.stated()),
        _ => data_file.read_by(with_defaults(request, request.file_type.unwrap_or(FileType::Csv))),
    };
    checked_manifest(landing, request, request.schema_version.clone(), data_file, now)
}

pub(super) fn manifest(
    fleet: &Fleet,
    landing: &Landing,
    request: &NewUpload,
    object: &Object,
) -> RequestResult<Manifest> {
    // The pipeline works out the rest of such a file, with more time than a request has.
    if request.schema_version == Some(DeclaredVersion::Auto) {
        return check(landing, request, fleet.now());
    }
    let file = FileHead(
        Unpacked::detect(ObjectInput { objects: fleet.objects(), object }, &request.file_name)
            .map_err(Error::from)?,
    );
    let mut candidates = versions::latest_first(fleet, &landing.tenant_id, Some(&landing.dataset))?;
    if let Some(DeclaredVersion::Fixed(stated)) = &request.schema_version {
        candidates.retain(|version| version.id.schema_version == *stated);
    }
    let chosen = choose_version(fleet, &file, request, &candidates)?;
    let chosen_number = chosen.map(|version| DeclaredVersion::Fixed(version.id.schema_version.clone()));
    let data_file = DataFile { compression: file.0.compression(), ..DataFile::named(&request.file_name) };
    let data_file = data_file.read_by(parsing_like(&file, request, chosen)?);
    checked_manifest(
        landing,
        request,
        request.schema_version.clone().or(chosen_number),
        data_file,
        fleet.now(),
    )
}

/// Takes the latest approved version that the file fits. If it fits none, the latest is left to say what has drifted.
fn choose_version<'a>(
    fleet: &Fleet,
    file: &FileHead,
    request: &NewUpload,
    candidates: &'a [SchemaVersion],
) -> Result<Option<&'a SchemaVersion>> {
    let approved: Vec<&SchemaVersion> =
        candidates.iter().filter(|version| version.status == SchemaStatus::Approved).collect();
    if candidates.len() > 1 {
        for &version in approved.iter().take(MAX_VERSIONS_TRIED) {
            let parsing = parsing_like(file, request, Some(version))?;
            if begins_like(file, &parsing, &versions::contract(fleet, version)?) {
                return Ok(Some(version));
            }
        }
    }
    Ok(approved.first().copied().or(candidates.first()))
}

/// Works out how the file is read. The `usual` version settles what the file's bytes leave open, and once it
/// is approved nothing is left as a guess.
fn parsing_like(file: &FileHead, request: &NewUpload, usual: Option<&SchemaVersion>) -> Result<Parsing> {
    let usual_source = usual.map(|version| &version.source);
    let sniffed = file
        .0
        .inner_name(&request.file_name)
        .and_then(|name| sniff(file, &name, request.file_type, request.stated(), usual_source));
    // Only a workbook or a compressed file can fail to be recognized, and the pipeline will say what is wrong with it.
    let parsing = read_or_refuse(sniffed)?.unwrap_or_else(|_| with_defaults(request, FileType::Excel));
    Ok(match usual {
        Some(version) => settled_under(version, parsing),
        None => parsing,
    })
}

/// Takes what the customer stated, and for the rest whatever lets the pipeline say what is wrong.
fn with_defaults(request: &NewUpload, file_type: FileType) -> Parsing {
    let defaults = Parsing {
        delimiter: Some(",".into()),
        encoding: Some("UTF-8".into()),
        sheet_name: Some("Sheet1".into()),
        has_header: Some(true),
        ..Parsing::of(file_type)
    };
    request.stated().complete(defaults.normalized())
}

fn checked_manifest(
    landing: &Landing,
    request: &NewUpload,
    version: Option<DeclaredVersion>,
    data_file: DataFile,
    now: Timestamp,
) -> RequestResult<Manifest> {
    let declaration = Declaration {
        landing: landing.clone(),
        schema: DeclaredSchema {
            version: version.unwrap_or_else(|| FIRST_VERSION.parse().expect("the constant is a version")),
            previous_version: request.previous_version.clone(),
            change_description: request.change_description.clone(),
        },
        data_file,
        corrects: request.corrects.clone(),
        correction_reason: request.correction_reason.clone(),
    };
    let mut manifest = sending::manifest_for(declaration, None, "fleet-api", now);
    let checked = manifest::check(&to_json(&manifest), landing);
    if let Err(refusal) = checked.manifest {
        // The caller has written a request and no manifest, and a request has the data file's fields at its top.
        let message = if checked.field_faults.is_empty() {
            refusal.message
        } else {
            format!("{}.", checked.field_faults.join("; "))
        };
        return Err(RequestError::BadRequest(message.replace("data_file.", "")));
    }
    manifest.data_file.sha256 = request.sha256.clone();
    manifest.hold_repeat = request.hold_repeat;
    Ok(manifest)
}

/// Whether the file's first rows show no drift from `contract`. A file that cannot be read shows nothing.
fn begins_like(input: &dyn Input, parsing: &Parsing, contract: &Contract) -> bool {
    let record_path = contract.source.as_ref().and_then(|source| source.record_path.clone());
    let with_approved_path = Parsing { record_path, ..parsing.clone() };
    let mut fits = false;
    // The first chunk that has rows is enough, and only an error stops the reader.
    let result =
        read(SourceFile { input, parsing, contract: Some(contract) }, Parallelism::default(), |chunk| {
            fits = drift::fits(contract, &with_approved_path, &column_names(chunk, parsing, contract));
            if chunk.row_count() == 0 {
                Ok(())
            } else {
                Err(io::Error::from(io::ErrorKind::Interrupted).into())
            }
        });
    fits && !matches!(result, Err(fleet_formats::Error::Unreadable(_)))
}

/// Leaves out the columns that have neither a value so far nor a name of their own, as the whole read would.
fn column_names<'a>(chunk: &'a RowChunk, parsing: &Parsing, contract: &Contract) -> Vec<&'a str> {
    let binding = Binding::of(contract);
    let filled: HashSet<usize> =
        chunk.rows().flat_map(|row| row.cells().map(|(column, ..)| column)).collect();
    let mut names = Vec::new();
    for (column, name) in chunk.names().iter().enumerate() {
        let is_named_in_header = parsing.file_type.is_grid() && !fleet_formats::is_generated_name(name);
        if filled.contains(&column) || binding.find(name).is_some() || is_named_in_header {
            names.push(name.as_str());
        }
    }
    names
}

/// The start of a text file, or the whole of any other.
struct FileHead<'a>(Unpacked<ObjectInput<'a>>);

impl Input for FileHead<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(self.0.stream()?.take(HEAD_BYTES)))
    }

    fn file(&self) -> io::Result<File> {
        self.0.file()
    }
}
