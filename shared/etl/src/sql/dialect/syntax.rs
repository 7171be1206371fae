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

/// Reads the time with which a place begins, with `decimals` digits of its second, in standard SQL.
pub(crate) fn cast_place_to_time(place: &str, decimals: u8) -> String {
    let digits = |from: u8, count: u8| format!("SUBSTRING({place}, {from}, {count})");
    let date = [digits(1, 4), digits(5, 2), digits(7, 2)].join(" || '-' || ");
    let time = [digits(9, 2), digits(11, 2), digits(13, 2)].join(" || ':' || ");
    format!("CAST({date} || ' ' || {time} || '.' || {} AS TIMESTAMP)", digits(15, decimals))
}

/// Some value of the type, which stands for a null where tables are joined. A join on a condition with OR would be a
/// nested loop.
pub(super) fn filler(syntax: &dyn Syntax, data_type: DataType) -> String {
    let text = match data_type {
        DataType::Boolean => return "FALSE".into(),
        DataType::Date | DataType::Timestamp => "2000-01-01",
        DataType::Time => "00:00:00",
        _ => "0",
    };
    format!("CAST('{text}' AS {})", syntax.column_type(data_type))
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

/// A column of an index, and the expression by which the index has it.
pub(crate) struct IndexTerm {
    pub column: String,
    pub expression: String,
}

impl IndexTerm {
    pub fn plain(column: &str) -> Self {
        Self { column: column.into(), expression: quote(column) }
    }
}

/// The system column that says where a row is stored, and by which the row is found without an index.
pub(crate) struct RowAddress {
    pub column: &'static str,
    pub sql_type: &'static str,
}

/// Whether a null equals another null where rows are looked up by their values.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Nulls {
    Match,
    MatchNothing,
}

/// How one dialect writes SQL. Only the method `table` takes a bare table name. The others take its result.
pub(crate) trait Syntax {
    /// The quoted name of a table in a schema.
    fn table(&self, schema: &str, name: &str) -> String {
        format!("{}.{}", quote(schema), quote(name))
    }

    /// The text as an escaped string literal.
    fn literal(&self, text: &str) -> String {
        format!("'{}'", text.replace('\'', "''"))
    }

    fn column_type(&self, data_type: DataType) -> String;

    /// The type of one of Fleet's own text columns, such as a place, which must sort by its bytes.
    fn label_type(&self, max_bytes: u16) -> String {
        format!("VARCHAR({max_bytes})")
    }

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
    fn null(&self, data_type: DataType) -> String {
        format!("CAST(NULL AS {})", self.column_type(data_type))
    }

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

    /// The text as a value that has the type of a text column.
    fn text(&self, text: &str) -> String {
        format!("CAST({} AS {})", self.literal(text), self.column_type(DataType::String))
    }

    /// A value of any type but JSON, from the text by which a record spells it.
    fn value(&self, text: &str, data_type: DataType) -> String {
        match data_type {
            DataType::String => self.text(text),
            DataType::Boolean => if text == "true" { "TRUE" } else { "FALSE" }.into(),
            _ => format!(
                "CAST({} AS {})",
                self.literal(text.trim_end_matches('Z')),
                self.column_type(data_type)
            ),
        }
    }

    /// The quoted name of a model's view.
    fn serving_view(&self, model: &str) -> String {
        self.table(SERVING_SCHEMA, model)
    }

    /// The query that gives a view's rows, which has the view's columns even if there is no table.
    fn union_of(&self, view: &ViewDefinition) -> String {
        if !view.selects.is_empty() {
            return view.selects.join(" UNION ALL ");
        }
        let null = |field: &Field| format!("{} AS {}", self.null(field.data_type), quote(&field.name));
        format!("SELECT {} WHERE 1 = 0", view.fields.iter().map(null).collect::<Vec<_>>().join(", "))
    }

    /// The statements that create a model's view in place of any earlier one. It must not keep its tables from being
    /// dropped and created again.
    fn replace_view(&self, view: &ViewDefinition) -> Vec<String>;

    /// The statements that drop a model's view, if it exists.
    fn drop_view(&self, model: &str) -> Vec<String>;

    /// The statement that creates a schema unless it exists, if the dialect has schemas.
    fn create_schema(&self, schema: &str) -> Option<String> {
        Some(format!("CREATE SCHEMA IF NOT EXISTS {}", quote(schema)))
    }

    /// The statement that creates an index unless it exists, if the dialect has indexes.
    fn create_index(&self, table: &str, terms: &[IndexTerm]) -> Option<String>;

    /// The expression that an index must have of a value, for `same` to find the value by it.
    fn indexed(&self, value: &str, _data_type: DataType, _nulls: Nulls) -> String {
        value.to_owned()
    }

    /// The statements that drop those of the tables that exist.
    fn drop_tables(&self, tables: &[String]) -> Vec<String> {
        vec![format!("DROP TABLE IF EXISTS {}", tables.join(", "))]
    }

    /// The statement that must open a transaction to keep other writers from the table, if any must.
    fn lock(&self, table: &str) -> Option<String>;

    /// A statement that fails its transaction if the condition holds, and otherwise changes nothing.
    ///
    /// This divides by zero. Inserting a null would not do, because Redshift may refuse such a statement even if
    /// it selects no row.
    fn fail_if(&self, _ledger: &str, condition: &str) -> String {
        format!("SELECT 1 / CASE WHEN {condition} THEN 0 ELSE 1 END")
    }

    /// The rights that an operator's role has on each table, if the dialect has roles.
    fn operator_rights(&self) -> Option<&'static str>;

    /// The statement that grants `rights`, such as `SELECT ON t`, if the dialect has roles.
    fn grant(&self, rights: &str, roles: &[String]) -> Option<String>;

    /// Deletes each row of `table` that meets a condition together with some row of `other`. `condition`
    /// is given the name by which it must refer to `table`.
    fn delete_joined(&self, table: &str, other: &str, condition: &dyn Fn(&str) -> String) -> String {
        format!("DELETE FROM {table} USING {other} WHERE {}", condition(table))
    }

    /// Deletes each row of `table` for which `marker` is 1. That is an expression with window functions over the
    /// table, in which `_batch_id` and `_row` together identify a row.
    fn delete_marked(&self, table: &str, marker: &str) -> String;

    /// A condition that holds if two values of this type are equal, and on which tables can be joined.
    fn same(&self, left: &str, right: &str, data_type: DataType, nulls: Nulls) -> String;

    /// Does as `same`, but may also hold for a few values that differ.
    fn may_be_same(&self, left: &str, right: &str, data_type: DataType, nulls: Nulls) -> String {
        self.same(left, right, data_type, nulls)
    }

    /// A condition that holds if the query, which has one column and gives no null, gives this value.
    fn is_among(&self, value: &str, query: &str) -> String {
        format!("{value} IN ({query})")
    }

    /// A part of a cross join that looks rows up in `table` for each row of the parts before it. `link` ties them to that
    /// row, and must be among the join's conditions too. `select` writes the part, given a table of those rows.
    fn looked_up(&self, table: &str, _link: &str, select: &dyn Fn(&str) -> String) -> String {
        select(table)
    }

    /// The value in a form by which rows can be grouped.
    fn comparable(&self, value: &str, _data_type: DataType) -> String {
        value.to_owned()
    }

    /// The value in a form by which rows can be sorted. Its type is one that an event time may have.
    fn sortable(&self, value: &str, _data_type: DataType) -> String {
        value.to_owned()
    }

    /// An address holds only until its transaction ends.
    fn row_address(&self) -> Option<RowAddress> {
        None
    }

    /// Whether rows are found by indexes, so that a condition which narrows the range of one saves work.
    fn has_indexes(&self) -> bool;

    /// The timestamp with which a place in the batch order begins.
    fn time_of_place(&self, place: &str) -> String {
        cast_place_to_time(place, 6)
    }

    /// A condition on a row of the ledger, which holds if any batch in that row's staging table is live.
    ///
    /// The subquery is correlated, because it can then be answered from an index.
    fn table_has_live_batch(&self, ledger: &str) -> String {
        let same_table = format!(r#"other."staging_table" = {ledger}."staging_table""#);
        format!(r#"EXISTS (SELECT 1 FROM {ledger} AS other WHERE {same_table} AND other."live" = 1)"#)
    }
}
