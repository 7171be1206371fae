//! Has a curated table take an amended key or strategy at once, by storing the rule beside one of its batches.

use fleet_model::Status;
use fleet_model::artifacts::{AmendedRule, Audit};
use fleet_model::paths::Batch;
use fleet_store::records::{SchemaVersion, VersionUpload};
use fleet_store::{Registry, Result, Services};

use crate::contracts;

#[derive(Debug, PartialEq)]
pub(super) enum RuleStored {
    Done,
    /// The entity has no batch in raw to store the rule beside.
    NoBatchYet,
}

pub(super) fn apply(services: &Services, version: &SchemaVersion, audit: &Audit) -> Result<RuleStored> {
    let Some(approval_number) = version.approval_number else { return Ok(RuleStored::NoBatchYet) };
    let Some(batch) = batch_of_entity(&services.registry, version)? else {
        return Ok(RuleStored::NoBatchYet);
    };
    let contract = contracts::current(&*services.objects, version)?;
    let rule = contract.table_rule();
    let fields = contract.fields().into_iter().filter(|field| rule.uses(&field.name)).collect();
    let amended = AmendedRule { rule, fields, approval_number, audit: audit.clone() };
    fleet_etl::apply_amended_rule(services, &batch, &amended)?;
    Ok(RuleStored::Done)
}

/// A batch that is not retracted is preferred, since a rebuild may leave a retracted one out. After that, the one
/// that has come furthest is.
#[derive(PartialEq, PartialOrd)]
struct Preference {
    is_standing: bool,
    status: Status,
}

const BEST: Preference = Preference { is_standing: true, status: Status::StandardEtlSucceeded };

/// Finds a published batch of `version`, or else of another version that loads the same entity.
fn batch_of_entity(registry: &Registry, version: &SchemaVersion) -> Result<Option<Batch>> {
    let tenant = &version.id.tenant_id;
    let mut versions: Vec<SchemaVersion> =
        registry.all(&SchemaVersion::all_of(tenant, Some(&version.id.dataset)))?;
    versions.retain(|other| other.target_entity == version.target_entity);
    versions.sort_by_key(|other| other.id != version.id);

    let mut best: Option<(Preference, Batch)> = None;
    for other in &versions {
        for upload in VersionUpload::uploads_of(registry, &other.id)? {
            let preference = Preference { is_standing: upload.retraction.is_none(), status: upload.status };
            let is_better = best.as_ref().is_none_or(|(known, _)| preference > *known);
            if upload.status.is_published() && is_better {
                best = upload.batch().map(|batch| (preference, batch));
            }
        }
        if best.as_ref().is_some_and(|(found, _)| *found == BEST) {
            break;
        }
    }
    Ok(best.map(|(_, batch)| batch))
}
