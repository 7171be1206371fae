//! Leads from a row of a table back to the rows of the senders' files that it came from.

mod mask;
mod step;

use fleet_engine::MASK;
use fleet_engine::sent_rows::{self, SentRow};
use fleet_engine::validate::Validation;
use fleet_etl::is_loaded;
use fleet_etl::sql::Sql;
use fleet_etl::trace::{self, StagedRow};
use fleet_formats::Parallelism;
use fleet_model::TenantId;
use fleet_model::contract::Contract;
use fleet_model::edits::Edit;
use fleet_model::names::{comparable, quoted};
use fleet_model::paths::Batch;
use fleet_schemas::{contracts, versions};
use fleet_store::records::{BatchClaim, Entity, Tenant, Upload};
use fleet_store::{Error, Result};
use serde_json::{Map, Value};

use crate::fleet::Fleet;
use crate::masking::Masking;
use crate::warehouse;
use mask::mask;

pub use fleet_etl::trace::Wanted;
pub use step::{Line, Standing, Step};

pub struct Trace<'a> {
    pub tenant: &'a TenantId,
    pub entity: &'a str,
    pub wanted: Wanted,
    /// Only so many of the latest rows are listed.
    pub last: Option<usize>,
    /// The senders' files are read, the latest first, as long as they have no more than this together.
    pub max_read_bytes: u64,
    pub masking: &'a Masking,
}

/// The names of the entity's key, as its latest contract has it.
pub fn key_of(fleet: &Fleet, tenant: &TenantId, entity: &str) -> Result<Vec<String>> {
    let entity: Option<Entity> = fleet.registry().get(&Entity::key_of(tenant, entity))?;
    Ok(entity.map(|entity| entity.shape.rule.primary_key).unwrap_or_default())
}

/// The steps are in batch order.
pub fn trace(fleet: &Fleet, request: &Trace) -> Result<Vec<Step>> {
    let mut rows = staged_rows(fleet, request)?;
    rows.drain(..rows.len().saturating_sub(request.last.unwrap_or(usize::MAX)));

    let mut steps = Vec::new();
    let mut bytes_left = request.max_read_bytes;
    for rows_of_batch in rows.chunk_by(|one, next| one.entry.id == next.entry.id).rev() {
        let mut own: Vec<Step> = rows_of_batch.iter().map(step_of).collect();
        let batch = &rows_of_batch[0].entry.batch;
        if let Some((upload, contract)) = publisher_of(fleet, batch)? {
            own.iter_mut().for_each(|step| describe_upload(fleet, step, &upload, &contract));
            match add_sent_rows(fleet, &upload, &contract, &mut bytes_left, &mut own) {
                Ok(()) => {}
                Err(Error::Invalid(cause) | Error::Fault(cause)) => {
                    own.iter_mut().for_each(|step| step.unread = Some(cause.clone()));
                }
                Err(outage) => return Err(outage),
            }
            own.iter_mut().for_each(|step| mask(request.masking, &contract, step));
        } else if request.masking.hides_any_value() {
            own.iter_mut().flat_map(|step| step.loaded.values_mut()).for_each(|value| *value = MASK.into());
        }
        steps.extend(own.into_iter().rev());
    }
    steps.reverse();
    Ok(steps)
}

fn staged_rows(fleet: &Fleet, request: &Trace) -> Result<Vec<StagedRow>> {
    let Trace { entity, wanted, masking, .. } = request;
    let tenant = Tenant::require(fleet.registry(), request.tenant)?;
    let warehouse = warehouse::require(fleet)?;
    let sql = Sql { dialect: warehouse.dialect(&tenant), entity };
    let query = |query: &str| warehouse::found_for(&tenant, warehouse.query_rows(&tenant, query));
    let found = match trace::find(fleet.etl(), sql, wanted, query) {
        Err(Error::Invalid(_)) if !is_loaded(fleet.etl(), request.tenant, entity)? => {
            return Err(Error::Invalid(format!(
                "Nothing of the entity {} has been loaded for tenant {}.",
                quoted(entity),
                request.tenant
            )));
        }
        found => found?,
    };
    // Even an empty answer would tell whether a guess at a sensitive value is right.
    if matches!(wanted, Wanted::Key(_)) && found.key.iter().any(|name| masking.hides_target(name)) {
        return Err(Error::Invalid("The key is sensitive, so only an approver may look it up.".into()));
    }
    Ok(found.rows)
}

fn step_of(row: &StagedRow) -> Step {
    let entry = &row.entry;
    let standing = if row.is_current {
        Standing::Current
    } else if entry.retracted {
        Standing::Retracted
    } else if entry.live {
        Standing::Replaced
    } else {
        Standing::Superseded
    };
    Step {
        upload_id: None,
        file_name: None,
        sheet: None,
        row: None,
        record: None,
        received_at_utc: None,
        dataset: entry.batch.schema.dataset.clone(),
        schema_version: entry.batch.schema.schema_version.clone(),
        revision: None,
        batch_id: entry.batch.batch_id.clone(),
        batch_row: row.number,
        current: row.is_current,
        standing,
        deletes: row.is_delete,
        sent: None,
        edited: Map::new(),
        loaded: row.values.iter().cloned().collect(),
        sources: Vec::new(),
        original_path: None,
        unread: None,
    }
}

/// The upload or the rerun that published the batch, with the contract that it was held to.
fn publisher_of(fleet: &Fleet, batch: &Batch) -> Result<Option<(Upload, Contract)>> {
    let claim: Option<BatchClaim> =
        fleet.registry().get(&BatchClaim::key_of(batch.tenant(), &batch.batch_id))?;
    let Some(claim) = claim else { return Ok(None) };
    let upload = Upload::require(fleet.registry(), batch.tenant(), &claim.upload_id)?;
    let Some(verdict) = upload.verdict.as_ref().filter(|_| upload.batch().as_ref() == Some(batch)) else {
        return Ok(None);
    };
    let contract = contracts::load(fleet.objects(), &batch.schema, &verdict.contract)?;
    Ok(Some((upload, contract)))
}

fn describe_upload(fleet: &Fleet, step: &mut Step, upload: &Upload, contract: &Contract) {
    step.upload_id = Some(upload.sent_as().clone());
    step.received_at_utc = Some(upload.landing.received_at);
    step.revision = upload.verdict.as_ref().map(|verdict| verdict.revision);
    let read = contract.columns.iter().filter(|column| column.is_published());
    step.sources = read.map(|column| (column.target_name.clone(), column.source_name.clone())).collect();
    if let Some((package, batch)) = upload.package.as_ref().zip(upload.batch()) {
        step.file_name = Some(package.manifest.data_file.file_name.clone());
        let contracts_sheet = || contract.source.as_ref()?.sheet_name.clone();
        step.sheet = package.data_file().parsing().sheet_name.or_else(contracts_sheet);
        step.original_path = Some(fleet.url(&batch.raw(&package.original_path())));
    }
}

/// `steps` are those of the upload's batch.
fn add_sent_rows(
    fleet: &Fleet,
    upload: &Upload,
    contract: &Contract,
    bytes_left: &mut u64,
    steps: &mut [Step],
) -> Result<()> {
    let (Some((package, object)), Some(report)) =
        (versions::locate_package(fleet.objects(), upload)?, &upload.report)
    else {
        return Err(Error::Fault("The file is no longer in raw.".into()));
    };
    *bytes_left = bytes_left
        .checked_sub(object.size)
        .ok_or_else(|| Error::Invalid("The file is too large to be read here.".into()))?;

    let content = package.content(fleet.objects(), &object)?;
    let declared = package.data_file();
    let validation = Validation {
        input: &content,
        file_name: &declared.file_name,
        parsing: &declared.parsing(),
        contract,
        declared_rows: declared.row_count,
        parallelism: Parallelism::default(),
    };
    let records: Vec<u64> = steps.iter().map(|step| step.batch_row).collect();
    let mut rows = sent_rows::find(validation, &report.findings, &records)?;
    for step in steps {
        if let Some(row) = rows.remove(&step.batch_row) {
            add_sent_row(step, row, &content.edits);
        }
    }
    Ok(())
}

/// The row was read with its edits, which are taken out again here.
fn add_sent_row(step: &mut Step, row: SentRow, edits: &[Edit]) {
    let mut sent: Map<String, Value> =
        row.cells.into_iter().map(|(name, text)| (name, text.into())).collect();
    for edit in edits.iter().filter(|edit| (edit.row, edit.record) == (row.place.row, row.place.record)) {
        let in_file = sent.keys().find(|name| comparable(name) == comparable(&edit.column));
        let name = in_file.unwrap_or(&edit.column).clone();
        step.edited.insert(name.clone(), edit.value.clone().into());
        sent.insert(name, edit.was.clone().into());
    }
    step.row = Some(row.place.row);
    step.record = row.place.record;
    step.sent = Some(sent);
}
