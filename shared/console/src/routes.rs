//! Every route, who may use it, and what the OpenAPI document says of it. The server lets nobody reach a handler
//! except through this table.

use fleet_model::Dataset;
use fleet_model::contract::Contract;
use fleet_model::parsing::Stated;
use fleet_model::report::Findings;
use fleet_service::api_uploads::NewUpload;
use fleet_service::bad_cells::BadCells;
use fleet_service::cell_edits::{CheckedValue, NewValues};
use fleet_service::customer::UploadStatus;
use fleet_service::previews::{Confirmation, Preview};

use crate::api::datasets::{self, DatasetVersion};
use crate::api::uploads::{self, StartedUpload, Uploads};
use crate::api::{openapi, previews};
use crate::call::Call;
use crate::pages::{
    assets, dataset, inbox, models, portal, report, review, session, tenants, trace, upload, upload_list,
};
use crate::response::{self, Answer};
use crate::route::{Access, Content, Route, get, json, operation, post};
use crate::{downloads, oidc};

pub const ROUTES: &[Route] = &[
    get("/assets/{name}", Access::Open, assets::asset),
    get("/enter", Access::Open, session::enter),
    get("/signed-out", Access::Open, session::signed_out),
    get("/auth/start", Access::Open, oidc::start),
    get("/auth/callback", Access::Open, oidc::callback),
    get("/v1/openapi.json", Access::Open, openapi_document),
    // The customer's API.
    post("/v1/uploads", Access::Customer, uploads::start).described(
        operation("startUpload", "Start an upload, and get the URLs for its file", json::<StartedUpload>())
            .creating_from(json::<NewUpload>()),
    ),
    post("/v1/uploads/{upload}/complete", Access::Customer, uploads::complete).described(operation(
        "completeUpload",
        "Say that the file has been sent. A repeat is harmless",
        json::<UploadStatus>(),
    )),
    post("/v1/uploads/{upload}/preview", Access::Customer, previews::request).described(
        operation(
            "requestPreview",
            "Ask how the file would be read, in place of completing it",
            json::<Preview>(),
        )
        .creating_from(json::<Stated>()),
    ),
    get("/v1/uploads/{upload}/preview", Access::Customer, previews::latest).described(operation(
        "getPreview",
        "The latest preview. Ask again while its state is `reading`",
        json::<Preview>(),
    )),
    post("/v1/uploads/{upload}/confirm", Access::Customer, previews::confirm).described(
        operation("confirmUpload", "Complete the upload as it was previewed", json::<UploadStatus>())
            .taking(json::<Confirmation>()),
    ),
    post("/v1/uploads/{upload}/withdraw", Access::Customer, uploads::withdraw).described(operation(
        "withdrawUpload",
        "Take back an upload that is unconfirmed, or waits for an operator",
        json::<UploadStatus>(),
    )),
    post("/v1/uploads/{upload}/release", Access::Customer, uploads::release).described(operation(
        "releaseUpload",
        "Load an upload that is held as a repeat, unless the operator must decide that",
        json::<UploadStatus>(),
    )),
    get("/v1/uploads/{upload}/bad-cells", Access::Customer, previews::bad_cells).described(operation(
        "getBadCells",
        "The cells that can be fixed by edits",
        json::<BadCells>(),
    )),
    post("/v1/uploads/{upload}/edits/check", Access::Customer, previews::check_edits).described(
        operation("checkEdits", "Try values by the rules of their columns", json::<Vec<CheckedValue>>())
            .taking(json::<NewValues>()),
    ),
    post("/v1/uploads/{upload}/edits", Access::Customer, previews::edit).described(
        operation(
            "editCells",
            "Give bad cells other values, and get the preview to confirm",
            json::<Preview>(),
        )
        .creating_from(json::<NewValues>()),
    ),
    get("/v1/uploads", Access::Customer, uploads::list).described(
        operation("listUploads", "List uploads, the latest first", json::<Uploads>()).with_query(&[
            "dataset",
            "status",
            "limit",
            "after",
            "previewed",
        ]),
    ),
    get("/v1/uploads/{upload}", Access::Customer, uploads::status).described(operation(
        "getUpload",
        "An upload's status, and the reason if it was refused",
        json::<UploadStatus>(),
    )),
    get("/v1/uploads/{upload}/report", Access::Customer, uploads::report).described(operation(
        "getReport",
        "What validation found",
        json::<Findings>(),
    )),
    get("/v1/uploads/{upload}/files/{name}", Access::Customer, downloads::download).described(operation(
        "getFile",
        "errors.xlsx, rejected-rows.jsonl or edits.json. It may redirect",
        Content::File,
    )),
    get("/v1/datasets", Access::Customer, datasets::list).described(operation(
        "listDatasets",
        "Each version of each dataset",
        json::<Vec<DatasetVersion>>(),
    )),
    get("/v1/dataset-names", Access::Customer, datasets::names).described(operation(
        "listDatasetNames",
        "The name of each dataset, even if it has had no file yet",
        json::<Vec<Dataset>>(),
    )),
    get("/v1/datasets/{dataset}/contract", Access::Customer, datasets::contract).described(
        operation("getContract", "A version's approved contract, by default the latest", json::<Contract>())
            .with_query(&["version"]),
    ),
    get("/v1/datasets/{dataset}/template.xlsx", Access::Customer, datasets::template).described(
        operation("getTemplate", "An Excel template for that contract", Content::File)
            .with_query(&["version"]),
    ),
    // The customer's pages.
    get("/portal", Access::Customer, portal::home),
    get("/portal/uploads/{upload}", Access::Customer, portal::upload),
    post("/portal/uploads/{upload}", Access::Customer, portal::act),
    post("/portal/leave", Access::Customer, session::leave),
    // The operator's console.
    get("/", Access::Viewer, inbox::page),
    get("/uploads", Access::Viewer, upload_list::page),
    get("/report", Access::Viewer, report::page),
    post("/leave", Access::Viewer, session::leave),
    get("/models", Access::Viewer, models::list),
    get("/models/{model}", Access::Viewer, models::page),
    get("/model-editor", Access::Approver, models::editor),
    post("/model-editor", Access::Approver, models::apply),
    get("/tenants", Access::Viewer, tenants::list),
    post("/tenants", Access::Approver, tenants::add),
    get("/tenants/{tenant}", Access::Viewer, tenants::page),
    post("/tenants/{tenant}", Access::Approver, tenants::act),
    get("/tenants/{tenant}/uploads/{upload}", Access::Viewer, upload::page),
    get("/tenants/{tenant}/batches/{batch}", Access::Viewer, upload::page),
    get("/tenants/{tenant}/uploads/{upload}/files/{name}", Access::Viewer, downloads::download),
    post("/tenants/{tenant}/uploads/{upload}", Access::Approver, upload::act),
    post("/tenants/{tenant}/batches/{batch}", Access::Approver, upload::act),
    get("/tenants/{tenant}/datasets/{dataset}", Access::Viewer, dataset::page),
    post("/tenants/{tenant}/datasets/{dataset}", Access::Approver, dataset::set_policies),
    get("/tenants/{tenant}/datasets/{dataset}/trace", Access::Viewer, trace::page),
    get("/tenants/{tenant}/datasets/{dataset}/versions/{version}", Access::Viewer, review::page),
    post("/tenants/{tenant}/datasets/{dataset}/versions/{version}", Access::Approver, review::decide),
    // A contract that is being tried may unmask a column, so no viewer sees it.
    get(
        "/tenants/{tenant}/datasets/{dataset}/versions/{version}/trials/{trial}",
        Access::Approver,
        review::confirmation,
    ),
    post(
        "/tenants/{tenant}/datasets/{dataset}/versions/{version}/trials/{trial}",
        Access::Approver,
        review::confirm,
    ),
    get(
        "/tenants/{tenant}/datasets/{dataset}/versions/{version}/trials/{trial}/outcome",
        Access::Approver,
        review::outcome,
    ),
];

fn openapi_document(call: &Call) -> Answer {
    Ok(response::json(&openapi::document(ROUTES, &call.console.url)))
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::route::{Method, is_api_path};

    #[test]
    fn exactly_the_routes_of_the_customers_api_are_described_each_under_an_id_of_its_own() {
        let mut ids = HashSet::new();
        for route in ROUTES {
            let is_customer_api = is_api_path(route.path) && route.access == Access::Customer;
            assert_eq!(route.operation.is_some(), is_customer_api, "{}", route.path);
            if let Some(operation) = &route.operation {
                assert!(ids.insert(operation.id), "{}", operation.id);
            }
        }
    }

    #[test]
    fn only_an_operator_names_a_tenant_and_only_an_approver_changes_one() {
        for route in ROUTES.iter().filter(|route| route.path.contains("{tenant}")) {
            let is_for_approver = route.method == Method::Post || route.path.contains("{trial}");
            let needed = if is_for_approver { Access::Approver } else { Access::Viewer };
            assert_eq!(route.access, needed, "{}", route.path);
        }
    }
}
