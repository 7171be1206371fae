//! Reads a raw package, and checks it against its key and its source's catalogs.

use fleet_model::artifacts::{Audit, RawManifest};
use fleet_model::paths::{self, Batch};
use fleet_model::{Order, Position};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};

use crate::{Etl, LoadRoute};

/// A raw package whose manifest has been checked.
pub struct RawPackage {
    pub batch: Batch,
    pub manifest: RawManifest,
    pub route: LoadRoute,
}

impl RawPackage {
    /// The batch's position in the batch order. If the manifest gives none, its time of creation decides.
    pub fn position(&self) -> Position {
        if let Some(position) = &self.manifest.order {
            return position.clone();
        }
        let created = self.manifest.created_at_utc;
        Position::original(Order::new(created, created, self.batch.batch_id.as_str()))
    }
}

/// The batch whose raw package holds `key`.
pub fn batch_at(key: &str) -> Result<Batch> {
    match Batch::parse(key) {
        Ok((batch, _relative_path)) => Ok(batch),
        Err(problem) => Err(fault_at(key, &problem)),
    }
}

/// Reads the batch's manifest and finds its route. A package that is missing or unsound is a fault.
pub fn read(etl: &Etl, batch: &Batch) -> Result<RawPackage> {
    let manifest = read_manifest(etl, batch)?;
    let route = find_route(etl, batch, &manifest)?;
    Ok(RawPackage { batch: batch.clone(), manifest, route })
}

fn read_manifest(etl: &Etl, batch: &Batch) -> Result<RawManifest> {
    let key = batch.manifest();
    let Some(manifest) = etl.services.objects.get_json::<RawManifest>(&key)? else {
        return Err(fault_at(&key, "there is no such raw package"));
    };

    let matches_key = manifest.schema == batch.schema
        && manifest.source_type == batch.source_type
        && manifest.batch_id == batch.batch_id;
    if !matches_key {
        return Err(fault_at(&key, "the manifest's ids differ from its key"));
    }

    let leaves_package =
        manifest.data_file.relative_path.split('/').any(|part| matches!(part, "" | "." | ".."));
    if leaves_package {
        return Err(fault_at(&key, "data_file.relative_path leaves the package"));
    }
    Ok(manifest)
}

fn find_route(etl: &Etl, batch: &Batch, manifest: &RawManifest) -> Result<LoadRoute> {
    let key = batch.manifest();
    let source = etl.source(&batch.source_type)?;
    let (catalogs, options) = source.catalogs_and_options(&*etl.services.objects, batch, manifest)?;

    let faults = catalogs.faults();
    if !faults.is_empty() {
        let problem = format!("the source's catalogs are inconsistent: {}", faults.join("; "));
        return Err(fault_at(&key, &problem));
    }

    let Some(route) = catalogs.route(&batch.schema.dataset, &batch.schema.schema_version) else {
        return Err(fault_at(&key, "the source's catalogs do not have this dataset and version"));
    };
    let route = LoadRoute::new(route, options);
    let faults = route.faults();
    if !faults.is_empty() {
        return Err(fault_at(&key, &format!("the source's options are unsound: {}", faults.join("; "))));
    }
    Ok(route)
}

/// Who retracted the batch and why, if raw has a marker of its retraction.
pub fn retraction(etl: &Etl, batch: &Batch) -> Result<Option<Audit>> {
    etl.services.objects.get_json(&batch.raw(paths::RETRACTION))
}

/// The batch's tenant, which must be registered under the company that the batch's key names.
pub(crate) fn tenant_of(etl: &Etl, batch: &Batch) -> Result<Tenant> {
    let company_id = &batch.schema.company_id;
    let tenant: Option<Tenant> = etl.services.registry.get(&Tenant::key_of(batch.tenant()))?;
    match tenant {
        Some(tenant) if tenant.company_id == *company_id => Ok(tenant),
        _ => Err(Error::Fault(format!("{} is not a tenant of {company_id}", batch.tenant()))),
    }
}

/// A fault in the object at `key`.
pub(crate) fn fault_at(key: &str, problem: &str) -> Error {
    Error::Fault(format!("{key}: {problem}"))
}
