//! Lists the tenants, and adds one.

use fleet_model::{CompanyId, TenantId};
use fleet_service::records::Tenant;
use fleet_service::{has_part, tenants};
use maud::{Markup, html};

use crate::call::Call;
use crate::pages::badges::{Tone, badge};
use crate::pages::entries::Entries;
use crate::pages::layout::{self, form_token};
use crate::pages::links;
use crate::pages::parts::{empty, name_search, or_blank, table};
use crate::response::{Answer, see_other, with_status};

pub fn list(call: &Call) -> Answer {
    render(call, &Entries::new(&call.form))
}

pub fn add(call: &Call) -> Answer {
    let mut entries = Entries::new(&call.form);
    let company: Option<CompanyId> = entries.required("company");
    let tenant: Option<TenantId> = entries.required("tenant");
    entries.read("warehouse", tenants::check_warehouse);
    if let Some(company) = company
        && let Some(tenant) = tenant
        && entries.is_sound()
    {
        let added = tenants::add(call.fleet(), &company, &tenant, entries.text("warehouse"), &call.actor());
        if entries.unless_refused(added)?.is_some() {
            return Ok(see_other(&links::tenant(&tenant)));
        }
    }
    Ok(with_status(entries.status(), render(call, &entries)?))
}

fn render(call: &Call, entries: &Entries) -> Answer {
    let part = call.query.text("q").unwrap_or_default().trim();
    let mut found = tenants::all(call.fleet())?;
    found.retain(|it| has_part(it.tenant_id.as_str(), part) || has_part(it.company_id.as_str(), part));

    let content = html! {
        header.title { h1 { "Tenants" } }
        (name_search(part, "Part of a tenant's or a company's id"))
        section {
            @if found.is_empty() { (empty("No tenants here", "None matches, or none has been added yet.")) }
            @else { (tenant_table(&found)) }
        }
        @if call.may_approve() {
            section {
                h2 { "Add a tenant" }
                form.card method="post" action="/tenants" autocomplete="off" {
                    (form_token(call))
                    div.fields {
                        (entries.input("company", "Company", "", "Such as acme"))
                        (entries.input("tenant", "Tenant", "", "Such as acme-north"))
                        (entries.input("warehouse", "Warehouse", "", "The usual one"))
                        (entries.reason())
                        button.primary { "Add tenant" }
                    }
                    (entries.alert())
                }
            }
        }
    };
    Ok(layout::page(call, "Tenants", content))
}

fn tenant_table(tenants: &[Tenant]) -> Markup {
    let rows = html! {
        @for tenant in tenants {
            tr {
                td {
                    a href=(links::tenant(&tenant.tenant_id)) { (tenant.tenant_id) }
                    @if tenant.suspended { " " (badge(Tone::Bad, "Suspended")) }
                }
                td { (tenant.company_id) }
                td { (or_blank(&tenant.warehouse)) }
                td {
                    a href=(links::uploads_of(&tenant.tenant_id)) aria-label={ "Uploads of " (tenant.tenant_id) } {
                        "Uploads"
                    }
                }
            }
        }
    };
    table("Tenants", &["Tenant", "Company", "Warehouse", "Files"], rows)
}
