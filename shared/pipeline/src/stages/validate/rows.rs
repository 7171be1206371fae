//! Reads the pinned file under a contract, and writes its records, its bad rows and a copy of the original.

use std::panic::resume_unwind;

use fleet_engine::validate::{judge, validate};
use fleet_engine::workbook;
use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use fleet_model::{Refusal, paths};
use fleet_store::{Checksum, Copied, Error, Mode, ObjectInput, Pin, PinningWriter};

use crate::job::{Job, JobResult};

pub struct CheckedRows {
    pub findings: Findings,
    pub records: Records,
}

pub enum Records {
    Written {
        pin: Pin,
        checksum: Checksum,
    },
    /// The findings refuse the file, so neither its records nor its original are kept in ready.
    Refused(Refusal),
}

pub fn check(job: &Job, contract: &Contract) -> JobResult<CheckedRows> {
    let objects = job.objects();
    let batch = &job.batch;
    let declared = &job.package.manifest.data_file;
    let object = job.locate(&job.package.data)?;
    let open_outputs = || {
        let records = PinningWriter::create(objects, &batch.ready(paths::READY_RECORDS))?;
        let rejected = objects.create(&batch.validation(paths::REJECTED_ROWS))?;
        Ok((records, rejected))
    };

    // The original is copied while the rows are read, and becomes visible only if the file is accepted.
    let original_key = batch.ready(&paths::original(declared.file_type));
    let (validated, prepared_copy) = std::thread::scope(|scope| {
        let copying = scope.spawn(|| objects.prepare_copy(&object, &original_key));
        let input = ObjectInput { objects, object: &object };
        let validated = validate(&input, &declared.parsing(), contract, open_outputs);
        (validated, copying.join())
    });
    let validated = job.accept_read(&object, validated)?;
    let findings = validated.findings;

    let rejected = validated.rejected.commit()?;
    objects.put(&batch.validation(paths::ACCEPTED_PREVIEW), &validated.preview, Mode::Overwrite)?;
    if findings.rejected_rows > 0 {
        let workbook = workbook::errors(&ObjectInput { objects, object: &rejected }, contract, &findings)?;
        objects.put(&batch.validation(paths::ERRORS_WORKBOOK), &workbook, Mode::Overwrite)?;
    }
    if let Some(refusal) = judge(&findings, contract, declared.row_count) {
        return Ok(CheckedRows { findings, records: Records::Refused(refusal) });
    }

    let finish_copy = prepared_copy.unwrap_or_else(|panic| resume_unwind(panic))?;
    if finish_copy()? != Copied::Done {
        return Err(Error::Outage(format!("{} changed while it was copied", object.key)).into());
    }
    let (pin, checksum) = validated.records.commit()?;
    Ok(CheckedRows { findings, records: Records::Written { pin, checksum } })
}
