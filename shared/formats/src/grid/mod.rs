//! Finds the table in the rows of a CSV file or a worksheet: its header, its edges, and what lies around it.
//!
//! The first rows that are not blank are held back until there are enough to decide the layout. Then the
//! titles and the header are taken off, and the other held rows pass through `end_row` like all that follow.

mod head;
mod header;
mod kind;
mod layout;
mod titles;

use std::ops::Range;

use fleet_model::structure::Binding;
use fleet_model::{Parsing, limits};

use crate::error::{Error, ErrorKind, Result};
use crate::issue::{Issue, RowTally};
use crate::reader_limits::record_too_long;
use crate::row_sink::RowSink;
use crate::source::SourceFile;
use crate::table::Table;
pub use head::MalformedField;
use head::{HeadCell, HeadRow};
pub use kind::GridKind;
use layout::Layout;
pub use layout::is_generated_name;

/// How many rows are held back to find the header.
const MAX_HEAD_ROWS: usize = 30;

/// A row whose first value is one of these looks like a total.
const TOTAL_LABELS: [&str; 10] =
    ["total", "totals", "grand total", "subtotal", "sum", "summe", "gesamt", "totaal", "totale", "totalt"];
const MAX_TOTAL_LABEL_BYTES: usize = "grand total".len();

/// A file is taken to have a header, unless earlier files were declared to have none.
pub fn guess_has_header(usual: Option<&Parsing>) -> bool {
    usual.and_then(|usual| usual.has_header).unwrap_or(true)
}

pub struct Grid<'a> {
    /// The reader pushes a row's cells here, and then calls `Grid::end_row`.
    pub rows: RowSink,
    kind: GridKind,
    source: SourceFile<'a>,
    /// The rows that are held back while `layout` is undecided.
    head: Vec<HeadRow>,
    head_bytes: usize,
    layout: Option<Layout>,
    issues: Vec<Issue>,
    blank_rows: RowTally,
    total_rows: RowTally,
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
            issues: Vec::new(),
            blank_rows: RowTally::default(),
            total_rows: RowTally::default(),
        }
    }

    pub fn has_layout(&self) -> bool {
        self.layout.is_some()
    }

    /// Returns a grid with the same layout and columns, which has counted no rows.
    pub fn fork(&self) -> Self {
        Self { rows: self.rows.fork(), layout: self.layout.clone(), ..Self::new(self.kind, self.source) }
    }

    /// Takes over what a fork has counted in the rows that follow this grid's.
    pub fn take_counts(&mut self, fork: &mut Self) {
        self.blank_rows.append(std::mem::take(&mut fork.blank_rows));
        self.total_rows.append(std::mem::take(&mut fork.total_rows));
    }

    /// Ends the row whose cells were just pushed. `fields` counts a CSV record's fields, empty ones included.
    /// A worksheet's rows have no such count.
    #[inline]
    pub fn end_row(
        &mut self,
        number: u64,
        fields: Option<usize>,
        malformed: Option<MalformedField>,
    ) -> Result<()> {
        let row = self.rows.open_row();
        if row.cells().all(|(_, _, text)| is_blank(text)) {
            self.blank_rows.add(number);
            self.rows.discard_open_row();
            return Ok(());
        }
        let Some(layout) = &self.layout else {
            return self.hold_back(number, fields, malformed);
        };

        if let Some((_, _, first_value)) = row.cells().next()
            && is_total_label(first_value)
        {
            self.total_rows.add(number);
        }

        let last_column = row.last_column().unwrap_or(0);
        let fault = match malformed {
            Some(field) => Some(field.problem),
            None => layout.width_fault(last_column, fields, self.kind),
        };
        self.add_columns_up_to(last_column + 1, number)?;

        self.rows.end_row(number, fault).map_err(|error| error.narrowed_to(self.kind.row_position(number)))
    }

    /// Moves the open row into the head, and decides the layout once the head is full.
    fn hold_back(
        &mut self,
        number: u64,
        fields: Option<usize>,
        malformed: Option<MalformedField>,
    ) -> Result<()> {
        let row_bytes: usize = self.rows.open_row().cells().map(|(_, _, text)| text.len()).sum();
        if row_bytes > limits::RECORD_BYTES {
            return Err(record_too_long(number).narrowed_to(self.kind.row_position(number)));
        }

        let mut cells = Vec::new();
        for (column, kind, text) in self.rows.open_row().cells() {
            cells.push(HeadCell { column, kind, text: text.to_owned() });
        }
        self.head.push(HeadRow { number, fields, cells, malformed });
        self.head_bytes += row_bytes;
        self.rows.discard_open_row();

        if self.head.len() == MAX_HEAD_ROWS || self.head_bytes > limits::RECORD_BYTES {
            self.decide_layout()?;
        }
        Ok(())
    }

    /// Decides where the table starts, and passes on the rows that were held back until then.
    fn decide_layout(&mut self) -> Result<()> {
        let mut table_rows = std::mem::take(&mut self.head);
        self.skip_titles(&mut table_rows);

        if !self.source.has_header() {
            self.layout = Some(Layout::without_header(&table_rows, self.source.contract));
        } else if table_rows.is_empty() {
            self.layout = Some(Layout::with_header(Vec::new(), None, self.source.contract));
        } else {
            let header_row = table_rows.remove(0);
            self.read_header(&header_row)?;
        }

        for row in table_rows {
            for cell in &row.cells {
                self.rows.push(cell.column, cell.kind, &cell.text);
            }
            self.end_row(row.number, row.fields, row.malformed)?;
        }
        Ok(())
    }

    fn skip_titles(&mut self, head: &mut Vec<HeadRow>) {
        let title_count = titles::count(head, self.source);
        let mut title_rows = RowTally::default();
        for title in head.drain(..title_count) {
            title_rows.add(title.number);
        }
        title_rows.report("title_rows", "Skipped a title above the table", &mut self.issues);
    }

    fn read_header(&mut self, row: &HeadRow) -> Result<()> {
        if let Some(field) = &row.malformed {
            let message = format!("The header in row {} is malformed: {}.", row.number, field.problem);
            let position = self.kind.cell_position(row.number, field.column);
            return Err(Error::unreadable(ErrorKind::Syntax, position, message));
        }

        let names = header::column_names(row, &mut self.issues);
        let column_count = names.len();
        self.layout = Some(Layout::with_header(names, row.fields, self.source.contract));
        self.add_columns_up_to(column_count, row.number)
    }

    /// Makes sure that the first `count` columns have been added. `row` is the row that needs them.
    #[inline]
    fn add_columns_up_to(&mut self, count: usize, row: u64) -> Result<()> {
        let Some(layout) = &self.layout else {
            return Ok(());
        };
        for column in self.rows.names().len()..count {
            let name = layout.column_name(column, layout.margin);
            if let Err(error) = self.rows.add_column(name) {
                return Err(error.narrowed_to(self.kind.cell_position(row, column)));
            }
        }
        Ok(())
    }

    /// Passes on any rows that are still held back. The reader calls this after the last row.
    pub fn end(&mut self) -> Result<()> {
        if self.layout.is_none() {
            self.decide_layout()?;
        }
        Ok(())
    }

    /// Describes the table that was read. The grid's own issues follow the reader's `issues`.
    pub fn finish(mut self, mut issues: Vec<Issue>) -> Result<Table> {
        let Some(layout) = self.layout.take() else {
            return Err(Error::Fault("a grid was finished before its layout was decided".into()));
        };

        let is_empty = layout.header.is_empty() && self.rows.row_count() == 0;
        let span = if is_empty { 0..0 } else { self.column_span(&layout) };

        issues.append(&mut self.issues);
        self.blank_rows.report("blank_rows", "Skipped blank rows", &mut issues);
        self.total_rows.report("totals_row", "Read as data, though it looks like a total", &mut issues);

        // Every worksheet has empty columns to the right of its table, so there only those on the left count.
        let mut unused = span.start;
        if self.kind == GridKind::Delimited && !is_empty {
            unused += layout.width - span.end;
        }
        if unused > 0 {
            let message = format!("Skipped {unused} unnamed, empty column(s) at the table's edges.");
            issues.push(Issue::new("empty_columns", message));
        }

        let margin = if self.source.contract.is_some() { layout.margin } else { span.start };
        let mut parsing = self.source.parsing.clone();
        parsing.left_margin = if margin > 0 && layout.header.is_empty() { Some(margin) } else { None };

        let columns = span.map(|column| (column, layout.column_name(column, margin))).collect();
        self.rows.finish(parsing, columns, issues)
    }

    /// Returns the columns from the first to the last that has a name, a value, or a place in the contract.
    fn column_span(&self, layout: &Layout) -> Range<usize> {
        let binding = self.source.contract.map(Binding::of);
        let contract_end = self.source.contract.map_or(0, |contract| layout.margin + contract.columns.len());
        let added_columns = self.rows.names().len();
        let end = layout.width.min(added_columns.max(contract_end));

        let mut used = Vec::new();
        for column in 0..end {
            let has_values = column < added_columns && self.rows.is_filled(column);
            if layout.header_name(column).is_some() || has_values || layout.is_bound(column, binding.as_ref())
            {
                used.push(column);
            }
        }
        match (used.first(), used.last()) {
            (Some(&first), Some(&last)) => first..last + 1,
            _ => 0..0,
        }
    }
}

/// Old exports end with Ctrl-Z, and hand edits leave a few spaces on a line. Neither is a value.
#[inline]
fn is_blank(text: &str) -> bool {
    const CTRL_Z: u8 = 0x1a;
    text.bytes().all(|byte| matches!(byte, b' ' | b'\t' | CTRL_Z))
}

#[inline]
fn is_total_label(text: &str) -> bool {
    let label = text.trim_end_matches([':', ' ']);
    label.len() <= MAX_TOTAL_LABEL_BYTES && TOTAL_LABELS.iter().any(|word| word.eq_ignore_ascii_case(label))
}
