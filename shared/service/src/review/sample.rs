//! A file's first rows beside what a contract makes of them, with the values of sensitive columns masked.

use std::collections::HashSet;

use fleet_engine::MASK;
use fleet_engine::converted_rows::{ConvertedRow, convert_first_rows};
use fleet_formats::{Extent, Result, RowLayout, SourceFile};
use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use fleet_model::structure::Binding;

use crate::first_rows::{self, MAX_VALUE_CHARACTERS, ShownRow, TOP_ROWS};

const SAMPLE_ROWS: usize = 8;

pub struct Sample {
    /// The names of the file's columns, for each of which a row has a value.
    pub names: Vec<String>,
    pub rows: Vec<ShownRow>,
    /// The same rows under the contract. This is `None` if it is too unsound to be applied.
    pub converted: Option<Vec<ConvertedRow>>,
    /// The top of a sheet or a CSV file as it lies there, and which of those rows are what.
    pub grid: Vec<ShownRow>,
    pub layout: Option<RowLayout>,
    pub sheets: Vec<String>,
}

pub(super) fn read(
    source: SourceFile,
    file_name: &str,
    contract: &Contract,
    can_convert: bool,
) -> Result<Sample> {
    let (table, mut rows) = first_rows::of_table(source, Extent::Head { rows: TOP_ROWS as u64 }, TOP_ROWS)?;
    let names: Vec<String> = table.columns.into_iter().map(|(_, name)| name).collect();
    let hidden_values = mask_rows(&mut rows, &names, contract);
    rows.truncate(SAMPLE_ROWS);

    let mut grid = Vec::new();
    if table.parsing.file_type.is_grid() {
        grid = first_rows::at_top(source.input, &table.parsing)?;
    }
    // The grid knows no columns, so it is by their texts that its sensitive cells are found.
    for value in grid.iter_mut().flat_map(|row| &mut row.values) {
        if hidden_values.contains(value) {
            *value = MASK.into();
        }
    }

    let mut converted = None;
    if can_convert {
        let mut rows = convert_first_rows(source, file_name, contract, SAMPLE_ROWS)?;
        for row in &mut rows {
            mask_converted(row, contract);
        }
        converted = Some(rows);
    }
    Ok(Sample { names, rows, converted, grid, layout: table.layout, sheets: Vec::new() })
}

/// Returns the values that it has hidden.
fn mask_rows(rows: &mut [ShownRow], names: &[String], contract: &Contract) -> HashSet<String> {
    let binding = Binding::of(contract);
    let mut hidden = HashSet::new();
    for (position, name) in names.iter().enumerate() {
        if !binding.find(name).is_some_and(|index| contract.columns[index].sensitive) {
            continue;
        }
        for value in rows.iter_mut().map(|row| &mut row.values[position]).filter(|value| !value.is_empty()) {
            hidden.insert(std::mem::replace(value, MASK.into()));
        }
    }
    hidden
}

fn mask_converted(row: &mut ConvertedRow, contract: &Contract) {
    for (column, value) in contract.valued().zip(&mut row.values) {
        if let Some(text) = value {
            *text = if column.sensitive { MASK.into() } else { shortened(text, MAX_VALUE_CHARACTERS) };
        }
    }
}
