//! What the statements that change an entity's rows know of its tables.

use fleet_model::contract::Field;
use fleet_model::entity::Shape;

use super::columns::{column_list, columns_named, columns_of};
use super::compared::Compared;
use super::dialect::Nulls;
use super::groups::Grouping;
use super::ledger::is_entry;
use super::staging::{insert_all, staged_rows, unnamed_row};
use super::tables::Sql;
use crate::{Entry, LoadRoute};

#[derive(Clone, Copy)]
pub(crate) struct EntityTables<'a> {
    pub sql: Sql<'a>,
    pub shape: &'a Shape,
    /// The routes of the staging tables that may hold live rows.
    pub routes: &'a [&'a LoadRoute],
}

impl<'a> EntityTables<'a> {
    pub fn compared(&self) -> Compared<'a> {
        Compared::in_warehouse(self.sql.dialect, self.shape)
    }

    pub fn by_key(&self) -> Grouping {
        Grouping {
            columns: columns_named(self.shape, &self.shape.rule.primary_key),
            nulls: Nulls::MatchNothing,
        }
    }

    pub fn by_partition(&self) -> Grouping {
        Grouping { columns: columns_named(self.shape, &self.shape.rule.partition_by), nulls: Nulls::Match }
    }

    /// The columns that decide which row wins a key: the key itself, and the event time.
    pub fn deciding_columns(&self) -> Vec<Field> {
        let rule = &self.shape.rule;
        let time = rule.event_time_column.iter().filter(|_| rule.compared_time().is_some());
        columns_named(self.shape, rule.primary_key.iter().chain(time))
    }

    /// Selects the rows of some batches from each staging table. `values` writes what is selected from one, and
    /// `batches` is a condition on the ledger.
    pub fn select_staged(&self, batches: &str, values: impl Fn(&LoadRoute) -> String) -> Vec<String> {
        let select = |route: &&LoadRoute| {
            format!("SELECT {} {}", values(route), staged_rows(self.sql, route, batches))
        };
        self.routes.iter().map(select).collect()
    }

    /// The same tables, of which only the staging table that has the entry's rows is read.
    pub fn only_of(&self, entry: &Entry) -> Self {
        let found = self.routes.iter().find(|route| route.staging_table == entry.staging_table);
        Self { routes: found.map(std::slice::from_ref).unwrap_or_default(), ..*self }
    }

    pub fn select_batch(&self, entry: &Entry, values: impl Fn(&LoadRoute) -> String) -> Vec<String> {
        self.only_of(entry).select_staged(&is_entry(self.sql, entry), values)
    }

    /// Copies every row of some batches straight into the curated table.
    pub fn copy_to_curated(&self, batches: &str) -> Vec<String> {
        self.copy_some_to_curated(batches, "")
    }

    /// Does the same for the rows that meet `and_condition`, which is empty or begins with AND.
    pub fn copy_some_to_curated(&self, batches: &str, and_condition: &str) -> Vec<String> {
        let columns = columns_of(self.shape);
        let target = format!("{} ({})", self.sql.curated(), column_list(&columns));
        let selects = self.select_staged(batches, |route| unnamed_row(self.sql, route, &columns));
        insert_all(&target, selects.into_iter().map(|select| select + and_condition))
    }
}
