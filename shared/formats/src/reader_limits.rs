//! The limits that every reader enforces, and the errors for exceeding them.

use fleet_model::limits;

use crate::error::{Error, ErrorKind, Position};

/// The longest name of a column or of an XML element.
pub const MAX_NAME_BYTES: usize = 2048;

/// How many columns can be given a number, which is Excel's own width. Empty columns, and fields that only
/// group other fields, are numbered too, so this exceeds the limit on a table's columns.
pub const MAX_NUMBERED_COLUMNS: usize = 16_384;

pub fn too_many_columns() -> Error {
    let message = format!("The file has more than {} columns, which is the limit.", limits::COLUMNS);
    Error::unreadable(ErrorKind::OverLimit, Position::WholeFile, message)
}

pub fn record_too_long(line: u64) -> Error {
    let limit = limits::describe(limits::RECORD_BYTES as u64);
    let message =
        format!("The record that starts at line {line} is longer than {limit}, which is the limit.");
    Error::unreadable(ErrorKind::OverLimit, Position::Line(line), message)
}

pub fn nested_too_deep(line: u64) -> Error {
    let message = format!("Line {line} is nested more than {} deep, which is the limit.", limits::NESTING);
    Error::unreadable(ErrorKind::OverLimit, Position::Line(line), message)
}
