//! The `merge` strategy, under which the curated table holds one winning row for each key, unless that is a delete.
//!
//! The winner has the greatest event time, if the rule has one, and a null time loses to any other. Of rows
//! that tie, the last row of the last batch wins. Rows from before a change of key may have a null in the
//! key, and all such rows are kept.

use fleet_engine::parquet::ROW;

use super::contest::Ranking;
use super::interface::Strategy;
use crate::Entry;
use crate::plan::LiveChange;
use crate::sql::ORDER;
use crate::sql::columns::is_delete;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;
use crate::sql::groups::Grouping;

pub(super) struct Merge;

fn ranking(compared: &Compared) -> Ranking {
    Ranking {
        group: compared.key.clone(),
        before_order: compared.by_event_time("DESC NULLS LAST"),
        by_order: format!(r#""{ORDER}" DESC, "{ROW}" DESC"#),
        keeps_ties: false,
        exempt: Some(compared.lacks_key()),
    }
}

impl Strategy for Merge {
    fn competing_group(&self, tables: EntityTables) -> Option<Grouping> {
        Some(tables.by_key())
    }

    fn fill(&self, tables: EntityTables) -> Vec<String> {
        ranking(&tables.compared()).fill(tables)
    }

    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String> {
        ranking(&tables.compared()).find_moved(tables, &tables.by_key(), change)
    }

    fn find_contested(
        &self,
        tables: EntityTables,
        begun: &Entry,
        unique_key: &[String],
    ) -> Option<Vec<String>> {
        // A row's rival may be in its own batch, unless that has each key only once.
        let key = &tables.shape.rule.primary_key;
        let has_each_key_once = !unique_key.is_empty() && unique_key.iter().all(|name| key.contains(name));
        has_each_key_once.then(|| ranking(&tables.compared()).find_contested(tables, &tables.by_key(), begun))
    }

    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String {
        let winners = ranking(compared).select_kept(names, rows);
        if compared.has_deletes { format!("{winners} AND NOT {}", is_delete()) } else { winners }
    }
}
