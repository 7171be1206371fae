//! The four catalogs in which a source describes its data, and the checks that they must pass.
//!
//! These types are part of the offered interface of [`Source`](crate::Source).

use std::collections::HashSet;

use fleet_model::contract::Field;
use fleet_model::entity::LoadRule;
use fleet_model::names::folded;
use fleet_model::{Dataset, SourceType, Version};

use crate::Route;

/// One stream of data that a source yields.
#[derive(Debug, Clone, PartialEq)]
pub struct ExtractOperation {
    /// The stream's name, which is the `dataset` in the paths of its packages.
    pub stream_name: String,
    /// The source's own name for the call that yields the stream.
    pub operation_name: String,
    /// Whether it is a fault if the stream reaches no curated target.
    pub is_required: bool,
}

/// The fields of one version of a stream's normalized records.
#[derive(Debug, Clone, PartialEq)]
pub struct NormalizationContract {
    /// A staging table refers to the contract by this name and the version.
    pub contract_name: String,
    /// The stream of one of the extract operations.
    pub stream_name: String,
    /// The `schema_version` in the paths of the packages that have these fields.
    pub schema_version: Version,
    /// These must not change once a batch is loaded, because they are the columns of its staging table.
    /// Other fields need another version.
    pub fields: Vec<Field>,
}

/// The table that keeps the rows of every batch of one contract.
#[derive(Debug, Clone, PartialEq)]
pub struct StagingTable {
    pub contract_name: String,
    pub schema_version: Version,
    /// The name must be unique among all sources, and must contain `__`, which no entity's name does.
    pub table_name: String,
}

impl StagingTable {
    /// The contract's table under the usual name, `SOURCE__STREAM__vVERSION`.
    pub fn for_contract(source: &SourceType, contract: &NormalizationContract) -> Self {
        let source = folded(source.as_str());
        let stream = folded(&contract.stream_name);
        let version = contract.schema_version.underscored();
        Self {
            contract_name: contract.contract_name.clone(),
            schema_version: contract.schema_version.clone(),
            table_name: format!("{source}__{stream}__v{version}"),
        }
    }
}

/// A curated table, and how it is made from staging tables.
#[derive(Debug, Clone, PartialEq)]
pub struct CuratedTarget {
    /// The name of the curated table, which must not contain `__`.
    pub entity: String,
    /// The names of the staging tables whose batches it combines.
    pub staging_tables: Vec<String>,
    /// The contract of each of those tables must have every column that the rule names.
    pub rule: LoadRule,
    /// Of several targets for one entity, the highest that has been loaded gives the rule.
    pub precedence: u32,
}

/// All that a source says about its data. A stream has a contract for each version, each contract has a
/// staging table, and staging tables feed curated targets.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalogs {
    pub extract_operations: Vec<ExtractOperation>,
    pub normalization_contracts: Vec<NormalizationContract>,
    pub staging_tables: Vec<StagingTable>,
    pub curated_targets: Vec<CuratedTarget>,
}

/// A staging table with its contract and its target.
struct LinkedTable<'a> {
    contract: &'a NormalizationContract,
    table: &'a StagingTable,
    target: &'a CuratedTarget,
}

impl Catalogs {
    /// The route for batches of this dataset and version, if the catalogs lead them to a curated target.
    pub fn route(&self, dataset: &Dataset, version: &Version) -> Option<Route> {
        for LinkedTable { contract, table, target } in self.linked_tables() {
            if contract.stream_name == dataset.as_str() && contract.schema_version == *version {
                return Some(Route {
                    fields: contract.fields.clone(),
                    staging_table: table.table_name.clone(),
                    entity: target.entity.clone(),
                    rule: target.rule.clone(),
                    precedence: target.precedence,
                });
            }
        }
        None
    }

    /// Describes every way in which the catalogs disagree with each other. No package is loaded by catalogs
    /// that have a fault.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        self.check_contracts(&mut faults);
        self.check_staging_tables(&mut faults);
        self.check_targets(&mut faults);
        self.check_rule_columns(&mut faults);
        self.check_required_operations(&mut faults);
        faults
    }

    fn check_contracts(&self, faults: &mut Vec<String>) {
        for contract in &self.normalization_contracts {
            let stream = &contract.stream_name;
            let is_known = self.extract_operations.iter().any(|operation| operation.stream_name == *stream);
            if !is_known {
                faults
                    .push(format!("contract {} is for the unknown stream {stream}", contract.contract_name));
            }
        }
    }

    fn check_staging_tables(&self, faults: &mut Vec<String>) {
        let mut seen = HashSet::new();
        for table in &self.staging_tables {
            let name = &table.table_name;
            if self.contract_of(table).is_none() {
                faults.push(format!("staging table {name} has no contract {}", table.contract_name));
            }
            if !seen.insert(name) {
                faults.push(format!("staging table {name} is declared twice"));
            }
        }
    }

    fn check_targets(&self, faults: &mut Vec<String>) {
        for target in &self.curated_targets {
            let entity = &target.entity;
            for name in &target.staging_tables {
                let is_declared = self.staging_tables.iter().any(|table| table.table_name == *name);
                if !is_declared {
                    faults.push(format!("entity {entity} depends on the undeclared staging table {name}"));
                }
            }
            if target.rule.strategy.needs_key() && target.rule.primary_key.is_empty() {
                faults.push(format!("entity {entity} is merged, but has no key"));
            }
        }
    }

    fn check_rule_columns(&self, faults: &mut Vec<String>) {
        for LinkedTable { contract, target, .. } in self.linked_tables() {
            let mut needed: Vec<&String> = target.rule.primary_key.iter().collect();
            if let Some(time_column) = &target.rule.event_time_column {
                needed.push(time_column);
            }
            for name in needed {
                if !contract.fields.iter().any(|field| field.name == *name) {
                    faults.push(format!(
                        "entity {} needs {name}, which contract {} lacks",
                        target.entity, contract.contract_name
                    ));
                }
            }
        }
    }

    fn check_required_operations(&self, faults: &mut Vec<String>) {
        let linked_tables = self.linked_tables();
        for operation in &self.extract_operations {
            let reaches_target =
                linked_tables.iter().any(|linked| linked.contract.stream_name == operation.stream_name);
            if operation.is_required && !reaches_target {
                let name = &operation.operation_name;
                faults.push(format!("the required operation {name} reaches no curated target"));
            }
        }
    }

    /// The staging tables that have both a contract and a target.
    fn linked_tables(&self) -> Vec<LinkedTable<'_>> {
        let mut linked = Vec::new();
        for table in &self.staging_tables {
            if let Some(contract) = self.contract_of(table)
                && let Some(target) = self.target_of(table)
            {
                linked.push(LinkedTable { contract, table, target });
            }
        }
        linked
    }

    fn contract_of(&self, table: &StagingTable) -> Option<&NormalizationContract> {
        self.normalization_contracts.iter().find(|contract| {
            contract.contract_name == table.contract_name && contract.schema_version == table.schema_version
        })
    }

    fn target_of(&self, table: &StagingTable) -> Option<&CuratedTarget> {
        self.curated_targets.iter().find(|target| target.staging_tables.contains(&table.table_name))
    }
}

#[cfg(test)]
mod tests {
    use fleet_model::contract::LoadStrategy;

    use super::*;

    #[test]
    fn only_a_merge_needs_a_key() {
        let cases = [
            (LoadStrategy::Append, vec![]),
            (LoadStrategy::Replace, vec![]),
            (LoadStrategy::Merge, vec!["entity orders is merged, but has no key"]),
        ];
        for (strategy, expected) in cases {
            let target = CuratedTarget {
                entity: "orders".into(),
                staging_tables: Vec::new(),
                rule: LoadRule { strategy, ..LoadRule::default() },
                precedence: 1,
            };
            let catalogs = Catalogs { curated_targets: vec![target], ..Catalogs::default() };
            assert_eq!(catalogs.faults(), expected);
        }
    }
}
