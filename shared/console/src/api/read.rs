//! What a customer can see of their uploads and datasets. No answer names a key of the bucket.

use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use fleet_model::{CustomerStatus, Dataset, ReasonCode, UploadId, Version};
use fleet_pipeline::status::Summary;
use fleet_pipeline::{Filter, Target};
use fleet_store::records::{SchemaStatus, SchemaVersion, Started};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::{Answer, Call, attachment, json};
use crate::problem::{Problem, Result};

const PAGE: usize = 50;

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
    /// It is valid, and waits for an operator because it would drop many rows.
    pub held: bool,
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
}

#[derive(Serialize, JsonSchema)]
pub struct Uploads {
    pub uploads: Vec<UploadStatus>,
    /// Pass it as `after` for the next page. A page may be short and still have one.
    pub next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct DatasetVersion {
    pub dataset: Dataset,
    pub schema_version: Version,
    /// Pending, Approved, Rejected or Deprecated.
    #[schemars(with = "String")]
    pub status: SchemaStatus,
}

impl UploadStatus {
    fn of(call: &Call, summary: Summary) -> Option<Self> {
        let Summary { upload_id, dataset, schema_version, customer_status, created_at_utc, facts, .. } =
            summary;
        // Another company's prefix can carry this tenant's id.
        let is_own = call.customer().is_some_and(|tenant| tenant.company_id == summary.company_id);
        Some(Self {
            upload_id: upload_id.filter(|_| is_own)?,
            dataset,
            schema_version,
            customer_status: Some(customer_status),
            at_rest: facts.at_rest,
            failed: facts.fault.is_some(),
            held: facts.held.is_some(),
            created_at_utc,
            error_code: facts.error_code,
            message: facts.message,
            row_count: facts.row_count,
            rejected_rows: facts.rejected_rows,
            corrects: facts.corrects,
            superseded_by: facts.superseded_by,
            retracted: facts.retracted,
        })
    }

    fn before_intake(Started { landing, manifest, .. }: Started) -> Self {
        let (error_code, message, row_count, rejected_rows, superseded_by, held, retracted) =
            Default::default();
        Self {
            upload_id: landing.upload_id,
            dataset: landing.dataset,
            schema_version: manifest.as_ref().map(|manifest| manifest.schema.version.clone()),
            customer_status: manifest.as_ref().map(|_| CustomerStatus::Uploaded),
            at_rest: manifest.is_none(),
            failed: false,
            created_at_utc: landing.received_at,
            corrects: manifest.and_then(|manifest| manifest.corrects().cloned()),
            held,
            error_code,
            message,
            row_count,
            rejected_rows,
            superseded_by,
            retracted,
        }
    }
}

/// The upload or batch that the path names.
pub fn find(call: &Call) -> Result<Option<Target>> {
    let found = match call.path.text("batch") {
        Some(_) => call.pipeline().find_batch(&call.tenant_id()?, &call.id("batch")?)?,
        None => call.pipeline().find_upload(&call.tenant_id()?, &call.id("upload")?)?,
    };
    Ok(found.filter(|target| match (target, call.customer()) {
        (Target::Upload(upload), Some(own)) => upload.landing.company_id == own.company_id,
        _ => true,
    }))
}

pub fn status_of(call: &Call) -> Result<UploadStatus> {
    let summary = find(call)?.map(|target| call.pipeline().summary(&target)).transpose()?;
    if let Some(status) = summary.and_then(|summary| UploadStatus::of(call, summary)) {
        return Ok(status);
    }
    let started = call.registry().get(&Started::key_of(&call.tenant_id()?, &call.id("upload")?))?;
    started.map(UploadStatus::before_intake).ok_or_else(Problem::not_found)
}

pub fn status(call: &Call) -> Answer {
    Ok(json(&status_of(call)?))
}

/// A cursor goes into a key of the registry, so it is held to the form of one.
pub fn cursor<'a>(call: &'a Call) -> Result<Option<&'a str>> {
    match call.query.text("after") {
        Some(text) if text.len() > 40 || !text.is_ascii() => {
            Err(Problem::invalid("after: expected the `next` of an earlier page"))
        }
        after => Ok(after),
    }
}

pub fn page_of(call: &Call) -> Result<Uploads> {
    let status = call.query.parsed::<CustomerStatus>("status")?.map(|status| status.to_string());
    let filter = Filter { dataset: call.query.parsed("dataset")?, status, ..Filter::default() };
    let most = call.query.parsed("limit")?.unwrap_or(PAGE).clamp(1, 2 * PAGE);
    let page = call.pipeline().list(Some(&call.tenant_id()?), &filter, cursor(call)?, most)?;
    Ok(Uploads {
        uploads: page.items.into_iter().filter_map(|summary| UploadStatus::of(call, summary)).collect(),
        next: page.next,
    })
}

pub fn list(call: &Call) -> Answer {
    Ok(json(&page_of(call)?))
}

pub fn report(call: &Call) -> Answer {
    let Some(Target::Upload(upload)) = find(call)? else { return Err(Problem::not_found()) };
    let findings: Option<Findings> = upload.current(call.registry())?.report.map(|report| report.findings);
    Ok(json(
        &findings.ok_or_else(|| {
            Problem::conflict("The upload's rows have not been checked. Its status says why.")
        })?,
    ))
}

/// The most recently approved first, and then the most recently proposed.
pub fn versions(call: &Call, dataset: Option<&Dataset>) -> Result<Vec<SchemaVersion>> {
    let mut versions: Vec<SchemaVersion> =
        call.registry().all(&SchemaVersion::all_of(&call.tenant_id()?, dataset))?;
    versions.sort_by_key(|version| std::cmp::Reverse((version.approved_at_utc, version.created_at_utc)));
    Ok(versions)
}

pub fn datasets(call: &Call) -> Answer {
    let brief = |SchemaVersion { id, status, .. }| DatasetVersion {
        dataset: id.dataset,
        schema_version: id.schema_version,
        status,
    };
    Ok(json(&versions(call, None)?.into_iter().map(brief).collect::<Vec<_>>()))
}

/// A draft is the operator's own.
fn approved_contract(call: &Call) -> Result<Contract> {
    let wanted: Option<Version> = call.query.parsed("version")?;
    let is_wanted = |version: &SchemaVersion| match &wanted {
        Some(wanted) => *wanted == version.id.schema_version && version.approved_contract().is_some(),
        None => version.status == SchemaStatus::Approved,
    };
    let version = versions(call, Some(&call.id("dataset")?))?
        .into_iter()
        .find(is_wanted)
        .ok_or_else(Problem::not_found)?;
    Ok(call.pipeline().onboarding.contract(&version.id, &version.contract)?)
}

pub fn contract(call: &Call) -> Answer {
    Ok(json(&approved_contract(call)?))
}

pub fn template(call: &Call) -> Answer {
    let workbook = fleet_tabular::workbook::template(&approved_contract(call)?)?;
    Ok(attachment(&format!("{}-template.xlsx", call.id::<Dataset>("dataset")?), workbook))
}
