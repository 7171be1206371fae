//! Fleet as a source of the standard ETL: its catalogs come from contracts, and uploads follow their batches.

use fleet_etl::{Catalogs, CuratedTarget, ExtractOperation, NormalizationContract, Source, StagingTable};
use fleet_model::artifacts::RawManifest;
use fleet_model::contract::Contract;
use fleet_model::paths::{self, Batch, SchemaKey};
use fleet_model::stage::{IngestionMode, IngestionSourceType, SourceDescriptor};
use fleet_model::{Order, SourceType, Status, TenantId};
use fleet_store::records::{
    Arrival, BatchClaim, Content, Correction, CorrectionChain, Delivery, EtlBatch, Upload,
};
use fleet_store::{Error, Objects, Registry, Result, Transaction};

use crate::contracts;

pub struct FleetSource;

pub(crate) fn descriptor() -> SourceDescriptor {
    SourceDescriptor {
        source_type: SourceType::fleet(),
        ingestion_source_type: IngestionSourceType::FileUpload,
        default_ingestion_mode: IngestionMode::Push,
    }
}

fn catalogs_of(id: &SchemaKey, contract: &Contract, approval_number: u32) -> Catalogs {
    let normalization = NormalizationContract {
        contract_name: id.contract_id(),
        stream_name: id.dataset.to_string(),
        schema_version: id.schema_version.clone(),
        fields: contract.fields(),
    };
    let mut table = StagingTable::for_contract(&SourceType::fleet(), &normalization);
    table.table_name.extend(contract.revision.map(|revision| format!("__r{revision}")));
    Catalogs {
        extract_operations: vec![ExtractOperation {
            stream_name: id.dataset.to_string(),
            operation_name: "Upload".into(),
            is_required: true,
        }],
        curated_targets: vec![CuratedTarget {
            entity: contract.entity.clone(),
            staging_tables: vec![table.table_name.clone()],
            rule: contract.load_rule(),
            precedence: approval_number,
        }],
        normalization_contracts: vec![normalization],
        staging_tables: vec![table],
    }
}

impl Source for FleetSource {
    fn descriptor(&self) -> SourceDescriptor {
        descriptor()
    }

    fn catalogs(&self, objects: &dyn Objects, batch: &Batch, manifest: &RawManifest) -> Result<Catalogs> {
        let unnamed = || Error::Fault(format!("{} names no contract", batch.manifest()));
        let file = manifest.contract_file.as_ref().ok_or_else(unnamed)?;
        let contract = contracts::sealed(objects, &batch.raw(paths::RAW_CONTRACT), &file.sha256)?;
        Ok(catalogs_of(&batch.schema, &contract, file.approval_number))
    }

    fn corrected_batches(&self, registry: &Registry, tenant: &TenantId, place: &Order) -> Result<Vec<Batch>> {
        let chain = CorrectionChain::read_if_corrected(registry, tenant, place)?;
        Ok(chain.iter().flat_map(CorrectionChain::members).filter_map(Upload::batch).collect())
    }

    fn follow(&self, batch: &EtlBatch, transaction: &mut Transaction) -> Result<()> {
        let claim: Option<BatchClaim> =
            transaction.get(&BatchClaim::key_of(batch.batch.tenant(), &batch.batch.batch_id))?;
        let Some(BatchClaim { tenant_id, upload_id, .. }) = claim else { return Ok(()) };
        let upload: Option<Upload> = transaction.get(&Upload::key_of(&tenant_id, &upload_id))?;
        let is_own =
            |upload: &Upload| upload.verdict.is_some() && upload.batch().as_ref() == Some(&batch.batch);
        if let Some(mut upload) = upload.filter(is_own) {
            follow_batch(&mut upload, batch, transaction);
            transaction.put(&upload);
        }
        Ok(())
    }
}

/// Brings an upload whose package is in raw in step with the ETL's record of it.
pub(crate) fn follow_batch(upload: &mut Upload, batch: &EtlBatch, transaction: &mut Transaction) {
    let is_news = upload.published_at.is_none() || upload.retraction != batch.retraction;
    if upload.published_at.is_none() && upload.reruns_upload.is_none() {
        let paths::Landing { tenant_id, dataset, .. } = upload.landing.clone();
        transaction.put(&Arrival { tenant_id, dataset, at: transaction.now });
    }
    upload.published_at.get_or_insert(transaction.now);
    upload.advance(Status::PublishedToRaw, transaction.now);
    upload.follow(batch.status, transaction.now);
    upload.retraction = batch.retraction.clone();
    let (true, Some(package), Some(verdict), Some(report)) =
        (is_news, &upload.package, &upload.verdict, &upload.report)
    else {
        return;
    };
    let (paths::Landing { tenant_id, dataset, .. }, upload_id) =
        (upload.landing.clone(), upload.sent_as().clone());
    let (position, retracted) = (upload.position.clone(), upload.retraction.is_some());
    if upload.corrects.is_some() && upload.reruns_upload.is_none() {
        let (tenant_id, position, upload_id) = (tenant_id.clone(), position.clone(), upload_id.clone());
        transaction.put(&Correction { tenant_id, position, upload_id });
    }
    transaction.put(&Delivery {
        tenant_id: tenant_id.clone(),
        dataset: dataset.clone(),
        upload_id: upload_id.clone(),
        position,
        contract: verdict.contract.clone(),
        rows: report.findings.accepted_rows,
        percent_empty: upload.profiled.as_ref().map_or(Vec::new(), |profiled| profiled.percent_empty.clone()),
        retracted,
    });
    transaction.put(&Content { tenant_id, dataset, sha256: package.data.sha256.clone(), upload_id });
}
