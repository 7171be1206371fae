//! The short form of a status, and what each kind of record says of itself.

use fleet_model::artifacts::Fault;
use fleet_model::entity::RowChanges;
use fleet_model::manifest::Manifest;
use fleet_model::paths;
use fleet_model::stage::{Diagnostics, Stage};
use fleet_model::{
    BatchId, CompanyId, CustomerStatus, Dataset, Digest, ReasonCode, Status, TenantId, UploadId, Version,
};
use fleet_store::records::{BatchRows, EtlBatch, Hold, UnclaimedRefusal, Upload};
use jiff::Timestamp;
use serde::Serialize;

use super::at_rest::{Situation, is_at_rest};
use crate::fleet::Fleet;

#[derive(Debug, Clone, Serialize)]
pub struct Summary {
    pub upload_id: Option<UploadId>,
    pub batch_id: Option<BatchId>,
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub schema_version: Option<Version>,
    pub status: Status,
    pub customer_status: CustomerStatus,
    pub created_at_utc: Timestamp,
    #[serde(flatten)]
    pub facts: Facts,
}

/// What is known only at some statuses.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Facts {
    /// The name that its sender gave the data file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_name: Option<String>,
    /// The inbox, or the `source_system` of its manifest.
    #[serde(skip)]
    pub origin: Option<String>,
    /// How many rows the file has, if all of it has been read.
    #[serde(skip)]
    pub file_rows: Option<u64>,
    pub schema_hash: Option<Digest>,
    pub internal_contract_id: Option<String>,
    /// The revision of the contract that the batch was validated under.
    pub revision: Option<u32>,
    pub landing_path: Option<String>,
    pub ready_path: Option<String>,
    pub raw_path: Option<String>,
    pub quarantine_path: Option<String>,
    pub published_at_utc: Option<Timestamp>,
    pub row_count: Option<u64>,
    pub rejected_rows: Option<u64>,
    pub rejected_rows_path: Option<String>,
    pub errors_workbook_path: Option<String>,
    pub error_code: Option<ReasonCode>,
    pub message: Option<String>,
    pub corrects: Option<UploadId>,
    pub held: Option<Hold>,
    pub retracted: bool,
    /// Its sender took it back before it was published.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub withdrawn: bool,
    pub superseded: bool,
    pub superseded_by: Option<UploadId>,
    /// Later files have taken the place of all its rows.
    pub replaced: bool,
    /// Whether it still counts in its curated table, by a row or by a delete. It is null until that is known.
    pub in_warehouse: Option<bool>,
    /// What its load did to that table. For an upload that was reprocessed, this is the last run's load.
    pub changes: Option<RowChanges>,
    /// What its retraction did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retraction_changes: Option<RowChanges>,
    pub fault: Option<Fault>,
    /// Nothing more will happen until someone acts, or a fault is cured.
    pub at_rest: bool,
}

impl Summary {
    /// The upload's id or, for another source's batch that has none, the batch's.
    pub fn name(&self) -> &str {
        match (&self.upload_id, &self.batch_id) {
            (Some(upload_id), _) => upload_id.as_str(),
            (None, Some(batch_id)) => batch_id.as_str(),
            (None, None) => "",
        }
    }

    /// Sets `at_rest`, once the other facts are known. `batch` is the ETL's record, if the upload has one.
    pub(super) fn with_at_rest(mut self, fleet: &Fleet, batch: Option<&EtlBatch>) -> Self {
        self.facts.at_rest = is_at_rest(Situation {
            status: self.status,
            has_fault: self.facts.fault.is_some(),
            is_held: self.facts.held.is_some(),
            awaits_warehouse: batch.is_some_and(|record| record.resting),
            has_warehouse: fleet.has_warehouse(),
        });
        self
    }

    /// Sets what is known of the batch's rows in the table. It must be known by now whether they were taken back.
    pub(super) fn set_rows(&mut self, rows: Option<&BatchRows>) {
        let facts = &mut self.facts;
        facts.changes = rows.and_then(|rows| rows.loaded);
        let is_taken_back = facts.retracted || facts.superseded;
        let presence = rows.and_then(|rows| rows.presence);
        facts.in_warehouse = presence.map(|presence| presence.has_rows).or(is_taken_back.then_some(false));
        facts.replaced = facts.in_warehouse == Some(false) && !is_taken_back && facts.row_count > Some(0);
    }

    /// What the record of an upload or of a rerun says by itself. The caller completes it by `with_at_rest`.
    pub(super) fn of_run(fleet: &Fleet, run: &Upload) -> Self {
        let landing = &run.landing;
        Self {
            upload_id: Some(run.sent_as().clone()),
            batch_id: Some(landing.batch_id()),
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            schema_version: run.version.clone(),
            status: run.status,
            customer_status: run.status.for_customer(),
            created_at_utc: run.created_at,
            facts: facts_of_run(fleet, run),
        }
    }

    pub(super) fn of_unclaimed(fleet: &Fleet, unclaimed: &UnclaimedRefusal) -> Self {
        let landing = &unclaimed.landing;
        let status = unclaimed.refusal.code.final_status();
        let summary = Self {
            upload_id: Some(landing.upload_id.clone()),
            batch_id: None,
            company_id: landing.company_id.clone(),
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            schema_version: None,
            status,
            customer_status: status.for_customer(),
            created_at_utc: unclaimed.at,
            facts: Facts {
                landing_path: Some(fleet.url(&landing.root())),
                quarantine_path: Some(fleet.url(unclaimed.quarantine.root())),
                error_code: Some(unclaimed.refusal.code),
                message: Some(unclaimed.refusal.message.clone()),
                ..Facts::default()
            },
        };
        summary.with_at_rest(fleet, None)
    }

    pub(super) fn of_batch(fleet: &Fleet, record: &EtlBatch) -> Self {
        let schema = &record.batch.schema;
        let summary = Self {
            upload_id: record.upload_id.clone(),
            batch_id: Some(record.batch.batch_id.clone()),
            company_id: schema.company_id.clone(),
            tenant_id: schema.tenant_id.clone(),
            dataset: schema.dataset.clone(),
            schema_version: Some(schema.schema_version.clone()),
            status: record.status,
            customer_status: record.status.for_customer(),
            created_at_utc: record.created_at,
            facts: Facts {
                raw_path: Some(fleet.url(&record.batch.raw(""))),
                row_count: record.row_count,
                retracted: record.retraction.is_some(),
                fault: record.fault.clone(),
                ..Facts::default()
            },
        };
        summary.with_at_rest(fleet, Some(record))
    }
}

/// A rerun has no package in landing.
pub(super) fn landing_path(fleet: &Fleet, run: &Upload) -> Option<String> {
    if run.reruns_upload.is_some() { None } else { Some(fleet.url(&run.landing.root())) }
}

fn origin_of(manifest: &Manifest) -> Option<String> {
    if manifest.inbox_path.is_some() { Some("inbox".into()) } else { manifest.source_system.clone() }
}

/// A file that has drifted, or that waits, has only been profiled.
fn file_rows_of(run: &Upload) -> Option<u64> {
    if let Some(report) = &run.report {
        return Some(report.findings.total_rows);
    }
    run.stages.iter().rev().find_map(|diagnostics| match diagnostics {
        Diagnostics::Envelope(stage) if stage.pipeline_stage == Stage::Profile => {
            stage.details["rows"].as_u64()
        }
        _ => None,
    })
}

fn facts_of_run(fleet: &Fleet, run: &Upload) -> Facts {
    let mut facts = Facts {
        file_name: run.package.as_ref().map(|package| package.manifest.data_file.file_name.clone()),
        origin: run.package.as_ref().and_then(|package| origin_of(&package.manifest)),
        file_rows: file_rows_of(run),
        withdrawn: run.withdrawal.is_some(),
        schema_hash: run.profiled.as_ref().map(|profiled| profiled.schema_hash.clone()),
        revision: run.verdict.as_ref().map(|verdict| verdict.revision),
        landing_path: landing_path(fleet, run),
        published_at_utc: run.published_at,
        corrects: run.corrects.as_ref().map(|corrected| corrected.upload_id.clone()),
        held: run.hold.clone(),
        retracted: run.retraction.is_some(),
        fault: run.fault.clone(),
        ..Facts::default()
    };
    if let Some(refusal) = run.refusal() {
        facts.quarantine_path = Some(fleet.url(run.landing.quarantine().root()));
        facts.error_code = Some(refusal.code);
        facts.message = Some(refusal.message.clone());
    }
    if let Some(report) = &run.report {
        facts.rejected_rows = Some(report.findings.rejected_rows);
        if run.verdict.is_some() {
            facts.row_count = Some(report.findings.accepted_rows);
        }
    }

    let Some(batch) = run.batch() else { return facts };
    facts.internal_contract_id = Some(batch.schema.contract_id());
    if run.verdict.is_some() {
        facts.ready_path = Some(fleet.url(&batch.ready("")));
    }
    if run.status.is_published() {
        facts.raw_path = Some(fleet.url(&batch.raw("")));
    }
    if run.has_rejected_rows() {
        facts.rejected_rows_path = Some(fleet.url(&batch.validation(paths::REJECTED_ROWS)));
        facts.errors_workbook_path = Some(fleet.url(&batch.validation(paths::ERRORS_WORKBOOK)));
    }
    facts
}
