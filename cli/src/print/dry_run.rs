//! Prints the verdict of a dry run, for people and as JSON.

use fleet_model::ReasonCode;
use fleet_service::dry_runs::{DryRun, UploadDryRun};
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
