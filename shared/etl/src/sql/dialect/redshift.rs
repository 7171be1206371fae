//! The SQL of Amazon Redshift.

use fleet_model::contract::DataType;

use super::syntax::{Syntax, quote};
use crate::Step;

pub(super) struct Redshift;

impl Syntax for Redshift {
    fn table(&self, schema: &str, name: &str) -> String {
        format!("{}.{}", quote(schema), quote(name))
    }

    fn literal(&self, text: &str) -> String {
        let escaped = text.replace('\'', "''").replace('\\', "\\\\");
        format!("'{escaped}'")
    }

    fn column_type(&self, data_type: DataType) -> String {
        match data_type {
            DataType::String => "VARCHAR(65535)".into(),
            DataType::Integer => "BIGINT".into(),
            DataType::Decimal { precision, scale } => format!("DECIMAL({precision},{scale})"),
            DataType::Float => "DOUBLE PRECISION".into(),
            DataType::Boolean => "BOOLEAN".into(),
            DataType::Date => "DATE".into(),
            DataType::Time => "TIME".into(),
            DataType::Timestamp => "TIMESTAMP".into(),
            DataType::Json => "SUPER".into(),
        }
    }

    fn null(&self, data_type: DataType) -> String {
        format!("CAST(NULL AS {})", self.column_type(data_type))
    }

    fn widen(&self, value: &str, _from: DataType, to: DataType) -> String {
        if to == DataType::Json {
            return format!("JSON_PARSE({value})");
        }
        format!("CAST({value} AS {})", self.column_type(to))
    }

    fn create_schema(&self, schema: &str) -> Option<String> {
        Some(format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)))
    }

    /// Redshift has no indexes.
    fn create_index(&self, _table: &str, _columns: &[&str]) -> Option<String> {
        None
    }

    fn drop_tables(&self, tables: &[String]) -> Vec<String> {
        vec![format!("DROP TABLE IF EXISTS {}", tables.join(", "))]
    }

    /// Redshift takes a transaction's snapshot after a leading LOCK, so the transaction sees all that the
    /// previous holder of the lock wrote.
    fn lock(&self, tables: &[String]) -> Option<String> {
        Some(format!("LOCK {}", tables.join(", ")))
    }

    fn delete_joined(&self, table: &str, other: &str, condition: &dyn Fn(&str) -> String) -> String {
        format!("DELETE FROM {table} USING {other} WHERE {}", condition(table))
    }

    /// The subquery is not correlated, because Redshift supports few correlated subqueries.
    fn table_has_live_batch(&self, ledger: &str) -> String {
        format!(r#""staging_table" IN (SELECT "staging_table" FROM {ledger} WHERE "live" = 1)"#)
    }
}

impl Step {
    /// The step as one Redshift statement. An empty `role` stands for the warehouse's default IAM role, and
    /// `url` turns a key into its `s3://` form.
    pub fn for_redshift(&self, role: &str, url: impl Fn(&str) -> String) -> String {
        let role = if role.is_empty() { "default".to_owned() } else { Redshift.literal(role) };
        match self {
            Self::Sql(sql) => sql.clone(),
            Self::Copy { table, manifest, .. } => {
                // COPY treats a path as a prefix, so a manifest names the one file instead.
                let manifest = Redshift.literal(&url(manifest));
                format!("COPY {table} FROM {manifest} IAM_ROLE {role} FORMAT AS PARQUET MANIFEST")
            }
            Self::Unload { query, folder, .. } => {
                let query = Redshift.literal(query);
                let prefix = Redshift.literal(&url(&format!("{folder}part-")));
                format!(
                    "UNLOAD ({query}) TO {prefix} IAM_ROLE {role} FORMAT AS PARQUET PARALLEL OFF ALLOWOVERWRITE"
                )
            }
        }
    }
}
