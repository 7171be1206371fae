//! Finds the rows that belong to some keys or partitions, without reading the others.

use fleet_model::contract::Field;

use super::columns::staged_type;
use super::dialect::{IndexTerm, Nulls, quote};
use super::staging::{IS_OF_CHOSEN, batches_of_found_rows, chosen_batches, staged_values};
use super::tables::Sql;
use crate::LoadRoute;

/// The columns whose values make a key or a partition.
#[derive(Clone, PartialEq)]
pub(crate) struct Grouping {
    pub columns: Vec<Field>,
    /// A null is a partition's value like any other, but a row with a null in its key belongs to no key.
    pub nulls: Nulls,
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

    /// The columns under their aliases, each in the form by which rows are grouped.
    pub fn aliased_values(&self, sql: Sql) -> String {
        self.under_aliases(|column| sql.syntax().comparable(&quote(&column.name), column.data_type))
    }

    fn under_aliases(&self, value_of: impl Fn(&Field) -> String) -> String {
        let mut values = Vec::new();
        for (column, alias) in self.columns.iter().zip(self.aliases()) {
            values.push(format!("{} AS {}", value_of(column), quote(&alias.name)));
        }
        values.join(", ")
    }

    /// The groups that have a row in `rows`, which is all that follows a FROM.
    pub fn distinct_in(&self, sql: Sql, rows: &str) -> Groups {
        self.listed_by(format!("SELECT DISTINCT {} FROM {rows}", self.aliased_values(sql)))
    }

    /// A condition on a row of the route's staging table, which holds if `table` has a row of its group, and seldom if not.
    pub fn may_be_present_in(&self, sql: Sql, route: &LoadRoute, table: &str) -> String {
        let present = format!("SELECT {} FROM {table}", self.under_aliases(|column| quote(&column.name)));
        let mut comparisons = Vec::new();
        for (alias, value) in self.aliases().iter().zip(staged_values(sql, route, &self.columns)) {
            comparisons.push(sql.syntax().may_be_same(
                &quote(&alias.name),
                &value,
                alias.data_type,
                self.nulls,
            ));
        }
        format!("EXISTS (SELECT 1 FROM ({present}) AS present__rows WHERE {})", comparisons.join(" AND "))
    }

    /// What an index must begin with, for a group's rows to be found by it.
    pub fn index_terms(&self, sql: Sql) -> Vec<IndexTerm> {
        let term = |column: &Field| IndexTerm {
            column: column.name.clone(),
            expression: sql.syntax().indexed(&quote(&column.name), column.data_type, self.nulls),
        };
        self.columns.iter().map(term).collect()
    }

    /// The same columns in the types of the route's staging table, if that has them all.
    pub fn as_staged(&self, route: &LoadRoute) -> Option<Self> {
        let mut columns = Vec::new();
        for column in &self.columns {
            let field = route.fields.iter().find(|field| field.name == column.name)?;
            columns.push(Field { data_type: staged_type(field.data_type), ..column.clone() });
        }
        Some(Self { columns, nulls: self.nulls })
    }

    pub fn listed_by(&self, query: String) -> Groups {
        Groups { grouping: self.clone(), query }
    }

    /// The condition that these values of the columns are those of a listed group.
    pub fn matches(&self, sql: Sql, values: &[String]) -> String {
        let mut comparisons = Vec::new();
        for (alias, value) in self.aliases().iter().zip(values) {
            comparisons.push(sql.syntax().same(&quote(&alias.name), value, alias.data_type, self.nulls));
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
        let batches = format!(r#"{batches} AND "staging_table" || '' = {table}"#);
        let chosen = chosen_batches(sql, &batches);

        let needs_no_cast = self.grouping.as_staged(route).is_some_and(|staged| staged.columns == *columns);
        // No index helps to find a value that has to be cast, so the batches are then read once, and whole.
        let tables = match among {
            _ if !needs_no_cast => [chosen, staging, groups],
            Among::FewBatches => [chosen, groups, staging],
            Among::AllBatches => [groups, staging, batches_of_found_rows(sql, &batches)],
        };
        let matches = self.grouping.matches(sql, &staged_values(sql, route, columns));
        format!("FROM {} WHERE {IS_OF_CHOSEN} AND {matches}", tables.join(" CROSS JOIN "))
    }
}
