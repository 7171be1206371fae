//! The errors of a workbook, and how those of the ZIP and XML readers beneath it become such errors.

use std::fmt::Display;
use std::io;

use crate::error::{Error, ErrorKind, Position, Result};

pub fn damaged(problem: impl Display) -> Error {
    let message = format!("The workbook is damaged: {problem}. Open it in Excel and save it again as .xlsx.");
    Error::unreadable(ErrorKind::Damaged, Position::WholeFile, message)
}

pub fn has_password() -> Error {
    let message = "The workbook is encrypted with a password. Save it without one.";
    Error::unreadable(ErrorKind::Unsupported, Position::WholeFile, message)
}

/// Refuses one of the workbook's lists, such as that of its sheets, if it is too long to be held in memory.
pub fn check_count(count: usize, max_count: usize, what: &str) -> Result<()> {
    if count > max_count {
        let message = format!("The workbook has more than {max_count} {what}, which is the limit.");
        return Err(Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message));
    }
    Ok(())
}

/// Places an error that arose while a row was being read.
#[cold]
pub fn in_row(error: Error, row: u64) -> Error {
    match &error {
        // Text is decoded well ahead of the parser, so invalid bytes may belong to a later row.
        Error::Unreadable(problem) if problem.kind == ErrorKind::Encoding => error,
        _ => error.narrowed_to(Position::Row(row)),
    }
}

/// Restates an error from within a workbook in terms of the file that the sender knows.
pub fn as_workbook_error(error: Error) -> Error {
    match error {
        Error::Io(error) if comes_from_content(&error) => damaged(error),
        Error::Unreadable(mut problem) => {
            // The sender did not write the workbook's XML, so a mistake in it is damage.
            if matches!(problem.kind, ErrorKind::Syntax | ErrorKind::Encoding) {
                problem.kind = ErrorKind::Damaged;
            }
            // A line or a byte of one of the parts is no place in the file.
            if matches!(problem.position, Position::Line(_) | Position::Byte { .. }) {
                problem.position = Position::WholeFile;
            }
            Error::Unreadable(problem)
        }
        other => other,
    }
}

/// The workbook is a local file, so an I/O error that the system did not raise comes from its content. The one
/// exception is the broken pipe of a pass whose workers have stopped.
fn comes_from_content(error: &io::Error) -> bool {
    error.raw_os_error().is_none() && error.kind() != io::ErrorKind::BrokenPipe
}
