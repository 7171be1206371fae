//! Makes the record of a published upload from its package in raw, and its manifest in landing.

use std::io::BufReader;

use fleet_engine::same_records;
use fleet_model::artifacts::{ContractFile, OriginalFile, RawManifest};
use fleet_model::contract::Contract;
use fleet_model::manifest::{self, Manifest};
use fleet_model::paths::{self, Batch, Landing};
use fleet_model::report::ValidationReport;
use fleet_model::{BatchId, Digest, Position, Status, UploadId};
use fleet_schemas::{contracts, dry_run};
use fleet_store::records::{
    BatchClaim, EtlBatch, KnownRecords, Package, PendingPackage, Recovery, UnclaimedRefusal, Upload, Verdict,
};
use fleet_store::{
    Error, Object, ObjectInput, Objects, PackageFiles, Pin, Record, Result, Services, Transaction,
};
use jiff::Timestamp;

use super::inbox_file;
use crate::source;

/// A package of Fleet's own in raw, which the registry lacks or tells of otherwise.
pub struct LostBatch {
    pub batch: Batch,
    pub contract: ContractFile,
    position: Position,
    /// The id under which the customer sent the file.
    pub upload_id: UploadId,
    original: OriginalFile,
    manifest: RawManifest,
    pub published_at: Timestamp,
}

impl LostBatch {
    /// `object` is the batch's manifest in raw.
    pub fn find(services: &Services, batch: &Batch, object: &Object) -> Result<Option<Self>> {
        let registry = &services.registry;
        let upload: Option<Upload> =
            match registry.get(&BatchClaim::key_of(batch.tenant(), &batch.batch_id))? {
                Some(BatchClaim { upload_id, .. }) => {
                    registry.get(&Upload::key_of(batch.tenant(), &upload_id))?
                }
                None => None,
            };
        let report = upload.filter(|upload| upload.status.is_published()).and_then(|upload| upload.report);
        let validated_at = report.map(|report| report.validated_at_utc);
        // Only an upload that seems to have been validated after it was published needs a closer look.
        if validated_at.is_some_and(|at| at <= object.modified) {
            return Ok(None);
        }

        let incomplete = || Error::Fault(format!("{} is not a manifest of Fleet's own", object.key));
        let manifest: RawManifest = services.objects.get_json(&object.key)?.ok_or_else(incomplete)?;
        if validated_at == Some(manifest.created_at_utc) {
            return Ok(None);
        }
        Ok(Some(Self {
            batch: batch.clone(),
            contract: manifest.contract_file.clone().ok_or_else(incomplete)?,
            position: manifest.order.clone().ok_or_else(incomplete)?,
            upload_id: manifest.upload_id.clone().ok_or_else(incomplete)?,
            original: manifest.original_file.clone().ok_or_else(incomplete)?,
            published_at: object.modified.max(manifest.created_at_utc),
            manifest,
        }))
    }

    /// The batch that the file became when it was sent. This is another one if it came of reprocessing.
    pub fn first_batch_id(&self) -> BatchId {
        BatchId::of(self.batch.tenant(), &self.upload_id, self.batch.dt)
    }

    fn pin(&self, objects: &dyn Objects, path: &str, sha256: &Digest) -> Result<Pin> {
        let key = self.batch.raw(path);
        let object = objects.head(&key)?.ok_or_else(|| Error::Fault(format!("{key} is missing")))?;
        Ok(Pin { object, sha256: sha256.clone() })
    }
}

/// `landings` are the packages that would have become the first batch. An upload must be taken before its reruns.
pub fn take_published(services: &Services, lost: &LostBatch, landings: &[Landing]) -> Result<()> {
    let objects = &*services.objects;
    let report_key = lost.batch.raw(paths::REPORT);
    let report: ValidationReport =
        objects.get_json(&report_key)?.ok_or_else(|| Error::Fault(format!("{report_key} is missing")))?;
    let contract =
        contracts::read_sealed(objects, &lost.batch.raw(paths::RAW_CONTRACT), &lost.contract.sha256)?;
    let records = lost.pin(objects, paths::RAW_RECORDS, &lost.manifest.data_file.sha256)?;
    let lines = BufReader::new(ObjectInput { objects, object: &records.object }.body()?);
    let fingerprint = same_records::fingerprint_of_file(report.findings.accepted_rows, lines)?;
    let verdict = Verdict {
        contract: lost.contract.sha256.clone(),
        approval_number: lost.contract.approval_number,
        revision: lost.contract.revision,
        records,
        checksum: None,
        period: None,
    };

    let claimed = if lost.first_batch_id() == lost.batch.batch_id {
        claim_of_upload(services, lost, landings, &contract, &report)?
    } else {
        claim_of_rerun(services, lost)?
    };
    services.registry.transact(|transaction| {
        let known: Option<Upload> = transaction.get(&claimed.key())?;
        let mut upload = with_past_of(claimed.clone(), known);
        upload.recovery = Some(Recovery::Published);
        upload.report = Some(report.clone());
        upload.verdict = Some(verdict.clone());

        if contract.load_strategy.doubles_resent_rows() {
            let mut known = KnownRecords::read(&upload.landing, &fingerprint, transaction)?;
            known.add(&upload.landing.upload_id);
            transaction.put(&known);
        }
        publish(upload, lost, transaction)
    })
}

fn claim_of_upload(
    services: &Services,
    lost: &LostBatch,
    landings: &[Landing],
    contract: &Contract,
    report: &ValidationReport,
) -> Result<Upload> {
    let objects = &*services.objects;
    let Some((landing, files, manifest)) = sent_package(objects, lost, landings)? else {
        return Err(Error::Invalid(format!(
            "Upload {} is in raw, but its manifest is no longer in landing. Put that back.",
            lost.upload_id
        )));
    };
    inbox_file::take(&services.registry, landing, &manifest)?;

    let schema_file =
        manifest.schema_file.as_ref().map(|file| Pin::take(objects, &landing.file(&file.relative_path)));
    let edits = report.findings.edits.as_ref().map(|edits| lost.pin(objects, paths::EDITS, &edits.sha256));
    let mut package = Package {
        manifest,
        manifest_object: files.manifest.clone(),
        data: lost.pin(objects, &lost.original.relative_path, &lost.original.sha256)?,
        schema_file: schema_file.transpose()?.flatten(),
        edits: edits.transpose()?,
        settled_file: None,
        extension: None,
    };
    if package.is_unsettled() {
        dry_run::settle(objects, &mut package, Some(contract))?;
    }
    package.extension =
        lost.original.relative_path.split_once('.').map(|(_, extension)| extension.to_owned());

    let order =
        if lost.manifest.corrects.is_some() { files.order(landing) } else { lost.position.place.clone() };
    let upload = Upload::claim(landing.clone(), order, files.manifest.modified);
    Ok(Upload { package: Some(package), ..upload })
}

/// Of several packages under one upload id, the one whose place in the order is the batch's.
fn sent_package<'a>(
    objects: &dyn Objects,
    lost: &LostBatch,
    landings: &'a [Landing],
) -> Result<Option<(&'a Landing, PackageFiles, Manifest)>> {
    let mut sound = Vec::new();
    for landing in landings.iter().filter(|landing| landing.dataset == lost.batch.schema.dataset) {
        if let Some(files) = PackageFiles::read(objects, landing)?
            && let Ok(manifest) = manifest::check(&files.manifest_bytes, landing).manifest
        {
            sound.push((landing, files, manifest));
        }
    }
    Ok(sound.into_iter().min_by_key(|(landing, files, manifest)| {
        let has_other_place = !lost.position.sequence.as_str().ends_with(files.order(landing).as_str());
        let has_other_file =
            manifest.data_file.sha256.as_ref().is_some_and(|hash| *hash != lost.original.sha256);
        (has_other_file, has_other_place)
    }))
}

fn claim_of_rerun(services: &Services, lost: &LostBatch) -> Result<Upload> {
    let sent = Upload::require(&services.registry, lost.batch.tenant(), &lost.upload_id)?;
    let upload_id = UploadId::of_rerun(&lost.upload_id, lost.contract.revision);
    let run = Upload::claim(Landing { upload_id, ..sent.landing }, sent.order, lost.manifest.created_at_utc);
    let package = match &sent.package {
        Some(package) => package.in_raw(&*services.objects, &lost.batch)?,
        None => None,
    };
    Ok(Upload { package, reruns_upload: Some(lost.upload_id.clone()), ..run })
}

/// The registry may have the upload as it was before it was published: waiting, held or even refused.
fn with_past_of(claimed: Upload, known: Option<Upload>) -> Upload {
    let Some(known) = known else { return claimed };
    let status = if known.status.is_refused() { Status::Uploaded } else { known.status };
    Upload {
        landing: claimed.landing,
        created_at: claimed.created_at.min(known.created_at),
        package: claimed.package,
        status,
        // An execution that is still at work on the upload finds its writes void.
        attempt: known.attempt + 1,
        hold: None,
        fault: None,
        published_at: None,
        ..known
    }
}

fn publish(mut upload: Upload, lost: &LostBatch, transaction: &mut Transaction) -> Result<()> {
    let landing = upload.landing.clone();
    upload.version = Some(lost.batch.schema.schema_version.clone());
    upload.position = lost.position.clone();
    upload.corrects = lost.manifest.corrects.clone();

    let known: Option<EtlBatch> = transaction.get(&EtlBatch::key_at(&lost.batch))?;
    let mut record = known.unwrap_or_else(|| {
        EtlBatch::queued(lost.batch.clone(), Some(lost.upload_id.clone()), transaction.now)
    });
    record.checksum = None;
    transaction.put(&record);
    source::follow_batch_published_at(lost.published_at, &mut upload, &record, transaction);

    if upload.reruns_upload.is_some()
        && let Some(mut sent) =
            transaction.get::<Upload>(&Upload::key_of(&landing.tenant_id, &lost.upload_id))?
        && !sent.reruns.contains(&landing.upload_id)
    {
        sent.reruns.push(landing.upload_id.clone());
        transaction.put(&sent);
    }
    transaction.delete(PendingPackage::key_of(&landing));
    transaction.delete(UnclaimedRefusal::key_of(&landing));
    let Landing { tenant_id, upload_id, .. } = landing;
    transaction.put(&BatchClaim { tenant_id, batch_id: lost.batch.batch_id.clone(), upload_id });
    transaction.put(&upload);
    Ok(())
}
