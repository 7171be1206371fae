//! Brings an amended key or strategy to a table before any batch has the amended contract.

use fleet_model::artifacts::AmendedRule;
use fleet_model::paths::{self, Batch};
use fleet_store::records::EtlBatch;
use fleet_store::{Error, Mode, Result, Services};

use crate::ledger::{NONE, Role};
use crate::plan::Wanted;
use crate::{Entry, Etl, RawPackage, Route, batches};

/// Puts the rule in raw beside a published batch of its entity, and has that batch's load apply it.
pub fn apply_amended_rule(services: &Services, beside: &Batch, rule: &AmendedRule) -> Result<()> {
    let key = beside.load_rule(rule.approval_number);
    services.objects.put(&key, &fleet_model::to_json(rule), Mode::CreateOnly)?;
    let record = services.registry.transact(|transaction| {
        let record: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(beside))?;
        let mut record = record.ok_or_else(|| Error::Fault(format!("{} has no record", beside.batch_id)))?;
        record.request(None);
        transaction.put(&record);
        Ok(record)
    })?;
    batches::start(services, &record)
}

impl Etl {
    /// The rules that have been put beside the package.
    pub(crate) fn rules_beside(&self, package: &RawPackage) -> Result<Vec<Wanted>> {
        let mut rules = Vec::new();
        self.services.objects.each(&package.batch.raw(paths::LOAD_RULES), |object| {
            let route = self.rule_at(&object.key, &package.route.entity)?;
            rules
                .push(Wanted { entry: Entry::of_rule(&package.batch, route.precedence), route: Some(route) });
            Ok(())
        })?;
        Ok(rules)
    }

    /// The route of the contract that the entry introduces.
    pub(crate) fn route_of(&self, entry: &Entry) -> Result<Route> {
        let route = self.package(&entry.batch)?.route;
        if entry.role() == Role::Rule { self.rule_at(&entry.raw_key, &route.entity) } else { Ok(route) }
    }

    fn rule_at(&self, key: &str, entity: &str) -> Result<Route> {
        let rule: Option<AmendedRule> = self.services.objects.get_json(key)?;
        let AmendedRule { rule, fields, approval_number, .. } =
            rule.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
        Ok(Route {
            fields,
            staging_table: NONE.into(),
            entity: entity.into(),
            rule,
            precedence: approval_number,
        })
    }
}
