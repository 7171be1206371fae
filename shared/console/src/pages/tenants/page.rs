//! The page of one tenant: its datasets, its keys and links, and whether it may send files.

use fleet_model::Dataset;
use fleet_service::credentials::{self, Issued};
use fleet_service::records::Tenant;
use fleet_service::{datasets, tenants, versions};
use maud::{Markup, html};

use super::credentials as credential_forms;
use crate::call::Call;
use crate::pages::badges::{self, Tone, badge};
use crate::pages::entries::Entries;
use crate::pages::layout::{self, form_token};
use crate::pages::links;
use crate::pages::parts::{audit_trail, empty, facts, no_default_button, or_blank, table};
use crate::problem::{Problem, Result};
use crate::response::{Answer, see_other, with_status};

pub fn page(call: &Call) -> Answer {
    render(call, &Entries::new(&call.form), None)
}

pub fn act(call: &Call) -> Answer {
    let fleet = call.fleet();
    let id = requested_tenant(call)?.tenant_id;
    let actor = call.actor();
    let mut entries = Entries::new(&call.form);
    match call.form.text("action").unwrap_or_default() {
        "issue" => {
            let issued = credential_forms::issue(call, &id, &mut entries)?;
            return Ok(with_status(entries.status(), render(call, &entries, issued.as_ref())?));
        }
        "dataset" => {
            if let Some(dataset) = entries.required::<Dataset>("dataset") {
                return Ok(see_other(&links::dataset(&id, &dataset)));
            }
        }
        "revoke" => {
            let credential = call.form.text("credential").unwrap_or_default();
            entries.unless_refused(credentials::revoke(fleet, Some(&id), credential, &actor))?;
        }
        "suspend" => {
            tenants::suspend(fleet, &id, &actor)?;
        }
        "resume" => {
            tenants::resume(fleet, &id, &actor)?;
        }
        _ => return Err(Problem::invalid("That cannot be done to a tenant.")),
    }
    if entries.is_sound() {
        return Ok(see_other(&links::tenant(&id)));
    }
    Ok(with_status(entries.status(), render(call, &entries, None)?))
}

fn requested_tenant(call: &Call) -> Result<Tenant> {
    tenants::find(call.fleet(), &call.id("tenant")?)?.ok_or_else(Problem::not_found)
}

fn render(call: &Call, entries: &Entries, issued: Option<&Issued>) -> Answer {
    let tenant = requested_tenant(call)?;
    let id = &tenant.tenant_id;
    let content = html! {
        header.title {
            p.crumbs { a href="/tenants" { "Tenants" } }
            h1 { (id) @if tenant.suspended { " " (badge(Tone::Bad, "Suspended")) } }
        }
        (entries.alert())
        @if let Some(issued) = issued { (credential_forms::secret(call, issued)) }
        (facts(&[
            ("Company", html! { (tenant.company_id) }),
            ("Warehouse", html! { (or_blank(&tenant.warehouse)) }),
            ("Files", html! { a href=(links::uploads_of(id)) { "All uploads" } }),
        ]))
        (dataset_section(call, &tenant, entries)?)
        (credential_forms::section(call, id, entries)?)
        @if call.may_approve() { (suspension(call, &tenant)) }
        (audit_trail(&tenant.audit))
    };
    Ok(layout::page(call, id.as_str(), content))
}

fn dataset_section(call: &Call, tenant: &Tenant, entries: &Entries) -> Result<Markup> {
    let id = &tenant.tenant_id;
    let names = datasets::names(call.fleet(), id)?;
    let all_versions = versions::all(call.fleet(), id, None)?;
    let rows = html! {
        @for dataset in &names {
            tr {
                td { a href=(links::dataset(id, dataset)) { (dataset) } }
                td {
                    @for version in all_versions.iter().filter(|version| version.id.dataset == *dataset) {
                        span.pair {
                            a.soft href=(links::review(&version.id)) { (version.id.schema_version) }
                            " " (badges::schema_status(version.status))
                        }
                    }
                }
            }
        }
    };
    Ok(html! {
        section {
            h2 { "Datasets" }
            @if names.is_empty() { (empty("No datasets yet", "A first file starts one, as do its policies.")) }
            @else { (table("Datasets", &["Dataset", "Versions"], rows)) }
            @if call.may_approve() {
                form.card.fields method="post" autocomplete="off" {
                    (form_token(call))
                    (entries.input("dataset", "A dataset that has had no file yet", "", "Such as orders"))
                    button name="action" value="dataset" { "Set its policies" }
                }
            }
        }
    })
}

fn suspension(call: &Call, tenant: &Tenant) -> Markup {
    html! {
        section {
            h2 { "Sending" }
            form.card.fields method="post" autocomplete="off" {
                (form_token(call))
                (no_default_button())
                label.wide { "Reason" input name="reason" maxlength="1000" placeholder="For the audit record only"; }
                @if tenant.suspended {
                    button name="action" value="resume" { "Resume" }
                } @else {
                    button.danger name="action" value="suspend"
                        data-confirm="Turn this tenant's new files away?" { "Suspend" }
                }
            }
        }
    }
}
