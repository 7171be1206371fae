//! The `append` strategy, under which the curated table holds every row of every live batch.

use super::interface::Strategy;
use crate::plan::LiveChange;
use crate::sql::compared::Compared;
use crate::sql::entity_tables::EntityTables;
use crate::sql::moved;

pub(super) struct Append;

impl Strategy for Append {
    fn displaces_rows(&self) -> bool {
        false
    }

    fn find_moved(&self, tables: EntityTables, change: &LiveChange) -> Vec<String> {
        moved::add_ended_and_begun(tables, change)
    }

    fn select_kept(&self, _compared: &Compared, names: &str, rows: &str) -> String {
        format!("SELECT {names} FROM {rows}")
    }
}
