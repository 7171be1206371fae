//! The page that leads from a row of a dataset's table back to the files that it came from.

use fleet_model::{Dataset, TenantId, limits};
use fleet_service::trace::{self, Line, Standing, Step, Trace, Wanted};
use fleet_service::warehouse::cell_text;
use fleet_service::{tenants, versions};
use maud::{Markup, html};

use super::badges::{Tone, badge};
use super::entries::Entries;
use super::parts::{counted, dataset_crumbs, empty, facts, or_blank, table, time};
use super::{layout, links};
use crate::call::Call;
use crate::problem::{Problem, Result};
use crate::response::{Answer, with_status};

/// A page shows this many of a key's latest rows, and fewer of a wide table.
const MAX_STEPS: usize = 50;
const MAX_LINES: usize = 6000;

pub fn page(call: &Call) -> Answer {
    let fleet = call.fleet();
    let tenant: TenantId = call.id("tenant")?;
    let dataset: Dataset = call.id("dataset")?;
    tenants::find(fleet, &tenant)?.ok_or_else(Problem::not_found)?;
    let entities = entities_of(call, &tenant, &dataset)?;
    let entity = match call.query.text("entity") {
        Some(name) => Some(entities.iter().find(|entity| *entity == name).ok_or_else(Problem::not_found)?),
        None => entities.first(),
    };

    let mut entries = Entries::new(&call.query);
    let body = match entity {
        None => empty("No table yet", "A dataset gets its table with its first approved version."),
        Some(_) if !call.console.may_query_warehouse => empty(
            "This console does not query the warehouse",
            "Use fleet trace, or turn on console.queriesWarehouse in the stack's settings.",
        ),
        Some(entity) => search(call, &tenant, &dataset, entity, &mut entries)?,
    };
    let content = html! {
        header.title {
            (dataset_crumbs(&tenant, &dataset))
            h1 { "Trace a row" @if let Some(entity) = entity { " " span.muted { "of " (entity) } } }
            @if entities.len() > 1 {
                p.muted {
                    "The dataset's tables:"
                    @for other in &entities { " " a href={ "?entity=" (other) } { (other) } }
                }
            }
        }
        (body)
    };
    Ok(with_status(entries.status(), layout::page(call, "Trace a row", content)))
}

/// The one that was last approved comes first.
fn entities_of(call: &Call, tenant: &TenantId, dataset: &Dataset) -> Result<Vec<String>> {
    let mut entities = Vec::new();
    for version in versions::latest_first(call.fleet(), tenant, Some(dataset))? {
        if version.approved_contract().is_some() && !entities.contains(&version.target_entity) {
            entities.push(version.target_entity);
        }
    }
    Ok(entities)
}

fn search(
    call: &Call,
    tenant: &TenantId,
    dataset: &Dataset,
    entity: &str,
    entries: &mut Entries,
) -> Result<Markup> {
    let key = trace::key_of(call.fleet(), tenant, entity)?;
    let mut steps = None;
    if let Some(wanted) = wanted_in(call, &key, entries) {
        let request = Trace {
            tenant,
            entity,
            wanted,
            last: Some(MAX_STEPS + 1),
            max_read_bytes: limits::REVIEWED_FILE_BYTES,
            masking: &call.masking(tenant, dataset)?,
        };
        steps = entries.unless_refused(trace::trace(call.fleet(), &request))?;
    }
    let which_entity = html! { input type="hidden" name="entity" value=(entity); };
    Ok(html! {
        div.halves {
            @if !key.is_empty() {
                form.card.fields role="search" aria-label="By key" {
                    (which_entity)
                    @for name in &key { (entries.input(&key_field(name), name, "", "As the table has it")) }
                    button.primary { "Trace the key" }
                }
            }
            form.card.fields role="search" aria-label="By batch and row" {
                (which_entity)
                (entries.input("batch", "_batch_id", "", ""))
                (entries.input("row", "_row", "", ""))
                button.primary[key.is_empty()] { "Trace the row" }
            }
        }
        (entries.alert())
        @if let Some(steps) = &steps { (results(tenant, entity, steps)) }
    })
}

fn key_field(name: &str) -> String {
    format!("key.{name}")
}

/// Returns `None` if nothing has been asked for, or a field has a fault.
fn wanted_in(call: &Call, key: &[String], entries: &mut Entries) -> Option<Wanted> {
    if call.query.sent("batch").is_some() {
        let (batch, row) = (entries.required("batch"), entries.required("row"));
        return Some(Wanted::Row(batch?, row?));
    }
    let values: Option<Vec<String>> =
        key.iter().map(|name| call.query.sent(&key_field(name)).map(str::to_owned)).collect();
    values.filter(|values| !values.is_empty()).map(Wanted::Key)
}

fn results(tenant: &TenantId, entity: &str, steps: &[Step]) -> Markup {
    let Some(latest) = steps.last() else {
        return empty(
            "No batch has had such a row",
            "A row that was refused, filtered out or dropped as a repeat is in none.",
        );
    };
    let count = steps.len().min(MAX_STEPS).min(MAX_LINES / latest.loaded.len().max(1));
    html! {
        @if count < steps.len() {
            p.alert.wait { "These are the latest " (counted(count as u64, "row")) ". " code { "fleet trace" } " lists all." }
        }
        @for (index, step) in steps[steps.len() - count..].iter().enumerate() { (section_of(tenant, entity, index + 1, step)) }
    }
}

fn section_of(tenant: &TenantId, entity: &str, number: usize, step: &Step) -> Markup {
    let (name, link) = match &step.upload_id {
        Some(id) => (id.as_str(), links::upload(tenant, id)),
        None => (step.batch_id.as_str(), links::batch(tenant, &step.batch_id)),
    };
    let (tone, standing) = match step.standing {
        Standing::Current => (Tone::Good, "Current"),
        Standing::Replaced => (Tone::Plain, "Replaced by another row"),
        Standing::Superseded => (Tone::Plain, "Corrected or reprocessed"),
        Standing::Retracted => (Tone::Plain, "Retracted"),
    };
    let contract = html! {
        a href=(links::version(tenant, &step.dataset, &step.schema_version)) {
            (step.schema_version)
            @if let Some(revision) = step.revision { ", revision " (revision) }
        }
    };
    let alone = format!("?entity={entity}&batch={}&row={}", step.batch_id, step.batch_row);
    let lines = html! { @for line in step.lines() { (row_of(&line)) } };
    html! {
        section.step {
            h2 {
                a href=(link) { (name) } " " (badge(tone, standing))
                @if step.deletes { (badge(Tone::Wait, "Deletes the key")) }
            }
            (facts(&[
                ("File", html! { (or_blank(&step.file_name)) }),
                ("Place in the file", html! { (or_blank(&step.place())) }),
                ("Received", html! { @if let Some(at) = step.received_at_utc { (time(at)) } }),
                ("Contract", contract),
            ]))
            @if let Some(cause) = &step.unread {
                p.alert.wait {
                    "The row as it was sent is not shown. " (cause) " "
                    a href=(alone) { "Trace this row alone" } ", or use " code { "fleet trace" } "."
                }
            }
            (table(&format!("Values of row {number}, from {name}"), &["In the file", "As sent", "In the table", "As loaded"], lines))
        }
    }
}

fn row_of(line: &Line) -> Markup {
    let (name, value) = line.loaded.unzip();
    html! {
        tr {
            td { (or_blank(&line.source_name)) }
            td {
                @if let Some(sent) = line.sent { code { (sent) } }
                @if let Some(edited) = line.edited { small { "edited to " code { (edited) } } }
            }
            td { (or_blank(&name)) }
            td {
                @match value.map(|value| cell_text(value.clone())) {
                    Some(Some(text)) => code { (text) },
                    Some(None) => em.muted { "null" },
                    None => em.muted { "not loaded" },
                }
            }
        }
    }
}
