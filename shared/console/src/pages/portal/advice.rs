//! Tells a customer where an upload stands, and what they should do.

use fleet_model::names::without_settings;
use fleet_model::{CustomerStatus, ReasonCode};
use fleet_service::customer::UploadStatus;
use maud::{Markup, html};

use crate::pages::badges::{self, Tone, badge};
use crate::pages::links;
use crate::pages::parts::counted;

/// The file's name or, if it never had one, the upload's id.
pub fn name_of(upload: &UploadStatus) -> &str {
    upload.file_name.as_deref().unwrap_or(upload.upload_id.as_str())
}

pub fn link_to(upload: &UploadStatus) -> Markup {
    html! { a href=(links::customers_upload(&upload.upload_id)) { (name_of(upload)) } }
}

pub fn rows(count: u64) -> String {
    counted(count, "row")
}

/// A file that no longer counts has one badge, which says why, and does not also say that it is loaded.
pub fn badge_of(upload: &UploadStatus) -> Markup {
    match upload.customer_status {
        _ if upload.retracted => badge(Tone::Plain, "Removed"),
        _ if upload.superseded_by.is_some() => badge(Tone::Plain, "Corrected"),
        _ if upload.withdrawn => badges::withdrawn(),
        _ if upload.replaced => badge(Tone::Plain, "Replaced"),
        _ if upload.held => badges::held(),
        _ if upload.failed => badge(Tone::Wait, "Delayed"),
        Some(CustomerStatus::Loaded) if upload.rejected_rows > Some(0) => badge(Tone::Wait, "Partly loaded"),
        Some(status) => badges::customer_status(status),
        None => badge(Tone::Wait, "Not sent yet"),
    }
}

/// `is_up_to_sender` says that the customer can release a held file.
pub fn message(upload: &UploadStatus, is_up_to_sender: bool) -> Markup {
    let (tone, text) = tone_and_advice(upload, is_up_to_sender);
    let is_about_package = upload.error_code.is_some_and(is_about_package);
    html! {
        p.alert.(tone) role="status" { (text) }
        @if let Some(message) = upload.message.as_ref().filter(|_| is_about_package) {
            details.aside { summary { "For whoever set up the sending" } p { (message) } }
        }
    }
}

fn tone_and_advice(upload: &UploadStatus, is_up_to_sender: bool) -> (Tone, String) {
    if let Some(text) = why_it_does_not_count(upload) {
        return (Tone::Plain, text.into());
    }
    if let Some(text) = why_it_waits(upload, is_up_to_sender) {
        return (Tone::Wait, text.into());
    }
    let bad_rows = upload.rejected_rows.unwrap_or(0);
    match (upload.customer_status, upload.error_code) {
        (None, _) => (Tone::Wait, "The file did not arrive whole. Send it again.".into()),
        (_, Some(code)) => {
            let reason = refusal(code, upload.message.as_deref().unwrap_or_default(), bad_rows);
            (Tone::Bad, format!("Nothing of this file was loaded. {reason}"))
        }
        (Some(CustomerStatus::AcceptedForEtl | CustomerStatus::Loaded), _) if bad_rows > 0 => {
            (Tone::Wait, format!("The file was accepted without {} with mistakes.", rows(bad_rows)))
        }
        (Some(CustomerStatus::AcceptedForEtl), _) => {
            (Tone::Good, "Every row passed, and the file is on its way to the warehouse.".into())
        }
        (Some(CustomerStatus::Loaded), _) if upload.in_warehouse == Some(true) => {
            (Tone::Good, "Every row passed, and the file is in the warehouse.".into())
        }
        (Some(CustomerStatus::Loaded), _) => {
            (Tone::Good, "Every row passed, and the file was loaded.".into())
        }
        (Some(_), _) => (Tone::Plain, "The file has arrived, and is being checked.".into()),
    }
}

fn why_it_does_not_count(upload: &UploadStatus) -> Option<&'static str> {
    if upload.retracted {
        Some("The operator has removed this file, and its rows no longer count.")
    } else if upload.superseded_by.is_some() {
        Some("A correction has taken the place of this file, whose own rows do not count.")
    } else if upload.withdrawn && upload.customer_status.is_none() {
        Some("The file was never sent: it was cancelled, or left for more than a day.")
    } else if upload.withdrawn {
        Some("The file was withdrawn before it was loaded, and never will be.")
    } else if upload.replaced {
        Some("Other files have newer rows for all that this one had, so none of its rows counts now.")
    } else {
        None
    }
}

fn why_it_waits(upload: &UploadStatus, is_up_to_sender: bool) -> Option<&'static str> {
    if is_up_to_sender {
        Some("The same rows have been loaded before, so this file is not. Should they be loaded again?")
    } else if upload.repeats.is_some() {
        Some(
            "The same rows have been loaded before, so a person will look at the file before they are loaded again.",
        )
    } else if upload.held {
        Some("The file would remove many rows, so a person will look at it before it is loaded.")
    } else if upload.failed {
        Some(
            "Fleet has run into a fault of its own, which the operator will see to. Do not send the file again.",
        )
    } else if upload.customer_status == Some(CustomerStatus::WaitingForSchemaApproval) {
        Some("This layout is new, so a person will review it. You need not send the file again.")
    } else {
        None
    }
}

/// Says why a file is refused, or would be. A message that is written for a program's author is not passed on.
pub fn refusal(code: ReasonCode, message: &str, bad_rows: u64) -> String {
    match code {
        ReasonCode::RowValidationFailed if bad_rows == 1 => "1 row has a mistake.".into(),
        ReasonCode::RowValidationFailed => format!("{} have mistakes.", rows(bad_rows)),
        ReasonCode::UnreadableFile | ReasonCode::SchemaDriftDetected | ReasonCode::SchemaValidationFailed => {
            without_settings(message)
        }
        ReasonCode::SchemaVersionNotApproved => {
            "The operator does not take files in this layout. Ask them which one to use.".into()
        }
        ReasonCode::MissingSchemaVersion => {
            "Fleet cannot tell in which way its numbers or dates are meant. Once the file is sent, the operator can \
             settle that."
                .into()
        }
        ReasonCode::FileHashMismatch => "The file changed on its way. Send it again.".into(),
        ReasonCode::UnknownCompanyId | ReasonCode::UnknownTenantId | ReasonCode::CompanyTenantMismatch => {
            "Files could not be taken from your account. Ask the operator.".into()
        }
        ReasonCode::MissingUploadManifest
        | ReasonCode::InvalidUploadManifest
        | ReasonCode::UnsupportedFileType
        | ReasonCode::MissingDataFile
        | ReasonCode::MultipleDataFilesNotSupported
        | ReasonCode::DuplicateUploadId
        | ReasonCode::DuplicateBatchId => {
            "The program that sent it did not describe it properly. You can send it from this page instead.".into()
        }
    }
}

/// Whether the refusal is of how a program sent the file, and not of what the file holds.
fn is_about_package(code: ReasonCode) -> bool {
    use ReasonCode::*;
    !matches!(
        code,
        RowValidationFailed
            | UnreadableFile
            | SchemaDriftDetected
            | SchemaValidationFailed
            | SchemaVersionNotApproved
    )
}
