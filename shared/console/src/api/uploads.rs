//! The routes that start, complete, withdraw, list and describe a customer's uploads.

use axum::http::StatusCode;
use fleet_model::{CustomerStatus, UploadId};
use fleet_service::api_uploads::{self, NewUpload};
use fleet_service::customer::{self, Stage, UploadStatus};
use fleet_service::{Filter, holds, withdrawals};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;
use crate::problem::Result;
use crate::response::{Answer, json, with_status};

const USUAL_PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 100;

#[derive(Serialize, JsonSchema)]
pub struct StartedUpload {
    upload_id: UploadId,
    /// PUT each range of the file to its URL, with no key. Empty if the upload has been completed.
    parts: Vec<UploadPart>,
    #[schemars(with = "String")]
    expires_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
struct UploadPart {
    url: String,
    offset: u64,
    size: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Uploads {
    pub uploads: Vec<UploadStatus>,
    /// Pass it as `after` for the next page. A page may be short and still have one.
    pub next: Option<String>,
}

pub fn start(call: &Call) -> Answer {
    let tenant = call.require_customer()?;
    let request: NewUpload = call.json()?;
    let started =
        api_uploads::start(call.fleet(), &*call.console.transfers, tenant, &request, &call.actor())?;
    let parts = started.parts.into_iter().map(|part| UploadPart {
        url: part.url,
        offset: part.offset,
        size: part.size,
    });
    let body = StartedUpload {
        upload_id: started.upload_id,
        parts: parts.collect(),
        expires_at: started.expires_at,
    };
    Ok(with_status(StatusCode::CREATED, json(&body)))
}

pub fn complete(call: &Call) -> Answer {
    let tenant = call.require_customer()?;
    api_uploads::complete(call.fleet(), &*call.console.transfers, &tenant.tenant_id, &call.id("upload")?)?;
    status(call)
}

pub fn withdraw(call: &Call) -> Answer {
    withdrawals::withdraw(call.fleet(), call.require_customer()?, &call.id("upload")?, &call.actor())?;
    status(call)
}

pub fn release(call: &Call) -> Answer {
    holds::release_repeat(call.fleet(), call.require_customer()?, &call.id("upload")?, &call.actor())?;
    status(call)
}

pub fn status(call: &Call) -> Answer {
    Ok(json(&customer::status(call.fleet(), call.require_customer()?, &call.id("upload")?)?))
}

pub fn report(call: &Call) -> Answer {
    Ok(json(&customer::findings(call.fleet(), call.require_customer()?, &call.id("upload")?)?))
}

pub fn list(call: &Call) -> Answer {
    let stage = if call.query.parsed("previewed")? == Some(true) { Stage::Previewed } else { Stage::Checked };
    Ok(json(&requested_page(call, stage)?))
}

/// The page of the customer's uploads that the query asks for.
pub fn requested_page(call: &Call, stage: Stage) -> Result<Uploads> {
    let status: Option<CustomerStatus> = call.query.parsed("status")?;
    let filter = Filter {
        dataset: call.query.parsed("dataset")?,
        status: status.map(|status| status.to_string()),
        ..Filter::default()
    };
    let limit = call.query.parsed("limit")?.unwrap_or(USUAL_PAGE_SIZE).clamp(1, MAX_PAGE_SIZE);
    let page =
        customer::uploads(call.fleet(), call.require_customer()?, &filter, stage, call.cursor()?, limit)?;
    Ok(Uploads { uploads: page.items, next: page.next })
}
