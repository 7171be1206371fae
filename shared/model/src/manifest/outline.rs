//! Finds those faults of a manifest that have a reason code of their own.

use serde_json::Value;

use crate::names::quoted;
use crate::paths::Landing;
use crate::{FileType, ReasonCode, Refusal};

/// Refuses the manifest for the first such fault. The checks stand in the order of their codes' precedence.
pub(super) fn check_outline(json: &Value, landing: &Landing) -> Result<(), Refusal> {
    check_owner(json, "company_id", landing.company_id.as_str())?;
    check_owner(json, "tenant_id", landing.tenant_id.as_str())?;
    check_has_version(json)?;
    check_single_data_file(json)?;
    check_file_type(json)
}

/// Checks that the manifest names no other company or tenant than its landing key does.
fn check_owner(json: &Value, field: &str, id_in_key: &str) -> Result<(), Refusal> {
    if let Some(declared) = json[field].as_str()
        && declared != id_in_key
    {
        let message = format!(
            "The manifest's {field} is {}, but it was uploaded under {field}={id_in_key}. They must match.",
            quoted(declared)
        );
        return Err(ReasonCode::CompanyTenantMismatch.because(message));
    }
    Ok(())
}

fn check_has_version(json: &Value) -> Result<(), Refusal> {
    let version = &json["schema"]["version"];
    if version.is_null() || version.as_str() == Some("") {
        let message = r#"The manifest has no schema.version. Add "schema": {"version": "1.0.0"}."#;
        return Err(ReasonCode::MissingSchemaVersion.because(message));
    }
    Ok(())
}

fn check_single_data_file(json: &Value) -> Result<(), Refusal> {
    // `data_files` is not a field of a manifest, but a sender who has several files may well write it.
    let count = file_count(&json["data_file"]) + file_count(&json["data_files"]);
    if count > 1 {
        let message = format!(
            "The manifest declares {count} data files. Send each as its own upload, with its own upload_id."
        );
        return Err(ReasonCode::MultipleDataFilesNotSupported.because(message));
    }
    Ok(())
}

fn file_count(declared: &Value) -> usize {
    match declared {
        Value::Array(files) => files.len(),
        Value::Object(_) => 1,
        _ => 0,
    }
}

fn check_file_type(json: &Value) -> Result<(), Refusal> {
    if let Some(name) = json["data_file"]["file_type"].as_str()
        && FileType::named(name).is_none()
    {
        let message =
            format!("data_file.file_type is {}. It must be one of {}.", quoted(name), FileType::choices());
        return Err(ReasonCode::UnsupportedFileType.because(message));
    }
    Ok(())
}
