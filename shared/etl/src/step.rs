//! The steps that make up a warehouse transaction.

use fleet_model::contract::Field;

/// One step of a transaction. Only the warehouse's adapter knows how it reaches the bucket, so moving
/// files in and out is described here and not written as SQL.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Sql(String),
    /// Adds a Parquet file's rows to a table that has the same columns in the same order.
    Copy {
        table: String,
        /// The key of the Parquet file.
        parquet: String,
        /// The key of a Redshift COPY manifest that names that file.
        manifest: String,
    },
    /// Writes a query's rows to `{folder}part-000.parquet`.
    Unload {
        query: String,
        fields: Vec<Field>,
        folder: String,
        /// A warehouse may read the same rows from here, where that is quicker than the query.
        same_rows: Option<LoadFile>,
    },
}

impl Step {
    /// The quoted name of the table to which the step adds rows, unless the step also reads that table.
    pub fn filled_table(&self) -> Option<&str> {
        match self {
            Self::Copy { table, .. } => Some(table),
            Self::Sql(sql) => {
                let (table, rest) = sql.strip_prefix("INSERT INTO ")?.split_once(' ')?;
                let is_read = ["FROM", "JOIN"].iter().any(|word| rest.contains(&format!("{word} {table}")));
                (!is_read).then_some(table)
            }
            Self::Unload { .. } => None,
        }
    }
}

/// A batch's load file, as a source of its export. An exported field that the file lacks is null, apart from `_order`.
#[derive(Debug, Clone, PartialEq)]
pub struct LoadFile {
    pub key: String,
    /// The value of `_order`.
    pub place: String,
}

/// How Redshift reaches the bucket.
#[derive(Debug, Clone, Default)]
pub struct RedshiftAccess {
    /// The role for COPY and UNLOAD. If this is empty, they use the warehouse's default role.
    pub role_arn: String,
    /// The KMS key of the bucket, if it has one. UNLOAD ignores the bucket's default, and must be told.
    pub key_arn: Option<String>,
}

/// Makes a step of each SQL statement.
pub(crate) fn sql_steps(statements: Vec<String>) -> Vec<Step> {
    statements.into_iter().map(Step::Sql).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_fills_the_table_that_it_inserts_into_and_does_not_read() {
        let cases = [
            (r#"INSERT INTO "curated"."a" ("a") SELECT "a" FROM "staging"."a""#, Some(r#""curated"."a""#)),
            (r#"INSERT INTO "a" SELECT "a" FROM "ab""#, Some(r#""a""#)),
            (r#"INSERT INTO "a" SELECT * FROM "b" CROSS JOIN "a""#, None),
            (r#"INSERT INTO "a" SELECT * FROM (SELECT * FROM "a") AS own"#, None),
            (r#"DELETE FROM "a""#, None),
        ];
        for (sql, expected) in cases {
            assert_eq!(Step::Sql(sql.into()).filled_table(), expected, "{sql}");
        }
    }
}
