//! The trait that holds everything in which SQL dialects differ.

use fleet_model::contract::DataType;

/// Quotes an identifier. Every dialect does this in the same way.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Quotes each identifier, and separates them by commas.
pub(crate) fn quote_all(names: &[&str]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| quote(name)).collect();
    quoted.join(", ")
}

/// How one dialect writes SQL. Only the method `table` takes a bare table name. The others take its result.
pub(crate) trait Syntax {
    /// The quoted name of a table in a schema.
    fn table(&self, schema: &str, name: &str) -> String;

    /// The text as an escaped string literal.
    fn literal(&self, text: &str) -> String;

    fn column_type(&self, data_type: DataType) -> String;

    /// A null that can stand in a column of this type, in any part of a union.
    fn null(&self, data_type: DataType) -> String;

    /// The part of `cast` that differs by dialect. The two types differ, and `from` is not `Boolean`.
    fn widen(&self, value: &str, from: DataType, to: DataType) -> String;

    /// The expression `value` as the type `to`, which holds every value of `from`. Staging holds JSON as
    /// text, so `from` is never `Json`.
    fn cast(&self, value: &str, from: DataType, to: DataType) -> String {
        if from == to {
            return value.to_owned();
        }
        if from == DataType::Boolean {
            return format!("CASE WHEN {value} THEN 'true' WHEN NOT {value} THEN 'false' END");
        }
        self.widen(value, from, to)
    }

    /// The statement that creates a schema unless it exists, if the dialect has schemas.
    fn create_schema(&self, schema: &str) -> Option<String>;

    /// The statement that creates an index unless it exists, if the dialect has indexes.
    fn create_index(&self, table: &str, columns: &[&str]) -> Option<String>;

    /// The statements that drop those of the tables that exist.
    fn drop_tables(&self, tables: &[String]) -> Vec<String>;

    /// The statement that must open a transaction to keep other writers from these tables, if any must.
    fn lock(&self, tables: &[String]) -> Option<String>;

    /// Deletes each row of `table` that meets a condition together with some row of `other`. `condition`
    /// is given the name by which it must refer to `table`.
    fn delete_joined(&self, table: &str, other: &str, condition: &dyn Fn(&str) -> String) -> String;

    /// A condition on a row of the ledger, which holds if any batch in that row's staging table is live.
    fn table_has_live_batch(&self, ledger: &str) -> String;
}
