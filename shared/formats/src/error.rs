//! The ways in which reading fails: through the file, through an outage, or through a bug in Fleet.

use std::{fmt, io};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sender must fix the file.
    #[error("{0}")]
    Unreadable(Unreadable),
    /// A disk or a connection failed, which says nothing about the file.
    #[error(transparent)]
    Io(io::Error),
    /// Fleet's own code went wrong. The message holds no cell's value.
    #[error("{0}")]
    Fault(String),
}

/// What is wrong with a file, and where. Code decides by `kind` and `position`, never by `message`.
#[derive(Debug, Clone, PartialEq)]
pub struct Unreadable {
    pub kind: ErrorKind,
    pub position: Position,
    /// The whole explanation for the sender, which says where the problem is and how to fix it.
    pub message: String,
}

/// Why a file cannot be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The text breaks the grammar of its format, or ends too soon.
    Syntax,
    /// The bytes are not text in the declared encoding, or that encoding is not known.
    Encoding,
    /// A binary container, such as a workbook, is corrupt.
    Damaged,
    /// The file uses something that Fleet does not read, such as encryption or a DTD entity.
    Unsupported,
    /// The file, or a part of it, exceeds one of Fleet's limits.
    OverLimit,
    /// The file lacks what was to be read, such as the sheet or the records.
    NotFound,
    /// The file can be read in more than one way, and the sender must say which is meant.
    Ambiguous,
    /// The file is not what it was declared to be, such as in its type or its delimiter.
    Mismatch,
    /// The file made a parser panic.
    ReaderPanic,
}

/// Where in a file a problem is. For a limit on the whole file, it is where the limit was passed.
///
/// Lines, rows, columns and fields are counted from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Position {
    /// The problem has no one place.
    WholeFile,
    /// A line of a text file.
    Line(u64),
    /// A row of a worksheet.
    Row(u64),
    /// A cell of a worksheet. Column 1 is column A.
    Cell { row: u64, column: usize },
    /// A field of the CSV record that starts on `line`.
    Field { line: u64, field: usize },
    /// A byte on `line` of a text file. `offset` is how many bytes of the file come before it, once the
    /// file is decoded to UTF-8 and without its byte order mark.
    Byte { line: u64, offset: u64 },
}

impl Error {
    /// Returns the error for a file that the sender must fix.
    pub fn unreadable(kind: ErrorKind, position: Position, message: impl Into<String>) -> Error {
        Error::Unreadable(Unreadable { kind, position, message: message.into() })
    }

    /// Returns the fault for a panic in Fleet's own code. The panic's message may quote a cell, so it is left out
    /// here and goes only to the log.
    pub(crate) fn panicked() -> Error {
        Error::Fault("Fleet panicked while it worked on the rows; its log says where".into())
    }

    /// Blames a parser's panic on the file, because the same bytes would cause it again.
    pub(crate) fn reader_panicked() -> Error {
        let message = "The file is damaged in a way that stopped the reader.";
        Error::unreadable(ErrorKind::ReaderPanic, Position::WholeFile, message)
    }

    /// Gives the error `position`, unless it has one that is at least as exact.
    ///
    /// The code that finds a problem often knows less about its place than its caller does.
    #[cold]
    pub(crate) fn narrowed_to(mut self, position: Position) -> Error {
        if let Error::Unreadable(problem) = &mut self
            && position.exactness() > problem.position.exactness()
        {
            problem.position = position;
        }
        self
    }
}

/// A stream that inflates a file can only fail with an I/O error, so it wraps what is wrong with the file in one.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(Self::Io)
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) => error,
            other => Self::other(other),
        }
    }
}

impl Position {
    /// A row outranks a line, because one line of a worksheet's XML may hold every row.
    fn exactness(self) -> u8 {
        match self {
            Self::WholeFile => 0,
            Self::Line(_) => 1,
            Self::Row(_) => 2,
            Self::Cell { .. } | Self::Field { .. } | Self::Byte { .. } => 3,
        }
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_is_replaced_only_by_a_more_exact_one() {
        let cell = Position::Cell { row: 2, column: 3 };
        let cases = [
            (Position::WholeFile, Position::Line(4), Position::Line(4)),
            (Position::Line(1), Position::Line(4), Position::Line(1)),
            (Position::Line(1), Position::Row(2), Position::Row(2)),
            (cell, Position::Row(2), cell),
        ];
        for (own, offered, expected) in cases {
            let error = Error::unreadable(ErrorKind::Syntax, own, "Fix it.").narrowed_to(offered);
            assert_eq!(error.to_string(), "Fix it.");
            assert!(matches!(error, Error::Unreadable(problem) if problem.position == expected), "{own:?}");
        }
    }
}
