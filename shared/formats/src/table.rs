//! What a reader returns, once it has passed on all the rows.

use std::collections::HashMap;
use std::fmt;

use fleet_model::Parsing;
use fleet_model::contract::DataType;
use serde::Serialize;

use crate::chunk::Kind;
use crate::issue::Issue;

/// What is known of a file once all of it has been read.
#[derive(Debug)]
pub struct Table {
    /// The rules by which the file was read, with all that was found of its layout.
    pub parsing: Parsing,
    /// The columns in order, each as the number that its cells carry and its name.
    pub columns: Vec<(usize, String)>,
    /// The types that the file itself gives its columns, by their names. Only Parquet has them.
    pub own_types: HashMap<String, DataType>,
    pub rows: u64,
    /// How many rows of data the file itself has. It differs from `rows` if they were reshaped.
    pub source_rows: u64,
    /// How many rows below the header were left out, besides blank ones.
    pub skipped_rows: u64,
    /// Only a CSV file or a worksheet has a layout.
    pub layout: Option<RowLayout>,
    /// The name of the worksheet, as the workbook spells it.
    pub sheet_name: Option<String>,
    /// The texts of the first rows above the table, without their empty cells.
    pub preamble: Vec<Vec<String>>,
    /// The cells of the total row, if `parsing` has one and so does the file.
    pub totals: Vec<TotalCell>,
    pub issues: Vec<Issue>,
    /// Set if a JSON or XML document has no records and does not look like an empty export either, so that
    /// it may be an error response. The text says what is wrong where the records should be.
    pub missing_records: Option<String>,
    /// This is false if only the head of the file was read. All the other fields then describe that head.
    pub is_whole: bool,
}

/// Which of a grid's rows are what.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct RowLayout {
    pub preamble: Option<RowSpan>,
    pub header: Option<RowSpan>,
    pub data: Option<RowSpan>,
    pub total: Option<RowSpan>,
    pub notes: Option<RowSpan>,
    /// How often the header comes again among the data.
    pub repeated_headers: u64,
    /// Some cell style of the workbook is a zero mask.
    #[serde(skip)]
    pub has_zero_masks: bool,
    /// The row that was read as the header is of the same kinds as the rest, and has at most titles above it.
    #[serde(skip)]
    pub seems_headerless: bool,
}

/// The numbers of the first and the last of some rows, as the sheet or the file counts them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct RowSpan {
    pub first: u64,
    pub last: u64,
}

#[derive(Debug, Clone)]
pub struct TotalCell {
    /// The name of the cell's column, after any reshaping.
    pub column: String,
    pub kind: Kind,
    pub text: String,
}

impl RowLayout {
    /// Returns the parts that the file has, from the top down, each with its name.
    pub fn parts(&self) -> Vec<(&'static str, RowSpan)> {
        let parts = [
            ("preamble", self.preamble),
            ("header", self.header),
            ("data", self.data),
            ("total", self.total),
            ("notes", self.notes),
        ];
        parts.into_iter().filter_map(|(name, span)| Some((name, span?))).collect()
    }
}

impl RowSpan {
    /// Makes `span` end with the row `number`, which comes after all those that it has.
    #[inline]
    pub(crate) fn extend(span: &mut Option<Self>, number: u64) {
        span.get_or_insert(Self { first: number, last: number }).last = number;
    }
}

impl fmt::Display for RowSpan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.first == self.last {
            return write!(f, "row {}", self.first);
        }
        write!(f, "rows {} to {}", self.first, self.last)
    }
}
