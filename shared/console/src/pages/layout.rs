//! The frame around every page, and the small parts that many share.

use std::io::Write;

use axum::http::header;
use axum::response::Response;
use flate2::Compression;
use flate2::write::GzEncoder;
use fleet_model::artifacts::Audit;
use fleet_model::paths::SchemaKey;
use fleet_model::{CustomerStatus, Dataset, TenantId};
use fleet_onboarding::trial::grouped;
use fleet_pipeline::status::Summary;
use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};

use crate::call::{Answer, Call, typed, with_header};
use crate::problem::Problem;

/// Lambda answers with at most 6 MB, which the review of 1,500 columns would pass. No other page is compressed,
/// since the length of one that repeats its query would tell of its form token.
const LARGE_PAGE_BYTES: usize = 2 << 20;

pub fn asset(call: &Call) -> Answer {
    Ok(match call.path.text("name") {
        Some("fleet.css") => typed("text/css; charset=utf-8", include_str!("../../assets/fleet.css")),
        Some("fleet.js") => typed("text/javascript; charset=utf-8", include_str!("../../assets/fleet.js")),
        Some("icon.svg") => typed("image/svg+xml", include_str!("../../assets/icon.svg")),
        _ => return Err(Problem::not_found()),
    })
}

pub fn frame(title: &str, home: &str, navigation: Markup, content: Markup) -> Response {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · Fleet" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href="/assets/fleet.css";
                script src="/assets/fleet.js" type="module" {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top { a.brand href=(home) { img src="/assets/icon.svg" alt=""; "Fleet" } (navigation) }
                main #content { (content) }
            }
        }
    };
    let (text, mut packer) = (page.into_string(), GzEncoder::new(Vec::new(), Compression::fast()));
    let packed = (text.len() > LARGE_PAGE_BYTES)
        .then(|| packer.write_all(text.as_bytes()).and_then(|()| packer.finish()));
    match packed {
        Some(Ok(bytes)) => {
            with_header(typed("text/html; charset=utf-8", bytes), header::CONTENT_ENCODING, "gzip")
        }
        _ => typed("text/html; charset=utf-8", text),
    }
}

pub fn page(call: &Call, title: &str, content: Markup) -> Response {
    let (home, leave, links, who): (_, _, &[(&str, &str)], _) = match call.customer() {
        Some(tenant) => ("/portal", "/portal/leave", &[("/portal", "Files")], tenant.tenant_id.to_string()),
        None => {
            let role = if call.may_approve() { "approver" } else { "viewer" };
            (
                "/",
                "/leave",
                &[("/", "Inbox"), ("/uploads", "Uploads")],
                format!("{} · {role}", call.actor().name),
            )
        }
    };
    let navigation = html! {
        nav aria-label="Main" { @for (path, name) in links { a href=(path) aria-current=[(*name == title).then_some("page")] { (name) } } }
        form.who method="post" action=(leave) { span { (who) } (form_token(call)) button.quiet { "Sign out" } }
    };
    frame(title, home, navigation, content)
}

pub fn form_token(call: &Call) -> Markup {
    html! { input type="hidden" name="form_token" value=[call.caller.as_ref().map(|caller| caller.form_token())]; }
}

pub fn dataset_path(tenant: &TenantId, dataset: &Dataset) -> String {
    format!("/tenants/{tenant}/datasets/{dataset}")
}

pub fn version_path(id: &SchemaKey) -> String {
    format!("{}/versions/{}", dataset_path(&id.tenant_id, &id.dataset), id.schema_version)
}

/// Another source's batch has no landing.
pub fn upload_path(summary: &Summary) -> String {
    match (&summary.upload_id, &summary.batch_id) {
        (Some(id), _) if summary.facts.landing_path.is_some() => {
            format!("/tenants/{}/uploads/{id}", summary.tenant_id)
        }
        (_, id) => format!("/tenants/{}/batches/{}", summary.tenant_id, or_blank(id)),
    }
}

pub fn or_blank(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or(String::new(), ToString::to_string)
}

pub fn number(count: Option<u64>) -> String {
    count.map_or("–".into(), grouped)
}

pub fn time(at: Timestamp) -> Markup {
    html! { time datetime=(at) title="UTC" { (at.strftime("%Y-%m-%d %H:%M")) } }
}

/// `tone` is good, bad, wait or plain.
pub fn badge(tone: &str, text: &str) -> Markup {
    html! { span.badge.(tone) { (text) } }
}

pub fn status_badge(status: Option<CustomerStatus>, is_held: bool) -> Markup {
    match status {
        _ if is_held => badge("wait", "Held"),
        None => badge("plain", "Not sent yet"),
        Some(CustomerStatus::Uploaded) => badge("plain", "Checking"),
        Some(CustomerStatus::WaitingForSchemaApproval) => badge("wait", "Waiting for approval"),
        Some(CustomerStatus::AcceptedForEtl) => badge("plain", "Accepted"),
        Some(CustomerStatus::Loaded) => badge("good", "Loaded"),
        Some(CustomerStatus::Rejected) => badge("bad", "Refused"),
    }
}

pub fn empty(title: &str, text: &str) -> Markup {
    html! { div.empty { strong { (title) } p { (text) } } }
}

/// A heading that starts with `#` is over numbers. The frame scrolls, and so takes the focus.
pub fn table(label: &str, headings: &[&str], rows: Markup) -> Markup {
    html! {
        div.scroll tabindex="0" role="region" aria-label=(label) {
            table {
                thead { tr { @for heading in headings { th.number[heading.starts_with('#')] scope="col" { (heading.trim_start_matches('#')) } } } }
                tbody { (rows) }
            }
        }
    }
}

pub fn facts(pairs: &[(&str, Markup)]) -> Markup {
    html! { dl.facts { @for (name, value) in pairs.iter().filter(|(_, value)| !value.0.is_empty()) { div { dt { (name) } dd { (value) } } } } }
}

pub fn audit_trail(audit: &[Audit]) -> Markup {
    html! {
        @if !audit.is_empty() {
            section { h2 { "Who did what" }
                (table("Audit", &["When", "What", "Who", "Why"], html! {
                    @for entry in audit { tr { td { (time(entry.at_utc)) } td { (entry.action) } td { (entry.by) } td { (or_blank(&entry.reason)) } } }
                }))
            }
        }
    }
}

/// The same page, from `next` on.
pub fn older(call: &Call, next: &Option<String>) -> Markup {
    let link = |next: &String| {
        let kept = call.query.0.iter().filter(|(name, _)| *name != "after");
        format!(
            "?{}",
            url::form_urlencoded::Serializer::new(String::new())
                .extend_pairs(kept)
                .append_pair("after", next)
                .finish()
        )
    };
    html! { @if let Some(next) = next { p { a.button href=(link(next)) { "Older uploads" } } } }
}
