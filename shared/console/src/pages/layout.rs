//! The frame around every page.

use std::io::{self, Write};

use axum::http::header;
use axum::response::Response;
use flate2::Compression;
use flate2::write::GzEncoder;
use maud::{DOCTYPE, Markup, html};

use crate::call::Call;
use crate::response::{with_content_type, with_header};

const HTML: &str = "text/html; charset=utf-8";
/// Lambda answers with at most 6 MB, which the review of 1,500 columns would pass. No smaller page is compressed,
/// since the compressed length of one that repeats its query would tell of its form token.
const COMPRESSED_ABOVE_BYTES: usize = 2 << 20;

struct Navigation {
    home: &'static str,
    sign_out: &'static str,
    /// Each link's path and name.
    links: &'static [(&'static str, &'static str)],
    signed_in_as: String,
}

/// A page for someone who is signed in.
pub fn page(call: &Call, title: &str, content: Markup) -> Response {
    let navigation = navigation_for(call);
    let bar = html! {
        nav aria-label="Main" {
            @for (path, name) in navigation.links {
                a href=(path) aria-current=[(*name == title).then_some("page")] { (name) }
            }
        }
        form.who method="post" action=(navigation.sign_out) {
            span { (navigation.signed_in_as) }
            (form_token(call))
            button.quiet { "Sign out" }
        }
    };
    frame(title, navigation.home, bar, content)
}

fn navigation_for(call: &Call) -> Navigation {
    if let Some(tenant) = call.customer() {
        return Navigation {
            home: "/portal",
            sign_out: "/portal/leave",
            links: &[("/portal", "Files")],
            signed_in_as: tenant.tenant_id.to_string(),
        };
    }
    let role = if call.may_approve() { "approver" } else { "viewer" };
    Navigation {
        home: "/",
        sign_out: "/leave",
        links: &[
            ("/", "Inbox"),
            ("/uploads", "Uploads"),
            ("/tenants", "Tenants"),
            ("/models", "Models"),
            ("/report", "Report"),
        ],
        signed_in_as: format!("{} · {role}", call.actor().name),
    }
}

/// Every form that posts must hold this.
pub fn form_token(call: &Call) -> Markup {
    let token = call.caller.as_ref().map(|caller| caller.form_token());
    html! { input type="hidden" name="form_token" value=[token]; }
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
                link rel="stylesheet" href="/assets/portal.css";
                link rel="stylesheet" href="/assets/review.css";
                // Some buttons do nothing useful without the script, so the page is not shown before it has run.
                script src="/assets/fleet.js" type="module" blocking="render" {}
            }
            body {
                a.skip href="#content" { "Skip to the content" }
                header.top {
                    a.brand href=(home) { img src="/assets/icon.svg" alt=""; "Fleet" }
                    (navigation)
                }
                main #content { (content) }
            }
        }
    };
    let text = page.into_string();
    if text.len() > COMPRESSED_ABOVE_BYTES
        && let Ok(compressed) = gzip(&text)
    {
        return with_header(with_content_type(HTML, compressed), header::CONTENT_ENCODING, "gzip");
    }
    with_content_type(HTML, text)
}

fn gzip(text: &str) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes())?;
    encoder.finish()
}
