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

use crate::api_uploads::NewUpload;
use crate::filter::Filter;
use crate::fleet::Fleet;
use crate::listing::{self, Listed};
use crate::request_error::{RequestError, RequestResult};
use crate::status::{self, Summary, at_rest};
use crate::targets::{self, Target};
use crate::versions;

#[derive(Serialize, JsonSchema)]
pub struct UploadStatus {
    pub upload_id: UploadId,
    pub dataset: Dataset,
    /// Null if the upload was refused before its file was found.
    pub file_name: Option<String>,
    pub schema_version: Option<Version>,
    /// Null until the upload has been completed.
    pub customer_status: Option<CustomerStatus>,
    /// It has been previewed, and nothing happens to it until you confirm it.
    pub unconfirmed: bool,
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
    /// You took it back before it was loaded, or left it unconfirmed for a day.
    pub withdrawn: bool,
    /// Later files have taken the place of all its rows.
    pub replaced: bool,
    /// Whether any of its rows or deletes still counts in the warehouse. Null until that is known.
    pub in_warehouse: Option<bool>,
    /// What loading it did to the table.
    pub changes: Option<RowChanges>,
}

impl UploadStatus {
    /// Whether someone has taken the upload back or corrected it, so that there is nothing left to mend in it.
    pub fn is_taken_back(&self) -> bool {
        self.retracted || self.withdrawn || self.superseded_by.is_some()
    }
}

/// The record of the upload that the tenant sent under this id, if it has become an upload.
pub fn upload(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> Result<Option<Upload>> {
    match targets::find_upload(fleet, &tenant.tenant_id, id)? {
        Some(Target::Upload(upload)) if upload.landing.company_id == tenant.company_id => Ok(Some(*upload)),
        _ => Ok(None),
    }
}

pub fn status(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<UploadStatus> {
    find_status(fleet, tenant, id)?.ok_or(RequestError::NotFound)
}

pub fn find_status(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> Result<Option<UploadStatus>> {
    if let Some(target) = targets::find_upload(fleet, &tenant.tenant_id, id)?
        && let Some(status) = own_status(tenant, status::summary(fleet, &target)?)
    {
        return Ok(Some(status));
    }
    let started = ApiUpload::find(fleet.registry(), &tenant.tenant_id, id)?;
    started.map(|started| status_before_manifest_check(fleet, started)).transpose()
}

/// Which uploads a list has.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Stage {
    /// Those that Fleet has begun to check.
    Checked,
    /// Also those that have only been previewed or confirmed.
    Previewed,
}

/// One page of the tenant's uploads, the latest first.
pub fn uploads(
    fleet: &Fleet,
    tenant: &Tenant,
    filter: &Filter,
    stage: Stage,
    after: Option<&str>,
    limit: usize,
) -> Result<Page<UploadStatus>> {
    listing::page_of(fleet, Some(&tenant.tenant_id), filter, after, limit, |listed| match listed {
        Listed::Checked(summary) => Ok(own_status(tenant, *summary)),
        Listed::Started(landing) if stage == Stage::Previewed && filter.status.is_none() => {
            let started = ApiUpload::find(fleet.registry(), &tenant.tenant_id, &landing.upload_id)?;
            let standing = started.filter(|started| started.landing == landing && !started.is_withdrawn);
            standing.map(|started| status_before_manifest_check(fleet, started)).transpose()
        }
        Listed::Started(_) => Ok(None),
    })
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
        file_name: facts.file_name,
        schema_version: summary.schema_version,
        customer_status: Some(summary.customer_status),
        unconfirmed: false,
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
        withdrawn: facts.withdrawn,
        replaced: facts.replaced,
        in_warehouse: facts.in_warehouse,
        changes: facts.changes,
    })
}

fn status_before_manifest_check(fleet: &Fleet, started: ApiUpload) -> Result<UploadStatus> {
    let request = NewUpload::in_effect(&started)?;
    // A confirmation that broke off before it wrote the manifest must be given again.
    let unconfirmed = started.preview.is_some()
        && !started.is_withdrawn
        && fleet.objects().head(&started.landing.manifest())?.is_none();
    let at_rest = unconfirmed || at_rest::is_started_upload_at_rest(&started);
    let manifest = started.manifest.as_ref().filter(|_| !unconfirmed);
    Ok(UploadStatus {
        file_name: Some(request.file_name),
        unconfirmed,
        withdrawn: started.is_withdrawn,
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
        corrects: request.corrects.filter(|_| manifest.is_some() || unconfirmed),
        superseded_by: None,
        retracted: false,
        replaced: false,
        in_warehouse: None,
        changes: None,
    })
}
