//! Checks each package in raw against its manifest and the registry, and the warehouse against all of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fleet_etl::{ExpectedBatch, RawPackage, audit, package};
use fleet_formats::Input;
use fleet_model::paths::{self, Batch};
use fleet_model::report::{ValidationReport, Validity};
use fleet_model::{BatchId, Digest, Order, SourceType, Status};
use fleet_store::records::{BatchClaim, CorrectionChain, EtlBatch, Upload};
use fleet_store::{ObjectInput, Pin, Registry, Result};

use super::verifier::Verifier;
use crate::versions;

/// What the warehouse must hold of each batch, by entity.
type Expectations = BTreeMap<String, Vec<ExpectedBatch>>;

pub(super) fn check_raw_and_warehouse(verifier: &mut Verifier) -> Result<()> {
    let fleet = verifier.fleet;
    let tenant = verifier.tenant;
    let mut expectations = Expectations::new();
    let mut manifests_in_raw = HashSet::new();
    for batch in audit::raw_batches(fleet.etl(), tenant)? {
        manifests_in_raw.insert(batch.manifest());
        check_package(verifier, &batch, &mut expectations)?;
    }
    fleet.registry().each(&EtlBatch::all_of(&tenant.tenant_id), |record: EtlBatch| {
        // A package may have been published since raw was listed.
        let key = record.batch.manifest();
        if !manifests_in_raw.contains(&key) && fleet.objects().head(&key)?.is_none() {
            verifier.mismatch(format!("{} is in the registry, but {key} is missing", record.batch.batch_id));
        }
        Ok(())
    })?;

    mark_live_batches(verifier, &mut expectations)?;
    for (entity, expected) in &expectations {
        for mismatch in audit::audit_entity(fleet.etl(), tenant, entity, expected)? {
            verifier.mismatch(mismatch);
        }
    }
    Ok(())
}

fn check_package(verifier: &mut Verifier, batch: &Batch, expectations: &mut Expectations) -> Result<()> {
    let fleet = verifier.fleet;
    verifier.found.raw_packages += 1;
    let record =
        fleet.registry().get::<EtlBatch>(&EtlBatch::key_at(batch))?.filter(|record| record.batch == *batch);
    if record.as_ref().is_some_and(is_given_up) {
        return Ok(());
    }
    let Some(package) = verifier.note_fault(package::read(fleet.etl(), batch))? else { return Ok(()) };
    let manifest = &package.manifest;
    check_hash(verifier, &batch.raw(&manifest.data_file.relative_path), &manifest.data_file.sha256)?;
    if let Some(original) = &manifest.original_file {
        check_hash(verifier, &batch.raw(&original.relative_path), &original.sha256)?;
    }
    let is_of_an_upload = batch.source_type == SourceType::fleet();
    if is_of_an_upload {
        check_provenance(verifier, &package)?;
    }

    let retracted = verifier.note_fault(package::retraction(fleet.etl(), batch))?.flatten().is_some();
    match &record {
        None if !is_of_an_upload => {
            verifier
                .mismatch(format!("{} has no record; `fleet sweep --full` picks it up", batch.manifest()));
        }
        Some(record) if record.retraction.is_some() != retracted => verifier.mismatch(format!(
            "{} and the registry disagree; `fleet sweep --full` applies a marker",
            batch.raw(paths::RETRACTION)
        )),
        _ => {}
    }
    check_load_file(verifier, batch, manifest.data_file.row_count)?;

    let is_loaded =
        record.is_some_and(|record| record.is_settled() && record.status == Status::StandardEtlSucceeded);
    if !is_loaded {
        verifier.found.unfinished += 1;
    }
    let expected = ExpectedBatch {
        batch: batch.clone(),
        position: package.position(),
        rows: manifest.data_file.row_count,
        retracted,
        is_loaded,
        is_live: None,
    };
    expectations.entry(package.route.entity).or_default().push(expected);
    Ok(())
}

/// An operator gives up on a package that cannot be converted by retracting it.
fn is_given_up(record: &EtlBatch) -> bool {
    record.retraction.is_some() && record.row_count.is_none() && record.is_settled()
}

fn check_hash(verifier: &mut Verifier, key: &str, expected: &Digest) -> Result<()> {
    verifier.found.files_hashed += 1;
    match Pin::take(verifier.fleet.objects(), key)? {
        None => verifier.mismatch(format!("{key} is missing")),
        Some(pin) if pin.sha256 != *expected => {
            verifier.mismatch(format!("{key} does not have the sha256 of its manifest"));
        }
        Some(_) => {}
    }
    Ok(())
}

/// A missing load file is no mismatch, since those expire and a replay writes them again.
fn check_load_file(verifier: &mut Verifier, batch: &Batch, row_count: u64) -> Result<()> {
    let objects = verifier.fleet.objects();
    let Some(object) = objects.head(&batch.parquet())? else { return Ok(()) };
    let file = ObjectInput { objects, object: &object }.file()?;
    if fleet_engine::parquet::count_rows(file).ok() != Some(row_count) {
        verifier.mismatch(format!("{} does not have the rows of its raw package", object.key));
    }
    Ok(())
}

/// A package of Fleet's own must be exactly what validation accepted, under an approved contract.
fn check_provenance(verifier: &mut Verifier, package: &RawPackage) -> Result<()> {
    let fleet = verifier.fleet;
    let RawPackage { batch, manifest, .. } = package;
    let Some(Upload { verdict: Some(verdict), package: Some(pinned), report, position, .. }) =
        publishing_upload(fleet.registry(), batch)?
    else {
        verifier.mismatch(format!("{} belongs to no accepted upload", batch.manifest()));
        return Ok(());
    };
    if let Some(edits) = &pinned.edits {
        check_hash(verifier, &batch.raw(paths::EDITS), &edits.sha256)?;
    }
    let stored_report = verifier
        .note_fault(fleet.objects().get_json::<ValidationReport>(&batch.raw(paths::REPORT)))?
        .flatten();
    let version = versions::find(fleet, &batch.schema)?;
    let approved_contract = version.as_ref().and_then(|version| version.contract_of(verdict.revision));
    let original_hash = manifest.original_file.as_ref().map(|file| &file.sha256);
    let contract_hash = manifest.contract_file.as_ref().map(|file| &file.sha256);
    let is_valid = report.as_ref().is_some_and(|report| report.status == Validity::Valid);
    let has_schema_ref = fleet.objects().head(&batch.raw(paths::SCHEMA_REF))?.is_some();

    // Each condition stands beside what the package has if it does not hold.
    let conditions = [
        (manifest.data_file.sha256 == verdict.records.sha256, "records that validation did not write"),
        (original_hash == Some(&pinned.data.sha256), "an original that was not uploaded"),
        (contract_hash == Some(&verdict.contract), "another contract than the one used"),
        (approved_contract == Some(&verdict.contract), "a contract that was not approved"),
        (stored_report == report && is_valid, "another report than validation's"),
        (manifest.order == Some(position), "another place in the order than the upload's"),
        (has_schema_ref, "no schema-ref.json"),
    ];
    for (holds, otherwise) in conditions {
        if !holds {
            verifier.mismatch(format!("{} has {otherwise}", batch.raw("")));
        }
    }
    Ok(())
}

/// The upload that was allowed to publish this batch.
fn publishing_upload(registry: &Registry, batch: &Batch) -> Result<Option<Upload>> {
    let Some(claim) = registry.get::<BatchClaim>(&BatchClaim::key_of(batch.tenant(), &batch.batch_id))?
    else {
        return Ok(None);
    };
    let upload: Option<Upload> = registry.get(&Upload::key_of(batch.tenant(), &claim.upload_id))?;
    Ok(upload.filter(|upload| upload.batch().as_ref() == Some(batch) && upload.hold.is_none()))
}

/// Notes with each of Fleet's batches whether the registry takes it to be live, so that the ledger is held to that.
/// A place with a batch that is still on its way is left out, since the two may rightly differ there.
fn mark_live_batches(verifier: &Verifier, expectations: &mut Expectations) -> Result<()> {
    let on_their_way = expectations.values().flatten().filter(|expected| !expected.is_loaded);
    let unsettled_places: BTreeSet<Order> =
        on_their_way.map(|expected| expected.position.place.clone()).collect();

    let mut live_by_place: BTreeMap<Order, Option<BatchId>> = BTreeMap::new();
    for expected in expectations.values_mut().flatten() {
        let place = &expected.position.place;
        if expected.batch.source_type != SourceType::fleet() || unsettled_places.contains(place) {
            continue;
        }
        if !live_by_place.contains_key(place) {
            let chain = CorrectionChain::read(verifier.fleet.registry(), &verifier.tenant.tenant_id, place)?;
            live_by_place.insert(place.clone(), chain.live().map(|live| live.landing.batch_id()));
        }
        expected.is_live = Some(live_by_place[place].as_ref() == Some(&expected.batch.batch_id));
    }
    Ok(())
}
