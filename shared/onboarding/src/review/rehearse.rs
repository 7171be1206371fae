//! Runs a contract on uploads that Fleet already has, and publishes nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};

use fleet_etl::ObjectInput;
use fleet_model::contract::Contract;
use fleet_model::{ReasonCode, UploadId, paths};
use fleet_store::records::{SchemaVersion, Upload};
use fleet_store::{Error, Result};
use fleet_tabular::Input;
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
        let (objects, mut scratch) = (&*self.services.objects, fleet_tabular::spool(io::empty())?);
        let emptied = |mut file: File| -> io::Result<Box<dyn Write>> {
            file.set_len(0).and_then(|()| file.rewind()).map(|()| Box::new(BufWriter::new(file)) as _)
        };
        let trial = self.try_on(upload, contract, &mut || emptied(scratch.try_clone()?))?;
        let accepted =
            trial.findings.as_ref().filter(|_| trial.refusal.is_none()).map(|found| found.accepted_rows);
        let is_comparable = upload.status.is_published()
            && accepted == upload.report.as_ref().map(|report| report.findings.accepted_rows);
        let key = upload.batch().filter(|_| is_comparable).map(|batch| batch.raw(paths::RAW_RECORDS));
        let Some(object) = key.map(|key| objects.head(&key)).transpose()?.flatten() else {
            return Ok((trial, None));
        };
        scratch.rewind()?;
        let changed = count_changes(ObjectInput { objects, object: &object }.stream()?, scratch)?;
        Ok((trial, Some(changed)))
    }
}

fn count_changes(before: impl Read, after: impl Read) -> io::Result<u64> {
    let (mut changed, parsed) = (0, |line: &str| serde_json::from_str::<Value>(line).ok());
    for (before, after) in BufReader::new(before).lines().zip(BufReader::new(after).lines()) {
        let (before, after) = (before?, after?);
        changed += u64::from(before != after && parsed(&before) != parsed(&after));
    }
    Ok(changed)
}
