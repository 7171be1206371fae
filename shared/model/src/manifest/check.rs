//! Decides whether a manifest is accepted, given its bytes and the landing key that holds them.
//!
//! The check has three steps, and the first that fails gives the refusal: the bytes must be a JSON object
//! (`syntax.rs`), no fault may have a reason code of its own (`outline.rs`), and each field must be valid
//! (`fields.rs`).

use super::document::Manifest;
use super::fields::read_fields;
use super::outline::check_outline;
use super::syntax::parse;
use crate::paths::Landing;
use crate::{ReasonCode, Refusal, Version};

/// The result of checking a manifest.
pub struct Checked {
    /// The declared schema version, if it can be read. A refused upload's status shows it too.
    pub version: Option<Version>,
    pub manifest: Result<Manifest, Refusal>,
    /// The faults that the refusal lists, if it is about single fields.
    pub field_faults: Vec<String>,
}

impl Checked {
    fn refused(version: Option<Version>, refusal: Refusal) -> Self {
        Self { version, manifest: Err(refusal), field_faults: Vec::new() }
    }
}

/// Checks the bytes of the manifest of the package at `landing`.
pub fn check(bytes: &[u8], landing: &Landing) -> Checked {
    let json = match parse(bytes) {
        Ok(json) => json,
        Err(message) => return Checked::refused(None, ReasonCode::InvalidUploadManifest.because(message)),
    };
    let version: Option<Version> = json["schema"]["version"].as_str().and_then(|text| text.parse().ok());

    if let Err(refusal) = check_outline(&json, landing) {
        return Checked::refused(version, refusal);
    }

    match read_fields(&json, landing) {
        Ok(manifest) => Checked { version, manifest: Ok(manifest), field_faults: Vec::new() },
        Err(field_faults) => {
            let message = format!("Fix the manifest: {}.", field_faults.join("; "));
            let refusal = ReasonCode::InvalidUploadManifest.because(message);
            Checked { version, manifest: Err(refusal), field_faults }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn valid_manifest() -> Value {
        json!({
            "manifest_version": "1.0", "upload_id": "u", "company_id": "c", "tenant_id": "t", "dataset": "d",
            "created_at_utc": "2026-06-02T10:00:00Z", "schema": {"version": "1.0.0"},
            "data_file": {"file_name": "a.csv", "relative_path": "source/a.csv", "file_type": "csv",
                          "delimiter": "\\t", "encoding": "utf8", "has_header": true},
        })
    }

    fn checked(json: &Value) -> Checked {
        let key =
            "fleet/landing/company_id=c/tenant_id=t/dataset=d/upload_id=u/received_at=2026-06-02T10-00-00Z/";
        let (landing, _) = Landing::parse(key).unwrap();
        let text_with_byte_order_mark = format!("\u{feff}{json}");
        check(text_with_byte_order_mark.as_bytes(), &landing)
    }

    #[test]
    fn spellings_are_normalized() {
        let manifest = checked(&valid_manifest()).manifest.unwrap();
        let parsing = manifest.data_file.parsing();
        assert_eq!(parsing.delimiter.as_deref(), Some("\t"));
        assert_eq!(parsing.encoding.as_deref(), Some("UTF-8"));
    }

    #[test]
    fn the_first_rule_that_applies_gives_the_code() {
        let faults_by_precedence = [
            ("/tenant_id", json!("other"), ReasonCode::CompanyTenantMismatch),
            ("/schema", json!({}), ReasonCode::MissingSchemaVersion),
            ("/data_file/file_type", json!("zip"), ReasonCode::UnsupportedFileType),
            ("/dataset", json!("other"), ReasonCode::InvalidUploadManifest),
        ];

        // The faults are added from the last to the first, so each must win over all that are already there.
        let mut json = valid_manifest();
        for (pointer, value, code) in faults_by_precedence.into_iter().rev() {
            *json.pointer_mut(pointer).unwrap() = value;
            assert_eq!(checked(&json).manifest.unwrap_err().code, code);
        }
    }

    #[test]
    fn every_fault_is_listed_at_once() {
        let mut json = valid_manifest();
        json["schema"]["version"] = json!(1.0);
        json["data_file"]["relative_path"] = json!("source/../x");
        json["data_file"]["has_header"] = json!("yes");
        json["data_file"]["row_count"] = json!(-1);
        json["correction"] = json!({"is_correction": true, "correction_of_upload_id": "u"});

        let message = checked(&json).manifest.unwrap_err().message;
        for expected in ["schema.version", "relative_path", "has_header", "row_count", "correct itself"] {
            assert!(message.contains(expected), "{expected} in {message}");
        }
    }

    #[test]
    fn each_file_type_requires_its_own_parsing_rules() {
        let cases = [
            ("excel", vec!["data_file.sheet_name", "data_file.has_header"]),
            ("csv", vec!["data_file.has_header", "data_file.encoding", "data_file.delimiter"]),
            ("json", vec![]),
            ("jsonl", vec![]),
            ("xml", vec![]),
        ];
        for (file_type, required) in cases {
            let mut json = valid_manifest();
            json["data_file"] =
                json!({"file_name": "a", "relative_path": "source/a", "file_type": file_type});

            let faults = checked(&json).field_faults;
            assert_eq!(faults.len(), required.len(), "{faults:?}");
            for (fault, name) in faults.iter().zip(required) {
                assert!(fault.starts_with(&format!("{name} is missing")), "{name} in {fault}");
            }
        }
    }
}
