//! Holds back the rows that would be the table's total and its notes, if no record followed them.

use fleet_model::limits;

use super::head::HeldRow;
use super::layout::Layout;
use super::notes::{self, Likeness};

/// More rows than this are no notes, and are read as data.
const MAX_TAIL_ROWS: usize = 300;
const MAX_SPARSE_ROWS_PER_NOTE: usize = 2;

#[derive(Default)]
pub struct Tail {
    total: Option<HeldRow>,
    notes: Vec<HeldRow>,
    bytes: usize,
    /// How many of `notes` are more than sparse rows.
    clear_notes: usize,
    has_marked_note: bool,
}

/// What the held rows are, now that the file has ended.
pub struct Ending {
    pub records: Vec<HeldRow>,
    pub total: Option<HeldRow>,
    pub notes: Vec<HeldRow>,
}

impl Tail {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.total.is_none() && self.notes.is_empty()
    }

    /// Takes the next row, and returns the rows that have thereby proved to be records, in order.
    pub fn offer(&mut self, row: HeldRow, is_total: bool, layout: &Layout) -> Vec<HeldRow> {
        if is_total {
            let records = self.release();
            self.total = Some(row);
            return records;
        }

        let likeness = self.likeness_of(&row, layout);
        let least = if row.follows_blank || !self.is_empty() { Likeness::Sparse } else { Likeness::Marked };
        self.bytes += row.bytes();
        if likeness < least || self.notes.len() == MAX_TAIL_ROWS || self.bytes > limits::RECORD_BYTES {
            let mut records = self.release();
            records.push(row);
            return records;
        }
        self.clear_notes += usize::from(likeness >= Likeness::Note);
        self.has_marked_note |= likeness == Likeness::Marked;
        self.notes.push(row);
        Vec::new()
    }

    /// Some rows are notes only for what stands above them.
    fn likeness_of(&self, row: &HeldRow, layout: &Layout) -> Likeness {
        if self.total.is_some() && layout.is_skipped(row) {
            return Likeness::Note;
        }
        if !layout.skips_notes {
            return Likeness::Record;
        }
        if self.has_marked_note && notes::is_short_pair(row, &layout.body, layout.named_width()) {
            return Likeness::Note;
        }
        notes::likeness(row, &layout.body, layout.named_width())
    }

    fn release(&mut self) -> Vec<HeldRow> {
        let Self { total, notes, .. } = std::mem::take(self);
        total.into_iter().chain(notes).collect()
    }

    pub fn end(mut self) -> Ending {
        // A heading or an address may stand among notes, but one note does not make notes of many sparse records.
        let signs = self.clear_notes + usize::from(self.total.is_some());
        if self.notes.len() - self.clear_notes <= signs * MAX_SPARSE_ROWS_PER_NOTE {
            return Ending { records: Vec::new(), total: self.total, notes: self.notes };
        }
        Ending { records: self.release(), total: None, notes: Vec::new() }
    }
}
