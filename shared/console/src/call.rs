//! One request, once it has been let in, and the kinds of answer.

use std::str::FromStr;

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use fleet_model::artifacts::Actor;
use fleet_model::{Digest, TenantId};
use fleet_pipeline::Pipeline;
use fleet_store::Registry;
use fleet_store::records::{Credential, Grant, Tenant};

use crate::Console;
use crate::problem::{Problem, Result};

pub type Answer = Result<Response>;

/// From a path, a query or a form.
#[derive(Default)]
pub struct Fields(pub std::collections::HashMap<String, String>);

impl Fields {
    pub fn decode(bytes: &[u8]) -> Self {
        Self(url::form_urlencoded::parse(bytes).into_owned().collect())
    }

    /// None for an empty one too.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn parsed<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>> {
        self.text(name)
            .map(str::parse)
            .transpose()
            .map_err(|error| Problem::invalid(format!("{name}: {error}")))
    }
}

pub struct Caller {
    pub credential: Credential,
    /// A customer's.
    pub tenant: Option<Tenant>,
    pub token: String,
}

impl Caller {
    /// Proves that a form came from a page that this caller was shown.
    pub fn form_token(&self) -> String {
        Digest::of_parts(["form", &self.token]).to_string()
    }
}

pub struct Call<'a> {
    pub console: &'a Console,
    pub caller: Option<Caller>,
    pub path: Fields,
    pub query: Fields,
    /// Empty unless the body is a form.
    pub form: Fields,
    pub body: Bytes,
    pub headers: HeaderMap,
}

impl Call<'_> {
    pub fn pipeline(&self) -> &Pipeline {
        &self.console.pipeline
    }

    pub fn registry(&self) -> &Registry {
        &self.pipeline().services.registry
    }

    pub fn grant(&self) -> Option<Grant> {
        self.caller.as_ref().map(|caller| caller.credential.grant)
    }

    pub fn may_approve(&self) -> bool {
        self.grant() == Some(Grant::Approver)
    }

    pub fn id<T: FromStr>(&self, name: &str) -> Result<T> {
        self.path.text(name).and_then(|text| text.parse().ok()).ok_or_else(Problem::not_found)
    }

    pub fn customer(&self) -> Option<&Tenant> {
        self.caller.as_ref()?.tenant.as_ref()
    }

    /// A customer's own, whatever the path says. An operator's is the one in the path.
    pub fn tenant_id(&self) -> Result<TenantId> {
        self.customer().map_or_else(|| self.id("tenant"), |own| Ok(own.tenant_id.clone()))
    }

    pub fn actor(&self) -> Actor {
        let name =
            self.caller.as_ref().map_or(String::new(), |Caller { credential, .. }| match credential.grant {
                Grant::Key | Grant::Link => {
                    format!("{} ({:?} {})", credential.label, credential.grant, credential.id)
                }
                Grant::Viewer | Grant::Approver => credential.label.clone(),
            });
        Actor { name, reason: self.form.text("reason").map(str::to_owned) }
    }
}

pub fn cookie<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    let all = headers.get_all(header::COOKIE).into_iter().filter_map(|value| value.to_str().ok());
    all.flat_map(|line| line.split(';')).find_map(|pair| pair.trim().strip_prefix(name)?.strip_prefix('='))
}

pub fn with_header(mut response: Response, name: HeaderName, value: &str) -> Response {
    response.headers_mut().extend(HeaderValue::from_str(value).ok().map(|value| (name, value)));
    response
}

/// An age of 0 removes it.
pub fn with_cookie(
    console: &Console,
    mut response: Response,
    name: &str,
    value: &str,
    seconds: i64,
) -> Response {
    let secure = if console.url.starts_with("https:") { "; Secure" } else { "" };
    let line = format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
    if let Ok(line) = HeaderValue::from_str(&line) {
        response.headers_mut().append(header::SET_COOKIE, line);
    }
    response
}

pub fn typed(content_type: &'static str, body: impl Into<Body>) -> Response {
    ([(header::CONTENT_TYPE, content_type)], body.into()).into_response()
}

pub fn json(value: &impl serde::Serialize) -> Response {
    typed("application/json", fleet_model::to_json(value))
}

pub fn with_status(status: StatusCode, response: Response) -> Response {
    (status, response).into_response()
}

pub fn see_other(location: &str) -> Response {
    Redirect::to(location).into_response()
}

/// `name` is made of ids, and so needs no escaping.
pub fn attachment(name: &str, body: impl Into<Body>) -> Response {
    with_header(
        typed("application/octet-stream", body),
        header::CONTENT_DISPOSITION,
        &format!("attachment; filename=\"{name}\""),
    )
}
