//! Brink POS as a source: fixed catalogs for its orders, shifts and employees. Whatever extracts them
//! from Brink's API writes raw packages, and the standard ETL does the rest.

use fleet_etl::{Catalogs, CuratedTarget, ExtractOperation, NormalizationContract, Source, StagingTable};
use fleet_model::artifacts::RawManifest;
use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_model::entity::LoadRule;
use fleet_model::paths::Batch;
use fleet_model::stage::{IngestionMode, IngestionSourceType, SourceDescriptor};
use fleet_store::{Objects, Result};

const MONEY: DataType = DataType::Decimal { precision: 18, scale: 4 };

struct Stream {
    name: &'static str,
    operation: &'static str,
    /// The first is the id, on which batches are merged.
    fields: &'static [(&'static str, DataType)],
}

const STREAMS: [Stream; 3] = [
    Stream {
        name: "orders",
        operation: "GetOrders",
        fields: &[
            ("order_id", DataType::String),
            ("business_date", DataType::Date),
            ("net_sales", MONEY),
            ("is_refund", DataType::Boolean),
            ("closed_at", DataType::Timestamp),
        ],
    },
    Stream {
        name: "shifts",
        operation: "GetShifts",
        fields: &[
            ("shift_id", DataType::String),
            ("employee_id", DataType::String),
            ("job_id", DataType::String),
            ("started_at", DataType::Timestamp),
            ("ended_at", DataType::Timestamp),
            ("minutes_worked", DataType::Integer),
            ("pay_rate", MONEY),
        ],
    },
    Stream {
        name: "employees",
        operation: "GetEmployees",
        fields: &[
            ("employee_id", DataType::String),
            ("first_name", DataType::String),
            ("last_name", DataType::String),
        ],
    },
];

pub struct BrinkPos;

impl BrinkPos {
    pub fn fixed_catalogs(&self) -> Catalogs {
        let (source, mut catalogs) = (self.descriptor().source_type, Catalogs::default());
        for Stream { name, operation, fields } in STREAMS {
            let (id, entity) = (fields[0].0, format!("brink_{name}"));
            let field =
                |&(name, data_type): &(&str, _)| Field { name: name.into(), data_type, required: name == id };
            let contract = NormalizationContract {
                contract_name: entity.clone(),
                stream_name: name.into(),
                schema_version: "1.0.0".parse().expect("a valid version"),
                fields: fields.iter().map(field).collect(),
            };
            let table = StagingTable::for_contract(&source, &contract);
            let rule = LoadRule {
                strategy: LoadStrategy::Merge,
                primary_key: vec![id.into()],
                event_time_column: None,
            };
            catalogs.extract_operations.push(ExtractOperation {
                stream_name: name.into(),
                operation_name: operation.into(),
                is_required: true,
            });
            catalogs.curated_targets.push(CuratedTarget {
                entity,
                staging_tables: vec![table.table_name.clone()],
                rule,
                precedence: 1,
            });
            catalogs.normalization_contracts.push(contract);
            catalogs.staging_tables.push(table);
        }
        catalogs
    }
}

impl Source for BrinkPos {
    fn descriptor(&self) -> SourceDescriptor {
        SourceDescriptor {
            source_type: "brink_pos".parse().expect("a valid id"),
            ingestion_source_type: IngestionSourceType::Api,
            default_ingestion_mode: IngestionMode::Pull,
        }
    }

    fn catalogs(&self, _: &dyn Objects, _: &Batch, _: &RawManifest) -> Result<Catalogs> {
        Ok(self.fixed_catalogs())
    }

    fn reserved_entities(&self) -> Vec<String> {
        self.fixed_catalogs().curated_targets.into_iter().map(|target| target.entity).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalogs_are_consistent() {
        assert_eq!(BrinkPos.fixed_catalogs().faults(), [""; 0]);
    }

    #[test]
    fn a_broken_link_between_catalogs_is_named() {
        type Damage = fn(&mut Catalogs);
        let cases: [(Damage, &str); 5] = [
            (|c| drop(c.normalization_contracts.pop()), "has no contract brink_employees"),
            (|c| drop(c.staging_tables.pop()), "undeclared staging table"),
            (|c| drop(c.curated_targets.pop()), "GetEmployees reaches no curated target"),
            (|c| drop(c.extract_operations.pop()), "unknown stream employees"),
            (|c| drop(c.normalization_contracts[0].fields.remove(0)), "needs order_id"),
        ];
        for (damage, named) in cases {
            let mut catalogs = BrinkPos.fixed_catalogs();
            damage(&mut catalogs);
            assert!(catalogs.faults().iter().any(|fault| fault.contains(named)), "{named}");
        }
    }
}
