//! Says why the warehouse's work stopped, and sorts the causes into failed statements and errors.

use fleet_etl::{Failure, Progress, Rows};
use fleet_store::{Error, Result};
use rusqlite::ErrorCode;

/// Why a query failed or a transaction was rolled back.
pub enum StepError {
    Sqlite(rusqlite::Error),
    /// One of Fleet's own errors, as from the bucket. It goes to the caller unchanged.
    Fleet(Error),
}

pub type StepResult<T> = std::result::Result<T, StepError>;

impl From<rusqlite::Error> for StepError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Fleet(error)
    }
}

impl StepError {
    /// The error for a person whose query has failed.
    pub fn into_refusal(self) -> Error {
        match self {
            Self::Sqlite(error) if is_outage(&error) => outage(&error),
            Self::Sqlite(error)
                if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) =>
            {
                Error::Invalid("Only a query that reads can be run.".into())
            }
            Self::Sqlite(error) => Error::Invalid(error.to_string()),
            Self::Fleet(error) => error,
        }
    }
}

/// Returns what polling will report. Trouble that is not the statement's fault is returned as an error
/// instead.
pub fn progress_after(result: StepResult<Rows>) -> Result<Progress> {
    match result {
        Ok(rows) => Ok(Progress::Finished(rows)),
        Err(StepError::Sqlite(error)) if is_outage(&error) => Err(outage(&error)),
        Err(StepError::Sqlite(error)) => Ok(Progress::Failed(Failure::Statement(error.to_string()))),
        Err(StepError::Fleet(error)) => Err(error),
    }
}

pub fn outage(error: &rusqlite::Error) -> Error {
    Error::Outage(format!("the warehouse: {error}"))
}

fn is_outage(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(
            ErrorCode::DiskFull
                | ErrorCode::SystemIoFailure
                | ErrorCode::DatabaseBusy
                | ErrorCode::CannotOpen
                | ErrorCode::OutOfMemory
        )
    )
}
