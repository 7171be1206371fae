//! Takes the file of a started upload, where the server stands in for the bucket's presigned URLs.

use std::sync::Arc;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use fleet_service::api_uploads::IncomingFile;

use crate::body::{blocking, read_piece};
use crate::console::Console;
use crate::problem::Problem;
use crate::response::Answer;

pub async fn receive(console: Arc<Console>, request: Request) -> Answer {
    let direct = console.direct.as_ref().ok_or_else(Problem::not_found)?;
    let permit = direct.permit(request.uri().query().unwrap_or_default()).ok_or_else(invalid_url)?;
    let declared_size = permit.size;
    let wrong_size = || Problem::invalid(format!("The file was declared to have {declared_size} bytes."));

    let creating = console.clone();
    let mut file = blocking(move || Ok(IncomingFile::create(&creating.fleet, &permit.key)?)).await?;
    let mut body = request.into_body();
    let mut received = 0;
    while let Some(piece) = read_piece(&mut body).await? {
        received += piece.len() as u64;
        if received > declared_size {
            return Err(wrong_size());
        }
        // The file goes to a thread for each write and comes back, so that waiting for a piece holds no thread.
        file = blocking(move || {
            file.write(&piece)?;
            Ok(file)
        })
        .await?;
    }
    if received < declared_size {
        return Err(wrong_size());
    }

    let is_stored = blocking(move || Ok(file.commit(&console.fleet)?)).await?;
    if is_stored { Ok(StatusCode::OK.into_response()) } else { Err(invalid_url()) }
}

fn invalid_url() -> Problem {
    Problem::forbidden("This URL is not valid, or is no longer.")
}
