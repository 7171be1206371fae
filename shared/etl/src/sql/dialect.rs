//! Where Redshift and SQLite differ.

use fleet_model::contract::DataType;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    Redshift,
    /// One file holds both schemas. The names of staging tables have a `__`, and no entity's does.
    Sqlite,
}

pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Dialect {
    pub fn table(self, schema: &str, name: &str) -> String {
        match self {
            Self::Redshift => format!("{}.{}", quote(schema), quote(name)),
            Self::Sqlite => quote(name),
        }
    }

    pub fn text(self, text: &str) -> String {
        let text = text.replace('\'', "''");
        format!("'{}'", if self == Self::Redshift { text.replace('\\', "\\\\") } else { text })
    }

    pub fn column_type(self, data_type: DataType) -> String {
        let (redshift, sqlite) = match data_type {
            DataType::Decimal { precision, scale } if self == Self::Redshift => {
                return format!("DECIMAL({precision},{scale})");
            }
            // As text, a decimal keeps every digit. The collation compares it as a number.
            DataType::Decimal { .. } => ("", "DECIMAL_TEXT COLLATE decimal"),
            DataType::String => ("VARCHAR(65535)", "TEXT COLLATE RTRIM"),
            DataType::Integer => ("BIGINT", "INTEGER"),
            DataType::Float => ("DOUBLE PRECISION", "REAL"),
            DataType::Boolean => ("BOOLEAN", "BOOLEAN"),
            DataType::Date => ("DATE", "DATE_TEXT"),
            DataType::Time => ("TIME", "TIME_TEXT"),
            DataType::Timestamp => ("TIMESTAMP", "TIMESTAMP_TEXT COLLATE timestamp"),
            DataType::Json => ("SUPER", "JSON_TEXT"),
        };
        (if self == Self::Redshift { redshift } else { sqlite }).into()
    }

    pub fn null(self, data_type: DataType) -> String {
        match self {
            Self::Redshift => format!("CAST(NULL AS {})", self.column_type(data_type)),
            Self::Sqlite => "NULL".into(),
        }
    }

    /// `value` as the wider type `to`. Staging holds JSON as text, so `from` is never `Json`.
    pub fn cast(self, value: &str, from: DataType, to: DataType) -> String {
        match (self, from, to) {
            _ if from == to => value.into(),
            (_, DataType::Boolean, _) => {
                format!("CASE WHEN {value} THEN 'true' WHEN NOT {value} THEN 'false' END")
            }
            (Self::Redshift, _, DataType::Json) => format!("JSON_PARSE({value})"),
            (Self::Redshift, ..) => format!("CAST({value} AS {})", self.column_type(to)),
            (Self::Sqlite, _, DataType::Decimal { scale, .. }) => format!("with_scale({value}, {scale})"),
            (Self::Sqlite, _, DataType::Timestamp) => format!("{value} || 'T00:00:00Z'"),
            (Self::Sqlite, DataType::Float, _) => format!("float_text({value})"),
            (Self::Sqlite, ..) => format!("CAST({value} AS TEXT)"),
        }
    }

    /// Redshift takes its snapshot after a leading LOCK. SQLite has one writer at a time anyway.
    pub fn lock(self, tables: &[String]) -> Option<String> {
        (self == Self::Redshift).then(|| format!("LOCK {}", tables.join(", ")))
    }

    /// Without these, each load on SQLite would scan all history. Redshift has no indexes.
    pub fn index(self, table: &str, columns: &[&str]) -> Option<String> {
        let name = quote(&format!("{}__by__{}", table.trim_matches('"'), columns.join("__")));
        let columns: Vec<String> = columns.iter().map(|column| quote(column)).collect();
        (self == Self::Sqlite)
            .then(|| format!("CREATE INDEX IF NOT EXISTS {name} ON {table} ({})", columns.join(", ")))
    }
}
