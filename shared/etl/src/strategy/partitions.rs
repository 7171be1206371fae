//! The `replace` strategy with `partition_by`. For each value of those columns, the curated table holds the rows of the
//! last live batch that has it. A null is a value like any other.

use super::contest::Ranking;
use super::interface::Strategy;
use crate::Entry;
use crate::plan::LiveChange;
use crate::sql::ORDER;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::Grouping;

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
    fn competing_group(&self, tables: EntityTables) -> Option<Grouping> {
        Some(tables.by_partition())
    }

    fn fill(&self, tables: EntityTables) -> Vec<String> {
        ranking(&tables.compared()).fill(tables)
    }

    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String> {
        ranking(&tables.compared()).find_moved(tables, &tables.by_partition(), change)
    }

    fn find_contested(
        &self,
        tables: EntityTables,
        begun: &Entry,
        _unique_key: &[String],
    ) -> Option<Vec<String>> {
        Some(ranking(&tables.compared()).find_contested(tables, &tables.by_partition(), begun))
    }

    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String {
        ranking(compared).select_kept(names, rows)
    }
}
