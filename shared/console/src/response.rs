//! Builds the kinds of answer.

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};

use crate::problem::Result;

/// What a handler returns.
pub type Answer = Result<Response>;

pub fn with_content_type(content_type: &'static str, body: impl Into<Body>) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body.into()).into_response()
}

pub fn json(value: &impl serde::Serialize) -> Response {
    with_content_type("application/json", fleet_model::to_json(value))
}

pub fn see_other(location: &str) -> Response {
    Redirect::to(location).into_response()
}

/// `name` must be made of ids, since it is not escaped.
pub fn attachment(name: &str, body: impl Into<Body>) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    with_header(
        with_content_type("application/octet-stream", body),
        header::CONTENT_DISPOSITION,
        &disposition,
    )
}

pub fn with_status(status: StatusCode, response: Response) -> Response {
    (status, response).into_response()
}

/// A value that no header can hold is left out.
pub fn with_header(mut response: Response, name: HeaderName, value: &str) -> Response {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
    response
}
