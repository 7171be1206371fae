//! Reads a request's body under a deadline. A request that sends nothing holds a socket, but never a thread.

use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::problem::{Problem, Result};

/// For a request's head, for all of a small body, and for each piece of a file.
pub const PATIENCE: Duration = Duration::from_secs(20);

fn too_slow() -> Problem {
    let detail = format!("The request's body did not arrive within {} seconds.", PATIENCE.as_secs());
    Problem::new(StatusCode::REQUEST_TIMEOUT, detail)
}

pub async fn read_whole(body: Body, limit: usize) -> Result<Bytes> {
    let read = timeout(PATIENCE, axum::body::to_bytes(body, limit)).await.map_err(|_| too_slow())?;
    read.map_err(|_| {
        Problem::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("A request may have at most {} KiB.", limit >> 10),
        )
    })
}

/// None at the body's end.
pub async fn read_piece(body: &mut Body) -> Result<Option<Bytes>> {
    match timeout(PATIENCE, body.frame()).await.map_err(|_| too_slow())? {
        Some(Ok(frame)) => Ok(Some(frame.into_data().unwrap_or_default())),
        Some(Err(_)) => Err(Problem::invalid("The request's body was cut short.")),
        None => Ok(None),
    }
}

/// Runs `work` on a thread of its own, since the ports block.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        Err(Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "Fleet failed. Its log says where."))
    })
}
