//! The two ways in which reading fails: the file's fault, and ours.

use std::io;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The sender must fix the file. The message says where and how.
    #[error("{0}")]
    Unreadable(String),
    /// A disk or a connection failed, which says nothing about the file.
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

pub fn unreadable<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Unreadable(message.into()))
}
