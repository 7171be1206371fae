//! Every route, and who may use it. The server lets nobody reach a handler except through this table.

use crate::call::{Answer, Call};
use crate::pages::{dataset, decide, entry, inbox, layout, portal, review, upload};
use crate::{api, downloads, oidc};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Access {
    /// Holds nothing of any tenant.
    Open,
    /// By a key, or by the cookie of a sign-in link.
    Customer,
    Viewer,
    Approver,
}

#[derive(Clone, Copy)]
pub struct Route {
    pub is_post: bool,
    pub path: &'static str,
    pub access: Access,
    pub handle: fn(&Call) -> Answer,
}

const fn get(path: &'static str, access: Access, handle: fn(&Call) -> Answer) -> Route {
    Route { is_post: false, path, access, handle }
}

const fn post(path: &'static str, access: Access, handle: fn(&Call) -> Answer) -> Route {
    Route { is_post: true, path, access, handle }
}

pub const ROUTES: &[Route] = &[
    get("/assets/{name}", Access::Open, layout::asset),
    get("/enter", Access::Open, entry::enter),
    get("/auth/start", Access::Open, oidc::start),
    get("/auth/callback", Access::Open, oidc::callback),
    get("/v1/openapi.json", Access::Open, api::openapi::document),
    post("/v1/uploads", Access::Customer, api::send::start),
    post("/v1/uploads/{upload}/complete", Access::Customer, api::send::complete),
    get("/v1/uploads", Access::Customer, api::read::list),
    get("/v1/uploads/{upload}", Access::Customer, api::read::status),
    get("/v1/uploads/{upload}/report", Access::Customer, api::read::report),
    get("/v1/uploads/{upload}/files/{name}", Access::Customer, downloads::download),
    get("/v1/datasets", Access::Customer, api::read::datasets),
    get("/v1/datasets/{dataset}/contract", Access::Customer, api::read::contract),
    get("/v1/datasets/{dataset}/template.xlsx", Access::Customer, api::read::template),
    get("/portal", Access::Customer, portal::home),
    get("/portal/uploads/{upload}", Access::Customer, portal::upload),
    post("/portal/leave", Access::Customer, entry::leave),
    get("/", Access::Viewer, inbox::inbox),
    get("/uploads", Access::Viewer, inbox::uploads),
    post("/leave", Access::Viewer, entry::leave),
    get("/tenants/{tenant}/uploads/{upload}", Access::Viewer, upload::page),
    get("/tenants/{tenant}/batches/{batch}", Access::Viewer, upload::page),
    get("/tenants/{tenant}/uploads/{upload}/files/{name}", Access::Viewer, downloads::download),
    post("/tenants/{tenant}/uploads/{upload}", Access::Approver, upload::act),
    post("/tenants/{tenant}/batches/{batch}", Access::Approver, upload::act),
    get("/tenants/{tenant}/datasets/{dataset}", Access::Viewer, dataset::page),
    get("/tenants/{tenant}/datasets/{dataset}/versions/{version}", Access::Viewer, review::page),
    post("/tenants/{tenant}/datasets/{dataset}/versions/{version}", Access::Approver, decide::decide),
];
