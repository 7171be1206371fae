//! The ways in which reading fails: through the file, through an outage, or through a bug in Fleet.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sender must fix the file. The message says where and how.
    #[error("{0}")]
    Unreadable(String),
    /// A disk or a connection failed, which says nothing about the file.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Fleet's own code went wrong. The message holds no cell's value.
    #[error("{0}")]
    Fault(String),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn unreadable<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Unreadable(message.into()))
}
