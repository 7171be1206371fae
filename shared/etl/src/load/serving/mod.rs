//! The last phase of a load into a model's table: it brings the tenant's serving views and the catalog up to date,
//! and counts orphans. A load of any other table reads one record, and skips all this.
//!
//! # Invariants
//!
//! - A load notes its table's shape in the registry before it looks at the views.
//! - A view is planned from the registry alone, and its hash is stored with it in the warehouse. After each view that
//!   it writes, a load plans again. So of loads that race, the last to write leaves what the registry then says.
//! - Orphans are counted after the load's rows and views are committed, and only the count that started last is
//!   kept. So that count has seen every load that ended before it.
//! - The request is fulfilled only after this phase, so a load that dies in it is started again.

mod catalog;
mod orphans;
mod tables;

use fleet_store::Result;

use super::context::Load;
use super::submission::{OrphanCount, Submission, Work};
use crate::Rows;
use crate::plan::LedgerSnapshot;
use crate::sql::serving::{ServingView, read_views};
use tables::TenantModels;

/// Notes the shape of the current entity's table, if it is a model's.
pub(super) fn note_table(load: &mut Load, snapshot: &LedgerSnapshot) -> Result<()> {
    let entity = load.entity().to_owned();
    if !load.state.serving.is_done
        && tables::record_shape(load, snapshot)?
        && !load.state.serving.entities.contains(&entity)
    {
        load.state.serving.entities.push(entity);
    }
    Ok(())
}

/// Starts the phase, unless it is done or has nothing to do.
pub(super) fn begin(load: &Load) -> Result<Option<Submission>> {
    let progress = &load.state.serving;
    if progress.is_done || progress.entities.is_empty() {
        return Ok(None);
    }
    load.submit_plain(read_views(load.dialect()), Work::ReadViews).map(Some)
}

/// Goes on from the warehouse's list of views. Returns `None` once the phase is done.
pub(super) fn after_views(load: &mut Load, views: &Rows) -> Result<Option<Submission>> {
    let tenant = TenantModels::read(load)?;
    let roles = load.warehouse.roles()?;
    for model in tenant.models() {
        let view = ServingView::new(load.dialect(), model, &tenant.members(model), &roles);
        let wanted = [model.name.to_string(), view.digest().to_string()];
        let lacks_grants = load.state.serving.regrants && !load.state.serving.written.contains(&model.name);
        if lacks_grants || !views.values.iter().any(|stored| stored[..] == wanted) {
            return load.submit_plain(view.transaction(), Work::WriteView(model.name.clone())).map(Some);
        }
    }

    if let Some(count) = orphans::submit_next_count(load, &tenant)? {
        return Ok(Some(count));
    }
    orphans::remove_outdated(load, &tenant)?;
    for table in tenant.tables.iter().filter(|table| load.state.serving.entities.contains(&table.entity)) {
        catalog::describe(load, &tenant, table)?;
        tables::record_served(load, &tenant, table)?;
    }
    load.state.serving.is_done = true;
    Ok(None)
}

/// Records a count of orphans, and goes back to the list of views.
pub(super) fn after_count(load: &mut Load, count: &OrphanCount, rows: &Rows) -> Result<Option<Submission>> {
    orphans::record(load, count, rows)?;
    load.state.serving.counted.push((count.entity.clone(), count.column.clone()));
    begin(load)
}
