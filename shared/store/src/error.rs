//! Failures that are not a sender's fault. A sender's mistake is an outcome, never an error.

use std::io;

use fleet_model::Refusal;

#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    /// A service failed or another writer got in the way, and a retry may help.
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
    /// The name by which the state machine decides whether to retry the stage.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Outage(_) => "Fleet.Outage",
            Self::Fault(_) | Self::Invalid(_) => "Fleet.Fault",
        }
    }
}

/// An [`Error`] that was wrapped to pass through a `Read` or a `Write` comes out as it went in. Any other failure
/// of I/O is an outage.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.downcast::<Self>() {
            Ok(wrapped) => wrapped,
            Err(other) => Self::Outage(other.to_string()),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// This conversion is for a file that Fleet wrote itself, so an unreadable one is a fault. A sender's file goes
/// through [`read_or_refuse`] instead.
impl From<fleet_formats::Error> for Error {
    fn from(error: fleet_formats::Error) -> Self {
        match error {
            fleet_formats::Error::Io(error) => error.into(),
            fleet_formats::Error::Fault(fault) => Self::Fault(fault),
            fleet_formats::Error::Unreadable(problem) => Self::Fault(problem.to_string()),
        }
    }
}

/// Sorts the result of reading a sender's file: an unreadable file is a refusal, and any other failure is an error.
pub fn read_or_refuse<T>(result: fleet_formats::Result<T>) -> Result<std::result::Result<T, Refusal>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(fleet_formats::Error::Unreadable(problem)) => Ok(Err(Refusal::unreadable(&problem.to_string()))),
        Err(other) => Err(other.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_io_error_is_an_outage_unless_it_wraps_a_fault() {
        let cases = [
            (io::Error::other("broken"), "Fleet.Outage"),
            (io::Error::from(Error::Outage("broken".into())), "Fleet.Outage"),
            (io::Error::from(Error::Fault("broken".into())), "Fleet.Fault"),
        ];
        for (io_error, name) in cases {
            let error = Error::from(io_error);
            assert_eq!(error.name(), name);
            assert_eq!(error.to_string(), "broken");
        }
    }
}
