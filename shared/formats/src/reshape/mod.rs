//! Turns the rows of a file into those of the table that its contract describes.
//!
//! A row goes through `explode`, `skip_rows`, `fill_down`, its sender's edits and `unpivot`, in that order. So an edit
//! changes its own row alone, and names a column as the file does. Filling down and numbering the new rows
//! need all the rows before, so the parts pass through one reshaper in turn.
//!
//! Invariants:
//! - Each new row keeps the place of the row that it came from.
//! - A malformed row is passed on as it is, so that it is reported once.

mod cell;
mod columns;
mod edits;
mod explode;

use fleet_model::Parsing;
use fleet_model::edits::Edit;
use fleet_model::names::quoted;

use crate::chunk::{Kind, Row, RowChunk};
use crate::error::{Error, ErrorKind, Position, Result};
use crate::issue::{Issue, RowTally};
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;
use cell::Cell;
use columns::Columns;
use edits::PendingEdits;

/// One record may be made into rows of this many cells together.
const MAX_CELLS_OF_RECORD: usize = 1 << 20;
/// One record may be made into rows of this much text together.
const MAX_BYTES_OF_RECORD: usize = 32 << 20;

pub struct Reshaper {
    columns: Columns,
    is_grid: bool,
    rows: RowSink,
    edits: PendingEdits,
    /// For each column that is filled down, the last value that it had.
    values_above: Vec<Cell<'static>>,
    record_numbers: Vec<u64>,
    skipped: RowTally,
    /// How many of the file's own rows were not skipped.
    source_rows: u64,
    /// What the record that is being reshaped has been made into so far.
    cells_of_record: usize,
    bytes_of_record: usize,
}

impl Reshaper {
    /// Returns `None` if the file's rows stay as they are.
    pub fn new(source: SourceFile) -> Result<Option<Self>> {
        let Parsing { skip_rows, unpivot, explode, .. } = source.parsing;
        let fills_down = source.contract.is_some_and(|contract| contract.columns.iter().any(|c| c.fill_down));
        let edits = source.input.edits();
        if skip_rows.is_empty() && unpivot.is_none() && explode.is_none() && !fills_down && edits.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            columns: Columns::new(source)?,
            is_grid: source.parsing.file_type.is_grid(),
            rows: RowSink::new(source.contract),
            edits: PendingEdits::new(edits),
            values_above: Vec::new(),
            record_numbers: Vec::new(),
            skipped: RowTally::default(),
            source_rows: 0,
            cells_of_record: 0,
            bytes_of_record: 0,
        }))
    }

    /// Replaces `reshaped` with what becomes of the rows of `chunk`. `file_bytes` is how much has been read.
    pub fn reshape(&mut self, chunk: &RowChunk, file_bytes: u64, reshaped: &mut RowChunk) -> Result<()> {
        self.columns.bind_new(chunk.names(), &mut self.rows)?;
        self.rows.start_chunk(std::mem::take(reshaped), "");
        for row in chunk.rows() {
            self.cells_of_record = 0;
            self.bytes_of_record = 0;
            self.add(row)?;
            self.rows.check_expansion(file_bytes)?;
        }

        *reshaped = self.rows.take_chunk();
        reshaped.has_record_numbers = chunk.has_record_numbers;
        reshaped.record_numbers = std::mem::take(&mut self.record_numbers);
        reshaped.seal(chunk.part());
        Ok(())
    }

    fn add(&mut self, row: Row) -> Result<()> {
        let edits = self.edits.take_for(row)?;
        let mut cells = Vec::new();
        for (file_column, kind, text) in row.cells() {
            cells.push(Cell { column: self.columns.of_file_column(file_column), kind, text: text.into() });
        }
        if let Some(fault) = row.fault {
            self.source_rows += 1;
            return self.write_row(row, cells.iter(), Some(fault.to_owned()));
        }

        let list = cells.iter().position(|cell| self.columns.is_exploded(cell.column));
        let Some(list) = list.map(|index| cells.remove(index)) else {
            self.source_rows += u64::from(self.add_flat_row(row, cells, &edits)?);
            return Ok(());
        };

        let mut is_kept = false;
        for item in explode::items(list.kind, &list.text) {
            let mut item_cells = cells.clone();
            let name = self.columns.name(list.column).to_owned();
            let fields = explode::fields(&name, item, &|name| self.columns.is_kept_as_json(name));
            for field in fields {
                let column = self.columns.of_field(field.name, list.column, &mut self.rows)?;
                item_cells.extend(field.value.map(|(kind, text)| Cell { column, kind, text }));
            }
            is_kept |= self.add_flat_row(row, item_cells, &edits)?;
        }
        self.source_rows += u64::from(is_kept);
        Ok(())
    }

    /// Takes a row that has no list left to explode. Returns false if it is skipped.
    fn add_flat_row(&mut self, row: Row, mut cells: Vec<Cell>, edits: &[Edit]) -> Result<bool> {
        let text_in = |column: usize| cells.iter().find(|cell| cell.column == column).map(|cell| &*cell.text);
        if self.columns.skips(text_in) {
            self.skipped.add(row.place.row);
            return Ok(false);
        }
        self.fill_down(&mut cells);
        for edit in edits {
            edits::apply(edit, &mut cells, &mut self.columns, &mut self.rows)?;
        }

        let Some(unpivoted) = self.columns.unpivoted() else {
            self.write_row(row, cells.iter(), None)?;
            return Ok(true);
        };
        let (mut values, others): (Vec<Cell>, Vec<Cell>) =
            cells.into_iter().partition(|cell| unpivoted.columns.binary_search(&cell.column).is_ok());
        values.sort_by_key(|cell| cell.column);

        // A record of JSON or XML has only the columns that it fills, whichever others the file has shown so far.
        let columns =
            if self.is_grid { unpivoted.columns } else { values.iter().map(|cell| cell.column).collect() };
        if columns.is_empty() {
            self.write_row(row, others.iter(), None)?;
        }
        let mut values = values.into_iter().peekable();
        for column in columns {
            let name = self.columns.name(column).to_owned();
            let name = Cell { column: unpivoted.names_to, kind: Kind::Text, text: name.into() };
            let value = values.next_if(|cell| cell.column == column);
            let value = value.map(|cell| Cell { column: unpivoted.values_to, ..cell });
            self.write_row(row, others.iter().chain([&name]).chain(&value), None)?;
        }
        Ok(true)
    }

    fn fill_down(&mut self, cells: &mut Vec<Cell>) {
        cells.retain(|cell| !(self.columns.is_filled_down(cell.column) && cell.text.trim().is_empty()));
        for cell in cells.iter().filter(|cell| self.columns.is_filled_down(cell.column)) {
            self.values_above.retain(|above| above.column != cell.column);
            self.values_above.push(Cell { text: cell.text.to_string().into(), ..*cell });
        }
        for above in &self.values_above {
            if !cells.iter().any(|cell| cell.column == above.column) {
                cells.insert(cells.partition_point(|cell| cell.column < above.column), above.clone());
            }
        }
    }

    fn write_row<'c>(
        &mut self,
        row: Row,
        cells: impl Iterator<Item = &'c Cell<'c>>,
        fault: Option<String>,
    ) -> Result<()> {
        for cell in cells {
            self.rows.push(cell.column, cell.kind, &cell.text);
            self.cells_of_record += 1;
            self.bytes_of_record += cell.text.len();
        }
        if self.cells_of_record > MAX_CELLS_OF_RECORD || self.bytes_of_record > MAX_BYTES_OF_RECORD {
            return Err(too_many_rows(row));
        }
        self.record_numbers.extend(row.place.record);
        self.rows.end_row(row.place.row, fault)
    }

    /// Describes the reshaped table, given the one that was read.
    pub fn finish(self, mut table: Table) -> Result<Table> {
        if table.is_whole {
            self.edits.require_none_left()?;
        }
        let columns = self.columns.of_table(&table.columns, &self.rows);
        for cell in &mut table.totals {
            if let Some(values_to) = self.columns.values_name_for(&cell.column) {
                cell.column = values_to.to_owned();
            }
        }
        self.skipped.report(
            "skipped_rows",
            "Skipped by the dataset's rules (`skip_rows`)",
            &mut table.issues,
        );
        if let Some(name) = self.columns.missing_list(&table.columns) {
            let message = format!("No record has {}, so each gives one row.", quoted(name));
            table.issues.push(Issue::new("nothing_to_explode", message));
        }

        let reshaped = self.rows.finish(table.parsing.clone(), columns, Vec::new())?;
        Ok(Table {
            columns: reshaped.columns,
            rows: reshaped.rows,
            source_rows: self.source_rows,
            skipped_rows: table.skipped_rows + self.skipped.count(),
            ..table
        })
    }
}

#[cold]
fn too_many_rows(row: Row) -> Error {
    let message = format!(
        "The rows that are made of {} have more than {MAX_CELLS_OF_RECORD} cells or {} MiB of text, which is the \
         limit for one record.",
        row.place,
        MAX_BYTES_OF_RECORD >> 20
    );
    Error::unreadable(ErrorKind::OverLimit, Position::Line(row.place.row), message)
}
