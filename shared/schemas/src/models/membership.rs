//! Records what an approval means for the models: which one the entity now belongs to, and what its names are.

use std::collections::BTreeMap;

use fleet_engine::names_in_expressions;
use fleet_formats::is_generated_name;
use fleet_model::contract::Contract;
use fleet_model::models::Model;
use fleet_store::records::{CurrentModel, LearntNames, ModelTable, SchemaVersion};
use fleet_store::{Error, Registry, Result, Transaction};

/// A record of names must fit in the registry, so a very wide file is remembered only in part.
const MAX_LEARNT_BYTES: usize = 100_000;

/// Says what approving the contract would do to a model's views that their readers must be warned of.
pub(crate) fn breaking_effects(
    registry: &Registry,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Vec<String>> {
    let tables: Vec<ModelTable> = registry.all(&ModelTable::all_of(&version.id.tenant_id))?;
    let own = tables.iter().find(|table| table.entity == contract.entity);
    let model_before = own.and_then(|table| match version.approval_number {
        Some(approval) => table.model_of(approval),
        None => table.model.as_ref(),
    });

    let mut effects = Vec::new();
    if let Some(model) = model_before.filter(|model| Some(*model) != contract.model.as_ref()) {
        effects.push(format!("{} leaves serving.{model}", contract.entity));
    }
    // Each table is merged or replaced by itself, so two of one dataset would both have a row for the same thing.
    if own.is_none()
        && !contract.load_strategy.doubles_resent_rows()
        && let Some(model) = &contract.model
        && let Some(other) =
            tables.iter().find(|table| table.dataset == version.id.dataset && table.model == contract.model)
    {
        effects.push(format!(
            "serving.{model} would have this dataset's rows twice, here and in {}",
            other.entity
        ));
    }
    Ok(effects)
}

/// The transaction that approves the contract fails unless its model is still the one whose terms it has.
pub(crate) fn require_present_terms(contract: &Contract, transaction: &mut Transaction) -> Result<()> {
    let Some(name) = &contract.model else { return Ok(()) };
    let current: Option<CurrentModel> = transaction.get(&CurrentModel::key_of(name))?;
    if current.map(|current| current.0.revision) != contract.model_revision {
        return Err(Error::Invalid(format!(
            "The model {name} has just changed. Look at the contract again."
        )));
    }
    Ok(())
}

/// This is part of the transaction that approves `contract` for `version`, as its entity's approval number `approval`.
pub(crate) fn record_approval(
    version: &SchemaVersion,
    contract: &Contract,
    approval: u32,
    transaction: &mut Transaction,
) -> Result<()> {
    let id = &version.id;
    let known: Option<ModelTable> = transaction.get(&ModelTable::key_of(&id.tenant_id, &contract.entity))?;
    if known.is_none() && contract.model.is_none() {
        return Ok(());
    }
    let mut table = known.unwrap_or_else(|| ModelTable {
        tenant_id: id.tenant_id.clone(),
        entity: contract.entity.clone(),
        dataset: id.dataset.clone(),
        approvals: BTreeMap::new(),
        model: None,
        former_models: Vec::new(),
        last_load: None,
    });

    let model_before = version.approval_number.and_then(|earlier| table.model_of(earlier));
    if let Some(before) = model_before.filter(|before| Some(*before) != contract.model.as_ref()) {
        transaction.delete(LearntNames::key_of(before, id));
    }
    if let Some(name) = &contract.model {
        let Some(CurrentModel(current)) = transaction.get(&CurrentModel::key_of(name))? else {
            return Err(CurrentModel::unknown(name));
        };
        transaction.put(&LearntNames {
            model: name.clone(),
            version: id.clone(),
            model_columns: current.model.columns.iter().map(|column| column.name().to_owned()).collect(),
            names: learnt_names(contract, &current.model),
        });
    }

    // Once the table has been loaded, it is its loads that move it from one model to another.
    table.approvals.insert(approval, contract.model.clone());
    if table.last_load.is_none() {
        table.follow(&[]);
    }
    transaction.put(&table);
    Ok(())
}

/// Nothing is learnt of a column that an expression makes into something else, nor of one without a name of its own.
fn learnt_names(contract: &Contract, model: &Model) -> BTreeMap<String, Option<String>> {
    let used_in_expressions = names_in_expressions(contract);
    let mut mapped = Vec::new();
    let mut unmapped = Vec::new();
    for column in contract.columns.iter().filter(|column| !is_generated_name(&column.source_name)) {
        let target = column.target_name.as_str();
        if column.is_published() && model.column(target).is_some() {
            mapped.push((column.source_name.clone(), Some(target.to_owned())));
        } else if column.ignore || !used_in_expressions.contains(&target) {
            unmapped.push((column.source_name.clone(), None));
        }
    }

    let mut bytes = 0;
    let has_room = |(name, _): &(String, Option<String>)| {
        bytes += name.len();
        bytes <= MAX_LEARNT_BYTES
    };
    mapped.into_iter().chain(unmapped).take_while(has_room).collect()
}
