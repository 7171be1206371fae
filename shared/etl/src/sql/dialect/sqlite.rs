//! The SQL of the embedded warehouse, which is SQLite with its adapter's functions.
//!
//! A table's definition names nothing that the adapter adds, so any SQLite tool can read the file. Each decimal and each
//! timestamp has only one stored form, so SQLite finds equal values by itself, and only their order needs care.

use fleet_model::contract::DataType;

use super::syntax::{IndexTerm, Nulls, RowAddress, Syntax, ViewDefinition, quote, quote_all};

/// In the one file, a model's view has this before the model's name, which an entity may have too.
pub const SQLITE_VIEW_PREFIX: &str = "serving__";
/// The empty table that has the columns of a model's view has this before the model's name.
pub const SQLITE_COLUMNS_PREFIX: &str = "columns__";

/// A float holds every number of up to this many digits.
pub const FLOAT_DIGITS: u8 = 15;

pub(super) struct Sqlite;

fn empty_table_of(model: &str) -> String {
    quote(&format!("{SQLITE_COLUMNS_PREFIX}{model}"))
}

impl Syntax for Sqlite {
    /// One file holds the tables of both schemas. Their names cannot clash, because every name in staging
    /// has a `__` and no entity's name does.
    fn table(&self, _schema: &str, name: &str) -> String {
        quote(name)
    }

    fn column_type(&self, data_type: DataType) -> String {
        let name = match data_type {
            DataType::String => "TEXT COLLATE RTRIM",
            DataType::Integer => "INTEGER",
            // The words REAL and BLOB give a column its affinity. Under BLOB, SQLite leaves alone the text of a number that
            // no float holds.
            DataType::Decimal { precision, scale } => {
                let affinity = if precision <= FLOAT_DIGITS { "REAL" } else { "BLOB" };
                return format!("DECIMAL_{affinity}({precision},{scale})");
            }
            DataType::Float => "REAL",
            DataType::Boolean => "BOOLEAN",
            DataType::Date => "DATE_TEXT",
            DataType::Time => "TIME_TEXT",
            DataType::Timestamp => "TIMESTAMP_TEXT",
            DataType::Json => "JSON_TEXT",
        };
        name.into()
    }

    fn null(&self, _data_type: DataType) -> String {
        "NULL".into()
    }

    fn widen(&self, value: &str, from: DataType, to: DataType) -> String {
        match (from, to) {
            // The sign takes away the column's affinity, by which a longer decimal would be compared with it as a float.
            (DataType::Decimal { .. }, DataType::Decimal { .. }) => format!("+{value}"),
            (_, DataType::Decimal { .. }) => format!("decimal({value})"),
            (DataType::Decimal { scale, .. }, _) => format!("with_scale({value}, {scale})"),
            (_, DataType::Timestamp) => format!("{value} || 'T00:00:00Z'"),
            (DataType::Float, _) => format!("float_text({value})"),
            _ => format!("CAST({value} AS TEXT)"),
        }
    }

    fn text(&self, text: &str) -> String {
        self.literal(text)
    }

    fn value(&self, text: &str, data_type: DataType) -> String {
        let literal = self.literal(text);
        match data_type {
            DataType::Boolean => u8::from(text == "true").to_string(),
            DataType::Decimal { .. } => format!("decimal({literal})"),
            DataType::Integer | DataType::Float => {
                format!("CAST({literal} AS {})", self.column_type(data_type))
            }
            _ => literal,
        }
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
    fn create_index(&self, table: &str, terms: &[IndexTerm]) -> Option<String> {
        let columns: Vec<&str> = terms.iter().map(|term| term.column.as_str()).collect();
        let name = quote(&format!("{}__by__{}", table.trim_matches('"'), columns.join("__")));
        Some(format!("CREATE INDEX IF NOT EXISTS {name} ON {table} ({})", quote_all(&columns)))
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

    fn operator_rights(&self) -> Option<&'static str> {
        None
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

    fn same(&self, left: &str, right: &str, _data_type: DataType, nulls: Nulls) -> String {
        match nulls {
            Nulls::Match => format!("{left} IS {right}"),
            Nulls::MatchNothing => format!("{left} = {right}"),
        }
    }

    fn sortable(&self, value: &str, data_type: DataType) -> String {
        match data_type {
            DataType::Decimal { precision, .. } if precision > FLOAT_DIGITS => {
                format!("decimal_order({value})")
            }
            // The Z would put a whole second after its own fractions.
            DataType::Timestamp => format!("rtrim({value}, 'Z')"),
            _ => value.to_owned(),
        }
    }

    fn row_address(&self) -> Option<RowAddress> {
        Some(RowAddress { column: "rowid", sql_type: "INTEGER" })
    }

    fn has_indexes(&self) -> bool {
        true
    }

    fn time_of_place(&self, place: &str) -> String {
        format!("time_of_place({place})")
    }
}
