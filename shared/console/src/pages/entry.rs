//! Coming in by a link, leaving, and the page for a request that was refused.

use axum::http::StatusCode;
use axum::response::Response;
use fleet_store::records::Grant;
use maud::html;

use super::layout::frame;
use crate::call::{Answer, Call, see_other, with_cookie};
use crate::credentials;
use crate::problem::Problem;
use crate::server::{CUSTOMER_COOKIE, OPERATOR_COOKIE};

/// Moves the token from the address into a cookie.
pub fn enter(call: &Call) -> Answer {
    let (token, now) = (call.query.text("token").unwrap_or_default(), call.registry().now());
    let credential = credentials::find(call.registry(), token)?.filter(|found| found.grant != Grant::Key);
    let credential = credential.ok_or_else(|| {
        Problem::new(StatusCode::UNAUTHORIZED, "This link has expired, or is not whole. Ask for a new one.")
    })?;
    let (name, home) =
        if credential.grant == Grant::Link { (CUSTOMER_COOKIE, "/portal") } else { (OPERATOR_COOKIE, "/") };
    let seconds = credential.expires_at.map_or(0, |end| end.duration_since(now).as_secs());
    Ok(with_cookie(call.console, see_other(home), name, token, seconds))
}

/// A customer's link may be shared with colleagues, and so goes on working.
pub fn leave(call: &Call) -> Answer {
    if let Some(caller) = call.caller.as_ref().filter(|caller| caller.tenant.is_none()) {
        credentials::revoke(call.registry(), None, &caller.credential.id, &call.actor())?;
    }
    let name = if call.customer().is_some() { CUSTOMER_COOKIE } else { OPERATOR_COOKIE };
    Ok(with_cookie(call.console, notice("You are signed out", "You can close this tab."), name, "", 0))
}

pub fn problem(problem: &Problem) -> Response {
    notice(if problem.status == 401 { "Please sign in" } else { problem.title }, &problem.detail)
}

fn notice(title: &str, text: &str) -> Response {
    frame(
        title,
        "#content",
        html! {},
        html! { div.alone { h1 { (title) } p.lines { (text) } button type="button" data-back hidden { "Go back" } } },
    )
}
