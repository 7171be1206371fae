//! A page that only says one thing, to someone who may not be signed in.

use axum::http::StatusCode;
use axum::response::Response;
use maud::html;

use super::layout::frame;
use crate::problem::Problem;

pub fn problem(problem: &Problem) -> Response {
    let title =
        if problem.status_code() == StatusCode::UNAUTHORIZED { "Please sign in" } else { problem.title };
    notice(title, &problem.detail)
}

pub fn notice(title: &str, text: &str) -> Response {
    let content = html! {
        div.alone {
            h1 { (title) }
            p.lines { (text) }
            button type="button" data-back hidden { "Go back" }
        }
    };
    frame(title, "#content", html! {}, content)
}
