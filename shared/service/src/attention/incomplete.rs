//! Finds the uploads that replaced a table or some partitions without their bad rows, which are therefore missing.
//!
//! Such an item stands until later files or a correction replace the upload's rows, or it is retracted.

use std::collections::{BTreeMap, BTreeSet};

use fleet_model::TenantId;
use fleet_store::Result;
use fleet_store::records::{Entity, SchemaVersion, Upload, UploadStats};

use super::item::{Attention, Need};
use crate::fleet::Fleet;
use crate::status::{self, Summary};

/// Any upload may still hold a partition, and this many of the latest are looked at.
const MAX_UPLOADS_OF_PARTITIONS: usize = 100;

pub(super) fn tables(fleet: &Fleet, tenant: &TenantId, versions: &[SchemaVersion]) -> Result<Vec<Attention>> {
    let mut approved_by_entity: BTreeMap<&str, Vec<&SchemaVersion>> = BTreeMap::new();
    for version in versions.iter().filter(|version| version.approved_contract().is_some()) {
        approved_by_entity.entry(&version.target_entity).or_default().push(version);
    }

    let mut items = Vec::new();
    for (name, versions) in approved_by_entity {
        if !versions.iter().any(|version| version.load_strategy.replaces_table()) {
            continue;
        }
        let entity: Option<Entity> = fleet.registry().get(&Entity::key_of(tenant, name))?;
        let Some(entity) = entity.filter(|entity| entity.shape.rule.strategy.replaces_table()) else {
            continue;
        };

        if entity.shape.rule.partition_by.is_empty() {
            let last = UploadStats::last_live(fleet.registry(), &versions)?;
            if let Some(upload) = last.filter(Upload::has_rejected_rows) {
                items.extend(item(&status::summary(fleet, &upload.into())?, name));
            }
            continue;
        }
        for summary in partial_uploads_in_table(fleet, &entity, &versions)? {
            items.extend(item(&summary, &format!("partitions of {name}")));
        }
    }
    Ok(items)
}

fn partial_uploads_in_table(
    fleet: &Fleet,
    entity: &Entity,
    versions: &[&SchemaVersion],
) -> Result<Vec<Summary>> {
    let history = UploadStats::all_of(&entity.tenant_id, &entity.dataset);
    let latest = fleet.registry().first(&history, MAX_UPLOADS_OF_PARTITIONS, |_: &UploadStats| true)?;
    let partial: BTreeSet<_> =
        latest.iter().filter(|stats| stats.rejected_rows > 0).map(|stats| &stats.upload_id).collect();

    let mut summaries = Vec::new();
    for upload_id in partial {
        let upload = Upload::require(fleet.registry(), &entity.tenant_id, upload_id)?;
        let loads_entity =
            versions.iter().any(|version| upload.version.as_ref() == Some(&version.id.schema_version));
        let summary = status::summary(fleet, &upload.into())?;
        if loads_entity && summary.facts.in_warehouse == Some(true) {
            summaries.push(summary);
        }
    }
    Ok(summaries)
}

fn item(summary: &Summary, replaced: &str) -> Option<Attention> {
    let left_out = summary.facts.rejected_rows.filter(|rows| *rows > 0)?;
    let detail =
        format!("it replaced {replaced} without its bad rows ({left_out}), so those records are missing");
    let since = summary.facts.published_at_utc.unwrap_or(summary.created_at_utc);
    Some(Attention::about(Need::Incomplete, summary, since, detail))
}
