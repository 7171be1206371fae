//! What people do to a tenant's warehouse: query it, take a batch out of it, grant it, or load it again from raw.

use fleet_etl::sql::postgres_name;
use fleet_etl::{Warehouse, collect_rows};
use fleet_model::TenantId;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Field;
use fleet_store::records::{HomeRoles, Tenant};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::fleet::Fleet;
use crate::targets::Target;

pub use fleet_etl::regrant::Entities;
pub use fleet_etl::sql::quote;
pub use fleet_etl::{DatabaseRoles, QuerySummary, RowVisitor, Rows, cell_text};

pub(crate) fn require(fleet: &Fleet) -> Result<&dyn Warehouse> {
    fleet.etl().warehouse.as_deref().ok_or_else(|| Error::Invalid("This stack has no warehouse.".into()))
}

/// Runs one query, which may only read, and gives `visit` one row at a time.
pub fn stream(fleet: &Fleet, tenant: &TenantId, query: &str, visit: &mut RowVisitor) -> Result<QuerySummary> {
    let summary = require(fleet)?.query(&Tenant::require(fleet.registry(), tenant)?, query, visit)?;
    summary.ok_or_else(|| Error::Invalid(format!("Nothing has been loaded for tenant {tenant} yet.")))
}

/// Does the same for a query whose result is small.
pub fn query(fleet: &Fleet, tenant: &TenantId, query: &str) -> Result<Rows> {
    Ok(collect_rows(|visit| stream(fleet, tenant, query, visit).map(Some))?.unwrap_or_default())
}

/// Gives `visit` each row of `table`, with one value for each field. That is null if the table lacks the column, as a view
/// of a model's earlier revision may.
pub(crate) fn each_row_of(
    fleet: &Fleet,
    tenant: &Tenant,
    table: &str,
    fields: &[Field],
    visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
) -> Result<()> {
    let mut indexes: Vec<Option<usize>> = Vec::new();
    let read = require(fleet)?.query(
        tenant,
        &format!("SELECT * FROM {table}"),
        &mut |QuerySummary { columns, .. }, mut row| {
            if indexes.is_empty() {
                let is_named = |column: &String, name: &str| column == name || *column == postgres_name(name);
                indexes = fields
                    .iter()
                    .map(|field| columns.iter().position(|column| is_named(column, &field.name)))
                    .collect();
            }
            visit(indexes.iter().map(|index| index.map_or(Value::Null, |index| row[index].take())).collect())
        },
    );
    found_for(tenant, read).map(drop)
}

/// Names the tenant in the error of a query that is one of many. It is an error too if the tenant has no database.
pub(crate) fn found_for<T>(tenant: &Tenant, read: Result<Option<T>>) -> Result<T> {
    let cause = match read {
        Ok(Some(found)) => return Ok(found),
        Ok(None) => "its database is missing, and `fleet rebuild` makes it again".into(),
        Err(Error::Invalid(cause)) => cause,
        Err(other) => return Err(other),
    };
    Err(Error::Invalid(format!("The rows of tenant {} cannot be read: {cause}", tenant.tenant_id)))
}

/// Takes a published upload or batch out of the curated tables for good.
pub fn retract(fleet: &Fleet, target: &Target, actor: &Actor) -> Result<()> {
    let batch = target.require_package_in_raw()?;
    fleet_etl::batches::retract(fleet.etl(), &batch, &actor.did("retract", fleet.now()))
}

/// Drops the tenant's tables, and has each batch in raw loaded again. Returns how many batches there are.
pub fn rebuild(fleet: &Fleet, tenant: &TenantId, actor: &Actor) -> Result<usize> {
    let tenant = Tenant::require(fleet.registry(), tenant)?;
    fleet_etl::rebuild::rebuild(fleet.etl(), &tenant, &actor.did("rebuild", fleet.now()))
}

/// The database roles to which tables are granted.
pub fn roles(fleet: &Fleet) -> Result<DatabaseRoles> {
    fleet.etl().warehouse.as_deref().map_or(Ok(DatabaseRoles::default()), Warehouse::roles)
}

/// Stores the roles of an embedded home. A change that changes nothing is not recorded.
pub fn set_roles(fleet: &Fleet, roles: &DatabaseRoles, actor: &Actor) -> Result<()> {
    require(fleet)?.check_roles(roles)?;
    fleet.registry().transact(|transaction| {
        let before: HomeRoles = transaction.get(&HomeRoles::key_of_only())?.unwrap_or_default();
        let DatabaseRoles { readers, operators } = roles.clone();
        let action = format!("set readers={} operators={}", readers.join(","), operators.join(","));
        let mut stored = HomeRoles { readers, operators, audit: before.audit.clone() };
        if stored != before {
            stored.note(actor.did(action, transaction.now));
            transaction.put(&stored);
        }
        Ok(())
    })
}

/// Has the tenant's tables granted to those roles, and returns the entities for which a load was started.
pub fn grant(fleet: &Fleet, tenant: &TenantId, which: Entities, actor: &Actor) -> Result<Vec<String>> {
    let tenant = Tenant::require(fleet.registry(), tenant)?;
    fleet_etl::regrant::regrant(fleet.etl(), &tenant, which, &actor.did("grant", fleet.now()))
}
