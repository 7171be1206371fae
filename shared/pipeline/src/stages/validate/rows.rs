//! Reads the pinned file under a contract, and writes its records, its bad rows and a copy of what was sent.

use std::panic::resume_unwind;

use fleet_engine::profile::Profile;
use fleet_engine::validate::{Outcome, Validated, Validation, validate};
use fleet_engine::workbook;
use fleet_formats::Parallelism;
use fleet_model::contract::Contract;
use fleet_model::report::{AppliedEdits, Findings};
use fleet_model::{Digest, Refusal, paths};
use fleet_store::records::RowPeriod;
use fleet_store::{Checksum, Copied, Error, Mode, Object, ObjectInput, Pin};

use super::row_files::{RecordsFile, RejectedFile};
use crate::job::{Job, JobResult};

pub struct CheckedFile {
    pub profile: Profile,
    /// This is `None` if the file has drifted, and nothing has then been written.
    pub rows: Option<CheckedRows>,
}

pub struct CheckedRows {
    pub findings: Findings,
    pub records: Records,
    pub period: Option<RowPeriod>,
}

pub enum Records {
    Written {
        pin: Pin,
        checksum: Checksum,
        /// It is equal for files that have the same records.
        fingerprint: Digest,
    },
    /// The findings refuse the file, so neither its records nor its original are kept in ready.
    Refused(Refusal),
}

pub fn check(job: &Job, contract: &Contract) -> JobResult<CheckedFile> {
    let objects = job.objects();
    let batch = &job.batch;
    let declared = job.package.data_file();
    let object = job.locate(&job.package.data)?;
    let content = job.accept_read(&object, job.package.content(objects, &object))?;
    let mut records = RecordsFile::create(objects, batch.ready(paths::READY_RECORDS))?;
    let mut rejected = RejectedFile::create(objects, batch.validation(paths::REJECTED_ROWS))?;
    let validation = Validation {
        input: &content,
        file_name: &declared.file_name,
        parsing: &declared.parsing(),
        contract,
        declared_rows: declared.row_count,
        parallelism: Parallelism::default(),
    };

    // The original is copied while the rows are read, and becomes visible only if the file is accepted.
    let original_key = batch.ready(&job.package.original_path());
    let (validated, prepared_copy) = std::thread::scope(|scope| {
        let copying = scope.spawn(|| objects.prepare_copy(&object, &original_key));
        (validate(validation, &mut records, &mut rejected), copying.join())
    });
    let Validated { profile, outcome } = job.accept_read(&object, validated)?;
    let Outcome::Checked(checked) = outcome else { return Ok(CheckedFile { profile, rows: None }) };

    let rejected = rejected.commit()?;
    let preview = checked.preview(contract).map_err(|error| Error::Fault(error.to_string()))?;
    objects.put(&batch.validation(paths::ACCEPTED_PREVIEW), &preview, Mode::Overwrite)?;
    let fingerprint = checked.fingerprint();
    let mut findings = checked.findings;
    findings.edits = job.package.edits.as_ref().map(|pin| AppliedEdits {
        relative_path: paths::EDITS.into(),
        sha256: pin.sha256.clone(),
        cells: content.edits.len() as u64,
    });
    let dated = contract.period_column().zip(checked.period);
    let period = dated.map(|(column, range)| RowPeriod { column: column.target_name.clone(), range });
    if findings.rejected_rows > 0 {
        let workbook = workbook::errors(&ObjectInput { objects, object: &rejected }, contract, &findings)?;
        objects.put(&batch.validation(paths::ERRORS_WORKBOOK), &workbook, Mode::Overwrite)?;
    }
    if let Some(refusal) = checked.refusal {
        let rows = CheckedRows { findings, records: Records::Refused(refusal), period: None };
        return Ok(CheckedFile { profile, rows: Some(rows) });
    }

    let finish_copy = prepared_copy.unwrap_or_else(|panic| resume_unwind(panic))?;
    require_copied(finish_copy()?, &object)?;
    if let Some(pin) = &job.package.edits {
        let edits = job.locate(pin)?;
        require_copied(objects.copy(&edits, &batch.ready(paths::EDITS), Mode::Overwrite)?, &edits)?;
    }
    let (pin, checksum) = records.commit()?;
    Ok(CheckedFile {
        profile,
        rows: Some(CheckedRows {
            findings,
            records: Records::Written { pin, checksum, fingerprint },
            period,
        }),
    })
}

fn require_copied(copied: Copied, object: &Object) -> Result<(), Error> {
    if copied != Copied::Done {
        return Err(Error::Outage(format!("{} changed while it was copied", object.key)));
    }
    Ok(())
}
