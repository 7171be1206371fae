//! The route that a batch takes from its records to a curated table.

use fleet_model::contract::Fault;
use fleet_model::contract::Field;
use fleet_model::entity::{LoadOptions, LoadRule, TableRule};

/// One path through a source's catalogs.
#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    /// The fields of the batch's records, which are also the columns of its staging table.
    pub fields: Vec<Field>,
    pub staging_table: String,
    /// The name of the curated table.
    pub entity: String,
    pub rule: LoadRule,
    /// Of the routes that have been loaded into one entity, the highest precedence gives the rule.
    pub precedence: u32,
}

/// A [`Route`] with its source's options, which is all that loading a batch needs to know.
#[derive(Debug, Clone, PartialEq)]
pub struct LoadRoute {
    pub fields: Vec<Field>,
    pub staging_table: String,
    pub entity: String,
    pub rule: TableRule,
    pub precedence: u32,
}

impl LoadRoute {
    pub fn new(route: Route, options: LoadOptions) -> Self {
        let Route { fields, staging_table, entity, rule, precedence } = route;
        Self { fields, staging_table, entity, rule: TableRule::join(rule, options), precedence }
    }

    pub fn has_field(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.name == name)
    }

    /// Describes each way in which the rule cannot be followed with these fields.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Fault::texts(&self.rule.faults());
        for name in self.rule.partition_by.iter().filter(|name| !self.has_field(name)) {
            faults.push(format!("`partition_by` names {name}, which is no field"));
        }
        faults
    }
}
