//! Lets a request in or turns it away, and puts the same guards on every answer.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use axum::routing::{MethodFilter, on, put};
use fleet_store::Record;
use fleet_store::records::{Grant, Rate, Tenant};

use crate::body::{blocking, read_whole};
use crate::call::{Answer, Call, Caller, Fields, cookie, see_other, typed, with_header, with_status};
use crate::problem::{Problem, Result};
use crate::routes::{Access, ROUTES, Route};
use crate::{Console, credentials, pages};

pub const CUSTOMER_COOKIE: &str = "fleet_customer";
pub const OPERATOR_COOKIE: &str = "fleet_operator";

/// An operator's form may describe 1,500 columns.
const OPERATOR_BODY_BYTES: usize = 4 << 20;
const BODY_BYTES: usize = 64 << 10;

struct Server {
    console: Arc<Console>,
    policy: String,
}

pub fn router(console: Console) -> fleet_store::Result<Router> {
    let bucket = console.transfers.origin()?.unwrap_or_default();
    let policy = format!(
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self' {bucket}; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    let server = Arc::new(Server { console: Arc::new(console), policy });
    let mut router = Router::new();
    for route in ROUTES {
        let server = server.clone();
        let handler = move |path: RawPathParams, request: Request| {
            let path = Fields(path.iter().map(|(name, value)| (name.into(), value.into())).collect());
            server.answer(request, move |console, request| respond(console, route, path, request))
        };
        router = router.route(
            route.path,
            on(if route.is_post { MethodFilter::POST } else { MethodFilter::GET }, handler),
        );
    }
    let [for_files, for_method] = [server.clone(), server.clone()];
    let wrong_method = || Problem::new(StatusCode::METHOD_NOT_ALLOWED, "This address takes another method.");
    Ok(router
        .route(
            crate::direct::PATH,
            put(move |request: Request| for_files.answer(request, crate::direct::receive)),
        )
        .method_not_allowed_fallback(move |request: Request| {
            for_method.answer(request, async move |_, _| Err(wrong_method()))
        })
        .fallback(move |request: Request| server.answer(request, async |_, _| Err(Problem::not_found()))))
}

impl Server {
    async fn answer<F: Future<Output = Answer>>(
        self: Arc<Self>,
        request: Request,
        work: impl FnOnce(Arc<Console>, Request) -> F,
    ) -> Response {
        let is_api = request.uri().path().starts_with("/v1/");
        let response =
            work(self.console.clone(), request).await.unwrap_or_else(|problem| refusal(&problem, is_api));
        let guards = [
            (header::CONTENT_SECURITY_POLICY, self.policy.as_str()),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        guards.into_iter().fold(response, |response, (name, value)| with_header(response, name, value))
    }
}

fn refusal(problem: &Problem, is_api: bool) -> Response {
    let response = if is_api {
        typed("application/problem+json", fleet_model::to_json(problem))
    } else {
        pages::entry::problem(problem)
    };
    let response = with_status(StatusCode::from_u16(problem.status).unwrap_or_default(), response);
    match problem.status {
        401 => with_header(response, header::WWW_AUTHENTICATE, "Bearer"),
        429 => with_header(response, header::RETRY_AFTER, "60"),
        _ => response,
    }
}

/// The body is read only for a caller who is let in, and between the two steps that block.
async fn respond(console: Arc<Console>, route: &'static Route, path: Fields, request: Request) -> Answer {
    let (head, body) = request.into_parts();
    let admitting = console.clone();
    let (admission, head) = blocking(move || Ok((admit(&admitting, route, &head)?, head))).await?;
    let caller = match admission {
        Admission::Granted(caller) => *caller,
        Admission::SignInFirst(location) => return Ok(see_other(&location)),
    };
    let limit = if route.access == Access::Approver { OPERATOR_BODY_BYTES } else { BODY_BYTES };
    let body = read_whole(body, limit).await?;
    blocking(move || handle(&console, route, caller, path, head, body)).await
}

enum Admission {
    /// An open route has no caller.
    Granted(Box<Option<Caller>>),
    SignInFirst(String),
}

fn admit(console: &Console, route: &Route, request: &Parts) -> Result<Admission> {
    let caller = identify(console, route.access, &request.headers)?;
    match (&caller, route.access) {
        (_, Access::Open) => {}
        (None, Access::Customer) if route.path.starts_with("/v1/") => {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "Send a valid key, as `Authorization: Bearer KEY`.",
            ));
        }
        (None, Access::Viewer) if console.issuer.is_some() && !route.is_post => {
            let next: String = url::form_urlencoded::byte_serialize(request.uri.path().as_bytes()).collect();
            return Ok(Admission::SignInFirst(format!("/auth/start?next={next}")));
        }
        (None, _) => {
            return Err(Problem::new(
                StatusCode::UNAUTHORIZED,
                "Open the sign-in link that you were given, or ask for a new one.",
            ));
        }
        (Some(caller), Access::Approver) if caller.credential.grant != Grant::Approver => {
            return Err(Problem::new(StatusCode::FORBIDDEN, "Only an approver can do that."));
        }
        (Some(caller), _) => caller.tenant.iter().try_for_each(|tenant| count_request(console, tenant))?,
    }
    Ok(Admission::Granted(Box::new(caller)))
}

fn handle(
    console: &Console,
    route: &Route,
    caller: Option<Caller>,
    path: Fields,
    request: Parts,
    body: Bytes,
) -> Answer {
    let form = if route.path.starts_with("/v1/") { Fields::default() } else { Fields::decode(&body) };
    // A browser adds a cookie to any site's request, but never a key.
    if let Some(caller) =
        caller.as_ref().filter(|caller| route.is_post && caller.credential.grant != Grant::Key)
    {
        let sent = request
            .headers
            .get("x-form-token")
            .and_then(|value| value.to_str().ok())
            .or(form.text("form_token"));
        let hash = |text: &str| fleet_model::Digest::of(text.as_bytes());
        if sent.map(hash) != Some(hash(&caller.form_token())) {
            return Err(Problem::new(
                StatusCode::FORBIDDEN,
                "The form did not come from this site, or is out of date. Load the page again.",
            ));
        }
    }
    let query = Fields::decode(request.uri.query().unwrap_or_default().as_bytes());
    (route.handle)(&Call { console, caller, path, query, form, body, headers: request.headers })
}

/// Each kind of token counts in its own place alone.
fn identify(console: &Console, access: Access, headers: &HeaderMap) -> Result<Option<Caller>> {
    let registry = &console.pipeline.services.registry;
    let bearer = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (token, grants): (_, &[Grant]) =
        match (access, bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))) {
            (Access::Open, _) => return Ok(None),
            (Access::Customer, Some((_, key))) => (Some(key.trim()), &[Grant::Key]),
            (Access::Customer, None) => (cookie(headers, CUSTOMER_COOKIE), &[Grant::Link]),
            (Access::Viewer | Access::Approver, _) => {
                (cookie(headers, OPERATOR_COOKIE), &[Grant::Viewer, Grant::Approver])
            }
        };
    let Some(token) = token else { return Ok(None) };
    let Some(credential) = credentials::find(registry, token)?.filter(|found| grants.contains(&found.grant))
    else {
        return Ok(None);
    };
    let tenant = match &credential.tenant_id {
        Some(id) => match registry.get(&Tenant::key_of(id))? {
            None => return Ok(None),
            found => found,
        },
        None => None,
    };
    Ok(Some(Caller { credential, tenant, token: token.into() }))
}

/// In the registry, since functions share nothing else.
fn count_request(console: &Console, tenant: &Tenant) -> Result<()> {
    let is_allowed = console.pipeline.services.registry.transact(|transaction| {
        let fresh = Rate {
            tenant_id: tenant.tenant_id.clone(),
            minute: transaction.now.as_second() / 60,
            requests: 0,
        };
        let rate = transaction
            .get::<Rate>(&fresh.key())?
            .filter(|rate| rate.minute >= fresh.minute)
            .unwrap_or(fresh);
        let is_allowed = rate.requests < console.requests_per_minute;
        transaction.put(&Rate { requests: rate.requests + u32::from(is_allowed), ..rate });
        Ok(is_allowed)
    })?;
    let limit = console.requests_per_minute;
    if is_allowed {
        Ok(())
    } else {
        Err(Problem::new(
            StatusCode::TOO_MANY_REQUESTS,
            format!("A tenant may make {limit} requests a minute."),
        ))
    }
}
