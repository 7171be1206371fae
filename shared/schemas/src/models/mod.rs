//! Business models: storing their revisions, holding contracts to them, and mapping new files onto them.

mod apply;
mod dbt;
pub mod mapping;
pub(crate) mod membership;
mod terms;

pub use apply::{AffectedDataset, Plan, apply, plan, read_model};
pub use dbt::dbt_sources;
pub use terms::take_terms;

use fleet_model::contract::{Contract, Fault};
use fleet_model::paths::SchemaKey;
use fleet_store::records::{CurrentModel, ModelRevision, Policy};
use fleet_store::{Registry, Result};

/// Gives the contract the terms of its model as that is now, and returns the ways in which it does not fit. A contract
/// that names no model takes the one that its dataset is bound to, if there is one.
pub fn hold_to_model(
    registry: &Registry,
    version: &SchemaKey,
    contract: &mut Contract,
) -> Result<Vec<Fault>> {
    let policy: Option<Policy> = registry.get(&Policy::key_of(&version.tenant_id, &version.dataset))?;
    let bound = policy.and_then(|policy| policy.model);
    let Some(name) = contract.model.clone().or(bound.clone()) else {
        contract.model_revision = None;
        return Ok(Vec::new());
    };
    if let Some(bound) = bound.filter(|bound| *bound != name) {
        let problem =
            format!("`model` is {name}, but the dataset is bound to {bound}. See `fleet dataset --model`");
        return Ok(vec![Fault::at("model", problem)]);
    }
    let Some(current) = CurrentModel::find(registry, &name)? else {
        let problem = format!("`model`: there is no model {name}. `fleet model apply` stores one");
        return Ok(vec![Fault::at("model", problem)]);
    };

    let earlier: Option<ModelRevision> = match contract.model_revision {
        Some(revision) => registry.get(&ModelRevision::key_of(&name, revision))?,
        None => None,
    };
    Ok(take_terms(contract, &current, earlier.as_ref().map(|earlier| &earlier.model)))
}
