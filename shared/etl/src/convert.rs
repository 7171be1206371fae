//! The convert-to-parquet stage, which makes load-ready Parquet from a raw package alone.

use std::io::{self, Read};
use std::sync::Mutex;

use fleet_engine::parquet::{self, EmptyString, Output, Records};
use fleet_formats::{Input, Parallelism};
use fleet_model::contract::Field;
use fleet_model::paths::Batch;
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_store::records::EtlBatch;
use fleet_store::{Error, HashCheck, Object, ObjectInput, Objects, Result};
use serde_json::json;

use crate::package::{self, batch_at, fault_at};
use crate::sql::copy::copy_file_fields;
use crate::{Etl, RawPackage, batches};

/// Converts the raw package that the message names, unless its Parquet is already in place.
pub fn convert_to_parquet(etl: &Etl, message: &Message) -> Result<Outcome> {
    let converted = convert(etl, message);
    let batch = batch_at(&message.key)?;

    // Retracting a package that cannot be converted is how an operator gives it up.
    if matches!(converted, Err(Error::Fault(_))) && package::retraction(etl, &batch)?.is_some() {
        let record = settle_if_never_converted(etl, &batch)?;
        if record.is_settled() {
            return Ok(Outcome::Done);
        }
    }
    converted
}

/// A retracted batch that was never converted needs no load, since the warehouse has nothing of it.
fn settle_if_never_converted(etl: &Etl, batch: &Batch) -> Result<EtlBatch> {
    batches::update(etl, batch, |record| {
        if record.row_count.is_none() {
            record.fulfilled = record.requested;
        }
    })
}

fn convert(etl: &Etl, message: &Message) -> Result<Outcome> {
    let run = Run::begin(Stage::ConvertToParquet, etl.services.now());
    let objects = &*etl.services.objects;
    let batch = batch_at(&message.key)?;

    // A package of a tenant that is not registered must not be converted.
    let tenant = package::tenant_of(etl, &batch)?;
    let package = package::read(etl, &batch)?;
    let record =
        batches::update(etl, &batch, |record| record.upload_id = package.manifest.upload_id.clone())?;

    let copy_fields = match &etl.warehouse {
        Some(warehouse) => copy_file_fields(warehouse.dialect(&tenant), &package.route.fields),
        None => None,
    };
    if is_in_place(objects, &batch.parquet(), record.parquet.as_ref())?
        && (copy_fields.is_none() || is_in_place(objects, &batch.copy_file(), record.copy_file.as_ref())?)
    {
        return Ok(message.onward());
    }

    let Written { load_file, copy_file } = write_parquet(objects, &package, &record, copy_fields.as_deref())?;
    let rows = package.manifest.data_file.row_count;
    let run = run.with_results(vec![load_file.key.clone()], json!({"rows": rows, "bytes": load_file.size}));
    batches::record_stage(etl, &package, run, |record| {
        record.row_count = Some(rows);
        record.parquet = Some(load_file.clone());
        record.copy_file = copy_file.clone();
    })?;
    Ok(message.onward())
}

/// Whether the file is as an earlier conversion recorded it.
fn is_in_place(objects: &dyn Objects, key: &str, recorded: Option<&Object>) -> Result<bool> {
    match (objects.head(key)?, recorded) {
        (Some(existing), Some(recorded)) => Ok(existing.etag == recorded.etag),
        _ => Ok(false),
    }
}

struct Written {
    load_file: Object,
    copy_file: Option<Object>,
}

/// Writes the load file and, given its fields, the copy file. They appear only if the records have the manifest's
/// hash and number of rows.
fn write_parquet(
    objects: &dyn Objects,
    package: &RawPackage,
    record: &EtlBatch,
    copy_fields: Option<&[Field]>,
) -> Result<Written> {
    let batch = &package.batch;
    let declared = &package.manifest.data_file;
    let key = batch.raw(&declared.relative_path);
    let Some(object) = objects.head(&key)? else {
        return Err(fault_at(&key, "the file is missing"));
    };

    let input = HashedInput {
        input: ObjectInput { objects, object: &object },
        check: Mutex::new(HashCheck::new(&declared.sha256, record.checksum.as_ref())),
    };
    let empty_string = match package.manifest.validation_report {
        Some(_) => EmptyString::IsValue,
        None => EmptyString::IsNull,
    };
    let fields = &package.route.fields;
    let mut load_writer = objects.create(&batch.parquet())?;
    let mut copy_writer = None;
    let mut outputs = vec![Output { fields, file: &mut load_writer }];
    if let Some(fields) = copy_fields {
        outputs.push(Output { fields, file: copy_writer.insert(objects.create(&batch.copy_file())?) });
    }
    let records = Records { input: &input, fields, empty_string, batch_id: batch.batch_id.as_str() };
    let rows = parquet::from_records(records, outputs, Parallelism::default())
        .map_err(|error| conversion_error(&key, error))?;

    if !input.hash_matches() {
        return Err(fault_at(&key, "the file does not have the manifest's sha256"));
    }
    if rows != declared.row_count {
        let problem = format!("the file has {rows} rows, and the manifest says {}", declared.row_count);
        return Err(fault_at(&key, &problem));
    }
    let copy_file = match copy_writer {
        Some(writer) => Some(writer.commit()?),
        None => None,
    };
    Ok(Written { load_file: load_writer.commit()?, copy_file })
}

/// Unreadable records are a fault and not a refusal, because raw should hold only records that can be loaded.
fn conversion_error(key: &str, error: fleet_formats::Error) -> Error {
    match error {
        fleet_formats::Error::Io(error) => error.into(),
        fleet_formats::Error::Unreadable(problem) => fault_at(key, &problem.to_string()),
        fleet_formats::Error::Fault(problem) => fault_at(key, &problem),
    }
}

/// An input that is hashed as it is read, so that one pass both converts and checks the records.
struct HashedInput<'a> {
    input: ObjectInput<'a>,
    check: Mutex<HashCheck>,
}

impl HashedInput<'_> {
    fn hash_matches(self) -> bool {
        self.check.into_inner().is_ok_and(HashCheck::passes)
    }
}

impl Input for HashedInput<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + Send + '_>> {
        Ok(Box::new(HashingReader { inner: self.input.stream()?, check: &self.check }))
    }
}

struct HashingReader<'a> {
    inner: Box<dyn Read + Send + 'a>,
    check: &'a Mutex<HashCheck>,
}

impl Read for HashingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let mut check = self.check.lock().map_err(|_| io::Error::other("hashing failed"))?;
        check.update(&buffer[..count]);
        Ok(count)
    }
}
