//! What the table of routes says of one route: who may use it, its handler, and its OpenAPI description.

use axum::http::StatusCode;
use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::call::Call;
use crate::response::Answer;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// The route holds nothing of any tenant.
    Open,
    /// A customer is known by a key, or by the cookie of a sign-in link.
    Customer,
    Viewer,
    Approver,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    Get,
    Post,
}

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
    pub handle: fn(&Call) -> Answer,
    /// Each route of the customer's API has one, and the OpenAPI document is made of them.
    pub operation: Option<Operation>,
}

pub struct Operation {
    pub id: &'static str,
    pub summary: &'static str,
    pub query_parameters: &'static [&'static str],
    pub request: Option<Content>,
    pub response: Content,
    pub status: StatusCode,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// The function adds a type's schema to the document, and returns a reference to it.
    Json(fn(&mut SchemaGenerator) -> Schema),
    File,
}

/// The API answers with JSON even for a problem, and takes no forms.
pub fn is_api_path(path: &str) -> bool {
    path.starts_with("/v1/")
}

pub const fn get(path: &'static str, access: Access, handle: fn(&Call) -> Answer) -> Route {
    Route { method: Method::Get, path, access, handle, operation: None }
}

pub const fn post(path: &'static str, access: Access, handle: fn(&Call) -> Answer) -> Route {
    Route { method: Method::Post, path, access, handle, operation: None }
}

pub const fn json<T: JsonSchema>() -> Content {
    Content::Json(SchemaGenerator::subschema_for::<T>)
}

pub const fn operation(id: &'static str, summary: &'static str, response: Content) -> Operation {
    Operation { id, summary, query_parameters: &[], request: None, response, status: StatusCode::OK }
}

impl Route {
    pub const fn described(mut self, operation: Operation) -> Self {
        self.operation = Some(operation);
        self
    }
}

impl Operation {
    pub const fn with_query(mut self, parameters: &'static [&'static str]) -> Self {
        self.query_parameters = parameters;
        self
    }

    pub const fn taking(mut self, request: Content) -> Self {
        self.request = Some(request);
        self
    }

    /// The operation takes this body, and creates something.
    pub const fn creating_from(mut self, request: Content) -> Self {
        self.request = Some(request);
        self.status = StatusCode::CREATED;
        self
    }
}
