//! Runs a contract on uploads that Fleet already has, and publishes nothing.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Write};
use std::rc::Rc;

use fleet_etl::ObjectInput;
use fleet_model::contract::Contract;
use fleet_model::{ReasonCode, UploadId, paths};
use fleet_store::records::{SchemaVersion, Upload};
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::Onboarding;
use crate::trial::{Opener, Trial, discard, trial};

impl Onboarding {
    /// What `contract` would make of each upload that waits for the version.
    pub fn try_contract(
        &self,
        version: &SchemaVersion,
        contract: &Contract,
    ) -> Result<Vec<(UploadId, Trial)>> {
        let tried = |upload: Upload| {
            Ok((upload.landing.upload_id.clone(), self.try_on(&upload, contract, &mut discard)?))
        };
        self.parked(&version.id)?.into_iter().map(tried).collect()
    }

    fn try_on(&self, upload: &Upload, contract: &Contract, records: Opener) -> Result<Trial> {
        let objects = &*self.services.objects;
        let package =
            upload.package.as_ref().ok_or_else(|| Error::Fault("the upload has no files".into()))?;
        let Some(object) =
            self.raw_original(upload)?.map_or_else(|| package.data.locate(objects), |raw| Ok(Some(raw)))?
        else {
            return Ok(Trial::refused(
                ReasonCode::FileHashMismatch.because("The file is no longer in landing."),
            ));
        };
        let (input, declared) = (ObjectInput { objects, object: &object }, &package.manifest.data_file);
        Ok(trial(&input, &declared.parsing(), declared.row_count, Some(contract), records, &mut discard)?)
    }

    /// With the number of records that would differ from those in raw, where there are as many of each.
    pub(super) fn try_against_raw(
        &self,
        upload: &Upload,
        contract: &Contract,
    ) -> Result<(Trial, Option<u64>)> {
        let objects = &*self.services.objects;
        let batch = upload.batch().filter(|_| upload.status.is_published());
        let Some(object) =
            batch.map(|batch| objects.head(&batch.raw(paths::RAW_RECORDS))).transpose()?.flatten()
        else {
            return Ok((self.try_on(upload, contract, &mut discard)?, None));
        };
        let changed = Rc::new(Cell::new(0));
        let trial = self.try_on(upload, contract, &mut || {
            let before = BufReader::new(ObjectInput { objects, object: &object }.body()?);
            changed.set(0);
            Ok(Box::new(Comparison { before, line: Vec::new(), changed: changed.clone() }))
        })?;
        let accepted =
            trial.findings.as_ref().filter(|_| trial.refusal.is_none()).map(|found| found.accepted_rows);
        let is_comparable = accepted == upload.report.as_ref().map(|report| report.findings.accepted_rows);
        Ok((trial, is_comparable.then(|| changed.get())))
    }
}

/// Holds each record that is written to the next in `before`, since no disk has room for them all.
struct Comparison<R> {
    before: R,
    line: Vec<u8>,
    changed: Rc<Cell<u64>>,
}

/// Only the order of its members may differ, which leaves the sum of a record's bytes as it was.
fn is_same_record(old: &[u8], new: &[u8]) -> bool {
    let sum = |line: &[u8]| line.iter().map(|&byte| u64::from(byte)).sum::<u64>();
    let parsed = |line: &[u8]| serde_json::from_slice::<Value>(line).ok();
    old == new || sum(old) == sum(new) && parsed(old) == parsed(new)
}

impl<R: BufRead> Write for Comparison<R> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (mut rest, mut old) = (bytes, Vec::new());
        while rest.read_until(b'\n', &mut self.line)? > 0 && self.line.ends_with(b"\n") {
            self.before.read_until(b'\n', &mut old)?;
            self.changed.update(|count| count + u64::from(!is_same_record(&old, &self.line)));
            old.clear();
            self.line.clear();
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_are_compared_by_value_however_the_writes_fall() {
        let before = b"{\"a\":1,\"b\":2}\n{\"a\":3,\"b\":4}\n{\"a\":5,\"b\":6}\n{\"a\":7}\n";
        let after = b"{\"b\":2,\"a\":1}\n{\"a\":4,\"b\":3}\n{\"a\":5,\"b\":6}\n{\"a\":null}\n";
        for size in 1..=after.len() {
            let mut comparison = Comparison { before: &before[..], line: Vec::new(), changed: Rc::default() };
            after.chunks(size).for_each(|piece| comparison.write_all(piece).unwrap());
            assert_eq!(comparison.changed.get(), 2, "in pieces of {size}");
        }
    }
}
