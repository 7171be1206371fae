//! Turns the table of routes into a router, and puts the same guards on every answer.

use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::{RawPathParams, Request};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::Response;
use axum::routing::{MethodFilter, on, put};

use crate::access::{self, Admission};
use crate::body::{blocking, read_whole};
use crate::call::{Call, Caller};
use crate::console::Console;
use crate::fields::Fields;
use crate::problem::Problem;
use crate::response::{Answer, see_other, with_content_type, with_header, with_status};
use crate::route::{Access, Method, Route, is_api_path};
use crate::routes::ROUTES;
use crate::{api, local_transfers, pages};

/// An approver's form may describe 1,500 columns.
const MAX_APPROVER_BODY_BYTES: usize = 4 << 20;
const MAX_BODY_BYTES: usize = 64 << 10;

#[derive(Clone)]
struct Server {
    console: Arc<Console>,
    content_security_policy: Arc<str>,
}

pub fn router(console: Console) -> fleet_service::Result<Router> {
    // The customer's page sends a file straight to the bucket.
    let bucket = console.transfers.origin()?.unwrap_or_default();
    let policy = format!(
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self' {bucket}; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    let server = Server { console: Arc::new(console), content_security_policy: policy.into() };

    let mut router = Router::new();
    for route in ROUTES {
        let server = server.clone();
        let handler = move |path: RawPathParams, request: Request| {
            let path: Fields = path.iter().collect();
            server.answer(request, move |console, request| respond(console, route, path, request))
        };
        let method = match route.method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
        };
        router = router.route(route.path, on(method, handler));
    }

    // A file is streamed and is let in by its URL alone, so it does not go through the table.
    let file_server = server.clone();
    router = router.route(
        local_transfers::PATH,
        put(move |request: Request| file_server.answer(request, api::files::receive)),
    );
    let method_server = server.clone();
    router = router.method_not_allowed_fallback(move |request: Request| {
        let problem = Problem::new(StatusCode::METHOD_NOT_ALLOWED, "This address takes another method.");
        method_server.answer(request, async move |_, _| Err(problem))
    });
    Ok(router
        .fallback(move |request: Request| server.answer(request, async |_, _| Err(Problem::not_found()))))
}

impl Server {
    async fn answer<F: Future<Output = Answer>>(
        self,
        request: Request,
        work: impl FnOnce(Arc<Console>, Request) -> F,
    ) -> Response {
        let is_api = is_api_path(request.uri().path());
        let mut response = match work(self.console, request).await {
            Ok(response) => response,
            Err(problem) if is_api => refusal(
                &problem,
                with_content_type("application/problem+json", fleet_model::to_json(&problem)),
            ),
            Err(problem) => refusal(&problem, pages::notice::problem(&problem)),
        };
        let guards = [
            (header::CONTENT_SECURITY_POLICY, &*self.content_security_policy),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
            (header::REFERRER_POLICY, "no-referrer"),
            (header::CACHE_CONTROL, "no-store"),
        ];
        for (name, value) in guards {
            response = with_header(response, name, value);
        }
        response
    }
}

/// Gives `body` the problem's status, and the headers that go with that.
fn refusal(problem: &Problem, body: Response) -> Response {
    let response = with_status(problem.status_code(), body);
    match problem.status_code() {
        StatusCode::UNAUTHORIZED => with_header(response, header::WWW_AUTHENTICATE, "Bearer"),
        StatusCode::TOO_MANY_REQUESTS => with_header(response, header::RETRY_AFTER, "60"),
        _ => response,
    }
}

/// The body is read only for a caller who is let in. That happens between the two steps that block, so a slow
/// sender holds no thread.
async fn respond(console: Arc<Console>, route: &'static Route, path: Fields, request: Request) -> Answer {
    let (head, body) = request.into_parts();
    let admitting = console.clone();
    let (admission, head) = blocking(move || Ok((access::admit(&admitting, route, &head)?, head))).await?;
    let caller = match admission {
        Admission::Granted(caller) => caller.map(|caller| *caller),
        Admission::SignInFirst(location) => return Ok(see_other(&location)),
    };
    let limit = if route.access == Access::Approver { MAX_APPROVER_BODY_BYTES } else { MAX_BODY_BYTES };
    let body = read_whole(body, limit).await?;
    blocking(move || handle(&console, route, caller, path, head, body)).await
}

fn handle(
    console: &Console,
    route: &Route,
    caller: Option<Caller>,
    path: Fields,
    head: Parts,
    body: Bytes,
) -> Answer {
    let form = if is_api_path(route.path) { Fields::default() } else { Fields::decode(&body) };
    if let Some(caller) = &caller {
        access::check_form_token(route, caller, &head.headers, &form)?;
    }
    let query = Fields::decode(head.uri.query().unwrap_or_default().as_bytes());
    (route.handle)(&Call { console, caller, path, query, form, body, headers: head.headers })
}
