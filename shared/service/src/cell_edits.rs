//! Lets a customer fix a file's bad cells without changing the file.
//!
//! Edits always go to an upload that has not been confirmed, and its preview checks them with the whole file. For an
//! upload that has been sent, a correction is started with a copy of its file.

use fleet_engine::problem_of_cell;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::edits::{Edit, Edits};
use fleet_model::manifest::DeclaredVersion;
use fleet_model::names::{quoted, without_settings};
use fleet_model::parsing::Stated;
use fleet_model::{Digest, UploadId, limits, paths, to_json};
use fleet_schemas::versions::{locate_package, package_in_raw};
use fleet_store::records::{ApiUpload, Package, SchemaStatus, Tenant, Upload};
use fleet_store::{Mode, Object, ObjectInput, Result, read_or_refuse};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::api_uploads::{self, NewUpload, completion};
use crate::bad_cells::{self, BadCells};
use crate::fleet::Fleet;
use crate::previews::{self, Preview};
use crate::request_error::{RequestError, RequestResult};
use crate::{customer, versions};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValues {
    /// For an upload that has not been confirmed, the preview that showed the cells. It must be the latest.
    pub preview_id: Option<String>,
    pub edits: Vec<NewValue>,
}

/// The value for a bad cell, or for one that has been edited before.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewValue {
    pub row: u64,
    pub record: Option<u64>,
    pub column: String,
    /// As it would be typed in the file.
    pub value: String,
}

#[derive(Serialize, JsonSchema)]
pub struct CheckedValue {
    #[serde(flatten)]
    pub edit: NewValue,
    /// Null if the value passes its column's rules.
    pub problem: Option<String>,
}

/// A file whose bad cells can be fixed.
struct Fixable {
    bad_cells: Option<BadCells>,
    contract: Contract,
    /// The edits with which the file was read.
    edits: Edits,
    origin: Origin,
}

enum Origin {
    Unconfirmed { upload: Box<ApiUpload>, choices: Stated },
    Sent { request: Box<NewUpload>, file: Object },
}

/// The upload's bad cells, if they can be fixed by edits.
pub fn bad_cells(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<Option<BadCells>> {
    Ok(find_fixable(fleet, tenant, id)?.and_then(|fixable| fixable.bad_cells))
}

/// The edits with which a run of an upload was read. There are none if they have expired with its package.
pub fn of_run(fleet: &Fleet, run: &Upload) -> Result<Vec<Edit>> {
    let Some(package) = run.package.as_ref().filter(|package| package.edits.is_some()) else {
        return Ok(Vec::new());
    };
    let in_raw = package_in_raw(fleet.objects(), run)?;
    let read = in_raw.as_ref().unwrap_or(package).read_edits(fleet.objects());
    Ok(read_or_refuse(read)?.unwrap_or_default().edits)
}

/// The error for an upload whose cells cannot be fixed by edits.
pub fn not_fixable() -> RequestError {
    let message = "The file has no cells that can be fixed here. Its status says what has become of it.";
    RequestError::Conflict(message.into())
}

/// Holds each value to the rules of its own column, and stores nothing.
pub fn check(
    fleet: &Fleet,
    tenant: &Tenant,
    id: &UploadId,
    values: NewValues,
) -> RequestResult<Vec<CheckedValue>> {
    let fixable = find_fixable(fleet, tenant, id)?.ok_or_else(not_fixable)?;
    let mut checked = Vec::new();
    for edit in values.edits {
        let name = edit_of(&fixable, &edit)?.column;
        let column = bad_cells::column_of(&fixable.contract, &name).ok_or_else(not_fixable)?;
        let problem =
            problem_of_cell(&fixable.contract, column, &edit.value).map(|problem| without_settings(&problem));
        checked.push(CheckedValue { edit, problem });
    }
    Ok(checked)
}

/// Adds the values to the upload's edits, and asks for the preview that is to be confirmed.
pub fn apply(
    fleet: &Fleet,
    tenant: &Tenant,
    id: &UploadId,
    values: &NewValues,
    sender: &Actor,
) -> RequestResult<Preview> {
    if values.edits.is_empty() {
        return Err(RequestError::BadRequest("No cell has been changed.".into()));
    }
    let fixable = find_fixable(fleet, tenant, id)?.ok_or_else(not_fixable)?;
    // Another preview may be of another sheet, which has other cells under the same rows and columns.
    if let Origin::Unconfirmed { upload, .. } = &fixable.origin
        && upload.preview.as_ref().map(|preview| &preview.id) != values.preview_id.as_ref()
    {
        return Err(completion::previewed_again());
    }
    let mut edits = fixable.edits.clone();
    for value in &values.edits {
        edits.add(edit_of(&fixable, value)?);
    }
    let bytes = to_json(&edits);
    if bytes.len() as u64 > limits::EDITS_FILE_BYTES {
        return Err(RequestError::TooLarge(
            "The file has too many edits. Send a corrected file instead.".into(),
        ));
    }

    let (upload, choices) = match fixable.origin {
        Origin::Unconfirmed { upload, choices } => (*upload, choices),
        Origin::Sent { request, file } => {
            (api_uploads::start_from_copy(fleet, tenant, &request, &file, sender)?, Stated::default())
        }
    };
    let sha256 = Digest::of(&bytes);
    fleet.objects().put(&upload.landing.tried_edits(&sha256), &bytes, Mode::CreateOnly)?;
    previews::enqueue(fleet, &upload, choices, Some(sha256))
}

fn edit_of(fixable: &Fixable, new: &NewValue) -> RequestResult<Edit> {
    let NewValue { row, record, column, value } = new.clone();
    let mut edit = Edit { row, record, column, was: String::new(), value };
    if fixable.edits.has_cell_of(&edit) {
        return Ok(edit);
    }
    let found = fixable.bad_cells.as_ref().and_then(|cells| cells.find(row, record, &edit.column));
    let Some((column, cell)) = found else {
        let column = quoted(&edit.column);
        return Err(RequestError::Conflict(format!("Row {row} has no bad cell in column {column}.")));
    };
    edit.column = column.to_owned();
    edit.was.clone_from(&cell.value);
    Ok(edit)
}

fn find_fixable(fleet: &Fleet, tenant: &Tenant, id: &UploadId) -> RequestResult<Option<Fixable>> {
    if let Some(upload) = customer::upload(fleet, tenant, id)? {
        // Edits of a file that no longer counts would bring it back.
        if customer::status(fleet, tenant, id)?.is_taken_back() {
            return Ok(None);
        }
        return Ok(fixable_when_sent(fleet, &upload.current(fleet.registry())?)?);
    }
    let started = ApiUpload::find(fleet.registry(), &tenant.tenant_id, id)?.ok_or(RequestError::NotFound)?;
    Ok(fixable_when_unconfirmed(fleet, started)?)
}

fn fixable_when_unconfirmed(fleet: &Fleet, upload: ApiUpload) -> Result<Option<Fixable>> {
    let Some(request) = upload.preview.as_ref().filter(|_| upload.manifest.is_none() && !upload.is_withdrawn)
    else {
        return Ok(None);
    };
    let Preview { look: Some(look), edits, mut choices, .. } = previews::describe(fleet, &upload, request)?
    else {
        return Ok(None);
    };
    let Some(number) = look.checked_under else { return Ok(None) };
    // The edits are for this sheet, whichever would be guessed later.
    if look.sheets.len() > 1 {
        choices.sheet_name = look.sheet_name;
    }

    let version = versions::require(fleet, &upload.landing.tenant_id, &upload.landing.dataset, &number)?;
    let contract = versions::contract(fleet, &version)?;
    let origin = Origin::Unconfirmed { upload: Box::new(upload), choices };
    Ok(Some(Fixable { bad_cells: look.bad_cells, contract, edits: Edits { edits }, origin }))
}

fn fixable_when_sent(fleet: &Fleet, run: &Upload) -> Result<Option<Fixable>> {
    let objects = fleet.objects();
    let Some(batch) = run.batch().filter(|_| run.has_rejected_rows()) else { return Ok(None) };
    let Some(report) = &run.report else { return Ok(None) };
    let Some(version) = versions::find(fleet, &batch.schema)? else { return Ok(None) };
    let Some((package, file)) = locate_package(objects, run)? else { return Ok(None) };
    if version.status != SchemaStatus::Approved || file.size > limits::PREVIEWED_FILE_BYTES {
        return Ok(None);
    }
    let Some(rejected) = objects.head(&batch.validation(paths::REJECTED_ROWS))? else { return Ok(None) };

    let contract = versions::contract(fleet, &version)?;
    let bad_cells = BadCells::read(&ObjectInput { objects, object: &rejected }, &report.findings, &contract)?;
    if bad_cells.is_none() {
        return Ok(None);
    }
    let Ok(edits) = read_or_refuse(package.read_edits(objects))? else { return Ok(None) };
    let origin = Origin::Sent { request: Box::new(correction_of(run, &package)), file };
    Ok(Some(Fixable { bad_cells, contract, edits, origin }))
}

/// The request for a correction that has the same file as `run`, and reads it in the same way.
fn correction_of(run: &Upload, package: &Package) -> NewUpload {
    let data_file = package.data_file();
    let plain =
        NewUpload::plain(run.landing.dataset.clone(), data_file.file_name.clone(), package.data.object.size);
    NewUpload {
        schema_version: run.version.clone().map(DeclaredVersion::Fixed),
        sha256: Some(package.data.sha256.clone()),
        corrects: Some(run.sent_as().clone()),
        correction_reason: Some("The sender fixed bad cells.".into()),
        file_type: data_file.file_type,
        ..plain.stating(data_file.stated())
    }
}
