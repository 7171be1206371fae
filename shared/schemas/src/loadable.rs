//! Refuses a contract under which the warehouse could not load its entity.
//!
//! The embedded backend keeps to Redshift's limits too, so that what is approved there can be approved on a stack.

use fleet_etl::sql::{load_obstacle, postgres_obstacle};
use fleet_model::contract::{Contract, Field};
use fleet_store::records::{SchemaVersion, Tenant};
use fleet_store::{Result, Services};

use crate::contracts;

/// Says why the entity could not be loaded with `contract` added to those that have been approved for it, worded to
/// follow the entity's name.
pub(crate) fn obstacle(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Option<String>> {
    let mut field_lists = approved_fields(services, version, &contract.entity)?;
    field_lists.push(contract.fields());
    let rule = contract.table_rule();
    let tenant: Option<Tenant> = services.registry.get(&Tenant::key_of(&version.id.tenant_id))?;
    if tenant.is_some_and(|tenant| tenant.is_on_postgres())
        && let Some(obstacle) = postgres_obstacle(&field_lists, &rule)
    {
        return Ok(Some(obstacle));
    }
    load_obstacle(&contract.entity, field_lists, &rule)
}

/// The fields of every revision that has been approved for the entity. Each has a staging table, and a retraction
/// can bring its batches back to life.
fn approved_fields(services: &Services, version: &SchemaVersion, entity: &str) -> Result<Vec<Vec<Field>>> {
    let id = &version.id;
    let mut versions: Vec<SchemaVersion> =
        services.registry.all(&SchemaVersion::all_of(&id.tenant_id, Some(&id.dataset)))?;
    versions.retain(|other| other.approval_number.is_some() && other.target_entity == entity);
    versions.sort_by_key(|other| other.approval_number);

    let mut field_lists = Vec::new();
    for other in &versions {
        for hash in other.earlier_revisions.iter().chain([&other.contract]) {
            field_lists.push(contracts::load(&*services.objects, &other.id, hash)?.fields());
        }
    }
    Ok(field_lists)
}
