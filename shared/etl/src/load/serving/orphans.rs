//! Counts the rows whose value in a column with `references` is no key of the other model.

use fleet_model::ModelName;
use fleet_model::contract::Field;
use fleet_model::models::Model;
use fleet_store::records::Orphans;
use fleet_store::{Error, Record, Result};

use super::tables::TenantModels;
use crate::Rows;
use crate::load::context::Load;
use crate::load::submission::{OrphanCount, Submission, Work};
use crate::sql::serving::{Member, count_orphans};

/// A column of a served table that references a model.
struct Reference<'a> {
    member: Member<'a>,
    field: Field,
    parent: &'a ModelName,
}

fn references_of<'a>(tenant: &'a TenantModels, model: &'a Model) -> Vec<Reference<'a>> {
    let mut references = Vec::new();
    for (column, field) in model.columns.iter().zip(model.fields()) {
        let Some(parent) = &column.references else { continue };
        for member in tenant.members(model) {
            if member.table.type_of(&field.name).is_some() {
                references.push(Reference { member, field: field.clone(), parent });
            }
        }
    }
    references
}

fn all_references(tenant: &TenantModels) -> Vec<Reference<'_>> {
    tenant.models().flat_map(|model| references_of(tenant, model)).collect()
}

/// A load can change the orphans of its own tables, and those of the tables that reference its models.
pub(super) fn submit_next_count(load: &Load, tenant: &TenantModels) -> Result<Option<Submission>> {
    let progress = &load.state.serving;
    let own_tables = tenant.tables.iter().filter(|table| progress.entities.contains(&table.entity));
    let own_models: Vec<&ModelName> =
        own_tables.flat_map(|table| table.model.iter().chain(&table.former_models)).collect();

    for Reference { member, field, parent } in all_references(tenant) {
        let entity = member.entity.to_owned();
        let is_affected = progress.entities.contains(&entity) || own_models.contains(&parent);
        if !is_affected || progress.counted.contains(&(entity.clone(), field.name.clone())) {
            continue;
        }
        let parent_model = tenant.revision(parent).map(|revision| &revision.model);
        let query = count_orphans(load.dialect(), &member, &field, parent_model);
        let count = OrphanCount {
            entity,
            column: field.name,
            dataset: member.dataset.clone(),
            references: parent.clone(),
            started_at: load.etl.services.now(),
        };
        return load.submit_plain(vec![query], Work::CountOrphans(count)).map(Some);
    }
    Ok(None)
}

pub(super) fn record(load: &Load, count: &OrphanCount, rows: &Rows) -> Result<()> {
    let mut counted = Orphans {
        tenant_id: load.tenant.tenant_id.clone(),
        entity: count.entity.clone(),
        dataset: count.dataset.clone(),
        column: count.column.clone(),
        references: count.references.clone(),
        counted_at: count.started_at,
        since: count.started_at,
        rows: 0,
        batches: Vec::new(),
    };
    for row in &rows.values {
        let (batch, in_batch, in_all) = serde_json::from_value(row.clone().into()).map_err(|error| {
            Error::Fault(format!("the warehouse's count of orphans cannot be read: {error}"))
        })?;
        counted.batches.push((batch, in_batch));
        counted.rows = in_all;
    }

    load.etl.services.registry.transact(|transaction| {
        match transaction.get::<Orphans>(&counted.key())? {
            Some(known) if known.counted_at > counted.counted_at => {}
            Some(known) if known.rows > 0 => {
                transaction.put(&Orphans { since: known.since, ..counted.clone() })
            }
            _ => transaction.put(&counted),
        }
        Ok(())
    })
}

/// Removes the counts of this load's tables that are no longer served, or no longer have the reference.
pub(super) fn remove_outdated(load: &Load, tenant: &TenantModels) -> Result<()> {
    let registry = &load.etl.services.registry;
    let references = all_references(tenant);
    for orphans in registry.all::<Orphans>(&Orphans::all_of(&load.tenant.tenant_id))? {
        let is_its_own =
            |it: &Reference| it.member.entity == orphans.entity && it.field.name == orphans.column;
        if load.state.serving.entities.contains(&orphans.entity) && !references.iter().any(is_its_own) {
            registry.delete(&orphans.key())?;
        }
    }
    Ok(())
}
