//! A request that cannot be answered, which is sent as `application/problem+json` or as a page.

use axum::http::StatusCode;
use fleet_service::{Error, RequestError};
use schemars::JsonSchema;
use serde::Serialize;

/// RFC 9457.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Problem {
    pub title: &'static str,
    pub status: u16,
    pub detail: String,
}

pub type Result<T> = std::result::Result<T, Problem>;

impl Problem {
    pub fn new(status: StatusCode, detail: impl Into<String>) -> Self {
        Self {
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
            detail: detail.into(),
        }
    }

    /// The answer is the same for what is another's as for what does not exist.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is nothing at this address.")
    }

    pub fn invalid(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail.to_string())
    }

    pub fn unauthorized(detail: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, detail)
    }

    pub fn forbidden(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, detail)
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }

    pub fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Invalid(detail) => return Self::conflict(detail),
            Error::Outage(_) => StatusCode::SERVICE_UNAVAILABLE,
            Error::Fault(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // The cause names keys and tables, which are no business of the caller's.
        tracing::error!(%error, "a request failed");
        Self::new(status, "Fleet could not do that just now. It is safe to try again.")
    }
}

impl From<RequestError> for Problem {
    fn from(error: RequestError) -> Self {
        match error {
            RequestError::BadRequest(detail) => Self::invalid(detail),
            RequestError::Forbidden(detail) => Self::forbidden(detail),
            RequestError::NotFound => Self::not_found(),
            RequestError::Conflict(detail) => Self::conflict(detail),
            RequestError::Gone(detail) => Self::new(StatusCode::GONE, detail),
            RequestError::TooLarge(detail) => Self::new(StatusCode::PAYLOAD_TOO_LARGE, detail),
            RequestError::Failed(error) => error.into(),
        }
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        Error::from(error).into()
    }
}
