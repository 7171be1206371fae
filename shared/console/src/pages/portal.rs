//! The customer's page: send a file, see what became of it, and correct it.

use std::collections::BTreeSet;

use fleet_model::{CustomerStatus, Dataset};
use fleet_pipeline::Target;
use fleet_store::records::SchemaStatus;
use maud::{Markup, html};

use super::findings::findings;
use super::layout::{
    badge, empty, facts, form_token, number, older, or_blank, page, status_badge, table, time,
};
use crate::api::read::{UploadStatus, find, page_of, status_of, versions};
use crate::call::{Answer, Call};
use crate::downloads::offered;
use crate::secrecy::Secrecy;

fn sender(call: &Call, datasets: &BTreeSet<&Dataset>, corrected: Option<&UploadStatus>) -> Markup {
    let chosen =
        corrected.map(|upload| &upload.dataset).or(datasets.first().copied().filter(|_| datasets.len() == 1));
    html! {
        form.card.sender data-sender {
            (form_token(call))
            label.drop { input type="file" name="file" required; strong { "Drop a file here, or choose one" } span.muted { "Excel, CSV, JSON, JSON Lines or XML" } }
            div.fields {
                label { "Dataset"
                    input name="dataset" list="datasets" required value=[chosen] readonly[corrected.is_some()] autocomplete="off"
                        pattern="[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}" title="Letters, digits, dots, dashes and underscores" placeholder="such as orders";
                }
                datalist #datasets { @for name in datasets { option value=(name) {} } }
                label { "Version" input name="schema_version" placeholder="The one that matches" pattern="[0-9]+(\\.[0-9]+){1,2}" title="Such as 1.1.0"; }
                @if let Some(upload) = corrected { input type="hidden" name="corrects" value=(upload.upload_id); }
                button.primary { @if corrected.is_some() { "Send the correction" } @else { "Send" } }
            }
            p.muted { "Give a new version only when the file's columns have changed." }
            progress hidden max="1" value="0" aria-label="Sent so far" {}
            p.alert.bad role="alert" hidden {}
        }
    }
}

fn flags(upload: &UploadStatus) -> Markup {
    html! {
        (status_badge(upload.customer_status, upload.held))
        @if upload.superseded_by.is_some() { (badge("plain", "Corrected")) }
        @if upload.retracted { (badge("plain", "Withdrawn")) }
    }
}

pub fn home(call: &Call) -> Answer {
    let (versions, listed) = (versions(call, None)?, page_of(call)?);
    let datasets = versions.iter().map(|version| &version.id.dataset).collect();
    let approved: BTreeSet<_> = versions
        .iter()
        .filter(|version| version.status == SchemaStatus::Approved)
        .map(|version| &version.id.dataset)
        .collect();
    Ok(page(
        call,
        "Files",
        html! {
            header.title { h1 { "Send a file" @if let Some(tenant) = call.customer() { span.muted { " as " (tenant.tenant_id) } } } p.muted { "Every row is checked. If something is wrong, you are told which cell to fix." } }
            (sender(call, &datasets, None))
            @if !approved.is_empty() {
                p.actions { span.muted { "Excel templates:" } @for name in approved { a href={ "/v1/datasets/" (name) "/template.xlsx" } { (name) } } }
            }
            section #uploads data-follow[listed.uploads.iter().any(|upload| !upload.at_rest)] { h2 { "Your files" }
                @if listed.uploads.is_empty() { (empty("No files yet", "What you send will be listed here.")) } @else {
                    (table("Your files", &["Upload", "Status", "Dataset", "#Rows", "#Bad rows", "Sent"], html! {
                        @for upload in &listed.uploads { tr {
                            td { a href={ "/portal/uploads/" (upload.upload_id) } { (upload.upload_id) } }
                            td { (flags(upload)) }
                            td { (upload.dataset) " " span.muted { (or_blank(&upload.schema_version)) } }
                            td.number { (number(upload.row_count)) }
                            td.number { (number(upload.rejected_rows)) }
                            td { (time(upload.created_at_utc)) }
                        } }
                    }))
                }
                (older(call, &listed.next))
            }
        },
    ))
}

/// The tone, and what the customer should know or do.
fn advice(upload: &UploadStatus) -> (&'static str, &str) {
    match upload.customer_status {
        _ if upload.held => (
            "wait",
            "The file has far fewer rows than the last one, so a person will look at it before it is loaded.",
        ),
        None => ("wait", "The file did not arrive whole. Send it again."),
        Some(CustomerStatus::Uploaded) => ("plain", "The file has arrived, and is being checked."),
        Some(CustomerStatus::WaitingForSchemaApproval) => {
            ("wait", "This layout is new, so a person will review it. You need not send the file again.")
        }
        Some(CustomerStatus::Rejected) => ("bad", upload.message.as_deref().unwrap_or_default()),
        Some(_) if upload.rejected_rows > Some(0) => (
            "wait",
            "The file was accepted, but its bad rows were left out. Fix them, and send the whole file as a correction.",
        ),
        Some(CustomerStatus::AcceptedForEtl) => {
            ("good", "Every row passed, and the file is on its way to the warehouse.")
        }
        Some(CustomerStatus::Loaded) => ("good", "Every row passed, and is in the warehouse."),
    }
}

pub fn upload(call: &Call) -> Answer {
    let status = status_of(call)?;
    let record = if let Some(Target::Upload(upload)) = find(call)? {
        Some(upload.current(call.registry())?)
    } else {
        None
    };
    let found = record.as_ref().map(|upload| findings(call, upload, &Secrecy::default())).transpose()?;
    let (tone, text) = advice(&status);
    let is_waiting = status.held || status.customer_status == Some(CustomerStatus::WaitingForSchemaApproval);
    let name = record
        .as_ref()
        .and_then(|upload| upload.package.as_ref())
        .map(|package| package.manifest.data_file.file_name.as_str());
    let link = |id: &Option<fleet_model::UploadId>| html! { @if let Some(id) = id { a href={ "/portal/uploads/" (id) } { (id) } } };
    Ok(page(
        call,
        status.upload_id.as_str(),
        html! {
            div #upload data-follow=[(!status.at_rest).then_some("1").or(is_waiting.then_some("5"))] {
                header.title {
                    p.crumbs { a href="/portal" { "Files" } " / " (status.upload_id) }
                    h1 { (name.unwrap_or("Your file")) " " (flags(&status)) }
                }
                p.alert.(tone) role="status" { (text.replace("schema.version", "version")) }
                (facts(&[
                    ("Dataset", html! { (status.dataset) " " (or_blank(&status.schema_version)) }),
                    ("Sent", time(status.created_at_utc)),
                    ("Rows accepted", html! { (number(status.row_count)) }),
                    ("Bad rows", html! { (number(status.rejected_rows)) }),
                    ("Corrects", link(&status.corrects)),
                    ("Corrected by", link(&status.superseded_by)),
                ]))
                @if status.rejected_rows > Some(0) {
                    p.actions { @for (name, _) in record.iter().flat_map(|upload| offered(call, upload)) {
                        a.button href={ "/v1/uploads/" (status.upload_id) "/files/" (name) } { "Download " (name) }
                    } }
                }
                @if let Some(found) = found { (found) }
                @if record.is_some() && status.at_rest && !is_waiting {
                    section { h2 { "Send a correction" } p.muted { "It takes the place of this file, so send all rows again." } (sender(call, &BTreeSet::new(), Some(&status))) }
                }
            }
        },
    ))
}
