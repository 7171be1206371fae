//! Lists a tenant's sign-in links and API keys, and issues one.

use fleet_model::{Period, TenantId};
use fleet_service::credentials::{self, Issued, NewCredential, USUAL_LINK_LIFETIME};
use fleet_service::records::{Credential, Grant};
use maud::{Markup, html};

use crate::call::Call;
use crate::console::sign_in_link;
use crate::pages::badges::{Tone, badge};
use crate::pages::entries::Entries;
use crate::pages::layout::form_token;
use crate::pages::parts::{table, time};
use crate::problem::Result;

const MAX_LABEL_CHARACTERS: usize = 100;
const KINDS: [(&str, &str); 2] = [("link", "A link to the page"), ("key", "A key for the API")];

/// Returns `None` if `entries` has got a fault.
pub fn issue(call: &Call, tenant: &TenantId, entries: &mut Entries) -> Result<Option<Issued>> {
    let fleet = call.fleet();
    let grant = if call.form.text("kind") == Some("key") { Grant::Key } else { Grant::Link };
    let label: String = entries.required("label").unwrap_or_default();
    if label.chars().count() > MAX_LABEL_CHARACTERS {
        entries.add_fault("label", format!("expected at most {MAX_LABEL_CHARACTERS} characters"));
    }
    let lifetime: Option<Period> =
        if grant == Grant::Link { entries.required("lifetime") } else { entries.optional("lifetime") };
    if !entries.is_sound() {
        return Ok(None);
    }
    let expires_at = lifetime.map(|period| period.after(fleet.now()));
    let new = NewCredential { tenant: Some(tenant), grant, label: &label, expires_at };
    entries.unless_refused(credentials::issue(fleet, new, &call.actor()))
}

pub fn secret(call: &Call, issued: &Issued) -> Markup {
    let Credential { grant, label, .. } = &issued.credential;
    let secret = match grant {
        Grant::Link => sign_in_link(&call.console.url, &issued.token),
        _ => issued.token.clone(),
    };
    html! {
        div.alert.good.fields role="status" {
            label.wide {
                "The " (grant) " for " (label) ". Copy it now, since it is not shown again."
                input readonly value=(secret) data-select;
            }
        }
    }
}

pub fn section(call: &Call, tenant: &TenantId, entries: &Entries) -> Result<Markup> {
    let now = call.fleet().now();
    let mut all = credentials::of_tenant(call.fleet(), tenant)?;
    all.sort_by_key(|credential| !credential.is_valid(now));
    let rows = html! { @for credential in &all { (row(call, credential, credential.is_valid(now))) } };
    Ok(html! {
        section {
            h2 { "Links and keys" }
            @if all.is_empty() { p.muted { "None has been issued." } }
            @else { (table("Links and keys", &["For", "Kind", "Ends", "State"], rows)) }
            @if call.may_approve() {
                form.card.fields method="post" autocomplete="off" {
                    (form_token(call))
                    (entries.select("kind", "Kind", "link", &KINDS))
                    (entries.input("label", "For whom", "", "Such as finance"))
                    (entries.input("lifetime", "Good for", USUAL_LINK_LIFETIME, "A key may have no end"))
                    button.primary name="action" value="issue" { "Issue" }
                }
            }
        }
    })
}

fn row(call: &Call, credential: &Credential, is_valid: bool) -> Markup {
    html! {
        tr {
            td { (credential.label) small { (credential.id) } }
            td { (credential.grant) }
            td { @match credential.expires_at { Some(end) => (time(end)), None => "never" } }
            td {
                @if !is_valid {
                    (badge(Tone::Plain, if credential.revoked { "Revoked" } else { "Expired" }))
                } @else if call.may_approve() {
                    form method="post" {
                        (form_token(call))
                        input type="hidden" name="credential" value=(credential.id);
                        (badge(Tone::Good, "Valid"))
                        button.choice.danger name="action" value="revoke" aria-label={ "Revoke " (credential.label) }
                            data-confirm="End it at once?" { "Revoke" }
                    }
                } @else {
                    (badge(Tone::Good, "Valid"))
                }
            }
        }
    }
}
