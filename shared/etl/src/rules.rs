//! Brings an amended key or strategy to a curated table before any batch has the amended contract.
//!
//! The rule is stored in raw beside one of the entity's batches, so that a rebuild finds it too. That batch's
//! load enters it in the ledger, where it counts as a contract that has no staging table.

use fleet_model::artifacts::AmendedRule;
use fleet_model::paths::{self, Batch};
use fleet_store::records::EtlBatch;
use fleet_store::{Error, Mode, Result, Services};

use crate::ledger::{NOT_APPLICABLE, Role};
use crate::plan::WantedEntry;
use crate::{Entry, Etl, LoadRoute, RawPackage, batches, package};

/// Puts the rule in raw beside a published batch of its entity, and has that batch's load apply it.
pub fn apply_amended_rule(services: &Services, beside: &Batch, rule: &AmendedRule) -> Result<()> {
    let key = beside.load_rule(rule.approval_number);
    services.objects.put(&key, &fleet_model::to_json(rule), Mode::CreateOnly)?;

    let record = services.registry.transact(|transaction| {
        let Some(mut record) = transaction.get::<EtlBatch>(&EtlBatch::key_at(beside))? else {
            return Err(Error::Fault(format!("{} has no record", beside.batch_id)));
        };
        record.request(None);
        transaction.put(&record);
        Ok(record)
    })?;
    batches::start(services, &record)
}

/// The entries for the rules that have been put beside the package.
pub(crate) fn rules_beside(etl: &Etl, package: &RawPackage) -> Result<Vec<WantedEntry>> {
    let mut rules = Vec::new();
    etl.services.objects.each(&package.batch.raw(paths::LOAD_RULES), |object| {
        let route = read_rule(etl, &object.key, &package.route.entity)?;
        let entry = Entry::of_rule(&package.batch, route.precedence);
        rules.push(WantedEntry { entry, route: Some(route) });
        Ok(())
    })?;
    Ok(rules)
}

/// The route of the contract or amended rule that the entry introduces.
pub(crate) fn route_of(etl: &Etl, entry: &Entry) -> Result<LoadRoute> {
    let batch_route = package::read(etl, &entry.batch)?.route;
    if entry.role() == Role::Rule {
        return read_rule(etl, &entry.raw_key, &batch_route.entity);
    }
    Ok(batch_route)
}

fn read_rule(etl: &Etl, key: &str, entity: &str) -> Result<LoadRoute> {
    let Some(amended) = etl.services.objects.get_json::<AmendedRule>(key)? else {
        return Err(Error::Fault(format!("{key} is missing")));
    };
    Ok(LoadRoute {
        fields: amended.fields,
        staging_table: NOT_APPLICABLE.into(),
        entity: entity.into(),
        rule: amended.rule,
        precedence: amended.approval_number,
    })
}
