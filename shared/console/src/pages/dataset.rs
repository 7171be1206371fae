//! A dataset: its versions, and how its uploads have gone.

use fleet_model::Dataset;
use fleet_pipeline::Filter;
use fleet_store::records::{Policy, Tenant};
use maud::html;

use super::layout::{self, audit_trail, empty, facts, table, time, version_path};
use super::{charts, inbox, review};
use crate::api::read::versions;
use crate::call::{Answer, Call};
use crate::problem::Problem;

const CHARTED: usize = 60;

pub fn page(call: &Call) -> Answer {
    let (tenant, dataset) = (call.tenant_id()?, call.id::<Dataset>("dataset")?);
    call.registry().get::<Tenant>(&Tenant::key_of(&tenant))?.ok_or_else(Problem::not_found)?;
    let mut versions = versions(call, Some(&dataset))?;
    versions.sort_by_key(|version| std::cmp::Reverse(version.created_at_utc));
    let uploads = call
        .pipeline()
        .list(Some(&tenant), &Filter { dataset: Some(dataset.clone()), ..Filter::default() }, None, CHARTED)?
        .items;
    let policy = call
        .registry()
        .get(&Policy::key_of(&tenant, &dataset))?
        .unwrap_or_else(|| Policy::unset(&tenant, &dataset));
    let all = format!("/uploads?tenant={tenant}&dataset={dataset}");
    Ok(layout::page(
        call,
        dataset.as_str(),
        html! {
            header.title { p.crumbs { a href={ "/uploads?tenant=" (tenant) } { (tenant) } } h1 { (dataset) } }
            (facts(&[
                ("Expected", html! { @match &policy.expected { Some(it) => { "every " (it.every) ", grace " (it.grace) }, None => "at any time" } }),
                ("Added optional columns", html! { @if policy.auto_approve { "approved by themselves" } @else { "reviewed" } }),
                ("Holds a replace that drops", html! { @if let Some(share) = policy.max_drop { "over " ((share * 100.0).round()) "% of the rows" } }),
            ]))
            section { h2 { "Rows and rejections" }
                @if uploads.is_empty() { (empty("No uploads yet", "Each upload will be a bar here.")) } @else { (charts::rows_over_time(&uploads.iter().rev().collect::<Vec<_>>())) }
            }
            section { h2 { "Versions" }
                @if versions.is_empty() { (empty("No versions yet", "The first upload proposes one.")) } @else {
                    (table("Versions", &["Version", "Status", "#Revision", "Table", "Strategy", "Proposed"], html! {
                        @for version in &versions { tr {
                            td { a href=(version_path(&version.id)) { (version.id.schema_version) } }
                            td { (review::status_badge(version.status)) }
                            td.number { (version.revision()) }
                            td { code { (version.target_entity) } }
                            td { (version.load_strategy) }
                            td { (time(version.created_at_utc)) }
                        } }
                    }))
                }
            }
            @if !uploads.is_empty() {
                section { h2 { "Latest uploads" } (inbox::upload_table(&uploads[..uploads.len().min(10)])) p { a href=(all) { "All uploads of " (dataset) } } }
            }
            (audit_trail(&policy.audit))
        },
    ))
}
