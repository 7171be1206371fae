//! Sorts PostgreSQL's errors by whether trying again can help.

use std::error::Error as _;

use fleet_etl::Failure;
use fleet_store::{Error, Result};
use postgres::error::SqlState;

/// The classes of codes for a lost connection, a deadlock, a lack of resources, a shutdown and a failed disk.
const TRANSIENT_CLASSES: [&str; 5] = ["08", "40", "53", "57", "58"];

/// Why a query failed or a transaction was rolled back.
pub enum StepError {
    Failed(Failure),
    /// One of Fleet's own errors, as from the bucket. It goes to the caller unchanged.
    Fleet(Error),
}

pub type StepResult<T> = std::result::Result<T, StepError>;

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Fleet(error)
    }
}

impl From<postgres::Error> for StepError {
    fn from(error: postgres::Error) -> Self {
        Self::Failed(match error.code() {
            Some(code) if *code == SqlState::INVALID_CATALOG_NAME => Failure::NoDatabase,
            Some(code) if *code == SqlState::LOCK_NOT_AVAILABLE => Failure::Busy,
            Some(code) if !is_transient(code) => Failure::Statement(describe(&error)),
            _ => Failure::Transient(format!("PostgreSQL: {}", describe(&error))),
        })
    }
}

pub fn is_transient(code: &SqlState) -> bool {
    TRANSIENT_CLASSES.iter().any(|class| code.code().starts_with(class))
}

/// The server's own words, or else the client's with their cause. Neither has the password.
pub fn describe(error: &postgres::Error) -> String {
    match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => match refusal.detail() {
            Some(detail) => format!("{}: {detail}", refusal.message()),
            None => refusal.message().to_owned(),
        },
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

/// What a person who has waited for the work is told. It is `None` if the database does not exist.
pub fn answer<T>(result: StepResult<T>) -> Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(StepError::Failed(failure)) => failure.into_answer(),
        Err(StepError::Fleet(error)) => Err(error),
    }
}
