//! The validate stage: holds every row to the contract, fixes the verdict, and writes the ready package.
//!
//! Invariants:
//! - One conditional write fixes the verdict, with the hash of the records. Of two validations only one counts.
//! - A verdict is written only while its contract is still the version's, and the version still takes uploads.
//! - All that is written after the verdict comes from the verdict, so each run writes the same bytes.

mod anomalies;
mod drops;
mod late_profile;
mod partition_sizes;
mod ready;
mod repeats;
mod row_files;
mod rows;

use fleet_model::contract::Contract;
use fleet_model::entity::TableRule;
use fleet_model::report::{ValidationReport, Validity};
use fleet_model::stage::Outcome;
use fleet_model::{Status, paths};
use fleet_schemas::resolve::{Resolution, resolve};
use fleet_schemas::{contracts, versions};
use fleet_store::records::{Entity, Hold, HoldCause, Recovery, RowPeriod, SchemaVersion, Upload, Verdict};
use fleet_store::{Error, Record, Result, Transaction};
use serde_json::json;

use crate::diagnostics::{record_refusal, record_run};
use crate::job::{Job, JobResult};
use drops::Accepted;
use repeats::Repeats;
use rows::{CheckedFile, Records};

pub(super) use ready::records_file;

pub fn run(job: &Job) -> JobResult<Outcome> {
    if job.upload.status.is_published() {
        return Ok(job.message.onward());
    }
    match &job.upload.verdict {
        Some(verdict) => {
            ready::restore_if_expired(job, verdict)?;
            Ok(ready::complete(job, &job.upload)?)
        }
        None => validate(job),
    }
}

/// All that one validation found, ready to be fixed as the verdict.
struct Validation<'a> {
    version: &'a SchemaVersion,
    approval_number: u32,
    report: ValidationReport,
    records: Records,
    hold: Option<Hold>,
    repeats: Repeats,
    period: Option<RowPeriod>,
}

fn validate(job: &Job) -> JobResult<Outcome> {
    let id = &job.batch.schema;
    let version = versions::find(&job.services.registry, id)?
        .ok_or_else(|| Error::Fault(format!("{} is not registered", id.schema())))?;
    // The upload was opened again after this execution resolved its schema, and a later one sees to it.
    let (Some(approval_number), Some(profiled)) = (version.approval_number, &job.upload.profiled) else {
        return Ok(Outcome::Done);
    };
    // An amendment starts each of its version's uploads again, from profile.
    if profiled.contract.as_ref() != Some(&version.contract) {
        return Ok(Outcome::Done);
    }
    let started = job.update(|upload, transaction| {
        upload.advance(Status::ValidationRunning, transaction.now);
        Ok(())
    })?;
    if started.is_none() {
        return Ok(job.end_execution()?);
    }

    let contract = contracts::current(job.objects(), &version)?;
    let CheckedFile { profile, rows } = rows::check(job, &contract)?;
    let profiled = if profiled.is_head_only || rows.is_none() {
        &late_profile::complete(job, &version, &contract, &profile)?
    } else {
        profiled
    };
    let Some(checked) = rows else { return Ok(job.end_execution()?) };

    let mut findings = checked.findings;
    let mut hold = None;
    let rule = rule_of_table(job, &contract)?;
    // A rerun is not compared with other uploads, since it is no new delivery.
    if job.upload.reruns_upload.is_none() {
        let rows = findings.accepted_rows;
        let period = checked.period.as_ref().filter(|_| rule.strategy.doubles_resent_rows());
        findings.warnings.extend(anomalies::find(job, &contract, profiled, rows, period)?);
        if let Records::Written { pin, .. } = &checked.records {
            let accepted = Accepted { job, contract: &contract, rule: &rule, records: pin, rows };
            hold = drops::find_hold(&accepted, &mut findings.warnings)?
                .or(repeats::hold_of_moved_file(job, &rule, rows)?);
        }
    }

    let is_refused = matches!(checked.records, Records::Refused(_));
    let report = ValidationReport {
        batch_id: job.batch.batch_id.clone(),
        upload_id: job.upload.sent_as().clone(),
        schema: id.clone(),
        internal_contract_id: id.contract_id(),
        status: if is_refused { Validity::Invalid } else { Validity::Valid },
        validated_at_utc: job.services.now(),
        findings,
    };
    // An accepted upload's report is written with the ready package, from the verdict.
    if is_refused {
        job.objects().put_json(&job.batch.validation(paths::VALIDATION_REPORT), &report)?;
    }

    let validation = Validation {
        version: &version,
        approval_number,
        report,
        records: checked.records,
        hold,
        repeats: Repeats::for_upload(job, &rule)?,
        period: checked.period,
    };
    let decided = job.update(|upload, transaction| {
        if upload.verdict.is_none() {
            fix_verdict(job, &validation, upload, transaction)?;
        }
        Ok(upload.clone())
    })?;
    match decided {
        Some(upload) => Ok(ready::complete(job, &upload)?),
        None => Ok(job.end_execution()?),
    }
}

/// The most recently approved rule holds for all of an entity's batches, whatever their own contracts say.
fn rule_of_table(job: &Job, contract: &Contract) -> Result<TableRule> {
    let entity: Option<Entity> =
        job.services.registry.get(&Entity::key_of(job.batch.tenant(), &contract.entity))?;
    Ok(entity.map_or_else(|| contract.table_rule(), |entity| entity.shape.rule))
}

/// Accepts or refuses the upload, unless its version has been amended meanwhile.
fn fix_verdict(
    job: &Job,
    validation: &Validation,
    upload: &mut Upload,
    transaction: &mut Transaction,
) -> Result<()> {
    let now = transaction.now;
    let version = validation.version;
    let latest: SchemaVersion = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
    if latest.contract != version.contract {
        return Ok(());
    }
    match resolve(upload.profiled.as_ref(), &latest) {
        Resolution::Approved => {}
        Resolution::Refuse(refusal) => {
            record_refusal(upload, &job.run, &refusal, now);
            return Ok(());
        }
        Resolution::Pending | Resolution::ProfileAgain => {
            return Err(Error::Fault("the upload has not passed resolve-schema".into()));
        }
    }

    upload.report = Some(validation.report.clone());
    match &validation.records {
        Records::Refused(refusal) => record_refusal(upload, &job.run, refusal, now),
        Records::Written { pin, checksum, fingerprint } => {
            upload.verdict = Some(Verdict {
                contract: version.contract.clone(),
                approval_number: validation.approval_number,
                revision: version.revision(),
                records: pin.clone(),
                checksum: Some(checksum.clone()),
                period: validation.period.clone(),
            });
            let repeat = validation.repeats.note(job, upload, fingerprint, transaction)?;
            let doubt = (upload.recovery == Some(Recovery::InDoubt)).then_some(Hold {
                rows: validation.report.findings.accepted_rows,
                replaced_rows: 0,
                cause: Some(HoldCause::LostVerdict),
            });
            upload.hold = validation.hold.clone().or(repeat).or(doubt);
            upload.advance(Status::Validated, now);

            let findings = &validation.report.findings;
            let details = json!({
                "total_rows": findings.total_rows,
                "accepted_rows": findings.accepted_rows,
                "rejected_rows": findings.rejected_rows,
            });
            let artifacts = vec![job.batch.validation(""), job.batch.ready("")];
            record_run(upload, job.run.with_results(artifacts, details), now);
        }
    }
    Ok(())
}
