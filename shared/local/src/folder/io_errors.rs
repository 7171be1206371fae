//! Turns the file system's errors into Fleet's, with the path that each concerns.

use std::io::{self, ErrorKind};
use std::path::Path;

use fleet_store::{Error, Result};

/// Returns a function, for `map_err`, that describes an error as an outage at `path`.
pub fn outage_at(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::Outage(format!("{}: {error}", path.display()))
}

/// Returns `None` if the error means that no file is at `path`, or that none can be.
pub fn unless_missing<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Ok(None),
            _ => Err(outage_at(path)(error)),
        },
    }
}
