//! The `merge` strategy, under which the curated table holds one winning row for each key, unless that is a delete.
//!
//! The winner has the greatest event time, if the rule has one, and a null time loses to any other. Of rows
//! that tie, the last row of the last batch wins. Rows from before a change of key may have a null in the
//! key, and all such rows are kept.

use fleet_engine::parquet::ROW;
use fleet_model::entity::TableRule;

use super::contest::Ranking;
use super::interface::Strategy;
use crate::plan::LiveChange;
use crate::sql::ORDER;
use crate::sql::columns::is_delete;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;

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
    fn competing_columns<'a>(&self, rule: &'a TableRule) -> &'a [String] {
        &rule.primary_key
    }

    fn fill(&self, tables: EntityTables) -> Vec<String> {
        ranking(&tables.compared()).fill(tables)
    }

    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String> {
        ranking(&tables.compared()).find_moved(tables, &tables.by_key(), change)
    }

    fn select_kept(&self, compared: &Compared, names: &str, rows: &str) -> String {
        let winners = ranking(compared).select_kept(names, rows);
        if compared.has_deletes { format!("{winners} AND NOT {}", is_delete()) } else { winners }
    }
}
