//! The OpenAPI document, from the table of routes and the types that they use.

use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::read::{DatasetVersion, UploadStatus, Uploads};
use super::send::{NewUpload, StartedUpload};
use crate::call::{Answer, Call};
use crate::problem::Problem;
use crate::routes::{Access, ROUTES};

pub fn document(call: &Call) -> Answer {
    let mut types = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into())
        .into_generator();
    let as_json = |schema: schemars::Schema| json!({"application/json": {"schema": schema}});
    let (file, problem) = (json!({"application/octet-stream": {}}), types.subschema_for::<Problem>());
    let mut paths = json!({});
    for route in ROUTES.iter().filter(|route| route.access == Access::Customer) {
        let Some(path) = route.path.strip_prefix("/v1/") else { continue };
        let (id, summary, queries, content): (_, _, &[&str], _) = match (route.is_post, path) {
            (true, "uploads") => (
                "startUpload",
                "Start an upload, and get the URLs for its file",
                &[],
                as_json(types.subschema_for::<StartedUpload>()),
            ),
            (true, _) => (
                "completeUpload",
                "Say that the file has been sent. A repeat is harmless",
                &[],
                as_json(types.subschema_for::<UploadStatus>()),
            ),
            (_, "uploads") => (
                "listUploads",
                "List uploads, the latest first",
                &["dataset", "status", "limit", "after"],
                as_json(types.subschema_for::<Uploads>()),
            ),
            (_, "uploads/{upload}") => (
                "getUpload",
                "An upload's status, and the reason if it was refused",
                &[],
                as_json(types.subschema_for::<UploadStatus>()),
            ),
            (_, "uploads/{upload}/report") => {
                ("getReport", "What validation found", &[], as_json(types.subschema_for::<Findings>()))
            }
            (_, "uploads/{upload}/files/{name}") => {
                ("getFile", "errors.xlsx or rejected-rows.jsonl. It may redirect", &[], file.clone())
            }
            (_, "datasets") => (
                "listDatasets",
                "Each version of each dataset",
                &[],
                as_json(types.subschema_for::<Vec<DatasetVersion>>()),
            ),
            (_, "datasets/{dataset}/contract") => (
                "getContract",
                "A version's approved contract, by default the latest",
                &["version"],
                as_json(types.subschema_for::<Contract>()),
            ),
            _ => ("getTemplate", "An Excel template for that contract", &["version"], file.clone()),
        };
        let in_path = path
            .split('/')
            .filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'))
            .map(|name| (name, "path"));
        let parameter = |(name, place)| json!({"name": name, "in": place, "required": place == "path", "schema": {"type": "string"}});
        let parameters: Vec<Value> =
            in_path.chain(queries.iter().map(|name| (*name, "query"))).map(parameter).collect();
        let (is_start, refused) = (
            id == "startUpload",
            json!({"description": "A problem", "content": {"application/problem+json": {"schema": problem}}}),
        );
        let responses = json!({(if is_start { "201" } else { "200" }): {"description": summary, "content": content}, "default": refused});
        let mut operation =
            json!({"operationId": id, "summary": summary, "parameters": parameters, "responses": responses});
        if is_start {
            operation["requestBody"] =
                json!({"required": true, "content": as_json(types.subschema_for::<NewUpload>())});
        }
        paths[route.path][if route.is_post { "post" } else { "get" }] = operation;
    }
    Ok(crate::call::json(&json!({
        "openapi": "3.1.0",
        "info": {"title": "Fleet", "version": "1", "description": "Send data files, and see what became of them."},
        "servers": [{"url": call.console.url}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {"securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}, "schemas": types.take_definitions(true)},
    })))
}
