//! The convert-to-parquet stage: from a raw package alone to load-ready Parquet.

use std::io::{self, Read};
use std::sync::Mutex;

use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_store::records::EtlBatch;
use fleet_store::{Error, HashCheck, Result};
use fleet_tabular::Input;
use fleet_tabular::parquet::{self, EmptyString};
use serde_json::json;

use crate::package::batch_at;
use crate::{Etl, ObjectInput};

impl Etl {
    pub fn convert_to_parquet(&self, message: &Message) -> Result<Outcome> {
        let (converted, batch) = (self.convert(message), batch_at(&message.key)?);
        if matches!(converted, Err(Error::Fault(_))) && self.retraction(&batch)?.is_some() {
            // One that was never converted has nothing in the warehouse to take out.
            let give_up = |record: &mut EtlBatch| {
                if record.row_count.is_none() {
                    record.fulfilled = record.requested;
                }
            };
            if self.update(&batch, give_up)?.is_settled() {
                return Ok(Outcome::Done);
            }
        }
        converted
    }

    fn convert(&self, message: &Message) -> Result<Outcome> {
        let run = Run::begin(Stage::ConvertToParquet, self.services.now());
        let (batch, objects) = (batch_at(&message.key)?, &*self.services.objects);
        self.tenant_of(&batch)?;
        let package = self.package(&batch)?;
        let record = self.update(&batch, |record| record.upload_id = package.manifest.upload_id.clone())?;
        let written = objects.head(&batch.parquet())?;
        if written.zip(record.parquet).is_some_and(|(now, recorded)| now.etag == recorded.etag) {
            return Ok(message.onward());
        }

        let declared = &package.manifest.data_file;
        let key = batch.raw(&declared.relative_path);
        let fault = |problem: &str| Error::Fault(format!("{key}: {problem}"));
        let object = objects.head(&key)?.ok_or_else(|| fault("the file is missing"))?;
        let check = Mutex::new(HashCheck::new(&declared.sha256, record.checksum.as_ref()));
        let records = Hashed { input: ObjectInput { objects, object: &object }, check };
        let mut out = objects.create(&batch.parquet())?;
        let empty_string = match package.manifest.validation_report {
            Some(_) => EmptyString::IsValue,
            None => EmptyString::IsNull,
        };
        let fields = &package.route.fields;
        let rows =
            match parquet::from_records(&records, fields, empty_string, batch.batch_id.as_str(), &mut out) {
                Ok(rows) => rows,
                Err(fleet_tabular::Error::Io(error)) => return Err(error.into()),
                Err(fleet_tabular::Error::Unreadable(problem) | fleet_tabular::Error::Fault(problem)) => {
                    return Err(fault(&problem));
                }
            };
        if !records.check.into_inner().is_ok_and(HashCheck::passes) {
            return Err(fault("the file does not have the manifest's sha256"));
        }
        if rows != declared.row_count {
            return Err(fault(&format!(
                "the file has {rows} rows, and the manifest says {}",
                declared.row_count
            )));
        }
        let written = out.commit()?;
        let run = run.succeeded(vec![written.key.clone()], json!({"rows": rows, "bytes": written.size}));
        self.finish(&package, run, |record| {
            (record.row_count, record.parquet) = (Some(rows), Some(written.clone()))
        })?;
        Ok(message.onward())
    }
}

/// Hashes the records in the one pass that converts them.
struct Hashed<'a> {
    input: ObjectInput<'a>,
    check: Mutex<HashCheck>,
}

struct HashingReader<'a> {
    inner: Box<dyn Read + 'a>,
    check: &'a Mutex<HashCheck>,
}

impl Input for Hashed<'_> {
    fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(Box::new(HashingReader { inner: self.input.stream()?, check: &self.check }))
    }
}

impl Read for HashingReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.check.lock().map_err(|_| io::Error::other("hashing failed"))?.update(&buffer[..count]);
        Ok(count)
    }
}
