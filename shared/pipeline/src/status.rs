//! What `fleet status` says of an upload, a package that was turned away, or another source's batch.

use fleet_model::artifacts::{Audit, Fault};
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::report::ErrorGroup;
use fleet_model::stage::{Diagnostics, Stage, StageStatus};
use fleet_model::{
    BatchId, CompanyId, CustomerStatus, Dataset, Digest, ReasonCode, Status, TenantId, UploadId, Version,
};
use fleet_store::Result;
use fleet_store::records::{EtlBatch, Family, Hold, StatusChange, TurnedAway, Upload};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Pipeline, Target};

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
    pub schema_hash: Option<Digest>,
    pub internal_contract_id: Option<String>,
    /// Of the contract that the batch was validated under.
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
    pub superseded: bool,
    pub superseded_by: Option<UploadId>,
    pub fault: Option<Fault>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Details {
    #[serde(flatten)]
    pub summary: Summary,
    pub warnings: Vec<String>,
    pub errors: Vec<ErrorGroup>,
    pub warehouse_error: Option<String>,
    pub history: Vec<StatusChange>,
    pub stages: Vec<Diagnostics>,
    pub audit: Vec<Audit>,
    /// Other packages that came under the same upload id.
    pub turned_away: Vec<Summary>,
    /// If it has been reprocessed: each run of the upload, oldest first.
    pub runs: Vec<Summary>,
}

impl Details {
    pub fn has_parquet(&self) -> bool {
        self.stages.iter().any(|run| {
            matches!(run, Diagnostics::Envelope(run) if (run.pipeline_stage, run.status) == (Stage::ConvertToParquet, StageStatus::Succeeded))
        })
    }
}

fn of_landing(landing: &Landing, status: Status, created_at_utc: Timestamp, facts: Facts) -> Summary {
    let Landing { company_id, tenant_id, dataset, upload_id, .. } = landing.clone();
    let (upload_id, customer_status) = (Some(upload_id), status.for_customer());
    Summary {
        upload_id,
        batch_id: None,
        company_id,
        tenant_id,
        dataset,
        schema_version: None,
        status,
        customer_status,
        created_at_utc,
        facts,
    }
}

impl Pipeline {
    fn url(&self, key: &str) -> Option<String> {
        Some(self.services.objects.url(key))
    }

    /// `family` holds at least the published corrections that share the upload's place.
    pub fn summary(&self, target: &Target, family: &[Family]) -> Result<Summary> {
        Ok(match target {
            Target::Upload(upload) if upload.reruns.is_empty() => self.of_upload(upload, family),
            Target::Upload(upload) => {
                let (own, mut now) = (
                    self.of_upload(upload, family),
                    self.of_upload(&upload.current(&self.services.registry)?, family),
                );
                now.facts = Facts {
                    landing_path: own.facts.landing_path,
                    retracted: own.facts.retracted,
                    ..now.facts
                };
                Summary { created_at_utc: own.created_at_utc, ..now }
            }
            Target::TurnedAway(turned) => self.of_turned_away(turned),
            Target::Batch(record) => self.of_batch(record),
        })
    }

    pub fn details(&self, target: &Target) -> Result<Details> {
        let registry = &self.services.registry;
        let upload = if let Target::Upload(upload) = target { Some(&**upload) } else { None };
        let (mut runs, mut records) = (Vec::from_iter(upload.cloned()), Vec::<EtlBatch>::new());
        runs.extend(upload.map(|upload| upload.rerun_records(registry)).transpose()?.into_iter().flatten());
        for Upload { landing, .. } in &runs {
            records.extend(registry.get(&EtlBatch::key_of(&landing.tenant_id, &landing.batch_id()))?);
        }
        if let Target::Batch(record) = target {
            records.push(*record.clone());
        }
        let (current, record) =
            (runs.iter().rfind(|run| run.status.is_published()).or(upload), records.last());
        let (mut family, mut turned_away) = (Vec::new(), Vec::<TurnedAway>::new());
        if let Some(Upload { landing, position, .. }) = upload {
            family = registry.all(&Family::all_of(&landing.tenant_id, Some(&position.place)))?;
            turned_away = registry.all(&TurnedAway::all_of(&landing.tenant_id, Some(&landing.upload_id)))?;
        }
        let mut summary = self.summary(target, &family)?;
        summary.facts.fault = record.as_ref().and_then(|record| record.fault.clone()).or(summary.facts.fault);
        let findings = current
            .and_then(|upload| upload.report.clone())
            .map(|report| report.findings)
            .unwrap_or_default();
        let only_status = || vec![StatusChange { status: summary.status, at_utc: summary.created_at_utc }];
        let mut details = Details {
            warnings: findings.warnings,
            errors: findings.errors,
            warehouse_error: record.as_ref().and_then(|record| record.warehouse_error.clone()),
            history: upload.map_or_else(only_status, |upload| upload.history.clone()),
            stages: runs
                .iter()
                .flat_map(|run| &run.stages)
                .chain(records.iter().flat_map(|r| &r.stages))
                .cloned()
                .collect(),
            audit: upload
                .iter()
                .flat_map(|u| &u.audit)
                .chain(records.iter().take(1).flat_map(|r| &r.audit))
                .cloned()
                .collect(),
            runs: runs.iter().filter(|_| runs.len() > 1).map(|run| self.of_upload(run, &[])).collect(),
            turned_away: turned_away.iter().map(|turned| self.of_turned_away(turned)).collect(),
            summary,
        };
        details.stages.sort_by_key(|run| {
            if let Diagnostics::Envelope(run) = run { Some(run.started_at) } else { None }
        });
        Ok(details)
    }

    fn of_upload(&self, upload: &Upload, family: &[Family]) -> Summary {
        let (landing, batch, refusal) = (&upload.landing, upload.batch(), upload.refusal());
        let path = |exists: bool, key: &dyn Fn(&Batch) -> String| {
            batch.as_ref().filter(|_| exists).and_then(|b| self.url(&key(b)))
        };
        let findings = upload.report.as_ref().map(|report| &report.findings);
        let (is_valid, has_bad_rows) =
            (upload.verdict.is_some(), findings.is_some_and(|findings| findings.rejected_rows > 0));
        let later = family.iter().filter(|member| member.supersedes(&upload.position));
        let superseded_by =
            later.max_by_key(|member| &member.position.sequence).map(|member| member.upload_id.clone());
        let facts = Facts {
            schema_hash: upload.profiled.as_ref().map(|profiled| profiled.schema_hash.clone()),
            internal_contract_id: batch.as_ref().map(|batch| batch.schema.contract_id()),
            revision: upload.verdict.as_ref().map(|verdict| verdict.revision),
            landing_path: self.url(&landing.root()).filter(|_| upload.reruns_upload.is_none()),
            ready_path: path(is_valid, &|batch| batch.ready("")),
            raw_path: path(upload.status.is_published(), &|batch| batch.raw("")),
            quarantine_path: refusal.and_then(|_| self.url(landing.quarantine().root())),
            published_at_utc: upload.published_at,
            row_count: findings.filter(|_| is_valid).map(|findings| findings.accepted_rows),
            rejected_rows: findings.map(|findings| findings.rejected_rows),
            rejected_rows_path: path(has_bad_rows, &|batch| batch.validation(paths::REJECTED_ROWS)),
            errors_workbook_path: path(has_bad_rows, &|batch| batch.validation(paths::ERRORS_WORKBOOK)),
            error_code: refusal.map(|refusal| refusal.code),
            message: refusal.map(|refusal| refusal.message.clone()),
            corrects: upload.corrects.as_ref().map(|corrected| corrected.upload_id.clone()),
            held: upload.hold.clone(),
            retracted: upload.retraction.is_some(),
            superseded: superseded_by.is_some(),
            superseded_by,
            fault: upload.fault.clone(),
        };
        let summary = of_landing(landing, upload.status, upload.created_at, facts);
        Summary {
            upload_id: Some(upload.sent_as().clone()),
            batch_id: Some(landing.batch_id()),
            schema_version: upload.version.clone(),
            ..summary
        }
    }

    fn of_turned_away(&self, turned: &TurnedAway) -> Summary {
        let facts = Facts {
            landing_path: self.url(&turned.landing.root()),
            quarantine_path: self.url(turned.quarantine.root()),
            error_code: Some(turned.refusal.code),
            message: Some(turned.refusal.message.clone()),
            ..Facts::default()
        };
        of_landing(&turned.landing, turned.refusal.code.final_status(), turned.at, facts)
    }

    fn of_batch(&self, record: &EtlBatch) -> Summary {
        let paths::SchemaKey { company_id, tenant_id, dataset, schema_version } = record.batch.schema.clone();
        Summary {
            upload_id: record.upload_id.clone(),
            batch_id: Some(record.batch.batch_id.clone()),
            company_id,
            tenant_id,
            dataset,
            schema_version: Some(schema_version),
            status: record.status,
            customer_status: record.status.for_customer(),
            created_at_utc: record.created_at,
            facts: Facts {
                raw_path: self.url(&record.batch.raw("")),
                row_count: record.row_count,
                retracted: record.retraction.is_some(),
                fault: record.fault.clone(),
                ..Facts::default()
            },
        }
    }
}
