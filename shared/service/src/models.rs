//! What an operator does with business models. The rules themselves are in `fleet_schemas`.

use fleet_etl::sql::ServedView;
use fleet_model::artifacts::Actor;
use fleet_model::models::Model;
use fleet_model::{Dataset, ModelName, TenantId};
use fleet_schemas::approval::BreakingConsent;
use fleet_schemas::models;
use fleet_store::records::{CurrentModel, ModelRevision, ModelTable, Policy, Tenant};
use fleet_store::{Error, Result};
use serde::Serialize;
use serde_json::Value;

use crate::fleet::Fleet;
use crate::warehouse;

pub use fleet_schemas::models::{AffectedDataset, Plan, dbt_sources, read_model};

/// A dataset that is bound to a model, or has a contract with it.
#[derive(Debug, Clone, Serialize)]
pub struct Member {
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    /// Whether its rows are in the model's views.
    pub served: bool,
    /// Why they are not.
    pub reason: Option<String>,
}

/// The latest revision of each model, in the order of their names.
pub fn all(fleet: &Fleet) -> Result<Vec<ModelRevision>> {
    CurrentModel::all(fleet.registry())
}

/// The model's latest revision.
pub fn find(fleet: &Fleet, name: &ModelName) -> Result<Option<ModelRevision>> {
    CurrentModel::find(fleet.registry(), name)
}

/// Finds the latest revision, unless another is named.
pub fn require(fleet: &Fleet, name: &ModelName, revision: Option<u32>) -> Result<ModelRevision> {
    let current = CurrentModel::require(fleet.registry(), name)?;
    let Some(revision) = revision else { return Ok(current) };
    fleet.registry().get(&ModelRevision::key_of(name, revision))?.ok_or_else(|| {
        Error::Invalid(format!(
            "The model {name} has no revision {revision}. Its latest is {}.",
            current.revision
        ))
    })
}

/// Every revision of the model, the first first.
pub fn history(fleet: &Fleet, name: &ModelName) -> Result<Vec<ModelRevision>> {
    fleet.registry().all(&ModelRevision::all_of(name))
}

pub fn plan(fleet: &Fleet, model: &Model) -> Result<Plan> {
    models::plan(fleet.registry(), model)
}

/// Stores the model, and has each tenant's views brought up to date, without waiting for that. Applying the same model
/// again starts whatever is still owed.
pub fn apply(
    fleet: &Fleet,
    model: &Model,
    plan: &Plan,
    breaking: BreakingConsent,
    actor: &Actor,
) -> Result<ModelRevision> {
    let stored = models::apply(fleet.registry(), model, plan, breaking, actor)?;
    serve(fleet, &stored, actor)?;
    Ok(stored)
}

/// Starts a load for each table whose view is of an earlier revision.
pub(crate) fn serve(fleet: &Fleet, stored: &ModelRevision, actor: &Actor) -> Result<()> {
    let model = &stored.model;
    let audit = actor.did(format!("serve {} revision {}", model.name, stored.revision), fleet.now());
    for tenant in Tenant::all(fleet.registry())? {
        for table in tables_of(fleet, &tenant, model)? {
            // Only the loader owns the views, so a batch is replayed, and its load writes them.
            if let Some(load) = table.last_load.filter(|load| load.served_revision < stored.revision) {
                fleet_etl::batches::replay(fleet.etl(), &load.batch, Some(&audit))?;
            }
        }
    }
    Ok(())
}

fn tables_of(fleet: &Fleet, tenant: &Tenant, model: &Model) -> Result<Vec<ModelTable>> {
    let mut tables: Vec<ModelTable> = fleet.registry().all(&ModelTable::all_of(&tenant.tenant_id))?;
    tables.retain(|table| table.is_of(model));
    Ok(tables)
}

pub fn members(fleet: &Fleet, model: &Model) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    for tenant in Tenant::all(fleet.registry())? {
        let mut add = |dataset: &Dataset, reason: Option<String>| {
            let tenant_id = tenant.tenant_id.clone();
            members.push(Member { tenant_id, dataset: dataset.clone(), served: reason.is_none(), reason });
        };
        let tables = tables_of(fleet, &tenant, model)?;
        for table in &tables {
            let unloaded =
                table.last_load.is_none().then(|| "nothing has been loaded under the model".to_owned());
            add(&table.dataset, unloaded.or_else(|| table.obstacle(model)));
        }
        for policy in fleet.registry().all::<Policy>(&Policy::all_of(&tenant.tenant_id))? {
            let is_bound = policy.model.as_ref() == Some(&model.name);
            if is_bound && tables.iter().all(|table| table.dataset != policy.dataset) {
                add(&policy.dataset, Some("no contract with the model has been approved".into()));
            }
        }
    }
    Ok(members)
}

/// The tenants that have rows in the model's view.
pub fn serving_tenants(fleet: &Fleet, model: &Model) -> Result<Vec<Tenant>> {
    let mut tenants = Vec::new();
    for tenant in Tenant::all(fleet.registry())? {
        let has_view =
            |table: &ModelTable| table.served_as(model).is_some_and(|load| load.served_revision > 0);
        if tables_of(fleet, &tenant, model)?.iter().any(has_view) {
            tenants.push(tenant);
        }
    }
    Ok(tenants)
}

/// Gives `visit` each row that the tenant has in one of a model's views, with one value for each of the view's fields.
pub fn each_served_row(
    fleet: &Fleet,
    tenant: &Tenant,
    view: &ServedView,
    visit: &mut dyn FnMut(Vec<Value>) -> Result<()>,
) -> Result<()> {
    let name = warehouse::require(fleet)?.dialect(tenant).serving_view(&view.name);
    warehouse::each_row_of(fleet, tenant, &name, &view.fields, visit)
}
