//! Copies to the registry what a load has done to an entity's table, so that a status never has to ask the warehouse.
//!
//! # Invariants
//!
//! - The transaction that gives a batch its first row, or takes its last, notes that for the load that submitted it.
//!   That load then asks whether the batch has rows, before its request is fulfilled.
//! - Of two answers, the one that has seen more notes about the batch is kept. So the answer that stays has seen the last
//!   change.
//! - What a batch's load or retraction did is recorded once. A rebuild, which loads in another order, leaves it.

use fleet_model::BatchId;
use fleet_model::entity::RowChanges;
use fleet_store::records::{BatchRows, Presence, TableRows};
use fleet_store::{Error, Result};

use super::context::Load;
use super::submission::ResultsQuery;
use crate::Rows;
use crate::sql::load_log::{Note, PRESENCE_PAGE};

/// Whether a page of results was the last.
#[derive(PartialEq)]
pub(super) enum Page {
    Last,
    Full,
}

pub(super) fn record(load: &mut Load, query: &ResultsQuery, rows: &Rows) -> Result<Page> {
    let registry = &load.etl.services.registry;
    let tenant = &load.tenant.tenant_id;
    let is_own_entity = load.entity() == load.package.route.entity;
    let mut counted = Vec::new();

    for row in &rows.values {
        let unreadable =
            |error| Error::Fault(format!("the warehouse's log of loads cannot be read: {error}"));
        let (kind, batch, first, second, third, fourth): (String, BatchId, u64, u64, u64, u64) =
            serde_json::from_value(row.clone().into()).map_err(unreadable)?;
        let changes = RowChanges { added: first, changed: second, unchanged: third, removed: fourth };
        match Note::named(&kind) {
            Some(Note::Load) if is_own_entity && load.state.is_first_load => {
                BatchRows::update(registry, tenant, &batch, |record| {
                    record.loaded = record.loaded.or(Some(changes))
                })?;
            }
            Some(Note::Retraction) if is_own_entity => {
                BatchRows::update(registry, tenant, &batch, |record| {
                    record.retracted = record.retracted.or(Some(changes))
                })?;
            }
            Some(Note::Presence) => {
                let found = Presence { has_rows: first > 0, rebuilds: load.state.rebuilds, notes: second };
                BatchRows::update(registry, tenant, &batch, |record| record.note_presence(found))?;
                counted.push(batch.to_string());
            }
            Some(Note::TableRows) => {
                let entity = load.entity().to_owned();
                TableRows { tenant_id: tenant.clone(), entity, rows: first, counted_at: query.started_at }
                    .put_if_latest(registry)?;
            }
            Some(Note::Load | Note::Retraction) | None => {}
        }
    }

    let page = if counted.len() < PRESENCE_PAGE { Page::Last } else { Page::Full };
    load.state.results_after = counted.into_iter().max().filter(|_| page == Page::Full).unwrap_or_default();
    Ok(page)
}
