//! The SQL of Amazon Redshift.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::DataType;

use super::syntax::{IndexTerm, Nulls, Syntax, TimestampSplit, ViewDefinition, filler, quote};

use crate::{RedshiftAccess, Step};

/// Redshift keeps a decimal of up to this precision in 64 bits, which hold only some numbers of so many digits.
const PRECISION_OF_64_BITS: u8 = 19;

pub(super) struct Redshift;

impl Syntax for Redshift {
    fn literal(&self, text: &str) -> String {
        let escaped = text.replace('\'', "''").replace('\\', "\\\\");
        format!("'{escaped}'")
    }

    fn column_type(&self, data_type: DataType) -> String {
        match self.kept_type(data_type) {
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

    fn kept_type(&self, data_type: DataType) -> DataType {
        match data_type {
            DataType::Decimal { precision: PRECISION_OF_64_BITS, scale } => {
                DataType::Decimal { precision: PRECISION_OF_64_BITS + 1, scale }
            }
            other => other,
        }
    }

    /// COPY cannot read Parquet's times of day, and needs a decimal to have its column's precision.
    fn copied_type(&self, data_type: DataType) -> DataType {
        if data_type == DataType::Time { DataType::String } else { self.kept_type(data_type) }
    }

    /// Athena's timestamps hold milliseconds, and a finer value can fail its query.
    fn timestamp_split(&self) -> Option<TimestampSplit> {
        Some(TimestampSplit {
            millis: |value| format!("DATE_TRUNC('millisecond', {value})"),
            micros: |value| format!("CAST(EXTRACT(MICROSECOND FROM {value}) AS BIGINT) % 1000"),
        })
    }

    fn widen(&self, value: &str, _from: DataType, to: DataType) -> String {
        if to == DataType::Json {
            return format!("JSON_PARSE({value})");
        }
        format!("CAST({value} AS {})", self.column_type(to))
    }

    fn replace_view(&self, view: &ViewDefinition) -> Vec<String> {
        let name = self.serving_view(view.model);
        let query = self.union_of(view);
        let mut statements = self.drop_view(view.model);
        statements.push(format!("CREATE VIEW {name} AS {query} WITH NO SCHEMA BINDING"));
        statements
    }

    fn drop_view(&self, model: &str) -> Vec<String> {
        vec![format!("DROP VIEW IF EXISTS {}", self.serving_view(model))]
    }

    /// Redshift has no indexes.
    fn create_index(&self, _table: &str, _terms: &[IndexTerm]) -> Option<String> {
        None
    }

    /// Redshift takes a transaction's snapshot after a leading LOCK, so the transaction sees all that the
    /// previous holder of the lock wrote.
    fn lock(&self, table: &str) -> Option<String> {
        Some(format!("LOCK {table}"))
    }

    fn operator_rights(&self) -> Option<&'static str> {
        Some("SELECT, DROP")
    }

    fn grant(&self, rights: &str, roles: &[String]) -> Option<String> {
        let grantees: Vec<String> = roles.iter().map(|role| format!("ROLE {}", quote(role))).collect();
        Some(format!("GRANT {rights} TO {}", grantees.join(", ")))
    }

    fn delete_marked(&self, table: &str, marker: &str) -> String {
        let marks =
            format!(r#"SELECT "{BATCH_ID}" AS "_of", "{ROW}" AS "_at", {marker} AS "_mark" FROM {table}"#);
        let is_marked = format!(r#""_of" = "{BATCH_ID}" AND "_at" = "{ROW}" AND "_mark" = 1"#);
        format!("DELETE FROM {table} USING ({marks}) AS marks WHERE {is_marked}")
    }

    fn same(&self, left: &str, right: &str, data_type: DataType, nulls: Nulls) -> String {
        if nulls == Nulls::MatchNothing {
            return format!("{left} = {right}");
        }
        let filler = filler(self, data_type);
        format!(
            "COALESCE({left}, {filler}) = COALESCE({right}, {filler}) AND ({left} IS NULL) = ({right} IS NULL)"
        )
    }

    fn comparable(&self, value: &str, data_type: DataType) -> String {
        if data_type == DataType::Json { format!("JSON_SERIALIZE({value})") } else { value.to_owned() }
    }

    fn has_indexes(&self) -> bool {
        false
    }

    /// The subquery is not correlated, because Redshift supports few correlated subqueries.
    fn table_has_live_batch(&self, ledger: &str) -> String {
        format!(r#""staging_table" IN (SELECT "staging_table" FROM {ledger} WHERE "live" = 1)"#)
    }
}

impl Step {
    /// The step as one Redshift statement. `url` turns a key into its `s3://` form.
    pub fn for_redshift(&self, access: &RedshiftAccess, url: impl Fn(&str) -> String) -> String {
        let role = if access.role_arn.is_empty() {
            "default".to_owned()
        } else {
            Redshift.literal(&access.role_arn)
        };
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
                let mut options = "FORMAT AS PARQUET PARALLEL OFF ALLOWOVERWRITE".to_owned();
                if let Some(key) = &access.key_arn {
                    options += &format!(" KMS_KEY_ID {} ENCRYPTED", Redshift.literal(key));
                }
                format!("UNLOAD ({query}) TO {prefix} IAM_ROLE {role} {options}")
            }
        }
    }
}
