//! The work on exports that a load does outside the warehouse: in the bucket, and in the catalog for Athena.

use fleet_store::Result;

use super::context::Load;
use crate::contracts::shape_of;
use crate::plan::LedgerSnapshot;
use crate::sql::export_fields;
use crate::{Entry, Export, ExportTable};

pub(super) fn delete_stale_exports(load: &Load, entries: &[Entry]) -> Result<()> {
    let objects = &load.etl.services.objects;
    for entry in entries {
        if entry.export == Export::Stale {
            let folder = entry.batch.curated(load.entity());
            objects.each(&folder, |object| objects.delete(&object.key))?;
        }
    }
    Ok(())
}

/// Whether the ledger has the export of the batch that is being loaded as done.
pub(super) fn is_exported(load: &Load, snapshot: &LedgerSnapshot) -> bool {
    snapshot.entries.iter().any(|entry| entry.id == load.entry.id && entry.export == Export::Done)
}

/// Whether the bucket lacks the export that the ledger has as done. A batch without rows needs no file.
pub(super) fn has_lost_export(load: &Load, snapshot: &LedgerSnapshot) -> Result<bool> {
    if !is_exported(load, snapshot) || load.package.manifest.data_file.row_count == 0 {
        return Ok(false);
    }
    let folder = load.package.batch.curated(load.entity());
    let files = load.etl.services.objects.first(&folder, 1)?;
    Ok(files.is_empty())
}

/// Tells the backend's catalog the shape of the current entity's exports, if the entity has a shape yet.
pub(super) fn describe_exports(load: &Load, snapshot: &LedgerSnapshot) -> Result<()> {
    if snapshot.contracts.is_empty() {
        return Ok(());
    }

    let entity = load.entity();
    let shape = shape_of(&snapshot.contracts);
    let table = ExportTable {
        entity: entity.into(),
        folder: load.package.batch.curated_entity(entity),
        fields: export_fields(load.dialect(), &shape),
        rule: shape.rule,
        generation: generation(load.state.rebuilds, snapshot),
    };
    load.warehouse.describe_exports(&load.tenant, &table)
}

/// A number that grows with each change of shape. Every such change raises some contract's `introduces`.
/// Those counters start again after a rebuild, so the number of rebuilds takes the upper half.
pub(super) fn generation(rebuilds: u32, snapshot: &LedgerSnapshot) -> u64 {
    let changes: i64 = snapshot.contracts.iter().map(|contract| contract.entry.introduces).sum();
    (u64::from(rebuilds) << 32) + changes as u64
}
