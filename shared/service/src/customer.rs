//! What a customer can see of their own uploads and contracts. Nothing here names a key of the bucket.
//!
//! A package under another company's prefix can carry any tenant's id, so each upload's company is checked too.

use fleet_model::contract::Contract;
use fleet_model::entity::RowChanges;
use fleet_model::report::Findings;
use fleet_model::{CustomerStatus, Dataset, ReasonCode, UploadId, Version};
use fleet_store::records::{ApiUpload, SchemaStatus, SchemaVersion, Tenant, Upload};
use fleet_store::{Page, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::request_error::{RequestError, RequestResult};
use crate::status::{self, Summary, at_rest};
use crate::targets::{self, Target};
use crate::{listing, versions};

#[derive(Serialize, JsonSchema)]
pub struct UploadStatus {
    pub upload_id: UploadId,
    pub dataset: Dataset,
    pub schema_version: Option<Version>,
    /// Null until the upload has been completed.
    pub customer_status: Option<CustomerStatus>,
    /// False while Fleet is still at work on it.
    pub at_rest: bool,
    /// A fault of Fleet's own has stopped it. The operator sees to that, so the file need not be sent again.
    pub failed: bool,
    /// It is valid, and waits for an operator because it would drop many rows, or load rows a second time.
    pub held: bool,
    /// The upload whose rows it would load a second time, while it is held for that.
    pub repeats: Option<UploadId>,
    #[schemars(with = "String")]
    pub created_at_utc: Timestamp,
    pub error_code: Option<ReasonCode>,
    /// What to fix.
    pub message: Option<String>,
    pub row_count: Option<u64>,
    pub rejected_rows: Option<u64>,
    pub corrects: Option<UploadId>,
    pub superseded_by: Option<UploadId>,
    pub retracted: bool,
    /// Later files have taken the place of all its rows.
    pub replaced: bool,
    /// Whether any of its rows or deletes still counts in the warehouse. Null until that is known.
    pub in_warehouse: Option<bool>,
    /// What loading it did to the table.
    pub changes: Option<RowChanges>,
}

/// The record of the upload that the tenant sent under this id, if it has become an upload.
pub fn upload(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> Result<Option<Upload>> {
    match targets::find_upload(fleet, &tenant.tenant_id, id)? {
        Some(Target::Upload(upload)) if upload.landing.company_id == tenant.company_id => Ok(Some(*upload)),
        _ => Ok(None),
    }
}

pub fn status(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<UploadStatus> {
    if let Some(target) = targets::find_upload(fleet, &tenant.tenant_id, id)?
        && let Some(status) = own_status(tenant, status::summary(fleet, &target)?)
    {
        return Ok(status);
    }
    let started: Option<ApiUpload> = fleet.registry().get(&ApiUpload::key_of(&tenant.tenant_id, id))?;
    started.map(status_before_manifest_check).ok_or(RequestError::NotFound)
}

/// One page of the tenant's uploads, the latest first.
pub fn uploads(
    fleet: &Fleet,
    tenant: &Tenant,
    filter: &Filter,
    after: Option<&str>,
    limit: usize,
) -> Result<Page<UploadStatus>> {
    let page = listing::page(fleet, Some(&tenant.tenant_id), filter, after, limit)?;
    let items = page.items.into_iter().filter_map(|summary| own_status(tenant, summary)).collect();
    Ok(Page { items, next: page.next })
}

/// What validation found in the run of the upload that counts now.
pub fn findings(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<Findings> {
    let upload = upload(fleet, tenant, id)?.ok_or(RequestError::NotFound)?;
    match targets::current_run(fleet, &upload)?.report {
        Some(report) => Ok(report.findings),
        None => Err(RequestError::Conflict(
            "The upload's rows have not been checked. Its status says why.".into(),
        )),
    }
}

/// The contract of the named version, or else of the latest that is approved. A draft is the operator's own.
pub fn contract(
    fleet: &Fleet,
    tenant: &Tenant,
    dataset: &Dataset,
    named: Option<&Version>,
) -> RequestResult<Contract> {
    let is_wanted = |version: &&SchemaVersion| match named {
        Some(named) => version.id.schema_version == *named && version.approved_contract().is_some(),
        None => version.status == SchemaStatus::Approved,
    };
    let all = versions::latest_first(fleet, &tenant.tenant_id, Some(dataset))?;
    let version = all.iter().find(is_wanted).ok_or(RequestError::NotFound)?;
    Ok(versions::contract(fleet, version)?)
}

fn own_status(tenant: &Tenant, summary: Summary) -> Option<UploadStatus> {
    if summary.company_id != tenant.company_id {
        return None;
    }
    let facts = summary.facts;
    Some(UploadStatus {
        upload_id: summary.upload_id?,
        dataset: summary.dataset,
        schema_version: summary.schema_version,
        customer_status: Some(summary.customer_status),
        at_rest: facts.at_rest,
        failed: facts.fault.is_some(),
        held: facts.held.is_some(),
        repeats: facts.held.and_then(|hold| hold.repeated_upload().cloned()),
        created_at_utc: summary.created_at_utc,
        error_code: facts.error_code,
        message: facts.message,
        row_count: facts.row_count,
        rejected_rows: facts.rejected_rows,
        corrects: facts.corrects,
        superseded_by: facts.superseded_by,
        retracted: facts.retracted,
        replaced: facts.replaced,
        in_warehouse: facts.in_warehouse,
        changes: facts.changes,
    })
}

fn status_before_manifest_check(started: ApiUpload) -> UploadStatus {
    let at_rest = at_rest::is_started_upload_at_rest(&started);
    let manifest = started.manifest.as_ref();
    UploadStatus {
        upload_id: started.landing.upload_id,
        dataset: started.landing.dataset,
        schema_version: manifest.and_then(|manifest| manifest.schema.version.fixed().cloned()),
        customer_status: manifest.map(|_| CustomerStatus::Uploaded),
        at_rest,
        failed: false,
        held: false,
        repeats: None,
        created_at_utc: started.landing.received_at,
        error_code: None,
        message: None,
        row_count: None,
        rejected_rows: None,
        corrects: manifest.and_then(|manifest| manifest.corrects().cloned()),
        superseded_by: None,
        retracted: false,
        replaced: false,
        in_warehouse: None,
        changes: None,
    }
}
