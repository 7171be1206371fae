//! Judges a manifest's bytes against the landing key that holds them.

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Correction, DataFile, DeclaredSchema, Manifest, SchemaFile};
use crate::ReasonCode::*;
use crate::names::{quoted, shortened};
use crate::paths::{Landing, SOURCE};
use crate::{Digest, FileType, Refusal, UploadId, Version, delimiter_named, encoding_named, limits};

/// A manifest's verdict. The version is kept from a refused one too, since status shows it.
pub struct Checked {
    pub version: Option<Version>,
    pub manifest: Result<Manifest, Refusal>,
}

pub fn check(bytes: &[u8], landing: &Landing) -> Checked {
    match parse(bytes) {
        Ok(json) => Checked {
            version: json["schema"]["version"].as_str().and_then(|text| text.parse().ok()),
            manifest: check_outline(&json, landing).and_then(|()| read_fields(&json, landing)),
        },
        Err(message) => Checked { version: None, manifest: Err(InvalidUploadManifest.because(message)) },
    }
}

/// The manifest's JSON, in whichever Unicode form it was saved.
pub fn parse(bytes: &[u8]) -> Result<Value, String> {
    if bytes.len() as u64 > limits::MANIFEST_BYTES {
        return Err(format!(
            "The manifest is over the limit of {}.",
            limits::describe(limits::MANIFEST_BYTES)
        ));
    }
    // PowerShell and Notepad write a byte order mark, and often UTF-16.
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err("The manifest is not valid UTF-8. Save it as UTF-8.".into());
    }
    match serde_json::from_str(&text) {
        Ok(json @ Value::Object(_)) => Ok(json),
        Ok(_) => Err("The manifest must be one JSON object.".into()),
        Err(error) => Err(format!("The manifest is not valid JSON: {error}.")),
    }
}

/// The faults that have a reason code of their own, in the order in which they take precedence.
fn check_outline(json: &Value, landing: &Landing) -> Result<(), Refusal> {
    for (field, assigned) in
        [("company_id", landing.company_id.as_str()), ("tenant_id", landing.tenant_id.as_str())]
    {
        if let Some(declared) = json[field].as_str().filter(|declared| *declared != assigned) {
            return Err(CompanyTenantMismatch.because(format!(
                "The manifest's {field} is {}, but it was uploaded under {field}={assigned}. They must match.",
                quoted(declared)
            )));
        }
    }
    let version = &json["schema"]["version"];
    if version.is_null() || version == "" {
        return Err(MissingSchemaVersion
            .because(r#"The manifest has no schema.version. Add "schema": {"version": "1.0.0"}."#));
    }
    let files: usize = [&json["data_file"], &json["data_files"]]
        .map(|files| files.as_array().map_or(usize::from(files.is_object()), Vec::len))
        .iter()
        .sum();
    if files > 1 {
        return Err(MultipleDataFilesNotSupported.because(format!(
            "The manifest declares {files} data files. Send each as its own upload, with its own upload_id."
        )));
    }
    match json["data_file"]["file_type"].as_str() {
        Some(name) if FileType::named(name).is_none() => Err(UnsupportedFileType.because(format!(
            "data_file.file_type is {}. It must be one of excel, csv, json, jsonl or xml.",
            quoted(name)
        ))),
        _ => Ok(()),
    }
}

/// Reads fields by their dotted names, and collects every fault.
struct Fields<'a> {
    json: &'a Value,
    faults: Vec<String>,
}

impl<'a> Fields<'a> {
    fn at(&self, name: &str) -> &'a Value {
        name.split('.').fold(self.json, |value, part| &value[part])
    }

    fn optional<T: DeserializeOwned>(&mut self, name: &str, expected: &str) -> Option<T> {
        let value = Some(self.at(name)).filter(|value| !value.is_null())?;
        let read = serde_json::from_value(value.clone()).ok();
        if read.is_none() {
            let found = value.as_str().map_or_else(|| shortened(&value.to_string(), 60), quoted);
            self.faults.push(format!("{name} is {found}, but must be {expected}"));
        }
        read
    }

    fn field<T: DeserializeOwned>(&mut self, name: &str, expected: &str, required: bool) -> Option<T> {
        if required && self.at(name).is_null() {
            self.faults.push(format!("{name} is missing (expected {expected})"));
        }
        self.optional(name, expected)
    }

    /// Text that `is_valid` accepts.
    fn text(
        &mut self,
        name: &str,
        expected: &str,
        required: bool,
        is_valid: impl Fn(&str) -> bool,
    ) -> Option<String> {
        let text: String = self.field(name, expected, required)?;
        if text.len() <= 1024 && is_valid(&text) {
            return Some(text);
        }
        self.faults.push(format!("{name} is {}, but must be {expected}", quoted(&text)));
        None
    }

    /// Free text, cut so that it fits in the registry.
    fn remark(&mut self, name: &str) -> Option<String> {
        self.optional::<String>(name, "text").map(|text| shortened(&text, 2000))
    }

    fn has_object(&mut self, name: &str, required: bool) -> bool {
        self.field::<serde_json::Map<String, Value>>(name, "an object", required).is_some()
    }

    fn path(&mut self, name: &str) -> Option<String> {
        let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', '\0']);
        let is_inside =
            |path: &str| path.strip_prefix(SOURCE).is_some_and(|rest| rest.split('/').all(is_plain));
        self.text(name, "a path inside source/, such as source/employees.csv", true, is_inside)
    }

    fn sha256(&mut self, name: &str) -> Option<Digest> {
        self.optional(name, "64 hexadecimal digits, or left out")
    }
}

const VERSION: &str = "two or three dotted numbers in quotes, without leading zeros, such as \"1.0.0\"";

fn read_fields(json: &Value, landing: &Landing) -> Result<Manifest, Refusal> {
    let mut fields = Fields { json, faults: Vec::new() };
    fields.text("manifest_version", "\"1.0\"", true, |version| version == "1.0");
    for (name, assigned) in [
        ("upload_id", landing.upload_id.as_str()),
        ("company_id", landing.company_id.as_str()),
        ("tenant_id", landing.tenant_id.as_str()),
        ("dataset", landing.dataset.as_str()),
    ] {
        fields.text(name, &format!("\"{assigned}\", as in the upload's path"), true, |text| text == assigned);
    }
    let source_system = fields.remark("source_system");
    let created =
        fields.text("created_at_utc", "a time like 2026-06-02T10:00:00Z", true, |t| utc(t).is_some());
    let version = fields.field("schema.version", VERSION, true);
    let previous_version = fields.optional("schema.previous_version", VERSION);
    let change_description = fields.remark("schema.change_description");
    let correction = read_correction(&mut fields, &landing.upload_id);
    let data_file = read_data_file(&mut fields);
    let schema_file = read_schema_file(&mut fields);
    if data_file.as_ref().zip(schema_file.as_ref()).is_some_and(|(a, b)| a.relative_path == b.relative_path) {
        fields.faults.push("schema_file.relative_path names the data file".into());
    }
    match (created.as_deref().and_then(utc), version, data_file) {
        (Some(created_at_utc), Some(version), Some(data_file)) if fields.faults.is_empty() => Ok(Manifest {
            manifest_version: "1.0".into(),
            upload_id: landing.upload_id.clone(),
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            source_system,
            created_at_utc,
            schema: DeclaredSchema { version, previous_version, change_description },
            correction,
            data_file,
            schema_file,
        }),
        _ => Err(InvalidUploadManifest.because(format!("Fix the manifest: {}.", fields.faults.join("; ")))),
    }
}

/// The field's name says that it is UTC, so the zone may be left out.
fn utc(text: &str) -> Option<Timestamp> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}

fn read_correction(fields: &mut Fields, own: &UploadId) -> Option<Correction> {
    if !fields.has_object("correction", false) {
        return None;
    }
    let is_correction = fields.field("correction.is_correction", "true or false", true);
    let target: Option<UploadId> = fields.field(
        "correction.correction_of_upload_id",
        "an earlier upload's id",
        is_correction == Some(true),
    );
    if target.as_ref() == Some(own) {
        fields.faults.push("an upload cannot correct itself: give the correction a new upload_id".into());
    }
    if target.is_some() && is_correction == Some(false) {
        fields.faults.push("correction names an upload, but correction.is_correction is false".into());
    }
    let correction_reason = fields.remark("correction.correction_reason");
    Some(Correction { is_correction: is_correction?, correction_of_upload_id: target, correction_reason })
}

fn read_data_file(fields: &mut Fields) -> Option<DataFile> {
    if !fields.has_object("data_file", true) {
        return None;
    }
    let file_name = fields.text("data_file.file_name", "the file's name", true, |name| !name.is_empty());
    let relative_path = fields.path("data_file.relative_path");
    let named = fields.field::<String>("data_file.file_type", "excel, csv, json, jsonl or xml", true);
    let kind = named.as_deref().and_then(FileType::named);
    let (excel, csv) = (kind == Some(FileType::Excel), kind == Some(FileType::Csv));
    let sheet_name =
        fields.text("data_file.sheet_name", "a worksheet's name", excel, |s| !excel || !s.is_empty());
    let has_header = fields.field("data_file.has_header", "true or false", excel || csv);
    let encoding =
        fields.text("data_file.encoding", "an encoding, such as UTF-8 or windows-1252", csv, |name| {
            excel || encoding_named(name).is_some()
        });
    let delimiter = fields.text("data_file.delimiter", r#"a delimiter, such as "," or "\t""#, csv, |name| {
        !csv || delimiter_named(name).is_some()
    });
    let record_path =
        fields.text("data_file.record_path", "a path, such as /results", false, |p| !p.is_empty());
    let row_count = fields.optional("data_file.row_count", "a whole number");
    let sha256 = fields.sha256("data_file.sha256");
    Some(DataFile {
        file_name: file_name?,
        relative_path: relative_path?,
        file_type: kind?,
        sheet_name,
        has_header,
        encoding,
        delimiter,
        record_path,
        row_count,
        sha256,
    })
}

fn read_schema_file(fields: &mut Fields) -> Option<SchemaFile> {
    if !fields.has_object("schema_file", false) {
        return None;
    }
    let (file_name, file_type) =
        (fields.remark("schema_file.file_name"), fields.remark("schema_file.file_type"));
    let sha256 = fields.sha256("schema_file.sha256");
    Some(SchemaFile {
        relative_path: fields.path("schema_file.relative_path")?,
        file_name,
        file_type,
        sha256,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn verdict(edit: impl Fn(&mut Value)) -> Result<Manifest, Refusal> {
        let key =
            "fleet/landing/company_id=c/tenant_id=t/dataset=d/upload_id=u/received_at=2026-06-02T10-00-00Z/";
        let mut json = json!({
            "manifest_version": "1.0", "upload_id": "u", "company_id": "c", "tenant_id": "t", "dataset": "d",
            "created_at_utc": "2026-06-02T10:00:00Z", "schema": {"version": "1.0.0"},
            "data_file": {"file_name": "a.csv", "relative_path": "source/a.csv", "file_type": "csv",
                          "delimiter": "\\t", "encoding": "utf8", "has_header": true},
        });
        edit(&mut json);
        check(format!("\u{feff}{json}").as_bytes(), &Landing::parse(key).unwrap().0).manifest
    }

    #[test]
    fn spellings_are_normalized() {
        let parsing = verdict(|_| ()).unwrap().data_file.parsing();
        assert_eq!((parsing.delimiter.unwrap(), parsing.encoding.unwrap()), ("\t".into(), "UTF-8".into()));
    }

    #[test]
    fn the_first_rule_that_applies_gives_the_code() {
        let mut edits: Vec<(&str, Value, _)> = vec![
            ("/tenant_id", json!("other"), CompanyTenantMismatch),
            ("/schema", json!({}), MissingSchemaVersion),
            ("/data_file/file_type", json!("zip"), UnsupportedFileType),
            ("/dataset", json!("other"), InvalidUploadManifest),
        ];
        while !edits.is_empty() {
            let apply = |json: &mut Value| {
                edits.iter().for_each(|(at, value, _)| *json.pointer_mut(at).unwrap() = value.clone());
            };
            assert_eq!(verdict(apply).unwrap_err().code, edits[0].2);
            edits.remove(0);
        }
    }

    #[test]
    fn every_fault_is_listed_at_once() {
        let refusal = verdict(|json| {
            json["schema"]["version"] = json!(1.0);
            json["data_file"]["relative_path"] = json!("source/../x");
            json["data_file"]["has_header"] = json!("yes");
            json["data_file"]["row_count"] = json!(-1);
            json["correction"] = json!({"is_correction": true, "correction_of_upload_id": "u"});
        });
        let message = refusal.unwrap_err().message;
        for named in ["schema.version", "relative_path", "has_header", "row_count", "correct itself"] {
            assert!(message.contains(named), "{named} in {message}");
        }
    }
}
