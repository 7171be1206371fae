//! A raw package, read and checked against its key and its source's catalogs.

use fleet_model::artifacts::{Audit, RawManifest};
use fleet_model::paths::{self, Batch};
use fleet_model::{Order, Position};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};

use crate::{Etl, Route};

pub struct RawPackage {
    pub batch: Batch,
    pub manifest: RawManifest,
    pub route: Route,
}

impl RawPackage {
    pub fn position(&self) -> Position {
        let created = self.manifest.created_at_utc;
        let own = || Position::original(Order::new(created, created, self.batch.batch_id.as_str()));
        self.manifest.order.clone().unwrap_or_else(own)
    }
}

pub fn batch_at(key: &str) -> Result<Batch> {
    Batch::parse(key).map(|(batch, _)| batch).map_err(|problem| Error::Fault(format!("{key}: {problem}")))
}

impl Etl {
    pub fn package(&self, batch: &Batch) -> Result<RawPackage> {
        let (objects, key) = (&*self.services.objects, batch.manifest());
        let fault = |problem: &str| Error::Fault(format!("{key}: {problem}"));
        let manifest: RawManifest =
            objects.get_json(&key)?.ok_or_else(|| fault("there is no such raw package"))?;
        if (&manifest.schema, &manifest.source_type, &manifest.batch_id)
            != (&batch.schema, &batch.source_type, &batch.batch_id)
        {
            return Err(fault("the manifest's ids differ from its key"));
        }
        if manifest.data_file.relative_path.split('/').any(|part| matches!(part, "" | "." | "..")) {
            return Err(fault("data_file.relative_path leaves the package"));
        }
        let catalogs = self.source(&batch.source_type)?.catalogs(objects, batch, &manifest)?;
        if let faults @ [_, ..] = &catalogs.faults()[..] {
            return Err(fault(&format!("the source's catalogs are inconsistent: {}", faults.join("; "))));
        }
        let route = catalogs.route(&batch.schema.dataset, &batch.schema.schema_version);
        let route =
            route.ok_or_else(|| fault("the source's catalogs do not have this dataset and version"))?;
        Ok(RawPackage { batch: batch.clone(), manifest, route })
    }

    pub fn retraction(&self, batch: &Batch) -> Result<Option<Audit>> {
        self.services.objects.get_json(&batch.raw(paths::RETRACTION))
    }

    pub(crate) fn tenant_of(&self, batch: &Batch) -> Result<Tenant> {
        let tenant: Option<Tenant> = self.services.registry.get(&Tenant::key_of(batch.tenant()))?;
        let unknown =
            || Error::Fault(format!("{} is not a tenant of {}", batch.tenant(), batch.schema.company_id));
        tenant.filter(|tenant| tenant.company_id == batch.schema.company_id).ok_or_else(unknown)
    }
}
