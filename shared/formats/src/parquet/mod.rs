//! The Parquet format. The `parquet` crate decodes a few rows at a time, and each value becomes a cell of its kind.

mod columns;
mod open;
mod values;

use std::collections::HashMap;
use std::fs::File;

use fleet_model::{FileType, Parsing, limits};

use crate::error::Result;
use crate::format::{Confidence, Format};
use crate::grid::distinct_names;
use crate::pass::{Flow, Outlet, Pass};
use crate::reader_limits::record_too_long;
use crate::row_sink::RowSink;
use crate::sample::Sample;
use crate::source::SourceFile;
use crate::table::Table;
use columns::{FlatColumn, Flattener};
use open::Opened;

pub struct Parquet;

impl Format for Parquet {
    fn recognize(&self, sample: &Sample) -> Confidence {
        if open::has_signature(&sample.head) { Confidence::Certain } else { Confidence::NoSign }
    }

    fn sniff(&self, _sample: &Sample, _usual: Option<&Parsing>) -> Result<Parsing> {
        Ok(Parsing::of(FileType::Parquet))
    }

    fn read(&self, source: SourceFile, pass: &Pass) -> Result<Table> {
        let file = source.input.file()?;
        pass.stream(|outlet| read_file(file, source, outlet))
    }
}

fn read_file(file: File, source: SourceFile, outlet: &mut Outlet) -> Result<Table> {
    let Opened { batches, no_rows, row_count } = open::open(file)?;
    let flattener = Flattener::new(source.contract);
    let outline = flattener.columns_of(&no_rows);
    let (names, _) = distinct_names(outline.iter().map(|column| column.name.clone()).collect());

    let mut rows = RowSink::new(source.contract);
    let mut columns = Vec::new();
    let mut own_types = HashMap::new();
    for (name, column) in names.into_iter().zip(&outline) {
        columns.push((rows.add_column(name.clone())?, name.clone()));
        // The items of a list that is exploded take its name, but not its type.
        if source.parsing.explode.as_ref() != Some(&name) {
            own_types.insert(name, values::type_of(column.values.data_type()));
        }
    }

    let mut flow = Flow::Continue;
    'file: for batch in batches {
        let batch = batch.map_err(open::damaged)?;
        let flat = flattener.columns_of(&batch);
        for index in 0..batch.num_rows() {
            push_row(&flat, index, &mut rows)?;
            flow = outlet.after_row(&mut rows)?;
            if flow == Flow::Enough {
                break 'file;
            }
        }
    }
    if flow == Flow::Continue && rows.row_count() != row_count {
        return Err(open::damaged(format!(
            "it says that it has {row_count} rows, but has {}",
            rows.row_count()
        )));
    }
    outlet.send(&mut rows)?;
    Ok(Table { own_types, ..rows.finish(source.parsing.clone(), columns, Vec::new())? })
}

fn push_row(columns: &[FlatColumn], index: usize, rows: &mut RowSink) -> Result<()> {
    let number = rows.row_count() + 1;
    for (position, column) in columns.iter().enumerate() {
        if column.is_null(index) {
            continue;
        }
        let kind = values::write(column.values, index, rows.text());
        rows.close_cell(position, kind);
        // A few bytes of the file can stand for a long text, so a row's size is checked after each cell.
        if rows.open_row_bytes() > limits::RECORD_BYTES {
            return Err(record_too_long(number));
        }
    }
    rows.end_row(number, None)
}
