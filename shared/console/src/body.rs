//! Reads a request's body under a deadline. A request that sends nothing holds a socket, but never a thread.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::problem::{Problem, Result};

/// This is allowed for a request's head, for all of a small body, and for each piece of a file.
pub const READ_TIMEOUT: Duration = Duration::from_secs(20);

pub async fn read_whole(body: Body, max_bytes: usize) -> Result<Bytes> {
    match timeout(READ_TIMEOUT, axum::body::to_bytes(body, max_bytes)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(_)) => {
            let detail = format!("A request may have at most {} KiB.", max_bytes >> 10);
            Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, detail))
        }
        Err(_) => Err(too_slow()),
    }
}

/// Returns None at the body's end.
pub async fn read_piece(body: &mut Body) -> Result<Option<Bytes>> {
    match timeout(READ_TIMEOUT, body.frame()).await {
        Ok(Some(Ok(frame))) => Ok(Some(frame.into_data().unwrap_or_default())),
        Ok(Some(Err(_))) => Err(Problem::invalid("The request's body was cut short.")),
        Ok(None) => Ok(None),
        Err(_) => Err(too_slow()),
    }
}

fn too_slow() -> Problem {
    let detail = format!("The request's body did not arrive within {} seconds.", READ_TIMEOUT.as_secs());
    Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
}

/// Runs `work` on a thread of its own, since the ports block.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    match tokio::task::spawn_blocking(work).await {
        Ok(result) => result,
        Err(_) => Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "Fleet failed. Its log says where.")),
    }
}
