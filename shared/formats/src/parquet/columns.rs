//! Flattens a Parquet file's structs into columns, whose names are joined with `.` as those of JSON are.

use std::collections::HashSet;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use fleet_model::contract::{Contract, Type};
use fleet_model::names::comparable;

/// One column of the table, in one batch of rows.
pub struct FlatColumn<'a> {
    pub name: String,
    pub values: &'a dyn Array,
    /// The structs that the column lies in. Where one of them is null, the column's own value means nothing.
    parents: Vec<&'a dyn Array>,
}

impl FlatColumn<'_> {
    pub fn is_null(&self, index: usize) -> bool {
        self.values.is_null(index) || self.parents.iter().any(|parent| parent.is_null(index))
    }
}

pub struct Flattener {
    /// The comparable names of the contract's `json` columns. A struct of such a name stays in one cell.
    json_names: HashSet<String>,
}

impl Flattener {
    pub fn new(contract: Option<&Contract>) -> Self {
        let columns = contract.into_iter().flat_map(|contract| &contract.columns);
        let json_columns = columns.filter(|column| column.kind == Type::Json);
        Self { json_names: json_columns.map(|column| comparable(&column.source_name)).collect() }
    }

    pub fn columns_of<'a>(&self, batch: &'a RecordBatch) -> Vec<FlatColumn<'a>> {
        let mut flat = Vec::new();
        for (position, (field, values)) in batch.schema_ref().fields().iter().zip(batch.columns()).enumerate()
        {
            let name = match field.name().as_str() {
                "" => format!("column_{}", position + 1),
                name => name.to_owned(),
            };
            self.add(FlatColumn { name, values, parents: Vec::new() }, &mut flat);
        }
        flat
    }

    fn add<'a>(&self, column: FlatColumn<'a>, flat: &mut Vec<FlatColumn<'a>>) {
        let group = column.values.as_struct_opt();
        let Some(group) = group.filter(|_| !self.json_names.contains(&comparable(&column.name))) else {
            flat.push(column);
            return;
        };
        for (field, values) in group.fields().iter().zip(group.columns()) {
            let parents = [column.parents.as_slice(), &[column.values]].concat();
            self.add(FlatColumn { name: format!("{}.{}", column.name, field.name()), values, parents }, flat);
        }
    }
}
