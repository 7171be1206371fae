//! The trait that holds everything in which SQL dialects differ.

use fleet_model::contract::{DataType, Field};

pub(crate) const SERVING_SCHEMA: &str = "serving";

/// Quotes an identifier. Every dialect does this in the same way.
pub fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// Quotes each identifier, and separates them by commas.
pub(crate) fn quote_all(names: &[&str]) -> String {
    let quoted: Vec<String> = names.iter().map(|name| quote(name)).collect();
    quoted.join(", ")
}

/// Reads the time with which a place begins, with `decimals` digits of its second, in Redshift's and Athena's SQL.
pub(crate) fn cast_place_to_time(place: &str, decimals: u8) -> String {
    let digits = |from: u8, count: u8| format!("SUBSTRING({place}, {from}, {count})");
    let date = [digits(1, 4), digits(5, 2), digits(7, 2)].join(" || '-' || ");
    let time = [digits(9, 2), digits(11, 2), digits(13, 2)].join(" || ':' || ");
    format!("CAST({date} || ' ' || {time} || '.' || {} AS TIMESTAMP)", digits(15, decimals))
}

/// Writes the expressions for the two parts of a timestamp, given the expression for the whole.
pub(crate) struct TimestampSplit {
    /// The timestamp, rounded down to a whole millisecond.
    pub millis: fn(&str) -> String,
    /// The 0 to 999 microseconds that this leaves over.
    pub micros: fn(&str) -> String,
}

/// What a model's view is made of.
pub(crate) struct ViewDefinition<'a> {
    pub model: &'a str,
    pub fields: &'a [Field],
    /// A query with those columns for each table in the view. There may be none.
    pub selects: Vec<String>,
}

/// How one dialect writes SQL. Only the method `table` takes a bare table name. The others take its result.
pub(crate) trait Syntax {
    /// The quoted name of a table in a schema.
    fn table(&self, schema: &str, name: &str) -> String;

    /// The text as an escaped string literal.
    fn literal(&self, text: &str) -> String;

    fn column_type(&self, data_type: DataType) -> String;

    /// The column definitions of a table with these fields.
    fn definitions(&self, fields: &[Field]) -> String {
        let define = |field: &Field| format!("{} {}", quote(&field.name), self.column_type(field.data_type));
        fields.iter().map(define).collect::<Vec<String>>().join(", ")
    }

    /// The type in which the warehouse keeps values of `data_type`. It is wider if the warehouse's type of that name
    /// does not hold them all.
    fn kept_type(&self, data_type: DataType) -> DataType {
        data_type
    }

    /// The type in which the warehouse can read values of `data_type` from a Parquet file.
    fn copied_type(&self, data_type: DataType) -> DataType {
        data_type
    }

    /// How a timestamp is exported, if the engine that reads the exports cannot take it whole.
    fn timestamp_split(&self) -> Option<TimestampSplit> {
        None
    }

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

    /// Does as `widen`, so that the value also compares in a view as a column of the type `to` does.
    fn widen_in_view(&self, value: &str, from: DataType, to: DataType) -> String {
        self.widen(value, from, to)
    }

    /// The text as a value that has the type of a text column.
    fn text(&self, text: &str) -> String {
        self.literal(text)
    }

    /// The quoted name of a model's view.
    fn serving_view(&self, model: &str) -> String;

    /// The statements that create a model's view in place of any earlier one. It must not keep its tables from being
    /// dropped and created again.
    fn replace_view(&self, view: &ViewDefinition) -> Vec<String>;

    /// The statements that drop a model's view, if it exists.
    fn drop_view(&self, model: &str) -> Vec<String>;

    /// The statement that creates a schema unless it exists, if the dialect has schemas.
    fn create_schema(&self, schema: &str) -> Option<String>;

    /// The statement that creates an index unless it exists, if the dialect has indexes.
    fn create_index(&self, table: &str, columns: &[&str]) -> Option<String>;

    /// The statements that drop those of the tables that exist.
    fn drop_tables(&self, tables: &[String]) -> Vec<String>;

    /// The statement that must open a transaction to keep other writers from the table, if any must.
    fn lock(&self, table: &str) -> Option<String>;

    /// A statement that fails its transaction if the condition holds, and otherwise changes nothing.
    fn fail_if(&self, ledger: &str, condition: &str) -> String;

    /// The statement that grants `rights`, such as `SELECT ON t`, if the dialect has roles.
    fn grant(&self, rights: &str, roles: &[String]) -> Option<String>;

    /// Deletes each row of `table` that meets a condition together with some row of `other`. `condition`
    /// is given the name by which it must refer to `table`.
    fn delete_joined(&self, table: &str, other: &str, condition: &dyn Fn(&str) -> String) -> String;

    /// Deletes each row of `table` for which `marker` is 1. That is an expression with window functions over the
    /// table, in which `_batch_id` and `_row` together identify a row.
    fn delete_marked(&self, table: &str, marker: &str) -> String;

    /// A condition that holds if two values of this type are equal or are both null, and on which tables can be joined.
    fn same_or_null(&self, left: &str, right: &str, data_type: DataType) -> String;

    /// The value in a form by which rows can be grouped.
    fn comparable(&self, value: &str, _data_type: DataType) -> String {
        value.to_owned()
    }

    /// Whether rows are found by indexes, so that a condition which narrows the range of one saves work.
    fn has_indexes(&self) -> bool;

    /// The timestamp with which a place in the batch order begins.
    fn time_of_place(&self, place: &str) -> String;

    /// A condition on a row of the ledger, which holds if any batch in that row's staging table is live.
    fn table_has_live_batch(&self, ledger: &str) -> String;
}
