//! Reads the first rows of a file for a person to look at.

use std::sync::{Mutex, PoisonError};

use fleet_formats::{Error, Extent, Input, Parallelism, Result, RowChunk, SourceFile, Table, read_in_parts};
use fleet_model::Parsing;
use fleet_model::contract::Contract;
use fleet_model::names::shortened;

use super::report::ShownRow;

const TABLE_ROWS: usize = 10;
const TOP_ROWS: usize = 40;
const VALUES_OF_TOP_ROW: usize = 6;
const MAX_VALUE_CHARACTERS: usize = 100;

/// A row's number, and the column's number and the text of each of its cells.
type ReadRow = (u64, Vec<(usize, String)>);

/// Returns the table, and its first rows with a value for each of its columns.
pub fn of_table(source: SourceFile, extent: Extent) -> Result<(Table, Vec<ShownRow>)> {
    let (table, read_rows) = read_first(source, extent, TABLE_ROWS)?;
    let mut rows = Vec::new();
    for (row, cells) in read_rows {
        let text_in = |column: usize| cells.iter().find(|cell| cell.0 == column).map(|cell| cell.1.clone());
        let values = table.columns.iter().map(|(column, _)| text_in(*column).unwrap_or_default());
        rows.push(ShownRow { row, values: values.collect() });
    }
    Ok((table, rows))
}

/// Returns the first values of a grid's first rows, with none taken for a title or a header. A file that cannot be
/// read has none.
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
        let values = cells.into_iter().take(VALUES_OF_TOP_ROW).map(|(_, text)| text);
        rows.push(ShownRow { row, values: values.collect() });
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
