//! Writes CSV in which a customer's text stays text when a spreadsheet opens it.

use std::io::{self, Write};

use crate::terminal;

/// A spreadsheet takes a cell that begins with one of these for a formula.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

pub struct CsvFile<W: Write> {
    writer: csv::Writer<W>,
    is_verbatim: bool,
    guarded_cells: u64,
}

impl<W: Write> CsvFile<W> {
    /// Unless the file is verbatim, a cell that would be run as a formula gets an apostrophe before it.
    pub fn new(out: W, is_verbatim: bool) -> Self {
        Self { writer: csv::Writer::from_writer(out), is_verbatim, guarded_cells: 0 }
    }

    pub fn write_row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        for cell in cells {
            let text = cell.as_ref();
            if !self.is_verbatim && is_formula(text) {
                self.guarded_cells += 1;
                self.writer.write_field(format!("'{text}")).map_err(io_error)?;
            } else {
                self.writer.write_field(text).map_err(io_error)?;
            }
        }
        self.writer.write_record(None::<&[u8]>).map_err(io_error)
    }

    /// Writes what is still buffered, and tells the user of any cells that were changed.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()?;
        if self.guarded_cells > 0 {
            terminal::warn(&format!(
                "note: An apostrophe was put before {} that a spreadsheet would run as a formula. --verbatim leaves it out.",
                terminal::count(self.guarded_cells, "cell")
            ));
        }
        Ok(())
    }
}

fn is_formula(text: &str) -> bool {
    text.starts_with(FORMULA_STARTS) && !text.parse::<f64>().is_ok_and(f64::is_finite)
}

/// The library's own conversion would hide the kind of a failed write.
fn io_error(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}
