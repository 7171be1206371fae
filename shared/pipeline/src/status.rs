//! What `fleet status` says of an upload, a package that was turned away, or another source's batch.

use std::collections::{BTreeSet, HashSet};

use fleet_model::artifacts::{Audit, Fault};
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::report::ErrorGroup;
use fleet_model::stage::{Diagnostics, Stage, StageStatus};
use fleet_model::{
    BatchId, CompanyId, CustomerStatus, Dataset, Digest, Order, ReasonCode, Status, TenantId, UploadId,
    Version,
};
use fleet_store::Result;
use fleet_store::records::{
    Correction, CorrectionChain, EtlBatch, Hold, Open, StatusChange, TurnedAway, Upload, Work,
};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Filter, Pipeline, Target};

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
    /// Nothing more will happen until someone acts, or a fault is cured.
    pub at_rest: bool,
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

/// Which of a tenant's uploads have more to be read than their own record, so that a long list reads little.
struct Exceptions {
    corrected_places: BTreeSet<Order>,
    /// Only an unsettled batch can have a fault.
    unsettled_batches: HashSet<BatchId>,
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

    pub fn summary(&self, target: &Target) -> Result<Summary> {
        self.summarize(target, None)
    }

    /// Of all that the filter picks, the earliest first.
    pub fn summaries(&self, tenant: &TenantId, filter: &Filter) -> Result<Vec<Summary>> {
        let registry = &self.services.registry;
        let corrections: Vec<Correction> = registry.all(&Correction::all_of(tenant, None))?;
        let open: Vec<Open> = registry.all(&Open::all_of(tenant))?;
        let batch_of = |open: Open| if let Work::Batch(id) = open.work { Some(id) } else { None };
        let exceptions = Exceptions {
            corrected_places: corrections.into_iter().map(|correction| correction.position.place).collect(),
            unsettled_batches: open.into_iter().filter_map(batch_of).collect(),
        };
        let mut summaries = Vec::new();
        self.select(tenant, filter, |target| {
            summaries.push(self.summarize(&target, Some(&exceptions))?);
            Ok(())
        })?;
        summaries.sort_by_key(|summary| summary.created_at_utc);
        Ok(summaries)
    }

    fn summarize(&self, target: &Target, exceptions: Option<&Exceptions>) -> Result<Summary> {
        let upload = match target {
            Target::Upload(upload) => upload,
            Target::TurnedAway(turned) => return Ok(self.of_turned_away(turned)),
            Target::Batch(record) => return Ok(self.of_batch(record)),
        };
        let registry = &self.services.registry;
        let tenant = &upload.landing.tenant_id;
        let reruns = upload.rerun_records(registry)?;
        let published: Vec<&Upload> =
            [&**upload].into_iter().chain(&reruns).filter(|run| run.status.is_published()).collect();
        let current = published.last().copied().unwrap_or(upload);
        let mut summary = self.of_upload(current);
        summary.created_at_utc = upload.created_at;
        summary.facts.landing_path = self.landing_path(upload);
        summary.facts.retracted = upload.retraction.is_some();

        let place = &upload.position.place;
        if exceptions.is_none_or(|known| known.corrected_places.contains(place))
            && let Some(chain) = CorrectionChain::read_if_corrected(registry, tenant, place)?
        {
            summary.facts.superseded_by = chain.superseding(current).cloned();
            summary.facts.superseded = summary.facts.superseded_by.is_some();
        }

        let mut is_resting = false;
        for batch_id in published.iter().map(|run| run.landing.batch_id()) {
            if exceptions.is_none_or(|known| known.unsettled_batches.contains(&batch_id))
                && let Some(record) = registry.get::<EtlBatch>(&EtlBatch::key_of(tenant, &batch_id))?
            {
                is_resting = record.resting;
                summary.facts.fault = record.fault.or(summary.facts.fault);
            }
        }
        summary.facts.at_rest = self.is_at_rest(summary.status, &summary.facts, is_resting);
        Ok(summary)
    }

    /// `is_resting` says that the batch has its Parquet, and found no warehouse to load.
    fn is_at_rest(&self, status: Status, facts: &Facts, is_resting: bool) -> bool {
        match status.for_customer() {
            _ if facts.fault.is_some() || facts.held.is_some() => true,
            CustomerStatus::Uploaded => false,
            // A retracted batch that could not be converted is given up.
            CustomerStatus::AcceptedForEtl if status == Status::StandardEtlFailed => true,
            CustomerStatus::AcceptedForEtl => is_resting && self.etl.warehouse.is_none(),
            CustomerStatus::WaitingForSchemaApproval | CustomerStatus::Rejected | CustomerStatus::Loaded => {
                true
            }
        }
    }

    fn landing_path(&self, upload: &Upload) -> Option<String> {
        self.url(&upload.landing.root()).filter(|_| upload.reruns_upload.is_none())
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
        let mut turned_away: Vec<TurnedAway> = Vec::new();
        if let Some(Upload { landing, .. }) = upload {
            turned_away = registry.all(&TurnedAway::all_of(&landing.tenant_id, Some(&landing.upload_id)))?;
        }
        let summary = self.summary(target)?;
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
            runs: runs.iter().filter(|_| runs.len() > 1).map(|run| self.of_upload(run)).collect(),
            turned_away: turned_away.iter().map(|turned| self.of_turned_away(turned)).collect(),
            summary,
        };
        details.stages.sort_by_key(|run| {
            if let Diagnostics::Envelope(run) = run { Some(run.started_at) } else { None }
        });
        Ok(details)
    }

    /// What the record says by itself.
    fn of_upload(&self, upload: &Upload) -> Summary {
        let (landing, batch, refusal) = (&upload.landing, upload.batch(), upload.refusal());
        let path = |exists: bool, key: &dyn Fn(&Batch) -> String| {
            batch.as_ref().filter(|_| exists).and_then(|b| self.url(&key(b)))
        };
        let findings = upload.report.as_ref().map(|report| &report.findings);
        let (is_valid, has_bad_rows) =
            (upload.verdict.is_some(), findings.is_some_and(|findings| findings.rejected_rows > 0));
        let mut facts = Facts {
            schema_hash: upload.profiled.as_ref().map(|profiled| profiled.schema_hash.clone()),
            internal_contract_id: batch.as_ref().map(|batch| batch.schema.contract_id()),
            revision: upload.verdict.as_ref().map(|verdict| verdict.revision),
            landing_path: self.landing_path(upload),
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
            fault: upload.fault.clone(),
            ..Facts::default()
        };
        facts.at_rest = self.is_at_rest(upload.status, &facts, false);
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
            at_rest: true,
            ..Facts::default()
        };
        of_landing(&turned.landing, turned.refusal.code.final_status(), turned.at, facts)
    }

    fn of_batch(&self, record: &EtlBatch) -> Summary {
        let paths::SchemaKey { company_id, tenant_id, dataset, schema_version } = record.batch.schema.clone();
        let mut facts = Facts {
            raw_path: self.url(&record.batch.raw("")),
            row_count: record.row_count,
            retracted: record.retraction.is_some(),
            fault: record.fault.clone(),
            ..Facts::default()
        };
        facts.at_rest = self.is_at_rest(record.status, &facts, record.resting);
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
            facts,
        }
    }
}
