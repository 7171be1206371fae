//! Failures that are not a sender's fault. A sender's mistake is an outcome, never an error.

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A retry may cure it.
    #[error("{0}")]
    Outage(String),
    /// Something is wrong in Fleet's own data or set-up, and a retry will not help.
    #[error("{0}")]
    Fault(String),
    /// An operator asked for something that cannot be done. Nothing was changed.
    #[error("{0}")]
    Invalid(String),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The name that the state machine's retries match.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Outage(_) => "Fleet.Outage",
            Self::Fault(_) | Self::Invalid(_) => "Fleet.Fault",
        }
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Outage(error.to_string()))
    }
}

impl From<Error> for std::io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}
