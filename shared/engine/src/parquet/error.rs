//! Turns the Parquet library's errors into Fleet's.

use std::io;

use fleet_formats::Error;
use parquet::errors::ParquetError;

/// Reports a failure of Parquet or Arrow as an I/O error, since it says nothing about the sender's file.
pub fn io_error(error: impl Into<ParquetError>) -> Error {
    let error: ParquetError = error.into();
    Error::Io(io::Error::other(error))
}
