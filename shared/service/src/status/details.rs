//! The long form of a status: the findings, the history, each stage's run, and who did what.

use fleet_model::artifacts::Audit;
use fleet_model::report::{AppliedEdits, ErrorGroup, Findings};
use fleet_model::stage::{Diagnostics, Stage, StageStatus};
use fleet_store::Result;
use fleet_store::records::{EtlBatch, StatusChange, UnclaimedRefusal, Upload};
use serde::Serialize;
use serde_json::Value;

use super::summarize::summary;
use super::summary::Summary;
use crate::fleet::Fleet;
use crate::orphans::{self, OrphanRows};
use crate::targets::Target;

#[derive(Debug, Clone, Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub summary: Summary,
    pub warnings: Vec<String>,
    pub errors: Vec<ErrorGroup>,
    /// The rows that the contract's `where` did not keep.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub filtered_rows: Option<u64>,
    /// The edits with which the file was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub edits: Option<AppliedEdits>,
    /// Each of these is among the warnings too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub orphans: Vec<OrphanRows>,
    pub warehouse_error: Option<String>,
    pub history: Vec<StatusChange>,
    pub stages: Vec<Diagnostics>,
    pub audit: Vec<Audit>,
    /// Other packages that came under the same upload id.
    pub turned_away: Vec<Summary>,
    /// Each run of an upload that has been reprocessed, oldest first.
    pub runs: Vec<Summary>,
}

impl Details {
    pub fn has_parquet(&self) -> bool {
        self.stages.iter().any(|diagnostics| match diagnostics {
            Diagnostics::Envelope(run) => {
                run.pipeline_stage == Stage::ConvertToParquet && run.status == StageStatus::Succeeded
            }
            Diagnostics::Plain(_) => false,
        })
    }

    /// Whether the upload is at rest, and so is each run that reprocesses it.
    pub fn is_wholly_at_rest(&self) -> bool {
        self.summary.facts.at_rest && self.runs.iter().all(|run| run.facts.at_rest)
    }
}

/// What the records of an upload or a batch add to its summary. The fields are those of [`Details`].
#[derive(Default)]
struct Records {
    findings: Option<Findings>,
    warehouse_error: Option<String>,
    history: Option<Vec<StatusChange>>,
    stages: Vec<Diagnostics>,
    audit: Vec<Audit>,
    turned_away: Vec<Summary>,
    runs: Vec<Summary>,
}

pub fn details(fleet: &Fleet, target: &Target) -> Result<Details> {
    let mut records = Records::default();
    match target {
        Target::Upload(upload) => add_upload(fleet, upload, &mut records)?,
        Target::UnclaimedRefusal(_) => {}
        Target::Batch(record) => add_batches(std::slice::from_ref(record), &mut records),
    }
    records.stages.sort_by_key(|diagnostics| match diagnostics {
        Diagnostics::Envelope(run) => Some(run.started_at),
        Diagnostics::Plain(_) => None,
    });

    // The summary is read last, so that it is never older than the runs that say that the upload is at rest.
    let summary = summary(fleet, target)?;
    let only_change = StatusChange { status: summary.status, at_utc: summary.created_at_utc };
    let Findings { mut warnings, errors, filtered_rows, edits, .. } = records.findings.unwrap_or_default();
    let orphans = match &summary.batch_id {
        Some(batch) if summary.status.is_published() => orphans::of_batch(fleet, &summary.tenant_id, batch)?,
        _ => Vec::new(),
    };
    warnings.extend(orphans.iter().map(|orphans| format!("{orphans}.")));
    Ok(Details {
        summary,
        warnings,
        errors,
        filtered_rows: Some(filtered_rows).filter(|rows| *rows > 0),
        edits,
        orphans,
        warehouse_error: records.warehouse_error,
        history: records.history.unwrap_or_else(|| vec![only_change]),
        stages: records.stages,
        audit: records.audit,
        turned_away: records.turned_away,
        runs: records.runs,
    })
}

fn add_upload(fleet: &Fleet, upload: &Upload, records: &mut Records) -> Result<()> {
    let registry = fleet.registry();
    let tenant = &upload.landing.tenant_id;
    let reruns = upload.rerun_records(registry)?;

    let mut batches = Vec::new();
    for run in [upload].into_iter().chain(&reruns) {
        let batch: Option<EtlBatch> = registry.get(&EtlBatch::key_of(tenant, &run.landing.batch_id()))?;
        records.stages.extend_from_slice(&run.stages);
        if !reruns.is_empty() {
            records.runs.push(Summary::of_run(fleet, run).with_at_rest(fleet, batch.as_ref()));
        }
        if let Some(batch) = batch {
            batches.push(batch);
        }
    }
    records.history = Some(upload.history.clone());
    records.audit = upload.audit.clone();
    add_batches(&batches, records);

    if let Some(report) = &upload.current_among(&reruns).report {
        records.findings = Some(report.findings.clone());
    }
    for unclaimed in registry.all(&UnclaimedRefusal::all_of(tenant, Some(&upload.landing.upload_id)))? {
        records.turned_away.push(Summary::of_unclaimed(fleet, &unclaimed));
    }
    Ok(())
}

/// `batches` are those of an upload's runs, oldest first.
fn add_batches(batches: &[EtlBatch], records: &mut Records) {
    for batch in batches {
        records.stages.extend_from_slice(&batch.stages);
    }
    // An action on an upload is recorded on each of its batches, so the first one has them all.
    if let Some(first) = batches.first() {
        records.audit.extend_from_slice(&first.audit);
    }
    if let Some(last) = batches.last() {
        records.warehouse_error = last.warehouse_error.clone();
    }
}

/// The details of one stage's run as names and texts for a timeline. A file's hash is left out, as too long.
pub fn stage_facts(details: &Value) -> Vec<(&str, String)> {
    let mut facts = Vec::new();
    for (name, value) in details.as_object().into_iter().flatten() {
        match value {
            _ if name == "sha256" => {}
            Value::String(text) => facts.push((name.as_str(), text.clone())),
            other => facts.push((name.as_str(), other.to_string())),
        }
    }
    facts
}
