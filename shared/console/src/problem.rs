//! A request that cannot be answered, as `application/problem+json` or as a page.

use axum::http::StatusCode;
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

    /// The same for what is another's as for what does not exist.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is nothing at this address.")
    }

    pub fn invalid(detail: impl ToString) -> Self {
        Self::new(StatusCode::BAD_REQUEST, detail.to_string())
    }

    pub fn conflict(detail: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, detail)
    }
}

impl From<fleet_store::Error> for Problem {
    fn from(error: fleet_store::Error) -> Self {
        let status = match error {
            fleet_store::Error::Invalid(detail) => return Self::conflict(detail),
            fleet_store::Error::Outage(_) => StatusCode::SERVICE_UNAVAILABLE,
            fleet_store::Error::Fault(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        // The cause names keys and tables, which are no business of the caller's.
        tracing::error!(%error, "a request failed");
        Self::new(status, "Fleet could not do that just now. It is safe to try again.")
    }
}

impl From<std::io::Error> for Problem {
    fn from(error: std::io::Error) -> Self {
        fleet_store::Error::from(error).into()
    }
}
