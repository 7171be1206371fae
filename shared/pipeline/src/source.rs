//! Fleet as a source of the standard ETL: its catalogs come from contracts, and its uploads follow their batches.

use fleet_etl::{Catalogs, CuratedTarget, ExtractOperation, NormalizationContract, Source, StagingTable};
use fleet_model::artifacts::RawManifest;
use fleet_model::contract::Contract;
use fleet_model::entity::{LoadOptions, LoadRule};
use fleet_model::paths::{self, Batch, SchemaKey};
use fleet_model::stage::{IngestionMode, IngestionSourceType, SourceDescriptor};
use fleet_model::{Order, SourceType, Status, TenantId};
use fleet_schemas::contracts;
use fleet_store::records::{
    BatchClaim, Correction, CorrectionChain, EtlBatch, KnownContent, LastArrival, Upload, UploadStats,
};
use fleet_store::{Error, Objects, Registry, Result, Transaction};
use jiff::Timestamp;

pub struct FleetSource;

pub fn descriptor() -> SourceDescriptor {
    SourceDescriptor {
        source_type: SourceType::fleet(),
        ingestion_source_type: IngestionSourceType::FileUpload,
        default_ingestion_mode: IngestionMode::Push,
    }
}

impl Source for FleetSource {
    fn descriptor(&self) -> SourceDescriptor {
        descriptor()
    }

    fn catalogs(&self, objects: &dyn Objects, batch: &Batch, manifest: &RawManifest) -> Result<Catalogs> {
        Ok(self.catalogs_and_options(objects, batch, manifest)?.0)
    }

    fn catalogs_and_options(
        &self,
        objects: &dyn Objects,
        batch: &Batch,
        manifest: &RawManifest,
    ) -> Result<(Catalogs, LoadOptions)> {
        let Some(file) = &manifest.contract_file else {
            return Err(Error::Fault(format!("{} names no contract", batch.manifest())));
        };
        let contract = contracts::read_sealed(objects, &batch.raw(paths::RAW_CONTRACT), &file.sha256)?;
        let (rule, options) = contract.table_rule().split();
        Ok((catalogs_of(&batch.schema, &contract, rule, file.approval_number), options))
    }

    /// Validation rejects or drops each row that repeats a key.
    fn has_unique_keys(&self) -> bool {
        true
    }

    fn corrected_batches(&self, registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Vec<Batch>> {
        match CorrectionChain::read_if_corrected(registry, tenant, place)? {
            Some(chain) => Ok(chain.members().filter_map(Upload::batch).collect()),
            None => Ok(Vec::new()),
        }
    }

    fn follow(&self, record: &EtlBatch, transaction: &mut Transaction) -> Result<()> {
        let batch = &record.batch;
        if let Some(claim) =
            transaction.get::<BatchClaim>(&BatchClaim::key_of(batch.tenant(), &batch.batch_id))?
            && let Some(mut upload) =
                transaction.get::<Upload>(&Upload::key_of(&claim.tenant_id, &claim.upload_id))?
            && upload.verdict.is_some()
            && upload.batch().as_ref() == Some(batch)
        {
            follow_batch(&mut upload, record, transaction);
            transaction.put(&upload);
        }
        Ok(())
    }
}

fn catalogs_of(id: &SchemaKey, contract: &Contract, rule: LoadRule, approval_number: u32) -> Catalogs {
    let normalization = NormalizationContract {
        contract_name: id.contract_id(),
        stream_name: id.dataset.to_string(),
        schema_version: id.schema_version.clone(),
        fields: contract.fields(),
    };
    // An amendment may change the columns, so each revision has a staging table of its own.
    let mut table = StagingTable::for_contract(&SourceType::fleet(), &normalization);
    if let Some(revision) = contract.revision {
        table.table_name += &format!("__r{revision}");
    }
    Catalogs {
        extract_operations: vec![ExtractOperation {
            stream_name: id.dataset.to_string(),
            operation_name: "Upload".into(),
            is_required: true,
        }],
        curated_targets: vec![CuratedTarget {
            entity: contract.entity.clone(),
            staging_tables: vec![table.table_name.clone()],
            rule,
            precedence: approval_number,
        }],
        normalization_contracts: vec![normalization],
        staging_tables: vec![table],
    }
}

/// Brings an upload whose package is in raw in step with the ETL's record of it.
pub fn follow_batch(upload: &mut Upload, record: &EtlBatch, transaction: &mut Transaction) {
    follow_batch_published_at(transaction.now, upload, record, transaction);
}

/// `published_at` counts only if the upload is not yet known to be published.
pub fn follow_batch_published_at(
    published_at: Timestamp,
    upload: &mut Upload,
    record: &EtlBatch,
    transaction: &mut Transaction,
) {
    let now = transaction.now;
    let is_newly_published = upload.published_at.is_none();
    let is_newly_retracted = upload.retraction != record.retraction;
    if is_newly_published {
        upload.published_at = Some(published_at);
    }
    upload.advance(Status::PublishedToRaw, published_at);
    upload.follow(record.status, now);
    upload.retraction = record.retraction.clone();

    if is_newly_published && upload.reruns_upload.is_none() {
        let landing = &upload.landing;
        transaction.put(&LastArrival {
            tenant_id: landing.tenant_id.clone(),
            dataset: landing.dataset.clone(),
            at: published_at,
        });
    }
    if is_newly_published || is_newly_retracted {
        add_to_history(upload, transaction);
    }
}

/// Writes the records by which later uploads find this one: as a correction, as a recent file, and by its bytes.
fn add_to_history(upload: &Upload, transaction: &mut Transaction) {
    let (Some(package), Some(verdict), Some(report)) = (&upload.package, &upload.verdict, &upload.report)
    else {
        return;
    };
    let landing = &upload.landing;
    if upload.corrects.is_some() && upload.reruns_upload.is_none() {
        transaction.put(&Correction {
            tenant_id: landing.tenant_id.clone(),
            position: upload.position.clone(),
            upload_id: upload.sent_as().clone(),
        });
    }
    transaction.put(&UploadStats {
        tenant_id: landing.tenant_id.clone(),
        dataset: landing.dataset.clone(),
        upload_id: upload.sent_as().clone(),
        position: upload.position.clone(),
        contract: verdict.contract.clone(),
        rows: report.findings.accepted_rows,
        rejected_rows: report.findings.rejected_rows,
        percent_empty: upload
            .profiled
            .as_ref()
            .map(|profiled| profiled.percent_empty.clone())
            .unwrap_or_default(),
        retracted: upload.retraction.is_some(),
        period: verdict.period.clone(),
    });
    transaction.put(&KnownContent {
        tenant_id: landing.tenant_id.clone(),
        dataset: landing.dataset.clone(),
        sha256: package.data.sha256.clone(),
        upload_id: upload.sent_as().clone(),
    });
}
