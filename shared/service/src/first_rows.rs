//! Reads the first rows of a file for a person to look at.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use fleet_formats::{Error, Extent, Input, Parallelism, Result, RowChunk, SourceFile, Table, read_in_parts};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::shortened;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const TOP_ROWS: usize = 40;
pub const MAX_VALUE_CHARACTERS: usize = 100;

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ShownRow {
    /// The sheet's row, or the line on which the record starts.
    pub row: u64,
    /// Long values are cut short.
    pub values: Vec<String>,
}

/// A row's number, and the column's number and the text of each of its cells.
type ReadRow = (u64, Vec<(usize, String)>);

/// Returns the table, and its first `count` rows with a value for each of its columns.
pub fn of_table(source: SourceFile, extent: Extent, count: usize) -> Result<(Table, Vec<ShownRow>)> {
    let (table, read_rows) = read_first(source, extent, count)?;
    let mut rows = Vec::new();
    for (row, cells) in read_rows {
        let mut texts: HashMap<usize, String> = cells.into_iter().collect();
        let values = table.columns.iter().map(|(column, _)| texts.remove(column).unwrap_or_default());
        rows.push(ShownRow { row, values: values.collect() });
    }
    Ok((table, rows))
}

/// Returns a grid's first rows that have values, with none taken for a title or a header. Each has its cells in their
/// places, up to its last value. A file that cannot be read has none.
pub fn at_top(input: &dyn Input, parsing: &Parsing) -> Result<Vec<ShownRow>> {
    let plain = Parsing {
        sheet_name: parsing.sheet_name.clone(),
        delimiter: parsing.delimiter.clone(),
        encoding: parsing.encoding.clone(),
        has_header: Some(false),
        ..Parsing::of(parsing.file_type)
    };
    // Under a contract, even an empty one, the reader guesses nothing.
    let source = SourceFile { input, parsing: &plain, contract: Some(&Contract::default()) };
    let read_rows = match read_first(source, Extent::Head { rows: TOP_ROWS as u64 }, TOP_ROWS) {
        Ok((_, read_rows)) => read_rows,
        Err(Error::Unreadable(_)) => Vec::new(),
        Err(error) => return Err(error),
    };

    let mut rows = Vec::new();
    for (row, cells) in read_rows {
        let width = cells.iter().map(|(column, _)| column + 1).max().unwrap_or(0);
        let mut values = vec![String::new(); width];
        for (column, text) in cells {
            values[column] = text;
        }
        rows.push(ShownRow { row, values });
    }
    Ok(rows)
}

fn read_first(source: SourceFile, extent: Extent, count: usize) -> Result<(Table, Vec<ReadRow>)> {
    let rows = Mutex::new(Vec::new());
    // One worker gets the chunks in the file's order.
    let parallelism = Parallelism { workers: 1, ..Parallelism::default() };
    let table = read_in_parts(source, parallelism, extent, || {
        |chunk: &RowChunk| {
            let mut rows = rows.lock().unwrap_or_else(PoisonError::into_inner);
            for row in chunk.rows().take(count - rows.len()) {
                let cells =
                    row.cells().map(|(column, _, text)| (column, shortened(text, MAX_VALUE_CHARACTERS)));
                rows.push((row.place.row, cells.collect()));
            }
            Ok(())
        }
    })?;
    Ok((table, rows.into_inner().unwrap_or_else(PoisonError::into_inner)))
}
