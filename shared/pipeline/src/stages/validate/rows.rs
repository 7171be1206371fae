//! Reads the pinned file under a contract, and writes its records, its bad rows and a copy of the original.

use std::panic::resume_unwind;

use fleet_engine::profile::Profile;
use fleet_engine::validate::{Outcome, Validated, Validation, validate};
use fleet_engine::workbook;
use fleet_formats::Parallelism;
use fleet_model::contract::Contract;
use fleet_model::report::Findings;
use fleet_model::{Digest, Refusal, paths};
use fleet_store::records::RowPeriod;
use fleet_store::{Checksum, Copied, Error, Mode, ObjectInput, Pin};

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
    let mut records = RecordsFile::create(objects, batch.ready(paths::READY_RECORDS))?;
    let mut rejected = RejectedFile::create(objects, batch.validation(paths::REJECTED_ROWS))?;
    let validation = Validation {
        input: &job.package.content(objects, &object),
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
    let findings = checked.findings;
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
    if finish_copy()? != Copied::Done {
        return Err(Error::Outage(format!("{} changed while it was copied", object.key)).into());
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
