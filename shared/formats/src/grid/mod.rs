//! Finds the table in the rows of a CSV file or a worksheet: its header, its edges, and what lies around it.
//!
//! The first rows that are not blank are held back until there are enough to `settle` the layout. Then the preamble
//! and the header are taken off, and the other held rows go the way of all that follow. A row that may be the total
//! or a note waits in the `tail`, until a record or the end of the file shows what it is.
//!
//! Invariant: each row is passed on, or is in the `account` with the reason why not.

mod account;
mod body;
mod class;
mod guess;
mod head;
mod header;
mod kind;
mod layout;
mod locate;
mod notes;
mod settle;
mod suspect;
mod tail;
mod titles;

use std::sync::Arc;

use fleet_model::parsing::SuspectRows;
use fleet_model::{Parsing, limits};

use crate::error::{Error, Result};
use crate::issue::Issue;
use crate::reader_limits::record_too_long;
use crate::row_sink::{ColumnCounts, RowSink};
use crate::source::SourceFile;
use crate::table::{RowLayout, RowSpan, Table, TotalCell};
use account::Account;
pub use class::Class;
use head::HeldRow;
pub use head::{MalformedField, RowForm};
pub use header::{distinct_names, is_generated_name};
pub use kind::GridKind;
use layout::Layout;
use tail::Tail;

/// How many rows are held back to find the header.
const MAX_HEAD_ROWS: usize = 100;
/// A header that is expected in a given row is settled only once this many rows below it are held.
const MIN_ROWS_BELOW_HEADER: usize = 10;

/// A file is taken to have a header, unless earlier files were declared to have none.
pub fn usual_has_header(usual: Option<&Parsing>) -> bool {
    usual.and_then(|usual| usual.has_header).unwrap_or(true)
}

pub struct Grid<'a> {
    /// The reader pushes a row's cells here, and then calls `Grid::end_row`.
    pub rows: RowSink,
    kind: GridKind,
    source: SourceFile<'a>,
    /// The rows that are held back while `layout` is undecided.
    head: Vec<HeldRow>,
    head_bytes: usize,
    layout: Option<Arc<Layout>>,
    tail: Tail,
    follows_blank: bool,
    totals: Vec<TotalCell>,
    issues: Vec<Issue>,
    account: Account,
}

/// All that decides how a grid with a settled layout takes its next row.
#[derive(PartialEq)]
pub struct GridState {
    columns: ColumnCounts,
    follows_blank: bool,
}

impl<'a> Grid<'a> {
    pub fn new(kind: GridKind, source: SourceFile<'a>) -> Self {
        Self {
            rows: RowSink::new(source.contract),
            kind,
            source,
            head: Vec::new(),
            head_bytes: 0,
            layout: None,
            tail: Tail::default(),
            follows_blank: false,
            totals: Vec::new(),
            issues: Vec::new(),
            account: Account::default(),
        }
    }

    /// Returns `None` while any row is held back.
    pub fn state(&self) -> Option<GridState> {
        if self.layout.is_none() || !self.tail.is_empty() {
            return None;
        }
        Some(GridState { columns: self.rows.column_counts(), follows_blank: self.follows_blank })
    }

    /// Returns a grid in the same state, which has counted no rows.
    pub fn fork(&self) -> Self {
        Self {
            rows: self.rows.fork(),
            layout: self.layout.clone(),
            follows_blank: self.follows_blank,
            ..Self::new(self.kind, self.source)
        }
    }

    /// Takes over what a fork has counted in the rows that follow this grid's.
    pub fn take_counts(&mut self, fork: &mut Self) {
        self.account.append(std::mem::take(&mut fork.account));
    }

    /// Tells the grid that the next row has blank ones above it, which a worksheet does not store.
    pub fn note_gap(&mut self) {
        self.follows_blank = true;
    }

    /// Ends the row whose cells were just pushed.
    #[inline]
    pub fn end_row(&mut self, number: u64, form: RowForm) -> Result<()> {
        if self.rows.open_row().cells().all(|(_, _, text)| is_blank(text)) {
            self.account.blank.add(number);
            self.rows.discard_open_row();
            self.follows_blank = true;
            return Ok(());
        }
        let follows_blank = std::mem::take(&mut self.follows_blank);
        self.place_row(number, follows_blank, form)
    }

    /// Holds the open row back, skips it, or passes it on.
    #[inline]
    fn place_row(&mut self, number: u64, follows_blank: bool, form: RowForm) -> Result<()> {
        let Some(layout) = &self.layout else {
            let row = self.take_open_row(number, follows_blank, form)?;
            return self.hold_in_head(row);
        };

        let row = self.rows.open_row();
        if layout.repeats_header(row) {
            self.account.repeated_header.add(number);
            self.rows.discard_open_row();
            return Ok(());
        }
        let is_total = form.malformed.is_none() && layout.is_total(row);
        if !is_total && self.tail.is_empty() && !layout.may_start_notes(row, follows_blank) {
            return self.pass_on(number, form);
        }

        let layout = Arc::clone(layout);
        let row = self.take_open_row(number, follows_blank, form)?;
        let records = self.tail.offer(row, is_total, &layout);
        self.pass_on_held(records)
    }

    fn take_open_row(&mut self, number: u64, follows_blank: bool, form: RowForm) -> Result<HeldRow> {
        let row = HeldRow::new(self.rows.open_row(), number, follows_blank, form);
        self.rows.discard_open_row();
        if row.bytes() > limits::RECORD_BYTES {
            return Err(record_too_long(number).narrowed_to(self.kind.row_position(number)));
        }
        Ok(row)
    }

    fn reopen(&mut self, row: &HeldRow) {
        for cell in &row.cells {
            self.rows.push(cell.column, cell.kind, &cell.text);
        }
    }

    fn pass_on_held(&mut self, records: Vec<HeldRow>) -> Result<()> {
        for row in records {
            self.reopen(&row);
            self.pass_on(row.number, row.form)?;
        }
        Ok(())
    }

    /// Ends the open row as a row of the table, which is a bad one if it does not fit.
    #[inline]
    fn pass_on(&mut self, number: u64, form: RowForm) -> Result<()> {
        let Some(layout) = &self.layout else { return Err(unsettled()) };
        let row = self.rows.open_row();
        let last_column = row.last_column().unwrap_or(0);
        let mut fault = match form.malformed {
            Some(field) => Some(field.problem),
            None => layout.width_fault(last_column, form.fields, self.kind),
        };

        if let Some(fields) = form.fields
            && (fields > layout.usual_fields || form.has_loose_quote)
            && fault.is_none()
            && let Some(sign) = suspect::sign(row, fields, layout.usual_fields)
        {
            match self.source.parsing.suspect_rows {
                Some(SuspectRows::Reject) => fault = Some(format!("{sign} (`suspect_rows` can allow that)")),
                Some(SuspectRows::Allow) => {}
                None => self.account.suspect.add(number),
            }
        }

        RowSpan::extend(&mut self.account.layout.data, number);
        self.add_columns_up_to(last_column + 1, number)?;
        self.rows.end_row(number, fault).map_err(|error| error.narrowed_to(self.kind.row_position(number)))
    }

    /// Adds a row to the head, and settles the layout once the head is full.
    fn hold_in_head(&mut self, row: HeldRow) -> Result<()> {
        self.head_bytes += row.bytes();
        self.head.push(row);
        if self.head.len() < MAX_HEAD_ROWS && self.head_bytes <= limits::RECORD_BYTES {
            return Ok(());
        }

        // A preamble may be longer than the head, if the header's row is given.
        let expected_row = self.source.parsing.header_row.unwrap_or(0);
        let above = self.head.partition_point(|row| row.number < expected_row);
        let is_header_to_come = above > 0 && self.head.len() - above < MIN_ROWS_BELOW_HEADER;
        if !is_header_to_come || locate::by_names(&self.head, self.source)?.is_some() {
            return self.settle();
        }
        for row in self.head.drain(..above) {
            self.account.add_to_preamble(&row);
            self.head_bytes -= row.bytes();
        }
        Ok(())
    }

    /// Decides where the table starts, and takes the rows that were held back until then.
    fn settle(&mut self) -> Result<()> {
        let settled = settle::settle(std::mem::take(&mut self.head), self.kind, self.source)?;
        for row in &settled.preamble {
            self.account.add_to_preamble(row);
        }
        for row in &settled.header {
            RowSpan::extend(&mut self.account.layout.header, row.number);
        }
        self.account.layout.seems_headerless = settled.seems_headerless;
        self.account.preamble.report("title_rows", "Skipped a title above the table", &mut self.issues);
        self.issues.extend(settled.issues);

        let named_columns = settled.layout.header.len();
        self.layout = Some(Arc::new(settled.layout));
        self.add_columns_up_to(named_columns, settled.header.first().map_or(0, |row| row.number))?;
        for row in settled.rest {
            self.reopen(&row);
            self.place_row(row.number, row.follows_blank, row.form)?;
        }
        Ok(())
    }

    /// Makes sure that the first `count` columns have been added. `row` is the row that needs them.
    #[inline]
    fn add_columns_up_to(&mut self, count: usize, row: u64) -> Result<()> {
        let Some(layout) = &self.layout else { return Err(unsettled()) };
        for column in self.rows.names().len()..count {
            let name = layout.column_name(column, layout.margin);
            if let Err(error) = self.rows.add_column(name) {
                return Err(error.narrowed_to(self.kind.cell_position(row, column)));
            }
        }
        Ok(())
    }

    /// Takes the rows that are still held back. The reader calls this after the last row.
    pub fn end(&mut self) -> Result<()> {
        if self.layout.is_none() {
            self.settle()?;
        }
        let ending = std::mem::take(&mut self.tail).end();
        self.pass_on_held(ending.records)?;
        for row in ending.notes {
            self.account.add_note(row.number);
        }

        let Some(layout) = &self.layout else { return Err(unsettled()) };
        if let Some(row) = ending.total {
            RowSpan::extend(&mut self.account.layout.total, row.number);
            for cell in row.cells {
                let column = layout.column_name(cell.column, layout.margin);
                self.totals.push(TotalCell { column, kind: cell.kind, text: cell.text });
            }
        }
        Ok(())
    }

    /// Describes the table that was read. The grid's own issues follow the reader's `issues`.
    pub fn finish(mut self, mut issues: Vec<Issue>) -> Result<Table> {
        let Some(layout) = self.layout.take() else { return Err(unsettled()) };
        let contract = self.source.contract;
        let is_empty = layout.header.is_empty() && self.rows.row_count() == 0;
        let span = if is_empty { 0..0 } else { layout.used_columns(&self.rows, contract) };

        issues.append(&mut self.issues);
        self.account.report(&mut issues);

        // Every worksheet has empty columns to the right of its table, so there only those on the left count.
        let mut unused = span.start;
        if self.kind == GridKind::Delimited && !is_empty {
            unused += layout.width - span.end;
        }
        if unused > 0 {
            let message = format!("Skipped {unused} unnamed, empty column(s) at the table's edges.");
            issues.push(Issue::new("empty_columns", message));
        }

        let margin = if contract.is_some() { layout.margin } else { span.start };
        let mut parsing = self.source.parsing.clone();
        parsing.left_margin = if margin > 0 && layout.header.is_empty() { Some(margin) } else { None };
        if contract.is_none() {
            let rows = &self.account.layout;
            parsing.header_row = rows.preamble.and(rows.header).map(|header| header.first);
            parsing.header_rows = Some(layout.header_height).filter(|&height| height > 1);
        }

        let columns = span.map(|column| (column, layout.column_name(column, margin))).collect();
        Ok(Table {
            skipped_rows: self.account.skipped_rows(),
            layout: Some(RowLayout {
                repeated_headers: self.account.repeated_header.count(),
                ..self.account.layout
            }),
            preamble: self.account.preamble_texts,
            totals: self.totals,
            ..self.rows.finish(parsing, columns, issues)?
        })
    }
}

#[cold]
fn unsettled() -> Error {
    Error::Fault("a grid's rows were used before its layout was settled".into())
}

/// Old exports end with Ctrl-Z, and hand edits leave a few spaces on a line. Neither is a value.
#[inline]
fn is_blank(text: &str) -> bool {
    const CTRL_Z: u8 = 0x1a;
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | CTRL_Z))
}
