//! Tells a customer where an upload stands, and what they should do.

use fleet_model::CustomerStatus;
use fleet_service::customer::UploadStatus;
use maud::{Markup, html};

use crate::pages::badges::{self, Tone, badge};

pub fn badges(upload: &UploadStatus) -> Markup {
    html! {
        @match upload.customer_status {
            _ if upload.held => (badges::held()),
            Some(status) => (badges::customer_status(status)),
            None => (badge(Tone::Plain, "Not sent yet")),
        }
        @if upload.superseded_by.is_some() { (badge(Tone::Plain, "Corrected")) }
        @if upload.retracted { (badge(Tone::Plain, "Withdrawn")) }
        @if upload.replaced { (badge(Tone::Plain, "Replaced")) }
    }
}

pub fn message(upload: &UploadStatus) -> Markup {
    let (tone, text) = tone_and_advice(upload);
    // A refusal names the manifest's field, and this page's form calls that field "Version".
    html! { p.alert.(tone) role="status" { (text.replace("schema.version", "version")) } }
}

fn tone_and_advice(upload: &UploadStatus) -> (Tone, &str) {
    if upload.repeats.is_some() {
        let text = "The same rows have been loaded before, so a person will look at the file before they are loaded again.";
        return (Tone::Wait, text);
    }
    if upload.held {
        let text = "The file would remove many rows, so a person will look at it before it is loaded.";
        return (Tone::Wait, text);
    }
    let Some(status) = upload.customer_status else {
        return (Tone::Wait, "The file did not arrive whole. Send it again.");
    };
    if let Some(text) = why_it_no_longer_counts(upload).filter(|_| status != CustomerStatus::Rejected) {
        return (Tone::Plain, text);
    }
    match status {
        CustomerStatus::Uploaded => (Tone::Plain, "The file has arrived, and is being checked."),
        CustomerStatus::WaitingForSchemaApproval => {
            (Tone::Wait, "This layout is new, so a person will review it. You need not send the file again.")
        }
        CustomerStatus::Rejected => (Tone::Bad, upload.message.as_deref().unwrap_or_default()),
        CustomerStatus::AcceptedForEtl | CustomerStatus::Loaded if upload.rejected_rows > Some(0) => (
            Tone::Wait,
            "The file was accepted, but its bad rows were left out. Fix them, and send the whole file as a correction.",
        ),
        CustomerStatus::AcceptedForEtl => {
            (Tone::Good, "Every row passed, and the file is on its way to the warehouse.")
        }
        CustomerStatus::Loaded if upload.in_warehouse == Some(true) => {
            (Tone::Good, "Every row passed, and the file is in the warehouse.")
        }
        CustomerStatus::Loaded => (Tone::Good, "Every row passed, and the file was loaded."),
    }
}

fn why_it_no_longer_counts(upload: &UploadStatus) -> Option<&'static str> {
    if upload.retracted {
        Some("The file was withdrawn, and its rows no longer count.")
    } else if upload.superseded_by.is_some() {
        Some("A correction has taken the place of this file, whose rows no longer count.")
    } else if upload.replaced {
        Some("Other files have newer rows for all that this one had, so none of its rows counts now.")
    } else {
        None
    }
}
