//! The page of a dataset: its policies, its versions, and how its uploads have gone.

use std::cmp::Reverse;

use fleet_model::{Dataset, TenantId};
use fleet_service::records::SchemaVersion;
use fleet_service::status::Summary;
use fleet_service::{Filter, listing, policies, tenants, versions};
use maud::{Markup, html};

use super::entries::Entries;
use super::parts::{audit_trail, empty, table, time};
use super::{badges, charts, layout, links, upload_list};
use crate::call::Call;
use crate::problem::Problem;
use crate::response::{Answer, see_other, with_status};

const UPLOADS_CHARTED: usize = 60;
const UPLOADS_LISTED: usize = 10;

pub fn page(call: &Call) -> Answer {
    render(call, &Entries::new(&call.form))
}

pub fn set_policies(call: &Call) -> Answer {
    let tenant: TenantId = call.id("tenant")?;
    let dataset: Dataset = call.id("dataset")?;
    let mut entries = Entries::new(&call.form);
    let change = super::policies::change_in(&call.form, &mut entries);
    if entries.is_sound() {
        entries.unless_refused(policies::set(call.fleet(), &tenant, &dataset, &change, &call.actor()))?;
    }
    if entries.is_sound() {
        return Ok(see_other(&format!("{}?saved=1#policies", links::dataset(&tenant, &dataset))));
    }
    Ok(with_status(entries.status(), render(call, &entries)?))
}

fn render(call: &Call, entries: &Entries) -> Answer {
    let fleet = call.fleet();
    let tenant: TenantId = call.id("tenant")?;
    let dataset: Dataset = call.id("dataset")?;
    tenants::find(fleet, &tenant)?.ok_or_else(Problem::not_found)?;
    let mut versions = versions::latest_first(fleet, &tenant, Some(&dataset))?;
    let latest_approved = versions.iter().find(|version| version.approved_contract().is_some());
    let latest_approved = latest_approved.map(|version| versions::contract(fleet, version)).transpose()?;
    let description = latest_approved.as_ref().and_then(|contract| contract.description.as_ref());
    versions.sort_by_key(|version| Reverse(version.created_at_utc));
    let filter = Filter { dataset: Some(dataset.clone()), ..Filter::default() };
    let uploads = listing::page(fleet, Some(&tenant), &filter, None, UPLOADS_CHARTED)?.items;
    let oldest_first: Vec<&Summary> = uploads.iter().rev().collect();
    let policy = policies::get(fleet, &tenant, &dataset)?;

    let content = html! {
        header.title {
            p.crumbs { a href=(links::tenant(&tenant)) { (tenant) } }
            h1 { (dataset) }
            @if let Some(description) = description { p.muted.lines { (description) } }
            @if latest_approved.is_some() {
                p { a href=(links::trace(&tenant, &dataset)) { "Trace a row back to its files" } }
            }
        }
        section {
            h2 { "The rows of each upload" }
            @if uploads.is_empty() {
                (empty("No uploads yet", "Each upload will be a bar here."))
            } @else {
                (charts::rows_over_time(&oldest_first))
            }
        }
        section {
            h2 { "Versions" }
            @if versions.is_empty() {
                (empty("No versions yet", "The first upload proposes one."))
            } @else {
                (version_table(&versions))
            }
        }
        section #policies {
            h2 { "Policies" }
            (super::policies::form(call, &policy, entries)?)
            @if call.query.is_set("saved") && entries.is_sound() {
                p.alert.good role="status" { "The policies are saved." }
            }
        }
        @if !uploads.is_empty() {
            section {
                h2 { "Latest uploads" }
                (upload_list::upload_table(fleet, &uploads[..uploads.len().min(UPLOADS_LISTED)])?)
                p { a href={ (links::uploads_of(&tenant)) "&dataset=" (dataset) } { "All uploads of " (dataset) } }
            }
        }
        (audit_trail(&policy.audit))
    };
    Ok(layout::page(call, dataset.as_str(), content))
}

fn version_table(versions: &[SchemaVersion]) -> Markup {
    let rows = html! {
        @for version in versions {
            @let id = &version.id;
            tr {
                td { a href=(links::review(id)) { (id.schema_version) } }
                td { (badges::schema_status(version.status)) }
                td.number { (version.revision()) }
                td { code { (version.target_entity) } }
                td { (version.load_strategy) }
                td { (time(version.created_at_utc)) }
            }
        }
    };
    table("Versions", &["Version", "Status", "#Revision", "Table", "Strategy", "Proposed"], rows)
}
