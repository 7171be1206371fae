//! The queries with which `fleet verify` holds curated to staging.

use fleet_model::contract::{DataType, Field, LoadStrategy};
use fleet_tabular::parquet::{BATCH_ID, ROW};

use super::curated::{columns_of, ranking};
use super::{ORDER, Sql, quote};
use crate::plan::{KnownContract, live_routes, shape_of};

/// Over all versions. More would not fit in the Data API's 100 KB.
const MOST_COMPARED_COLUMNS: usize = 200;
/// No entity has `__` in its name, so this hides none.
const EXPECTED: &str = "expected__rows";

impl Sql<'_> {
    pub(crate) fn count_staged(&self, table: &str) -> String {
        format!(r#"SELECT "{BATCH_ID}", COUNT(*) FROM {} GROUP BY 1"#, self.staging(table))
    }

    /// Works the table out from all history, and counts the rows that curated lacks and has too many.
    pub(crate) fn count_differences(&self, contracts: &[KnownContract]) -> String {
        let shape = shape_of(contracts);
        let curated = self.curated();
        let rule = &shape.rule;
        let routes = live_routes(contracts);
        let is_compared = |(index, column): &(usize, Field)| {
            rule.uses(&column.name)
                || column.data_type != DataType::Json && *index < MOST_COMPARED_COLUMNS / routes.len().max(1)
        };
        let columns: Vec<Field> =
            columns_of(&shape).into_iter().enumerate().filter(is_compared).map(|(_, c)| c).collect();
        let names = columns.iter().map(|column| column.name.as_str()).chain([BATCH_ID, ROW, ORDER]);
        let names = names.map(quote).collect::<Vec<_>>().join(", ");
        // Curated comes first, because SQLite takes a union's collations from its first part.
        let mut selects = vec![format!("SELECT {names} FROM {curated} WHERE 1 = 0")];
        selects.extend(
            routes.iter().map(|route| self.select(route, &columns, &self.is_effective(rule.strategy), true)),
        );
        let history = format!("({}) AS history", selects.join(" UNION ALL "));
        let expected = match (rule.strategy, ranking(rule, quote)) {
            (LoadStrategy::Merge, (rank, is_winner)) => {
                format!("SELECT {names} FROM (SELECT *, {rank} FROM {history}) AS ranked WHERE {is_winner}")
            }
            _ => format!("SELECT {names} FROM {history}"),
        };
        let count = |from: &str| format!("(SELECT COUNT(*) FROM {from})");
        let shared =
            count(&format!("(SELECT {names} FROM {curated} INTERSECT SELECT * FROM {EXPECTED}) AS shared"));
        format!("WITH {EXPECTED} AS ({expected}) SELECT {}, {}, {shared}", count(EXPECTED), count(&curated))
    }
}
