//! Decides which of an upload's files a person may take, and hands them over. Each download is recorded first.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use fleet_formats::Input;
use fleet_model::artifacts::{Actor, Audit};
use fleet_model::{TenantId, UploadId, paths};
use fleet_store::records::{Download, Grant, Upload};
use fleet_store::transfers::Transfers;
use fleet_store::{Body, Object, ObjectInput, Result};
use serde_json::Value;

use crate::fleet::Fleet;
use crate::masking::Masking;
use crate::request_error::{RequestError, RequestResult};

/// A masked workbook is made within one request, from no more than this.
const MAX_MASKED_ROWS: usize = 2000;
const MAX_READ_BYTES: u64 = 4 << 20;

pub struct OfferedFile {
    pub name: String,
    key: String,
}

pub struct FileDownload {
    /// The name to save the file under. It is made of ids, and so needs no escaping.
    pub name: String,
    pub content: Content,
}

pub enum Content {
    /// A short-lived URL, from which the bucket itself sends the file.
    Url(String),
    File(File),
    Bytes(Vec<u8>),
}

/// The files of one run of an upload that the holder of `grant` may take.
pub fn offered(run: &Upload, grant: Grant) -> Vec<OfferedFile> {
    let (Some(batch), Some(package)) = (run.batch(), &run.package) else { return Vec::new() };
    let mut files = Vec::new();
    let mut offer = |name: &str, key: String| files.push(OfferedFile { name: name.into(), key });

    if run.has_rejected_rows() {
        offer(paths::ERRORS_WORKBOOK, batch.validation(paths::ERRORS_WORKBOOK));
        // Only the workbook can be masked.
        if grant != Grant::Viewer {
            offer(paths::REJECTED_ROWS, batch.validation(paths::REJECTED_ROWS));
        }
    }
    // The edits hold values of any column, so a viewer does not get them.
    if let Some(edits) = package.edits.as_ref().filter(|_| grant != Grant::Viewer) {
        let key = if run.status.is_published() { batch.raw(paths::EDITS) } else { edits.object.key.clone() };
        offer("edits.json", key);
    }
    if grant == Grant::Approver {
        let original_name = format!("original.{}", package.original_extension());
        if run.status.is_published() {
            offer(&original_name, batch.raw(&package.original_path()));
            offer("records.jsonl", batch.raw(paths::RAW_RECORDS));
        } else {
            offer(&original_name, package.data.object.key.clone());
        }
        if run.report.is_some() {
            offer(paths::VALIDATION_REPORT, batch.validation(paths::VALIDATION_REPORT));
        }
    }
    files
}

/// Hands over the file called `name` of the upload's current run.
pub fn download(
    fleet: &Fleet,
    transfers: &dyn Transfers,
    upload: &Upload,
    name: &str,
    grant: Grant,
    actor: &Actor,
) -> RequestResult<FileDownload> {
    let run = upload.current(fleet.registry())?;
    let file =
        offered(&run, grant).into_iter().find(|file| file.name == name).ok_or(RequestError::NotFound)?;
    let Some(object) = fleet.objects().head(&file.key)? else {
        return Err(RequestError::Gone("The file is past its retention period.".into()));
    };
    let landing = &upload.landing;
    let masking = Masking::for_grant(fleet, grant, &landing.tenant_id, &landing.dataset)?;
    fleet.registry().put(&Download {
        tenant_id: landing.tenant_id.clone(),
        upload_id: landing.upload_id.clone(),
        audit: actor.did(format!("download {name}"), fleet.now()),
    })?;

    let saved_as = format!("{}-{name}", landing.upload_id);
    // Only a viewer is masked, and a viewer is offered only the workbook.
    let content = if masking.hides_anything {
        Content::Bytes(masked_workbook(fleet, &run, &masking)?)
    } else if let Some(url) = transfers.download_url(&object, &saved_as)? {
        Content::Url(url)
    } else {
        Content::File(open(fleet, &object)?)
    };
    Ok(FileDownload { name: saved_as, content })
}

/// Who has downloaded which of the upload's files.
pub fn audit(fleet: &Fleet, tenant: &TenantId, upload: &UploadId) -> Result<Vec<Audit>> {
    let downloads: Vec<Download> = fleet.registry().all(&Download::all_of(tenant, upload))?;
    Ok(downloads.into_iter().map(|download| download.audit).collect())
}

/// The first lines of the run's `rejected-rows.jsonl`, masked.
pub fn rejected_rows(fleet: &Fleet, run: &Upload, masking: &Masking, limit: usize) -> Result<Vec<Value>> {
    let mut rows = Vec::new();
    let Some(batch) = run.batch().filter(|_| run.has_rejected_rows()) else { return Ok(rows) };
    let Some(object) = fleet.objects().head(&batch.validation(paths::REJECTED_ROWS))? else {
        return Ok(rows);
    };

    let input = ObjectInput { objects: fleet.objects(), object: &object };
    for line in BufReader::new(input.stream()?.take(MAX_READ_BYTES)).split(b'\n').take(limit) {
        // The last line may have been cut, and is then left out.
        if let Ok(mut row) = serde_json::from_slice::<Value>(&line?) {
            masking.mask_row(&mut row);
            rows.push(row);
        }
    }
    Ok(rows)
}

fn masked_workbook(fleet: &Fleet, run: &Upload, masking: &Masking) -> RequestResult<Vec<u8>> {
    let judged_by = run.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
    let (Some(hash), Some(batch), Some(report)) = (judged_by, run.batch(), &run.report) else {
        return Err(RequestError::NotFound);
    };
    let rows = rejected_rows(fleet, run, masking, MAX_MASKED_ROWS)?;
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    let mut findings = report.findings.clone();
    masking.mask_groups(&mut findings.errors);
    let contract = fleet_schemas::contracts::load(fleet.objects(), &batch.schema, hash)?;
    Ok(fleet_engine::workbook::errors(&lines.as_bytes(), &contract, &findings)?)
}

fn open(fleet: &Fleet, object: &Object) -> RequestResult<File> {
    match fleet.objects().open(object)?.ok_or(RequestError::NotFound)? {
        Body::File(file) => Ok(file),
        Body::Stream(stream) => Ok(fleet_formats::spool(stream)?),
    }
}
