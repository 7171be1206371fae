//! The four catalogs through which a source plugs in, and the checks that any source's must pass.

use std::collections::HashSet;

use fleet_model::contract::{Field, LoadStrategy};
use fleet_model::entity::LoadRule;
use fleet_model::names::folded;
use fleet_model::{Dataset, SourceType, Version};

/// One stream of data that a source yields. Its name is the dataset's.
#[derive(Debug, Clone, PartialEq)]
pub struct ExtractOperation {
    pub stream_name: String,
    pub operation_name: String,
    pub is_required: bool,
}

/// The fields of one version of a stream's normalized records.
#[derive(Debug, Clone, PartialEq)]
pub struct NormalizationContract {
    pub contract_name: String,
    pub stream_name: String,
    pub schema_version: Version,
    pub fields: Vec<Field>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct StagingTable {
    pub contract_name: String,
    pub schema_version: Version,
    pub table_name: String,
}

impl StagingTable {
    pub fn for_contract(source: &SourceType, contract: &NormalizationContract) -> Self {
        let (source, stream) = (folded(source.as_str()), folded(&contract.stream_name));
        Self {
            contract_name: contract.contract_name.clone(),
            schema_version: contract.schema_version.clone(),
            table_name: format!("{source}__{stream}__v{}", contract.schema_version.underscored()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct CuratedTarget {
    pub entity: String,
    pub staging_tables: Vec<String>,
    pub rule: LoadRule,
    /// Of several targets for one entity, the highest that has been loaded gives the rule.
    pub precedence: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Catalogs {
    pub extract_operations: Vec<ExtractOperation>,
    pub normalization_contracts: Vec<NormalizationContract>,
    pub staging_tables: Vec<StagingTable>,
    pub curated_targets: Vec<CuratedTarget>,
}

/// One path through the catalogs: all that loading a batch needs to know.
#[derive(Debug, Clone, PartialEq)]
pub struct Route {
    pub fields: Vec<Field>,
    pub staging_table: String,
    pub entity: String,
    pub rule: LoadRule,
    pub precedence: u32,
}

impl Catalogs {
    fn contract_of(&self, table: &StagingTable) -> Option<&NormalizationContract> {
        let is_own = |c: &&NormalizationContract| {
            c.contract_name == table.contract_name && c.schema_version == table.schema_version
        };
        self.normalization_contracts.iter().find(is_own)
    }

    fn routes(&self) -> impl Iterator<Item = (&NormalizationContract, &StagingTable, &CuratedTarget)> {
        self.staging_tables.iter().filter_map(|table| {
            let target = self
                .curated_targets
                .iter()
                .find(|target| target.staging_tables.contains(&table.table_name))?;
            Some((self.contract_of(table)?, table, target))
        })
    }

    pub fn route(&self, dataset: &Dataset, version: &Version) -> Option<Route> {
        let (contract, table, target) = self.routes().find(|(contract, ..)| {
            contract.stream_name == dataset.as_str() && contract.schema_version == *version
        })?;
        Some(Route {
            fields: contract.fields.clone(),
            staging_table: table.table_name.clone(),
            entity: target.entity.clone(),
            rule: target.rule.clone(),
            precedence: target.precedence,
        })
    }

    /// Every way in which the catalogs disagree with each other.
    pub fn faults(&self) -> Vec<String> {
        let (mut faults, mut tables) = (Vec::new(), HashSet::new());
        for contract in &self.normalization_contracts {
            if !self.extract_operations.iter().any(|operation| operation.stream_name == contract.stream_name)
            {
                faults.push(format!(
                    "contract {} is for the unknown stream {}",
                    contract.contract_name, contract.stream_name
                ));
            }
        }
        for table in &self.staging_tables {
            if self.contract_of(table).is_none() {
                faults.push(format!(
                    "staging table {} has no contract {}",
                    table.table_name, table.contract_name
                ));
            }
            if !tables.insert(&table.table_name) {
                faults.push(format!("staging table {} is declared twice", table.table_name));
            }
        }
        for target in &self.curated_targets {
            for table in target.staging_tables.iter().filter(|table| !tables.contains(table)) {
                faults.push(format!(
                    "entity {} depends on the undeclared staging table {table}",
                    target.entity
                ));
            }
            if target.rule.strategy == LoadStrategy::Merge && target.rule.primary_key.is_empty() {
                faults.push(format!("entity {} is merged, but has no key", target.entity));
            }
        }
        for (contract, _, target) in self.routes() {
            let needed = target.rule.primary_key.iter().chain(&target.rule.event_time_column);
            for name in needed.filter(|name| !contract.fields.iter().any(|field| field.name == **name)) {
                faults.push(format!(
                    "entity {} needs {name}, which contract {} lacks",
                    target.entity, contract.contract_name
                ));
            }
        }
        for operation in self.extract_operations.iter().filter(|operation| operation.is_required) {
            if !self.routes().any(|(contract, ..)| contract.stream_name == operation.stream_name) {
                faults.push(format!(
                    "the required operation {} reaches no curated target",
                    operation.operation_name
                ));
            }
        }
        faults
    }
}
