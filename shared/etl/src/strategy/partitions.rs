//! The `replace` strategy with `partition_by`. For each value of those columns, the curated table holds the rows of the
//! last live batch that has it. A null is a value like any other.

use fleet_model::entity::TableRule;

use super::contest::Ranking;
use super::interface::Strategy;
use crate::plan::LiveChange;
use crate::sql::ORDER;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;

pub(super) struct ReplacePartitions;

pub(super) fn ranking(compared: &Compared) -> Ranking {
    Ranking {
        group: compared.partition.clone(),
        before_order: Vec::new(),
        by_order: format!(r#""{ORDER}" DESC"#),
        keeps_ties: true,
        exempt: None,
    }
}

impl Strategy for ReplacePartitions {
    fn competing_columns<'a>(&self, rule: &'a TableRule) -> &'a [String] {
        &rule.partition_by
    }

    fn fill(&self, tables: EntityTables) -> Vec<String> {
        ranking(&tables.compared()).fill(tables)
    }

    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String> {
        ranking(&tables.compared()).find_moved(tables, &tables.by_partition(), change)
    }

    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String {
        ranking(compared).select_kept(names, rows)
    }
}
