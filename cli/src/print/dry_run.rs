//! Prints the verdict of a dry run, for people and as JSON.

use fleet_model::ReasonCode;
use fleet_service::dry_runs::{DryRun, UploadDryRun};
use fleet_service::records::Upload;
use serde_json::{Value, json};

use super::notes;
use crate::terminal;

pub fn to_json(dry_run: &DryRun) -> Value {
    json!({
        "accepted": !dry_run.is_refused(),
        "error_code": dry_run.refusal.as_ref().map(|refusal| refusal.code),
        "message": dry_run.refusal.as_ref().map(|refusal| &refusal.message),
        "summary": dry_run.summary(),
        "report": dry_run.findings,
    })
}

pub fn upload_to_json(result: &UploadDryRun) -> Value {
    let mut verdict = to_json(&result.dry_run);
    verdict["upload_id"] = json!(result.upload.sent_as());
    verdict
}

/// `name` is that of the file or the upload.
pub fn verdict(name: &str, dry_run: &DryRun) {
    match &dry_run.refusal {
        None => say!("{name} would be accepted: {}.", dry_run.summary()),
        // The message would only repeat the table of errors that follows.
        Some(refusal) if refusal.code == ReasonCode::RowValidationFailed => {
            say!("{name} would be refused ({}): {}.", refusal.code, dry_run.summary());
        }
        Some(refusal) => say!("{name} would be refused ({}).\n  {}", refusal.code, refusal.message),
    }
    if let Some(findings) = &dry_run.findings {
        notes::errors(&findings.errors);
        terminal::list("Warnings", &findings.warnings);
    }
}

fn present_verdict(upload: &Upload) -> String {
    match upload.refusal() {
        Some(refusal) => refusal.code.to_string(),
        None => upload.status.for_customer().to_string(),
    }
}

pub fn effect_to_json(result: &UploadDryRun) -> Value {
    let mut report = upload_to_json(result);
    report["now"] = json!(present_verdict(&result.upload));
    report["changed_rows"] = json!(result.changed_rows);
    report
}

/// The upload's id, its present verdict, and what the contract would make of it.
pub fn effect_row(result: &UploadDryRun) -> [String; 3] {
    let verdict = match &result.dry_run.refusal {
        Some(refusal) => refusal.code.to_string(),
        None => "accepted".into(),
    };
    let mut effect = format!("{verdict}: {}", result.dry_run.summary());
    if let Some(rows) = result.changed_rows {
        effect += &format!("; {} would change", terminal::count(rows, "row"));
    }
    [result.upload.sent_as().to_string(), present_verdict(&result.upload), effect]
}

/// Prints a line for each upload, under the change that it was tried with.
pub fn effects(results: &[UploadDryRun]) {
    for [upload_id, now, effect] in results.iter().map(effect_row) {
        say!("    {upload_id}, now {now}, would be {effect}");
    }
}
