//! Follows up a change to a version: its copies in the bucket, and the uploads that wait for it.

use fleet_model::artifacts::mapping;
use fleet_model::paths::SchemaKey;
use fleet_model::stage::{Entry, Message};
use fleet_store::records::{Open, SchemaStatus, SchemaVersion, Upload, Work, WorkState};
use fleet_store::{Cause, Objects, Record, Result};
use serde_json::{Value, json};

use crate::Onboarding;

/// `status.json`, and what `fleet schema` shows.
fn describe(version: &SchemaVersion, objects: &dyn Objects) -> Value {
    let id = &version.id;
    json!({
        "company_id": id.company_id,
        "tenant_id": id.tenant_id,
        "dataset": id.dataset,
        "schema_version": id.schema_version,
        "previous_schema_version": version.previous_schema_version,
        "internal_contract_id": id.contract_id(),
        "schema_hash": version.schema_hash,
        "status": version.status,
        "target_entity": version.target_entity,
        "load_strategy": version.load_strategy,
        "primary_key": version.primary_key,
        "schema_path": objects.url(&id.schema()),
        "mapping_path": objects.url(&id.mapping()),
        "revision": version.revision(),
        "contract_sha256": version.contract,
        "created_at_utc": version.created_at_utc,
        "approved_at_utc": version.approved_at_utc,
        "proposed_from": version.proposed_from,
        "change_description": version.change_description,
        "notes": version.notes,
        "audit": version.audit,
    })
}

impl Onboarding {
    pub fn describe(&self, version: &SchemaVersion) -> Value {
        describe(version, &*self.services.objects)
    }

    /// Safe to repeat, which the sweep does if a crash came before the end.
    pub fn announce(&self, id: &SchemaKey) -> Result<()> {
        let (objects, registry) = (&*self.services.objects, &self.services.registry);
        let mut due = self.version(id)?.filter(|version| !version.announced);
        while let Some(version) = due {
            let contract = self.contract(id, &version.contract)?;
            objects.put_json(&id.schema(), &contract)?;
            objects.put_json(&id.mapping(), &mapping(&contract))?;
            objects.put_json(&id.status(), &describe(&version, objects))?;
            if version.status != SchemaStatus::Pending {
                self.parked(id)?.iter().try_for_each(|upload| self.release(upload, &version))?;
            }
            // If the version has changed meanwhile, these copies may have overwritten newer ones.
            due = registry.transact(|transaction| {
                let now: Option<SchemaVersion> = transaction.get(&version.key())?;
                let Some(mut now) = now else { return Ok(None) };
                now.announced = (now.status, &now.contract) == (version.status, &version.contract);
                transaction.put(&now);
                Ok(Some(now).filter(|now| !now.announced))
            })?;
        }
        Ok(())
    }

    /// In batch order.
    pub fn parked(&self, id: &SchemaKey) -> Result<Vec<Upload>> {
        let (registry, mut uploads) = (&self.services.registry, Vec::<Upload>::new());
        registry.each(&Open::all_of(&id.tenant_id), |open: Open| {
            if let (Work::Upload(upload), WorkState::Parked(version)) = (&open.work, &open.state)
                && version == id
            {
                uploads.extend(registry.get(&Upload::key_of(&id.tenant_id, upload))?);
            }
            Ok(())
        })?;
        uploads.sort_by(|a, b| a.order.cmp(&b.order));
        Ok(uploads)
    }

    /// Starts the upload again from profile, once for each decision on its version.
    pub fn release(&self, upload: &Upload, version: &SchemaVersion) -> Result<()> {
        let cause = Cause::Decision { version, attempt: upload.attempt };
        self.services.start(&Message::new(Entry::Profile, upload.landing.manifest()), cause)
    }
}
