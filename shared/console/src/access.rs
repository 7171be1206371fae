//! Finds out who is calling, and lets the request in or turns it away.

use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use fleet_model::Digest;
use fleet_service::records::Grant;
use fleet_service::{credentials, rate_limit, tenants};

use crate::call::Caller;
use crate::console::Console;
use crate::cookies::Cookie;
use crate::fields::Fields;
use crate::problem::{Problem, Result};
use crate::route::{Access, Method, Route, is_api_path};

pub enum Admission {
    /// An open route has no caller.
    Granted(Option<Box<Caller>>),
    /// An operator is sent to this address, and comes back once signed in.
    SignInFirst(String),
}

pub fn admit(console: &Console, route: &Route, request: &Parts) -> Result<Admission> {
    if route.access == Access::Open {
        return Ok(Admission::Granted(None));
    }
    let Some(caller) = identify(console, route.access, &request.headers)? else {
        return turn_away_stranger(console, route, request);
    };
    if route.access == Access::Approver && caller.credential.grant != Grant::Approver {
        return Err(Problem::forbidden("Only an approver can do that."));
    }
    let limit = console.requests_per_minute;
    if let Some(tenant) = &caller.tenant
        && !rate_limit::try_request(&console.fleet, &tenant.tenant_id, limit)?
    {
        let detail = format!("A tenant may make {limit} requests a minute.");
        return Err(Problem::new(StatusCode::TOO_MANY_REQUESTS, detail));
    }
    Ok(Admission::Granted(Some(Box::new(caller))))
}

/// A browser adds its cookies to any site's request, so a post that a cookie lets in must carry the form token.
/// A key needs none, since a browser never adds one.
pub fn check_form_token(route: &Route, caller: &Caller, headers: &HeaderMap, form: &Fields) -> Result<()> {
    if route.method == Method::Get || caller.credential.grant == Grant::Key {
        return Ok(());
    }
    let in_header = headers.get("x-form-token").and_then(|value| value.to_str().ok());
    let sent = in_header.or(form.text("form_token"));
    // Hashes are compared, so that the time that this takes tells nothing of the token.
    let hash = |text: &str| Digest::of(text.as_bytes());
    if sent.map(hash) == Some(hash(&caller.form_token())) {
        return Ok(());
    }
    Err(Problem::forbidden("The form did not come from this site, or is out of date. Load the page again."))
}

fn turn_away_stranger(console: &Console, route: &Route, request: &Parts) -> Result<Admission> {
    if route.access == Access::Customer && is_api_path(route.path) {
        return Err(Problem::unauthorized("Send a valid key, as `Authorization: Bearer KEY`."));
    }
    if route.access != Access::Customer && route.method == Method::Get && console.issuer.is_some() {
        let next: String = url::form_urlencoded::byte_serialize(request.uri.path().as_bytes()).collect();
        return Ok(Admission::SignInFirst(format!("/auth/start?next={next}")));
    }
    Err(Problem::unauthorized("Open the sign-in link that you were given, or ask for a new one."))
}

fn identify(console: &Console, access: Access, headers: &HeaderMap) -> Result<Option<Caller>> {
    let Some((token, grants)) = presented_token(access, headers) else { return Ok(None) };
    let credential = credentials::find_valid(&console.fleet, token)?;
    let Some(credential) = credential.filter(|credential| grants.contains(&credential.grant)) else {
        return Ok(None);
    };
    let mut tenant = None;
    if let Some(id) = &credential.tenant_id {
        tenant = tenants::find(&console.fleet, id)?;
        // The tenant is being purged, and the purge has yet to reach its credentials.
        if tenant.is_none() {
            return Ok(None);
        }
    }
    Ok(Some(Caller { credential, tenant, token: token.into() }))
}

/// Each kind of token counts in its own place alone. Returns the token, and the grants that it may have there.
fn presented_token(access: Access, headers: &HeaderMap) -> Option<(&str, &'static [Grant])> {
    match access {
        Access::Open => None,
        Access::Customer => match bearer_token(headers) {
            Some(key) => Some((key, &[Grant::Key])),
            None => Some((Cookie::Customer.read(headers)?, &[Grant::Link])),
        },
        Access::Viewer | Access::Approver => {
            Some((Cookie::Operator.read(headers)?, &[Grant::Viewer, Grant::Approver]))
        }
    }
}

fn bearer_token(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

#[cfg(test)]
mod tests {
    use axum::http::HeaderValue;

    use super::*;

    #[test]
    fn each_kind_of_token_counts_only_in_its_own_place() {
        let key = (header::AUTHORIZATION, "bearer  key");
        let basic = (header::AUTHORIZATION, "Basic key");
        let cookies = (header::COOKIE, "fleet_customer=link; fleet_operator=session");
        let operators: &[Grant] = &[Grant::Viewer, Grant::Approver];
        let cases = [
            (Access::Customer, vec![&key, &cookies], Some(("key", &[Grant::Key][..]))),
            (Access::Customer, vec![&basic, &cookies], Some(("link", &[Grant::Link]))),
            (Access::Customer, vec![&basic], None),
            (Access::Viewer, vec![&key, &cookies], Some(("session", operators))),
            (Access::Approver, vec![&key], None),
            (Access::Open, vec![&key, &cookies], None),
        ];
        for (access, sent, expected) in cases {
            let headers: HeaderMap =
                sent.iter().map(|(name, value)| (name.clone(), HeaderValue::from_static(value))).collect();
            assert_eq!(presented_token(access, &headers), expected, "{access:?} with {sent:?}");
        }
    }
}
