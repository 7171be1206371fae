//! An upload's files. Each download is recorded before it is sent.

use std::io::{BufRead, BufReader, Read};

use axum::http::StatusCode;
use fleet_etl::ObjectInput;
use fleet_model::paths;
use fleet_store::records::{Download, Grant, Upload};
use fleet_store::{Body, Object};
use fleet_tabular::Input;
use serde_json::Value;

use crate::api::read::find;
use crate::call::{Answer, Call, attachment, see_other};
use crate::problem::{Problem, Result};
use crate::secrecy::Secrecy;

const MASKED_ROWS: usize = 2000;
const MOST_READ_BYTES: u64 = 4 << 20;

/// The name and key of each file that the upload has and that the caller may take.
pub fn offered(call: &Call, upload: &Upload) -> Vec<(String, String)> {
    let (Some(batch), Some(package)) = (upload.batch(), &upload.package) else { return Vec::new() };
    let has_bad_rows = upload.report.as_ref().is_some_and(|report| report.findings.rejected_rows > 0);
    let (is_viewer, is_published, file_type) = (
        call.grant() == Some(Grant::Viewer),
        upload.status.is_published(),
        package.manifest.data_file.file_type,
    );
    let original =
        if is_published { batch.raw(&paths::original(file_type)) } else { package.data.object.key.clone() };
    let files = [
        (has_bad_rows, paths::ERRORS_WORKBOOK.into(), batch.validation(paths::ERRORS_WORKBOOK)),
        (has_bad_rows && !is_viewer, paths::REJECTED_ROWS.into(), batch.validation(paths::REJECTED_ROWS)),
        (call.may_approve(), format!("original.{}", file_type.extension()), original),
        (call.may_approve() && is_published, "records.jsonl".into(), batch.raw(paths::RAW_RECORDS)),
        (
            call.may_approve() && upload.report.is_some(),
            paths::VALIDATION_REPORT.into(),
            batch.validation(paths::VALIDATION_REPORT),
        ),
    ];
    files.into_iter().filter(|(is_offered, ..)| *is_offered).map(|(_, name, key)| (name, key)).collect()
}

/// The first lines of `rejected-rows.jsonl`, as the caller may see them.
pub fn rejected_rows(call: &Call, upload: &Upload, secrecy: &Secrecy, most: usize) -> Result<Vec<Value>> {
    let objects = &*call.pipeline().services.objects;
    let batch = upload
        .batch()
        .filter(|_| upload.report.as_ref().is_some_and(|report| report.findings.rejected_rows > 0));
    let Some(object) =
        batch.map(|batch| objects.head(&batch.validation(paths::REJECTED_ROWS))).transpose()?.flatten()
    else {
        return Ok(Vec::new());
    };
    let (input, mut rows) = (ObjectInput { objects, object: &object }, Vec::new());
    for line in BufReader::new(input.stream()?.take(MOST_READ_BYTES)).split(b'\n').take(most) {
        // The last line may have been cut.
        rows.extend(serde_json::from_slice::<Value>(&line?).ok());
    }
    rows.iter_mut().for_each(|row| secrecy.mask_row(row));
    Ok(rows)
}

pub fn download(call: &Call) -> Answer {
    let Some(fleet_pipeline::Target::Upload(sent)) = find(call)? else { return Err(Problem::not_found()) };
    let (upload, name) = (sent.current(call.registry())?, call.id::<String>("name")?);
    let (_, key) = offered(call, &upload)
        .into_iter()
        .find(|(offered, _)| *offered == name)
        .ok_or_else(Problem::not_found)?;
    let expired = || Problem::new(StatusCode::GONE, "The file is past its retention period.");
    let object = call.pipeline().services.objects.head(&key)?.ok_or_else(expired)?;
    let (paths::Landing { tenant_id, dataset, upload_id, .. }, now) = (sent.landing, call.registry().now());
    let (secrecy, saved_as) =
        (Secrecy::for_caller(call, &tenant_id, &dataset)?, format!("{upload_id}-{name}"));
    call.registry().put(&Download {
        tenant_id,
        upload_id,
        audit: call.actor().did(format!("download {name}"), now),
    })?;
    if secrecy.hides_messages {
        return Ok(attachment(&saved_as, masked_workbook(call, &upload, &secrecy)?));
    }
    match call.console.transfers.download_url(&object, &saved_as)? {
        Some(url) => Ok(see_other(&url)),
        None => send(call, &object, &saved_as),
    }
}

fn masked_workbook(call: &Call, upload: &Upload, secrecy: &Secrecy) -> Result<Vec<u8>> {
    let judged_by = upload.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
    let ((hash, batch), mut report) =
        judged_by.zip(upload.batch()).zip(upload.report.clone()).ok_or_else(Problem::not_found)?;
    let lines: String =
        rejected_rows(call, upload, secrecy, MASKED_ROWS)?.iter().map(|row| format!("{row}\n")).collect();
    secrecy.mask_groups(&mut report.findings.errors);
    Ok(fleet_tabular::workbook::errors(
        &lines.as_bytes(),
        &call.pipeline().onboarding.contract(&batch.schema, hash)?,
        &report.findings,
    )?)
}

fn send(call: &Call, object: &Object, name: &str) -> Answer {
    let file = match call.pipeline().services.objects.open(object)?.ok_or_else(Problem::not_found)? {
        Body::File(file) => file,
        stream => fleet_tabular::spool(stream)?,
    };
    Ok(attachment(
        name,
        axum::body::Body::from_stream(tokio_util::io::ReaderStream::with_capacity(
            tokio::fs::File::from_std(file),
            256 << 10,
        )),
    ))
}
