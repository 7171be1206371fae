//! Reads the configuration that a deployment has. It takes no key, link, contact or audit record.

use std::collections::BTreeMap;

use fleet_model::contract::Contract;
use fleet_model::entity::TableRule;
use fleet_model::{Dataset, TemplateName, TenantId, Version};
use fleet_schemas::templates::is_rolled_out;
use fleet_store::records::{Policy, SchemaStatus, SchemaVersion, Tenant};
use fleet_store::{Error, Result};

use super::configuration::{
    Configuration, ContractText, DatasetConfiguration, DatasetFile, TenantConfiguration, TenantFile,
};
use crate::fleet::Fleet;
use crate::{models, parallel, templates, tenants, versions};

/// With no tenants named, it reads all. One that is named and not registered is left out.
pub fn pull(fleet: &Fleet, only_tenants: &[TenantId]) -> Result<Configuration> {
    let mut configuration = Configuration::default();
    for revision in models::all(fleet)? {
        configuration.models.insert(revision.model.name.clone(), revision.model);
    }
    let mut library = BTreeMap::new();
    for template in templates::all(fleet)? {
        match templates::contract(fleet, &template.name) {
            Ok(contract) => library.insert(template.name, contract),
            // It has been removed since it was listed.
            Err(Error::Invalid(_)) => continue,
            Err(error) => return Err(error),
        };
    }

    let mut tenants = tenants::all(fleet)?;
    tenants.retain(|tenant| {
        if only_tenants.is_empty() {
            !tenants::is_canary(tenant)
        } else {
            only_tenants.contains(&tenant.tenant_id)
        }
    });
    let pulled = parallel::map(&tenants, |tenant| {
        Ok((tenant.tenant_id.clone(), pull_tenant(fleet, tenant, &library)?))
    })?;
    configuration.tenants.extend(pulled);
    configuration.templates =
        library.into_iter().map(|(name, contract)| (name, ContractText::of(contract))).collect();
    Ok(configuration)
}

fn pull_tenant(
    fleet: &Fleet,
    tenant: &Tenant,
    library: &BTreeMap<TemplateName, Contract>,
) -> Result<TenantConfiguration> {
    let mut approved: BTreeMap<Dataset, Vec<(SchemaVersion, Contract)>> = BTreeMap::new();
    for version in versions::all(fleet, &tenant.tenant_id, None)? {
        if version.status == SchemaStatus::Approved {
            let contract = versions::contract(fleet, &version)?;
            approved.entry(version.id.dataset.clone()).or_default().push((version, contract));
        }
    }

    let mut datasets: BTreeMap<Dataset, DatasetConfiguration> = BTreeMap::new();
    for policy in fleet.registry().all::<Policy>(&Policy::all_of(&tenant.tenant_id))? {
        datasets.entry(policy.dataset.clone()).or_default().file = Some(DatasetFile::of(&policy));
    }
    for (name, mut versions) in approved {
        let dataset = datasets.entry(name).or_default();
        let file = dataset.file.get_or_insert_default();
        file.approval_order = order_that_matters(&mut versions);
        for (version, contract) in versions {
            // Elsewhere, a change that has yet to be rolled out would seem to be one that the tenant has undone.
            if let Some(origin) = &version.template
                && let Some(template) = library.get(&origin.name)
                && is_rolled_out(fleet.services(), &version, template)?
            {
                file.templates.insert(version.id.schema_version.clone(), origin.name.clone());
            }
            dataset.contracts.insert(version.id.schema_version, ContractText::of(contract));
        }
    }
    let file = TenantFile { company_id: tenant.company_id.clone(), warehouse: tenant.warehouse.clone() };
    Ok(TenantConfiguration { file: Some(file), datasets })
}

/// The order of approval, unless the order of the versions' numbers gives each table the same key and strategy.
fn order_that_matters(versions: &mut [(SchemaVersion, Contract)]) -> Vec<Version> {
    versions.sort_by_key(|(version, _)| version.id.schema_version.numbers());
    let by_number = last_rules(versions);
    versions.sort_by_key(|(version, _)| version.approval_number);
    if last_rules(versions) == by_number {
        return Vec::new();
    }
    versions.iter().map(|(version, _)| version.id.schema_version.clone()).collect()
}

fn last_rules(versions: &[(SchemaVersion, Contract)]) -> BTreeMap<String, TableRule> {
    let mut rules = BTreeMap::new();
    for (_, contract) in versions {
        rules.insert(contract.entity.clone(), contract.table_rule());
    }
    rules
}
