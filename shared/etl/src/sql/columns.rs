//! Lists and defines the columns of staging and curated tables, with the ones that Fleet adds to each row.

use fleet_engine::parquet::{BATCH_ID, ROW};
use fleet_model::contract::{DELETED, DataType, Field};
use fleet_model::entity::Shape;

use super::dialect::{Dialect, quote, quote_all};

/// The column of a curated row that holds its batch's place in the batch order.
pub const ORDER: &str = "_order";

/// The columns that follow the entity's own in each curated row.
pub(crate) const LINEAGE_COLUMNS: [&str; 3] = [BATCH_ID, ROW, ORDER];

/// The name of the exported column that has what a timestamp column has beyond whole milliseconds.
pub(crate) fn micros_column(timestamp_column: &str) -> String {
    format!("_micros_{timestamp_column}")
}

/// The entity's own columns. None is required, because some contracts may lack it.
pub(crate) fn columns_of(shape: &Shape) -> Vec<Field> {
    let mut columns = Vec::new();
    for column in &shape.columns {
        columns.push(Field { name: column.name.clone(), data_type: column.data_type, required: false });
    }
    columns
}

/// The entity's columns of these names, in the order of the names.
pub(crate) fn columns_named<'a>(shape: &Shape, names: impl IntoIterator<Item = &'a String>) -> Vec<Field> {
    let mut columns: Vec<Field> = Vec::new();
    for name in names {
        if let Some(data_type) = shape.type_of(name)
            && columns.iter().all(|column| column.name != *name)
        {
            columns.push(Field { name: name.clone(), data_type, required: false });
        }
    }
    columns
}

/// The column that marks a row as a delete, if the entity has deletes. It is null where a contract has none.
pub(crate) fn delete_mark(shape: &Shape) -> Option<Field> {
    shape.applies_deletes().then(|| Field {
        name: DELETED.into(),
        data_type: DataType::Boolean,
        required: false,
    })
}

/// The condition that a row with that column is a delete.
pub(crate) fn is_delete() -> String {
    format!(r#"COALESCE("{DELETED}", FALSE)"#)
}

/// The quoted names of the columns, separated by commas.
pub(crate) fn names_of(columns: &[Field]) -> String {
    let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    quote_all(&names)
}

/// The quoted names of the columns and then of the lineage columns, separated by commas.
pub(crate) fn column_list(columns: &[Field]) -> String {
    let mut names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
    names.extend(LINEAGE_COLUMNS);
    quote_all(&names)
}

/// The type that a field has in staging. Redshift's COPY cannot read Parquet's text into SUPER, so JSON is
/// staged as text.
pub(super) fn staged_type(data_type: DataType) -> DataType {
    if data_type == DataType::Json { DataType::String } else { data_type }
}

pub(crate) fn definition(dialect: Dialect, name: &str, data_type: DataType) -> String {
    format!("{} {}", quote(name), dialect.column_type(data_type))
}

/// The column definitions of a staging table, in the order of a batch's Parquet file.
pub(super) fn staging_definitions(dialect: Dialect, fields: &[Field]) -> String {
    let mut definitions = Vec::new();
    for field in fields {
        definitions.push(definition(dialect, &field.name, staged_type(field.data_type)));
    }
    definitions.push(batch_and_row_definitions(dialect));
    definitions.join(", ")
}

/// The definitions of the columns and then of the lineage columns.
pub(crate) fn with_lineage_definitions(dialect: Dialect, columns: &[Field]) -> String {
    let order = place_definition(dialect, ORDER);
    format!("{}, {}, {order}", dialect.definitions(columns), batch_and_row_definitions(dialect))
}

/// Defines a column that holds a place in the batch order.
pub(crate) fn place_definition(dialect: Dialect, name: &str) -> String {
    format!("{} {} NOT NULL", quote(name), dialect.syntax().label_type(256))
}

/// Defines a column that holds a batch's id.
pub(super) fn batch_id_definition(dialect: Dialect, name: &str) -> String {
    format!("{} {} NOT NULL", quote(name), dialect.syntax().label_type(64))
}

fn batch_and_row_definitions(dialect: Dialect) -> String {
    format!("{}, {} BIGINT NOT NULL", batch_id_definition(dialect, BATCH_ID), quote(ROW))
}
