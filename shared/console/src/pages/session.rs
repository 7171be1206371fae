//! Signs a person in by a link, and out again.

use fleet_service::credentials;
use fleet_service::records::Grant;
use jiff::SignedDuration;

use super::notice::notice;
use crate::call::Call;
use crate::cookies::Cookie;
use crate::problem::Problem;
use crate::response::{Answer, see_other};

/// Moves the token from the address into a cookie.
pub fn enter(call: &Call) -> Answer {
    let unusable = || Problem::unauthorized("This link has expired, or is not whole. Ask for a new one.");
    let token = call.query.text("token").unwrap_or_default();
    let credential = credentials::find_valid(call.fleet(), token)?.ok_or_else(unusable)?;
    let (cookie, home) = match credential.grant {
        Grant::Key => return Err(unusable()),
        Grant::Link => (Cookie::Customer, "/portal"),
        Grant::Viewer | Grant::Approver => (Cookie::Operator, "/"),
    };
    let lifetime = match credential.expires_at {
        Some(end) => end.duration_since(call.fleet().now()),
        None => SignedDuration::ZERO,
    };
    let mut response = see_other(home);
    cookie.set(call.console, &mut response, token, lifetime);
    Ok(response)
}

/// An operator's session is revoked. A customer's link may be shared with colleagues, and so goes on working.
pub fn leave(call: &Call) -> Answer {
    let caller = call.caller.as_ref().ok_or_else(Problem::not_found)?;
    let mut response = notice("You are signed out", "You can close this tab.");
    if caller.tenant.is_some() {
        Cookie::Customer.remove(call.console, &mut response);
    } else {
        credentials::revoke(call.fleet(), None, &caller.credential.id, &call.actor())?;
        Cookie::Operator.remove(call.console, &mut response);
    }
    Ok(response)
}
