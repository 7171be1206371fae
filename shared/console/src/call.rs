//! One request, once it has been let in.

use std::str::FromStr;

use axum::body::Bytes;
use axum::http::HeaderMap;
use fleet_model::artifacts::Actor;
use fleet_model::{Dataset, Digest, TenantId};
use fleet_service::masking::Masking;
use fleet_service::records::{Credential, Grant, Tenant};
use fleet_service::{Fleet, Target, targets};
use serde::de::DeserializeOwned;

use crate::console::Console;
use crate::fields::Fields;
use crate::problem::{Problem, Result};

/// A cursor goes into a key of the registry, so it is held to the form of one.
const MAX_CURSOR_BYTES: usize = 40;

pub struct Caller {
    pub credential: Credential,
    /// A customer has a tenant, and an operator has none.
    pub tenant: Option<Tenant>,
    pub token: String,
}

impl Caller {
    /// Proves that a form came from a page that this caller was shown.
    pub fn form_token(&self) -> String {
        Digest::of_parts(["form", &self.token]).to_string()
    }

    /// The name in audit records. Several people may share a customer's label, so the credential is named too.
    fn name(&self) -> String {
        let Credential { label, id, grant, .. } = &self.credential;
        match grant {
            Grant::Key => format!("{label} (Key {id})"),
            Grant::Link => format!("{label} (Link {id})"),
            Grant::Viewer | Grant::Approver => label.clone(),
        }
    }
}

pub struct Call<'a> {
    pub console: &'a Console,
    /// A route that is open to all has no caller.
    pub caller: Option<Caller>,
    pub path: Fields,
    pub query: Fields,
    /// This is empty unless the body is a form.
    pub form: Fields,
    pub body: Bytes,
    pub headers: HeaderMap,
}

impl Call<'_> {
    pub fn fleet(&self) -> &Fleet {
        &self.console.fleet
    }

    pub fn grant(&self) -> Result<Grant> {
        self.caller.as_ref().map(|caller| caller.credential.grant).ok_or_else(Problem::not_found)
    }

    pub fn may_approve(&self) -> bool {
        matches!(self.grant(), Ok(Grant::Approver))
    }

    pub fn actor(&self) -> Actor {
        let name = self.caller.as_ref().map(Caller::name).unwrap_or_default();
        Actor { name, reason: self.form.text("reason").map(str::to_owned) }
    }

    /// The caller's own tenant, if the caller is a customer.
    pub fn customer(&self) -> Option<&Tenant> {
        self.caller.as_ref()?.tenant.as_ref()
    }

    pub fn require_customer(&self) -> Result<&Tenant> {
        self.customer().ok_or_else(Problem::not_found)
    }

    /// A part of the path. One that is malformed names nothing.
    pub fn id<T: FromStr>(&self, name: &str) -> Result<T> {
        self.path.text(name).and_then(|text| text.parse().ok()).ok_or_else(Problem::not_found)
    }

    /// The body of a request to the API.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(Problem::invalid)
    }

    /// The upload or batch that an operator's path names.
    pub fn target(&self) -> Result<Target> {
        let tenant = self.id("tenant")?;
        let found = if self.path.is_set("batch") {
            targets::find_batch(self.fleet(), &tenant, &self.id("batch")?)?
        } else {
            targets::find_upload(self.fleet(), &tenant, &self.id("upload")?)?
        };
        found.ok_or_else(Problem::not_found)
    }

    /// Where a list goes on, as the `next` of the page before gave it.
    pub fn cursor(&self) -> Result<Option<&str>> {
        let cursor = self.query.text("after");
        if cursor.is_some_and(|text| text.len() > MAX_CURSOR_BYTES || !text.is_ascii()) {
            return Err(Problem::invalid("after: expected the `next` of an earlier page"));
        }
        Ok(cursor)
    }

    /// What this caller may not see of the dataset's values.
    pub fn masking(&self, tenant: &TenantId, dataset: &Dataset) -> Result<Masking> {
        Ok(Masking::for_grant(self.fleet(), self.grant()?, tenant, dataset)?)
    }
}
