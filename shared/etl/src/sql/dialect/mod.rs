//! The SQL dialects, each in a file of its own.
//!
//! To add a dialect, implement `Syntax` in a new file and add a variant to [`Dialect`]. No code outside this
//! folder asks which dialect it is writing.

mod postgres;
mod redshift;
mod sqlite;
mod syntax;

use fleet_model::contract::{DataType, Field};

pub use postgres::{postgres_name, shorten_postgres_names};
pub use sqlite::{FLOAT_DIGITS, SQLITE_COLUMNS_PREFIX, SQLITE_VIEW_PREFIX};
pub use syntax::quote;
pub(crate) use syntax::{
    IndexTerm, Nulls, SERVING_SCHEMA, Syntax, ViewDefinition, cast_place_to_time, quote_all,
};

/// The SQL that a warehouse speaks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    Postgres,
    Redshift,
    Sqlite,
}

impl Dialect {
    pub(crate) fn syntax(self) -> &'static dyn Syntax {
        match self {
            Self::Postgres => &postgres::Postgres,
            Self::Redshift => &redshift::Redshift,
            Self::Sqlite => &sqlite::Sqlite,
        }
    }

    /// Whether the warehouse has roles, to which tables can be granted.
    pub fn has_roles(self) -> bool {
        self.syntax().operator_rights().is_some()
    }

    /// The SQL type of a column that holds `data_type`.
    pub fn column_type(self, data_type: DataType) -> String {
        self.syntax().column_type(data_type)
    }

    /// The column definitions of a table with these fields.
    pub fn definitions(self, fields: &[Field]) -> String {
        self.syntax().definitions(fields)
    }

    /// The quoted name of one of a model's views in a tenant's database.
    pub fn serving_view(self, name: &str) -> String {
        self.syntax().serving_view(name)
    }

    /// The text as an escaped string literal.
    pub fn literal(self, text: &str) -> String {
        self.syntax().literal(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MONEY: DataType = DataType::Decimal { precision: 12, scale: 2 };

    #[test]
    fn a_literal_escapes_what_its_dialect_treats_as_special() {
        let cases = [(Dialect::Redshift, r"'it''s \\'"), (Dialect::Sqlite, r"'it''s \'")];
        for (dialect, expected) in cases {
            assert_eq!(dialect.syntax().literal(r"it's \"), expected);
        }
    }

    #[test]
    fn a_staged_value_is_cast_to_the_curated_type() {
        let boolean_as_text = "CASE WHEN v THEN 'true' WHEN NOT v THEN 'false' END";
        let cases = [
            (DataType::Date, DataType::Date, "v", "v"),
            (DataType::Boolean, DataType::String, boolean_as_text, boolean_as_text),
            (DataType::String, DataType::Json, "JSON_PARSE(v)", "CAST(v AS TEXT)"),
            (DataType::Integer, MONEY, "CAST(v AS DECIMAL(12,2))", "decimal(v)"),
            (MONEY, DataType::String, "CAST(v AS VARCHAR(65535))", "with_scale(v, 2)"),
            (DataType::Date, DataType::Timestamp, "CAST(v AS TIMESTAMP)", "v || 'T00:00:00Z'"),
            (DataType::Float, DataType::String, "CAST(v AS VARCHAR(65535))", "float_text(v)"),
            (DataType::Integer, DataType::String, "CAST(v AS VARCHAR(65535))", "CAST(v AS TEXT)"),
        ];
        for (from, to, redshift, sqlite) in cases {
            assert_eq!(Dialect::Redshift.syntax().cast("v", from, to), redshift);
            assert_eq!(Dialect::Sqlite.syntax().cast("v", from, to), sqlite);
        }
    }
}
