//! Audits one tenant: the registry, the bucket and the warehouse must tell the same story.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use fleet_etl::{Expected, ObjectInput, RawPackage};
use fleet_model::artifacts::{Reason, ReasonStatus};
use fleet_model::paths::{self, Batch, Quarantine};
use fleet_model::report::{ValidationReport, Validity};
use fleet_model::{BatchId, Digest, Order, ReasonCode, SourceType, Status};
use fleet_store::records::{
    BatchClaim, CorrectionChain, EtlBatch, Open, SchemaVersion, Tenant, TurnedAway, Upload, Work,
};
use fleet_store::{Error, Pin, Result};
use fleet_tabular::Input;
use serde::Serialize;

use crate::Pipeline;

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub uploads: u64,
    pub raw_packages: u64,
    pub files_hashed: u64,
    /// Uploads and batches that are waiting or on their way. They are no mismatch.
    pub unfinished: u64,
    pub mismatches: Vec<String>,
}

struct Verifier<'a> {
    pipeline: &'a Pipeline,
    tenant: &'a Tenant,
    found: &'a mut Verified,
}

impl Pipeline {
    /// Adds what it finds to `found`. It changes nothing.
    pub fn verify(&self, tenant: &Tenant, found: &mut Verified) -> Result<()> {
        let (registry, id) = (&self.services.registry, &tenant.tenant_id);
        let mut verifier = Verifier { pipeline: self, tenant, found };
        registry.each(&SchemaVersion::all_of(id, None), |version: SchemaVersion| {
            let result = self.onboarding.contract(&version.id, &version.contract);
            verifier.tolerate(result).map(drop)
        })?;
        registry.each(&Upload::all_of(id), |upload: Upload| verifier.upload(&upload))?;
        registry.each(&TurnedAway::all_of(id, None), |turned: TurnedAway| {
            verifier.reason(&turned.quarantine, turned.refusal.code, turned.at)
        })?;

        let (mut entities, mut in_raw) = (BTreeMap::<String, Vec<Expected>>::new(), HashSet::new());
        for batch in self.etl.raw_batches(tenant)? {
            in_raw.insert(batch.manifest());
            if let Some((entity, expected)) = verifier.package(&batch)? {
                entities.entry(entity).or_default().push(expected);
            }
        }
        registry.each(&EtlBatch::all_of(id), |record: EtlBatch| {
            let key = record.batch.manifest();
            if !in_raw.contains(&key) && self.services.objects.head(&key)?.is_none() {
                verifier
                    .mismatch(format!("{} is in the registry, but {key} is missing", record.batch.batch_id));
            }
            Ok(())
        })?;
        verifier.ask_registry_which_are_live(&mut entities)?;
        for (entity, expected) in &entities {
            self.etl
                .audit_entity(tenant, entity, expected)?
                .into_iter()
                .for_each(|mismatch| verifier.mismatch(mismatch));
        }
        Ok(())
    }
}

impl Verifier<'_> {
    fn mismatch(&mut self, mismatch: String) {
        self.found.mismatches.push(format!("{}: {mismatch}", self.tenant.tenant_id));
    }

    /// A fault in the stored data is a finding. Only an outage ends the audit.
    fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(Error::Fault(fault)) => {
                self.mismatch(fault);
                Ok(None)
            }
            other => other.map(Some),
        }
    }

    fn hash(&mut self, key: &str, expected: &Digest) -> Result<()> {
        self.found.files_hashed += 1;
        match Pin::take(&*self.pipeline.services.objects, key)? {
            None => self.mismatch(format!("{key} is missing")),
            Some(pin) if pin.sha256 != *expected => {
                self.mismatch(format!("{key} does not have the sha256 of its manifest"))
            }
            Some(_) => {}
        }
        Ok(())
    }

    fn reason(&mut self, quarantine: &Quarantine, code: ReasonCode, at: jiff::Timestamp) -> Result<()> {
        let services = &self.pipeline.services;
        let age_in_days = services.now().duration_since(at).as_hours() / 24;
        if services.settings.retention.quarantine_days.is_some_and(|days| age_in_days >= days.into()) {
            return Ok(());
        }
        let reason =
            self.tolerate(self.pipeline.services.objects.get_json::<Reason>(&quarantine.reason()))?.flatten();
        if !reason
            .is_some_and(|reason| reason.reason_code == code && reason.status != ReasonStatus::Superseded)
        {
            self.mismatch(format!("{} does not give the reason {code}", quarantine.reason()));
        }
        Ok(())
    }

    fn upload(&mut self, upload: &Upload) -> Result<()> {
        let (registry, landing, id) =
            (&self.pipeline.services.registry, &upload.landing, &upload.landing.upload_id);
        self.found.uploads += u64::from(upload.reruns_upload.is_none());
        if let Some(refused) =
            upload.refused.as_ref().filter(|refused| refused.filed && upload.status.is_refused())
        {
            return self.reason(&landing.quarantine(), refused.refusal.code, refused.at);
        }
        if upload.status.is_published() {
            let record: Option<EtlBatch> =
                registry.get(&EtlBatch::key_of(&landing.tenant_id, &landing.batch_id()))?;
            if record.is_none() {
                self.mismatch(format!("upload {id} is {}, but its batch has no record", upload.status));
            }
            return Ok(());
        }
        self.found.unfinished += 1;
        let open: Option<Open> =
            registry.get(&Open::key_of(&landing.tenant_id, &Work::Upload(id.clone())))?;
        if open.is_none() && registry.get::<Upload>(&Upload::key_at(landing))?.as_ref() == Some(upload) {
            self.mismatch(format!("upload {id} is {}, but is not among the open work", upload.status));
        }
        Ok(())
    }

    /// The package's entity, and what the warehouse must hold of it.
    fn package(&mut self, batch: &Batch) -> Result<Option<(String, Expected)>> {
        let Pipeline { services, etl, .. } = self.pipeline;
        self.found.raw_packages += 1;
        let record = services
            .registry
            .get::<EtlBatch>(&EtlBatch::key_at(batch))?
            .filter(|record| record.batch == *batch);
        // An operator has given up on a package that could not be converted.
        if record.as_ref().is_some_and(|r| r.retraction.is_some() && r.row_count.is_none() && r.is_settled())
        {
            return Ok(None);
        }
        let Some(package) = self.tolerate(etl.package(batch))? else { return Ok(None) };
        let manifest = &package.manifest;
        self.hash(&batch.raw(&manifest.data_file.relative_path), &manifest.data_file.sha256)?;
        if let Some(original) = &manifest.original_file {
            self.hash(&batch.raw(&original.relative_path), &original.sha256)?;
        }
        let is_fleet = batch.source_type == SourceType::fleet();
        if is_fleet {
            self.provenance(&package)?;
        }
        let retracted = self.tolerate(etl.retraction(batch))?.flatten().is_some();
        match &record {
            None if !is_fleet => {
                self.mismatch(format!("{} has no record; `fleet sweep --full` picks it up", batch.manifest()))
            }
            Some(record) if record.retraction.is_some() != retracted => {
                self.mismatch(format!(
                    "{} and the registry disagree; `fleet sweep --full` applies a marker",
                    batch.raw(paths::RETRACTION)
                ));
            }
            _ => {}
        }
        // Load files expire, and a replay writes them again.
        if let Some(object) = services.objects.head(&batch.parquet())? {
            let rows = fleet_tabular::parquet::count_rows(
                ObjectInput { objects: &*services.objects, object: &object }.file()?,
            );
            if rows.ok() != Some(manifest.data_file.row_count) {
                self.mismatch(format!("{} does not have the rows of its raw package", object.key));
            }
        }
        let is_loaded =
            record.is_some_and(|record| record.is_settled() && record.status == Status::StandardEtlSucceeded);
        self.found.unfinished += u64::from(!is_loaded);
        let expected = Expected {
            batch: batch.clone(),
            position: package.position(),
            rows: manifest.data_file.row_count,
            retracted,
            is_loaded,
            is_live: None,
        };
        Ok(Some((package.route.entity, expected)))
    }

    /// Notes the registry's view with each of Fleet's batches, so that the ledger is held to it.
    fn ask_registry_which_are_live(&self, entities: &mut BTreeMap<String, Vec<Expected>>) -> Result<()> {
        let on_their_way = entities.values().flatten().filter(|expected| !expected.is_loaded);
        let unsettled: BTreeSet<Order> =
            on_their_way.map(|expected| expected.position.place.clone()).collect();
        let mut live_by_place: BTreeMap<Order, Option<BatchId>> = BTreeMap::new();
        for expected in entities.values_mut().flatten() {
            let place = &expected.position.place;
            if expected.batch.source_type != SourceType::fleet() || unsettled.contains(place) {
                continue;
            }
            if !live_by_place.contains_key(place) {
                let chain =
                    CorrectionChain::read(&self.pipeline.services.registry, &self.tenant.tenant_id, place)?;
                live_by_place.insert(place.clone(), chain.live().map(|live| live.landing.batch_id()));
            }
            expected.is_live = Some(live_by_place[place].as_ref() == Some(&expected.batch.batch_id));
        }
        Ok(())
    }

    /// A package of Fleet's own must be exactly what validation accepted, under an approved contract.
    fn provenance(&mut self, package: &RawPackage) -> Result<()> {
        let (Pipeline { services, onboarding, .. }, RawPackage { batch, manifest, .. }) =
            (self.pipeline, package);
        let claim: Option<BatchClaim> =
            services.registry.get(&BatchClaim::key_of(batch.tenant(), &batch.batch_id))?;
        let key = claim.map(|claim| Upload::key_of(batch.tenant(), &claim.upload_id));
        let upload: Option<Upload> = key.map(|key| services.registry.get(&key)).transpose()?.flatten();
        let upload = upload.filter(|upload| upload.batch().as_ref() == Some(batch) && upload.hold.is_none());
        let Some(Upload { verdict: Some(verdict), package: Some(pinned), report, position, .. }) = upload
        else {
            self.mismatch(format!("{} belongs to no accepted upload", batch.manifest()));
            return Ok(());
        };
        let stored = self
            .tolerate(services.objects.get_json::<ValidationReport>(&batch.raw(paths::REPORT)))?
            .flatten();
        let version = onboarding.version(&batch.schema)?;
        let checks = [
            (manifest.data_file.sha256 == verdict.records.sha256, "records that validation did not write"),
            (
                manifest.original_file.as_ref().map(|file| &file.sha256) == Some(&pinned.data.sha256),
                "an original that was not uploaded",
            ),
            (
                manifest.contract_file.as_ref().map(|file| &file.sha256) == Some(&verdict.contract),
                "another contract than the one used",
            ),
            (
                version.as_ref().and_then(|version| version.contract_of(verdict.revision))
                    == Some(&verdict.contract),
                "a contract that was not approved",
            ),
            (
                stored == report && report.is_some_and(|report| report.status == Validity::Valid),
                "another report than validation's",
            ),
            (manifest.order == Some(position), "another place in the order than the upload's"),
            (services.objects.head(&batch.raw(paths::SCHEMA_REF))?.is_some(), "no schema-ref.json"),
        ];
        for (_, problem) in checks.into_iter().filter(|(holds, _)| !holds) {
            self.mismatch(format!("{} has {problem}", batch.raw("")));
        }
        Ok(())
    }
}
