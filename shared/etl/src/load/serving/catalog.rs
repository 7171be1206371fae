//! Tells the backend's catalog whether a table's exports are part of its model's table over all tenants.

use fleet_model::contract::Field;
use fleet_model::entity::{Shape, TableRule};
use fleet_model::paths;
use fleet_store::Result;
use fleet_store::records::ModelTable;

use super::tables::TenantModels;
use crate::load::context::Load;
use crate::sql::export_fields;
use crate::{ExportTable, ModelPart};

pub(super) fn describe(load: &Load, tenant: &TenantModels, table: &ModelTable) -> Result<()> {
    let part = ModelPart { tenant: &load.tenant, dataset: &table.dataset, entity: &table.entity };
    for former in &table.former_models {
        load.warehouse.remove_from_model(former, part)?;
    }
    let Some(current) = table.model.as_ref().and_then(|name| tenant.revision(name)) else { return Ok(()) };
    let model = &current.model;
    let Some(last_load) = table.served_as(model) else {
        return load.warehouse.remove_from_model(&model.name, part);
    };

    let exported = |fields: &[Field], rule: &TableRule| {
        // Any tenant's contract may have deletes, whether or not the model has.
        let mut shape = Shape { marks_deletes: true, ..Shape::default() };
        shape.absorb(fields, rule);
        export_fields(load.dialect(), &shape)
    };
    let whole = ExportTable {
        entity: model.name.to_string(),
        folder: paths::CURATED.into(),
        fields: exported(&model.fields(), &model.table_rule()),
        rule: model.table_rule(),
        generation: current.revision.into(),
    };

    // The table's files may have a column in a narrower type than the model's, and the catalog must say so.
    let own_fields = exported(&last_load.table.fields, &last_load.table.rule);
    let as_in_files =
        |field: &Field| own_fields.iter().find(|own| own.name == field.name).unwrap_or(field).clone();
    let own = ExportTable {
        entity: table.entity.clone(),
        folder: load.package.batch.curated_entity(&table.entity),
        fields: whole.fields.iter().map(as_in_files).collect(),
        rule: whole.rule.clone(),
        generation: last_load.generation,
    };
    load.warehouse.describe_model(&whole, part, &own)
}
