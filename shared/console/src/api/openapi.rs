//! Writes the OpenAPI document from the table of routes.

use schemars::generate::SchemaSettings;
use schemars::{Schema, SchemaGenerator};
use serde_json::{Value, json};

use crate::problem::Problem;
use crate::route::{Content, Method, Operation, Route};

pub fn document(routes: &[Route], server_url: &str) -> Value {
    let mut schemas = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let problem = schemas.subschema_for::<Problem>();

    let mut paths = json!({});
    for route in routes {
        let Some(operation) = &route.operation else { continue };
        let method = match route.method {
            Method::Get => "get",
            Method::Post => "post",
        };
        paths[route.path][method] = describe_operation(route.path, operation, &problem, &mut schemas);
    }
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Fleet", "version": "1", "description": "Send data files, and see what became of them."},
        "servers": [{"url": server_url}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.take_definitions(true),
        },
    })
}

fn describe_operation(
    path: &str,
    operation: &Operation,
    problem: &Schema,
    schemas: &mut SchemaGenerator,
) -> Value {
    let mut description = json!({
        "operationId": operation.id,
        "summary": operation.summary,
        "parameters": parameters(path, operation),
        "responses": {
            operation.status.as_str(): {
                "description": operation.summary,
                "content": describe_content(operation.response, schemas),
            },
            "default": {"description": "A problem", "content": {"application/problem+json": {"schema": problem}}},
        },
    });
    if let Some(request) = operation.request {
        description["requestBody"] = json!({"required": true, "content": describe_content(request, schemas)});
    }
    description
}

fn parameters(path: &str, operation: &Operation) -> Vec<Value> {
    let mut parameters = Vec::new();
    for segment in path.split('/') {
        if let Some(name) = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            parameters
                .push(json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
        }
    }
    for name in operation.query_parameters {
        parameters
            .push(json!({"name": name, "in": "query", "required": false, "schema": {"type": "string"}}));
    }
    parameters
}

fn describe_content(content: Content, schemas: &mut SchemaGenerator) -> Value {
    match content {
        Content::Json(schema_of) => json!({"application/json": {"schema": schema_of(schemas)}}),
        Content::File => json!({"application/octet-stream": {}}),
    }
}
