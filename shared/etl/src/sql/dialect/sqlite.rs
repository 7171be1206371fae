//! The SQL of the embedded warehouse, which is SQLite with its adapter's functions and collations.

use fleet_model::contract::DataType;

use super::syntax::{Syntax, ViewDefinition, quote, quote_all};

/// In the one file, a model's view has this before the model's name, which an entity may have too.
pub const SQLITE_VIEW_PREFIX: &str = "serving__";

pub(super) struct Sqlite;

fn empty_table_of(model: &str) -> String {
    quote(&format!("columns__{model}"))
}

impl Syntax for Sqlite {
    /// One file holds the tables of both schemas. Their names cannot clash, because every name in staging
    /// has a `__` and no entity's name does.
    fn table(&self, _schema: &str, name: &str) -> String {
        quote(name)
    }

    fn literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    fn column_type(&self, data_type: DataType) -> String {
        let name = match data_type {
            DataType::String => "TEXT COLLATE RTRIM",
            DataType::Integer => "INTEGER",
            // A decimal is stored as text so that it keeps every digit. The collation compares it as a
            // number.
            DataType::Decimal { .. } => "DECIMAL_TEXT COLLATE decimal",
            DataType::Float => "REAL",
            DataType::Boolean => "BOOLEAN",
            DataType::Date => "DATE_TEXT",
            DataType::Time => "TIME_TEXT",
            DataType::Timestamp => "TIMESTAMP_TEXT COLLATE timestamp",
            DataType::Json => "JSON_TEXT",
        };
        name.into()
    }

    fn null(&self, _data_type: DataType) -> String {
        "NULL".into()
    }

    fn widen(&self, value: &str, from: DataType, to: DataType) -> String {
        match (from, to) {
            (_, DataType::Decimal { scale, .. }) => format!("with_scale({value}, {scale})"),
            (_, DataType::Timestamp) => format!("{value} || 'T00:00:00Z'"),
            (DataType::Float, _) => format!("float_text({value})"),
            _ => format!("CAST({value} AS TEXT)"),
        }
    }

    /// Only a cast or a column makes SQLite turn a number that it is compared with into text.
    fn widen_in_view(&self, value: &str, from: DataType, to: DataType) -> String {
        format!("CAST({} AS TEXT)", self.widen(value, from, to))
    }

    fn serving_view(&self, model: &str) -> String {
        quote(&format!("{SQLITE_VIEW_PREFIX}{model}"))
    }

    /// A column of a union takes its collation from the first part, and its declared type from the last. So an empty
    /// table with the model's columns stands at both ends.
    fn replace_view(&self, view: &ViewDefinition) -> Vec<String> {
        let name = self.serving_view(view.model);
        let empty = empty_table_of(view.model);
        let none = [format!("SELECT * FROM {empty}")];
        let mut statements = self.drop_view(view.model);
        statements.push(format!("CREATE TABLE {empty} ({})", self.definitions(view.fields)));
        statements.push(format!(
            "CREATE VIEW {name} AS {}",
            [&none[..], &view.selects, &none].concat().join(" UNION ALL ")
        ));
        statements
    }

    fn drop_view(&self, model: &str) -> Vec<String> {
        vec![
            format!("DROP VIEW IF EXISTS {}", self.serving_view(model)),
            format!("DROP TABLE IF EXISTS {}", empty_table_of(model)),
        ]
    }

    fn create_schema(&self, _schema: &str) -> Option<String> {
        None
    }

    /// Without indexes, each load would scan all history.
    fn create_index(&self, table: &str, columns: &[&str]) -> Option<String> {
        let name = quote(&format!("{}__by__{}", table.trim_matches('"'), columns.join("__")));
        Some(format!("CREATE INDEX IF NOT EXISTS {name} ON {table} ({})", quote_all(columns)))
    }

    fn drop_tables(&self, tables: &[String]) -> Vec<String> {
        tables.iter().map(|table| format!("DROP TABLE IF EXISTS {table}")).collect()
    }

    /// SQLite needs no lock, because it has one writer at a time.
    fn lock(&self, _table: &str) -> Option<String> {
        None
    }

    /// No column of the ledger may be null.
    fn fail_if(&self, ledger: &str, condition: &str) -> String {
        format!(r#"INSERT INTO {ledger} ("batch_id") SELECT NULL WHERE {condition}"#)
    }

    fn grant(&self, _rights: &str, _roles: &[String]) -> Option<String> {
        None
    }

    fn delete_joined(&self, table: &str, other: &str, condition: &dyn Fn(&str) -> String) -> String {
        let matching =
            format!("SELECT c.rowid FROM {other} CROSS JOIN {table} AS c WHERE {}", condition("c"));
        format!("DELETE FROM {table} WHERE rowid IN ({matching})")
    }

    fn delete_marked(&self, table: &str, marker: &str) -> String {
        let marks = format!(r#"SELECT rowid AS "_at", {marker} AS "_mark" FROM {table}"#);
        format!(r#"DELETE FROM {table} WHERE rowid IN (SELECT "_at" FROM ({marks}) WHERE "_mark" = 1)"#)
    }

    fn same_or_null(&self, left: &str, right: &str, _data_type: DataType) -> String {
        format!("{left} IS {right}")
    }

    fn has_indexes(&self) -> bool {
        true
    }

    fn time_of_place(&self, place: &str) -> String {
        format!("time_of_place({place})")
    }

    /// The subquery is correlated, because SQLite can then answer it from an index.
    fn table_has_live_batch(&self, ledger: &str) -> String {
        let same_table = format!(r#"other."staging_table" = {ledger}."staging_table""#);
        format!(r#"EXISTS (SELECT 1 FROM {ledger} AS other WHERE {same_table} AND other."live" = 1)"#)
    }
}
