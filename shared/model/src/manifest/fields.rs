//! States what each field of a manifest must hold, and builds the manifest from fields that do.
//!
//! Each function reads all of its fields before it gives up on any, so that the sender learns of every fault
//! at once. The faults are listed in the order in which the fields are read.

use std::num::NonZero;

use jiff::Timestamp;
use serde_json::Value;

use super::data_file::DataFile;
use super::declared_version::DeclaredVersion;
use super::document::{Correction, DeclaredSchema, EditsFile, Manifest, SchemaFile};
use super::field_reader::FieldReader;
use super::field_reader::Presence::{self, Optional, Required};
use crate::parsing::MAX_HEADER_ROWS;
use crate::paths::{Landing, SOURCE};
use crate::{Compression, Digest, FileType, UploadId, delimiter_named, encoding_named};

const SUPPORTED_MANIFEST_VERSION: &str = "1.0";
const EXPECTED_SCHEMA_VERSION: &str =
    "two or three dotted numbers in quotes, without leading zeros, such as \"1.0.0\"";

/// Returns the manifest, or else a message for each of its faults.
pub(super) fn read_fields(json: &Value, landing: &Landing) -> Result<Manifest, Vec<String>> {
    let mut reader = FieldReader::new(json);

    reader.text("manifest_version", "\"1.0\"", Required, |version| version == SUPPORTED_MANIFEST_VERSION);
    check_ids(&mut reader, landing);
    let source_system = reader.free_text("source_system");
    let created_at_utc = read_creation_time(&mut reader);
    let schema = read_schema(&mut reader);
    let correction = read_correction(&mut reader, &landing.upload_id);
    let is_auto = schema.as_ref().is_some_and(|schema| schema.version == DeclaredVersion::Auto);
    let data_file = read_data_file(&mut reader, Presence::required_if(!is_auto));
    let schema_file = read_schema_file(&mut reader);
    let edits_file = read_edits_file(&mut reader);
    let inbox_path = reader.free_text("inbox_path");
    let hold_repeat = reader.value("hold_repeat", "true or false", Optional).unwrap_or_default();

    if let Some(data_file) = &data_file
        && let Some(schema_file) = &schema_file
        && data_file.relative_path == schema_file.relative_path
    {
        reader.add_fault("schema_file.relative_path names the data file");
    }

    let faults = reader.into_faults();
    if faults.is_empty()
        && let Some(created_at_utc) = created_at_utc
        && let Some(schema) = schema
        && let Some(data_file) = data_file
    {
        return Ok(Manifest {
            manifest_version: SUPPORTED_MANIFEST_VERSION.into(),
            upload_id: landing.upload_id.clone(),
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            source_system,
            created_at_utc,
            schema,
            correction,
            data_file,
            schema_file,
            edits_file,
            hold_repeat,
            inbox_path,
        });
    }
    Err(faults)
}

/// Checks that the manifest repeats the ids of its landing key.
fn check_ids(reader: &mut FieldReader, landing: &Landing) {
    let ids = [
        ("upload_id", landing.upload_id.as_str()),
        ("company_id", landing.company_id.as_str()),
        ("tenant_id", landing.tenant_id.as_str()),
        ("dataset", landing.dataset.as_str()),
    ];
    for (name, id_in_key) in ids {
        let expected = format!("\"{id_in_key}\", as in the upload's path");
        reader.text(name, &expected, Required, |declared| declared == id_in_key);
    }
}

fn read_creation_time(reader: &mut FieldReader) -> Option<Timestamp> {
    let expected = "a time like 2026-06-02T10:00:00Z";
    let text = reader.text("created_at_utc", expected, Required, |text| parse_utc(text).is_some())?;
    parse_utc(&text)
}

/// The time may leave out its zone, because the field's name says that it is UTC.
fn parse_utc(text: &str) -> Option<Timestamp> {
    if let Ok(time) = text.parse::<Timestamp>() {
        return Some(time);
    }
    format!("{text}Z").parse().ok()
}

fn read_schema(reader: &mut FieldReader) -> Option<DeclaredSchema> {
    let version = reader.value("schema.version", EXPECTED_SCHEMA_VERSION, Required);
    let previous_version = reader.value("schema.previous_version", EXPECTED_SCHEMA_VERSION, Optional);
    let change_description = reader.free_text("schema.change_description");
    Some(DeclaredSchema { version: version?, previous_version, change_description })
}

fn read_correction(reader: &mut FieldReader, own_id: &UploadId) -> Option<Correction> {
    if !reader.has_object("correction", Optional) {
        return None;
    }

    let is_correction: Option<bool> = reader.value("correction.is_correction", "true or false", Required);
    let target: Option<UploadId> = reader.value(
        "correction.correction_of_upload_id",
        "an earlier upload's id",
        Presence::required_if(is_correction == Some(true)),
    );
    if target.as_ref() == Some(own_id) {
        reader.add_fault("an upload cannot correct itself: give the correction a new upload_id");
    }
    if target.is_some() && is_correction == Some(false) {
        reader.add_fault("correction names an upload, but correction.is_correction is false");
    }
    let correction_reason = reader.free_text("correction.correction_reason");

    Some(Correction { is_correction: is_correction?, correction_of_upload_id: target, correction_reason })
}

/// `rules` says whether the file's type, and the rules that this type needs, must be given.
fn read_data_file(reader: &mut FieldReader, rules: Presence) -> Option<DataFile> {
    if !reader.has_object("data_file", Required) {
        return None;
    }

    let file_name = reader.text("data_file.file_name", "the file's name", Required, |name| !name.is_empty());
    let relative_path = read_source_path(reader, "data_file.relative_path");
    let file_type = read_file_type(reader, rules);
    let compression = read_compression(reader);

    // A sheet's name, an encoding or a delimiter may be any text where the file type makes no use of it.
    let is_workbook = file_type.is_some_and(FileType::is_workbook);
    let is_delimited = file_type.is_some_and(FileType::is_delimited);
    let may_be_delimited = is_delimited || (file_type.is_none() && rules == Optional);
    let needed_if = |applies: bool| if applies { rules } else { Optional };
    let for_workbook = needed_if(is_workbook);
    let for_delimited = needed_if(is_delimited);
    let for_grid = needed_if(file_type.is_some_and(FileType::is_grid));

    let expected = "a worksheet's name";
    let sheet_name =
        reader.text("data_file.sheet_name", expected, for_workbook, |name| !is_workbook || !name.is_empty());

    let has_header = reader.value("data_file.has_header", "true or false", for_grid);
    let header_row: Option<NonZero<u64>> = reader.value("data_file.header_row", "a row's number", Optional);
    let header_rows = read_header_rows(reader);
    if has_header == Some(false) && (header_row.is_some() || header_rows.is_some()) {
        reader.add_fault("the header's row or height is given, but data_file.has_header is false");
    }

    let expected = "an encoding, such as UTF-8 or windows-1252";
    let encoding = reader.text("data_file.encoding", expected, for_delimited, |name| {
        is_workbook || encoding_named(name).is_some()
    });

    let expected = r#"a delimiter, such as "," or "\t""#;
    let delimiter = reader.text("data_file.delimiter", expected, for_delimited, |name| {
        !may_be_delimited || delimiter_named(name).is_some()
    });

    let expected = "a path, such as /results";
    let record_path = reader.text("data_file.record_path", expected, Optional, |path| !path.is_empty());

    let expected = "a list of some of sheet_name, delimiter, encoding and has_header";
    let guessed = reader.value("data_file.guessed", expected, Optional).unwrap_or_default();

    let row_count = reader.value("data_file.row_count", "a whole number", Optional);
    let sha256 = read_sha256(reader, "data_file.sha256");

    Some(DataFile {
        file_name: file_name?,
        relative_path: relative_path?,
        file_type,
        compression,
        sheet_name,
        has_header,
        header_row: header_row.map(NonZero::get),
        header_rows,
        encoding,
        delimiter,
        record_path,
        guessed,
        row_count,
        sha256,
    })
}

fn read_header_rows(reader: &mut FieldReader) -> Option<usize> {
    let expected = format!("from 1 to {MAX_HEADER_ROWS}");
    let rows: usize = reader.value("data_file.header_rows", &expected, Optional)?;
    if !(1..=MAX_HEADER_ROWS).contains(&rows) {
        reader.add_fault(&format!("data_file.header_rows is {rows}, but must be {expected}"));
    }
    Some(rows)
}

/// An unknown name needs no fault here, because `outline.rs` has already refused it under a code of its own.
fn read_file_type(reader: &mut FieldReader, presence: Presence) -> Option<FileType> {
    let name: String = reader.value("data_file.file_type", &FileType::choices(), presence)?;
    FileType::named(&name)
}

fn read_compression(reader: &mut FieldReader) -> Option<Compression> {
    let is_valid = |name: &str| {
        name.is_empty() || name.eq_ignore_ascii_case("none") || Compression::named(name).is_some()
    };
    Compression::named(&reader.text(
        "data_file.compression",
        "gzip, zstd, zip or none",
        Optional,
        is_valid,
    )?)
}

fn read_schema_file(reader: &mut FieldReader) -> Option<SchemaFile> {
    if !reader.has_object("schema_file", Optional) {
        return None;
    }

    let file_name = reader.free_text("schema_file.file_name");
    let file_type = reader.free_text("schema_file.file_type");
    let sha256 = read_sha256(reader, "schema_file.sha256");
    let relative_path = read_source_path(reader, "schema_file.relative_path")?;
    Some(SchemaFile { relative_path, file_name, file_type, sha256 })
}

fn read_edits_file(reader: &mut FieldReader) -> Option<EditsFile> {
    if !reader.has_object("edits_file", Optional) {
        return None;
    }

    let sha256 = read_sha256(reader, "edits_file.sha256");
    let relative_path = read_source_path(reader, "edits_file.relative_path")?;
    Some(EditsFile { relative_path, sha256 })
}

fn read_sha256(reader: &mut FieldReader, name: &str) -> Option<Digest> {
    reader.value(name, "64 hexadecimal digits, or left out", Optional)
}

fn read_source_path(reader: &mut FieldReader, name: &str) -> Option<String> {
    reader.text(name, "a path inside source/, such as source/employees.csv", Required, is_inside_source)
}

/// Whether a path names a file in the package's `source/` folder, and cannot lead out of it.
fn is_inside_source(path: &str) -> bool {
    let Some(rest) = path.strip_prefix(SOURCE) else {
        return false;
    };
    rest.split('/').all(is_plain_name)
}

fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..") && !name.contains(['\\', '\0'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_must_stay_inside_the_source_folder() {
        let cases = [
            ("source/a b.csv", true),
            ("source/may/a.csv", true),
            ("a.csv", false),
            ("source/", false),
            ("source//a.csv", false),
            ("source/./a.csv", false),
            ("source/../a.csv", false),
            ("source/may\\a.csv", false),
        ];
        for (path, is_inside) in cases {
            assert_eq!(is_inside_source(path), is_inside, "{path}");
        }
    }

    #[test]
    fn a_time_without_a_zone_is_in_utc() {
        let expected: Timestamp = "2026-06-02T10:00:00Z".parse().unwrap();
        for text in ["2026-06-02T10:00:00Z", "2026-06-02T10:00:00", "2026-06-02T12:00:00+02:00"] {
            assert_eq!(parse_utc(text), Some(expected), "{text}");
        }
        assert_eq!(parse_utc("yesterday"), None);
    }
}
