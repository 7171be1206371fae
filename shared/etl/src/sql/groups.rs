//! Finds the rows that belong to some keys or partitions, without reading the others.

use fleet_model::contract::Field;

use super::columns::staged_type;
use super::dialect::quote;
use super::staging::{IS_OF_CHOSEN, chosen_batches, staged_values};
use super::tables::Sql;
use crate::LoadRoute;

/// The columns whose values make a key or a partition.
#[derive(Clone)]
pub(crate) struct Grouping {
    pub columns: Vec<Field>,
    /// A null is a partition's value like any other, but a row with a null in its key belongs to no key.
    pub null_is_value: bool,
}

/// Some keys or partitions.
pub(crate) struct Groups {
    grouping: Grouping,
    /// Gives each group once, in the columns that [`Grouping::aliases`] names.
    query: String,
}

/// Whether a lookup in staging has few batches to look in. SQLite then goes from those to the groups.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Among {
    FewBatches,
    AllBatches,
}

impl Grouping {
    /// The names that the columns have in a list of groups, which no other table has.
    pub fn aliases(&self) -> Vec<Field> {
        let alias =
            |(index, column): (usize, &Field)| Field { name: format!("_group_{index}"), ..column.clone() };
        self.columns.iter().enumerate().map(alias).collect()
    }

    /// The groups that have a row in `rows`, which is all that follows a FROM.
    pub fn distinct_in(&self, rows: &str) -> Groups {
        let mut values = Vec::new();
        for (column, alias) in self.columns.iter().zip(self.aliases()) {
            values.push(format!("{} AS {}", quote(&column.name), quote(&alias.name)));
        }
        self.listed_by(format!("SELECT DISTINCT {} FROM {rows}", values.join(", ")))
    }

    pub fn listed_by(&self, query: String) -> Groups {
        Groups { grouping: self.clone(), query }
    }

    /// The condition that these values of the columns are those of a listed group.
    pub fn matches(&self, sql: Sql, values: &[String]) -> String {
        let mut comparisons = Vec::new();
        for (alias, value) in self.aliases().iter().zip(values) {
            let listed = quote(&alias.name);
            comparisons.push(if self.null_is_value {
                sql.syntax().same_or_null(&listed, value, alias.data_type)
            } else {
                format!("{listed} = {value}")
            });
        }
        comparisons.join(" AND ")
    }

    pub fn quoted_names(&self) -> Vec<String> {
        self.columns.iter().map(|column| quote(&column.name)).collect()
    }
}

// SQLite keeps the order of a cross join, so each of these starts from what is small, and goes on by an index.
impl Groups {
    /// A FROM and a WHERE, for the groups' rows in a table that has the columns in their curated types.
    pub fn rows_in(&self, sql: Sql, table: &str) -> String {
        let matches = self.grouping.matches(sql, &self.grouping.quoted_names());
        format!("FROM ({}) AS listed__groups CROSS JOIN {table} WHERE {matches}", self.query)
    }

    /// A FROM and a WHERE, for the groups' rows in the route's staging table. `batches` is a condition on the ledger.
    pub fn staged_rows(&self, sql: Sql, route: &LoadRoute, batches: &str, among: Among) -> String {
        let columns = &self.grouping.columns;
        let staging = sql.staging(&route.staging_table);
        let groups = format!("({}) AS listed__groups", self.query);
        // The empty text keeps SQLite from finding a batch by its staging table, which all batches may share.
        let table = sql.literal(&route.staging_table);
        let chosen = chosen_batches(sql, &format!(r#"{batches} AND "staging_table" || '' = {table}"#));

        let is_staged_as_it_is = |column: &Field| {
            route
                .fields
                .iter()
                .any(|field| field.name == column.name && staged_type(field.data_type) == column.data_type)
        };
        // No index helps to find a value that has to be cast, so the batches are then read once, and whole.
        let tables = match among {
            _ if !columns.iter().all(is_staged_as_it_is) => [chosen, staging, groups],
            Among::FewBatches => [chosen, groups, staging],
            Among::AllBatches => [groups, staging, chosen],
        };
        let matches = self.grouping.matches(sql, &staged_values(sql, route, columns));
        format!("FROM {} WHERE {IS_OF_CHOSEN} AND {matches}", tables.join(" CROSS JOIN "))
    }
}
