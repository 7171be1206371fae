//! Why a request that came over HTTP is not carried out. Each kind has a status code of its own there.

use fleet_store::Error;

#[derive(Debug)]
pub enum RequestError {
    BadRequest(String),
    Forbidden(String),
    /// This is also the answer for what is another tenant's.
    NotFound,
    /// The request is sound, but does not fit the present state.
    Conflict(String),
    /// What is asked for did exist, and has expired.
    Gone(String),
    TooLarge(String),
    /// A rule or a backend returned an error, whose own kind decides the status code.
    Failed(Error),
}

pub type RequestResult<T> = Result<T, RequestError>;

impl From<Error> for RequestError {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

impl From<std::io::Error> for RequestError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.into())
    }
}
