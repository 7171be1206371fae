//! The expressions by which a table's rows are compared with each other, in the warehouse or in Athena.

use fleet_model::contract::{DELETED, DataType, Field};
use fleet_model::entity::{Shape, TableRule};

use super::columns::{columns_of, micros_column};
use super::dialect::{Dialect, quote};
use crate::ExportTable;

/// Each list but `event_time` begins with the columns that tell several tables' rows apart, if there are several.
pub(crate) struct Compared<'a> {
    pub rule: &'a TableRule,
    /// Whether the rows have the mark of a delete.
    pub has_deletes: bool,
    pub key: Vec<String>,
    /// This is empty unless the strategy compares event times.
    pub event_time: Vec<String>,
    pub partition: Vec<String>,
    /// All columns, those of the key first. Two rows that agree in these are equal.
    pub values: Vec<String>,
}

impl<'a> Compared<'a> {
    pub fn in_warehouse(dialect: Dialect, shape: &'a Shape) -> Self {
        let compare =
            |column: &Field| vec![dialect.syntax().comparable(&quote(&column.name), column.data_type)];
        let mut compared = Self::new(&shape.rule, shape.applies_deletes(), &columns_of(shape), &[], compare);
        if let Some(name) = shape.rule.compared_time()
            && let Some(data_type) = shape.type_of(name)
        {
            let time = dialect.syntax().comparable(&quote(name), data_type);
            compared.event_time = vec![dialect.syntax().sortable(&time, data_type)];
        }
        compared
    }

    /// Athena is made to compare an exported column as Redshift compares it in the curated table.
    pub fn in_athena(table: &'a ExportTable, scope: &[&str]) -> Self {
        let has_field = |name: &str| table.fields.iter().any(|field| field.name == name);
        let compare = |column: &Field| {
            let name = quote(&column.name);
            let micros = micros_column(&column.name);
            if column.data_type == DataType::String {
                // Redshift ignores trailing spaces, and Athena does not.
                vec![format!("rtrim({name})")]
            } else if has_field(&micros) {
                // The column is null in an export that was written without it.
                vec![name, format!("COALESCE({}, 0)", quote(&micros))]
            } else {
                vec![name]
            }
        };
        Self::new(&table.rule, has_field(DELETED), table.own_columns(), scope, compare)
    }

    fn new(
        rule: &'a TableRule,
        has_deletes: bool,
        columns: &[Field],
        scope: &[&str],
        compare: impl Fn(&Field) -> Vec<String>,
    ) -> Self {
        let by_name =
            |name: &str| columns.iter().find(|column| column.name == name).map(&compare).unwrap_or_default();
        let scoped = |names: &[String]| -> Vec<String> {
            scope.iter().map(|name| quote(name)).chain(names.iter().flat_map(|name| by_name(name))).collect()
        };

        let key = scoped(&rule.primary_key);
        let mut values = key.clone();
        values.extend(
            columns.iter().filter(|column| !rule.primary_key.contains(&column.name)).flat_map(&compare),
        );
        Self {
            rule,
            has_deletes,
            key,
            event_time: rule.compared_time().map(by_name).unwrap_or_default(),
            partition: scoped(&rule.partition_by),
            values,
        }
    }

    /// The condition that a row has a null in its key, as one from before a change of key may.
    pub fn lacks_key(&self) -> String {
        let nulls: Vec<String> =
            self.rule.primary_key.iter().map(|name| format!("{} IS NULL", quote(name))).collect();
        nulls.join(" OR ")
    }

    /// The terms of an ORDER BY for the event time, each followed by `direction`.
    pub fn by_event_time(&self, direction: &str) -> Vec<String> {
        self.event_time.iter().map(|part| format!("{part} {direction}")).collect()
    }
}

/// The PARTITION BY of a window, which is empty if there are no expressions.
pub(crate) fn partition_by(expressions: &[String]) -> String {
    if expressions.is_empty() { String::new() } else { format!("PARTITION BY {}", expressions.join(", ")) }
}
