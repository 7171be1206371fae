//! Brings a registry that is behind its bucket up to date: after a restore to an earlier time, or after its loss.
//!
//! Each tenant's versions come first, then what raw has, and then the rest of landing. Only then is any work started.
//! Trouble with one tenant is reported, and stops no other.

use std::collections::{BTreeMap, HashMap};

use fleet_model::artifacts::Actor;
use fleet_model::paths::{self, Batch, Landing, SchemaKey};
use fleet_model::stage::{Entry, Message};
use fleet_model::{BatchId, SourceType, TenantId};
use fleet_pipeline::recovery::{Found, LostBatch, take_published, take_unpublished};
use fleet_pipeline::{inbox, landing, trigger};
use fleet_schemas::recovery::recover_versions;
use fleet_store::records::{
    EtlBatch, OpenWork, PendingFile, PendingPackage, Tenant, Tombstone, Upload, Work, WorkState,
};
use fleet_store::{Cause, Error, Result};
use serde::Serialize;

use crate::fleet::Fleet;
use crate::{templates, tenants};

#[derive(Default)]
pub struct Recovery {
    pub only_tenant: Option<TenantId>,
    /// Registers the tenants that only the bucket knows. The bucket does not say which warehouse a tenant is on.
    pub adds_tenants: bool,
}

/// Each list names its versions, batches or uploads as `tenant/id`.
#[derive(Debug, Default, Serialize)]
pub struct Recovered {
    pub tenants: Vec<TenantId>,
    pub versions: Vec<String>,
    pub published: Vec<String>,
    pub refused: Vec<String>,
    /// The uploads that had no verdict, and are judged now.
    pub started: Vec<String>,
    /// What an operator must see to.
    pub problems: Vec<String>,
}

impl Recovered {
    fn count(&self) -> usize {
        self.versions.len() + self.published.len() + self.refused.len() + self.started.len()
    }

    /// Keeps what would recur as a problem. An outage ends the recovery, which can be run again.
    fn unless_problem<T>(&mut self, tenant: &TenantId, result: Result<T>) -> Result<Option<T>> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Error::Invalid(problem) | Error::Fault(problem)) => {
                self.problems.push(format!("{tenant}: {problem}"));
                Ok(None)
            }
            Err(outage) => Err(outage),
        }
    }
}

pub fn recover(fleet: &Fleet, options: &Recovery, actor: &Actor) -> Result<Recovered> {
    let mut recovered = Recovered::default();
    let mut versions = versions_in_bucket(fleet)?;
    for tenant in tenants::all(fleet)? {
        versions.entry(tenant.tenant_id).or_default();
    }
    match &options.only_tenant {
        Some(only) if !versions.contains_key(only) => return Err(Tenant::unknown(only)),
        Some(only) => versions.retain(|id, _| id == only),
        None => remove_lost_templates(fleet, actor, &mut recovered)?,
    }

    for (id, versions) in &versions {
        if Tombstone::exists(fleet.registry(), id)? {
            continue;
        }
        let count_before = recovered.count();
        let result = find_or_add(fleet, id, versions, options, actor, &mut recovered)
            .and_then(|tenant| recover_tenant(fleet, &tenant, versions, actor, &mut recovered));
        recovered.unless_problem(id, result)?;
        let count = recovered.count() - count_before;
        if count > 0 {
            tenants::note(fleet, id, &format!("recover {count} from the bucket"), actor)?;
        }
    }
    Ok(recovered)
}

fn versions_in_bucket(fleet: &Fleet) -> Result<BTreeMap<TenantId, Vec<SchemaKey>>> {
    let mut versions: BTreeMap<TenantId, Vec<SchemaKey>> = BTreeMap::new();
    fleet.objects().each(paths::SCHEMAS, |object| {
        if let Some(id) = SchemaKey::of_status(&object.key) {
            versions.entry(id.tenant_id.clone()).or_default().push(id);
        }
        Ok(())
    })?;
    Ok(versions)
}

/// A template that has since been replaced has lost its contract, and would fail every proposal for its type of file.
fn remove_lost_templates(fleet: &Fleet, actor: &Actor, recovered: &mut Recovered) -> Result<()> {
    for template in templates::all(fleet)? {
        if fleet.objects().head(&paths::template(&template.contract))?.is_none() {
            templates::remove(fleet, &template.name, actor)?;
            recovered.problems.push(format!(
                "The template {} has been replaced or removed since, and is now removed. Save it again.",
                template.name
            ));
        }
    }
    Ok(())
}

fn find_or_add(
    fleet: &Fleet,
    id: &TenantId,
    versions: &[SchemaKey],
    options: &Recovery,
    actor: &Actor,
    recovered: &mut Recovered,
) -> Result<Tenant> {
    if fleet.objects().head(&paths::receipt(id))?.is_some() {
        return Err(Error::Invalid(
            "The tenant has been purged since. Run `fleet tenant purge` again.".into(),
        ));
    }
    match (tenants::find(fleet, id)?, versions.first()) {
        (Some(tenant), _) => Ok(tenant),
        (None, Some(version)) if options.adds_tenants => {
            let tenant = tenants::add(fleet, &version.company_id, id, None, actor)?;
            recovered.tenants.push(id.clone());
            Ok(tenant)
        }
        (None, _) => Err(Error::Invalid(
            "The tenant is not registered. Use `fleet tenant add` if it has a warehouse of its own, or else \
             --add-tenants."
                .into(),
        )),
    }
}

fn recover_tenant(
    fleet: &Fleet,
    tenant: &Tenant,
    versions: &[SchemaKey],
    actor: &Actor,
    recovered: &mut Recovered,
) -> Result<()> {
    let services = fleet.services();
    let id = &tenant.tenant_id;
    let (lost_batches, events_in_raw) = look_at_raw(fleet, tenant)?;
    let contracts: Vec<_> =
        lost_batches.iter().map(|lost| (lost.batch.schema.clone(), lost.contract.clone())).collect();
    for version in recover_versions(services, versions, &contracts)? {
        recovered.versions.push(format!("{id}/{}/{}", version.dataset, version.schema_version));
    }

    let packages = packages_in_landing(fleet, tenant)?;
    let mut by_batch: HashMap<BatchId, Vec<Landing>> = HashMap::new();
    for package in &packages {
        by_batch.entry(package.batch_id()).or_default().push(package.clone());
    }
    for lost in &lost_batches {
        let landings = by_batch.get(&lost.first_batch_id()).map_or(&[][..], Vec::as_slice);
        if recovered.unless_problem(id, take_published(services, lost, landings))?.is_some() {
            recovered.published.push(format!("{id}/{}", lost.batch.batch_id));
        } else {
            // The package must not be judged afresh, since it has been published.
            by_batch.remove(&lost.first_batch_id());
        }
    }
    for package in packages.iter().filter(|package| by_batch.contains_key(&package.batch_id())) {
        let name = format!("{id}/{}", package.upload_id);
        match recovered.unless_problem(id, take_unpublished(services, package, actor))? {
            Some(Found::Refused) => recovered.refused.push(name),
            Some(Found::Undecided) => recovered.started.push(name),
            Some(Found::Known) | None => {}
        }
    }

    for key in &events_in_raw {
        trigger(fleet.pipeline(), key)?;
    }
    fleet.objects().each(&paths::tenant_zone(paths::INBOX_ZONE, &tenant.company_id, id), |object| {
        trigger(fleet.pipeline(), &object.key).map(drop)
    })?;
    start_open_work(fleet, id)
}

/// Returns Fleet's own batches that the registry lacks, in the order of their publication, and the keys of the
/// retractions and of other sources' manifests.
fn look_at_raw(fleet: &Fleet, tenant: &Tenant) -> Result<(Vec<LostBatch>, Vec<String>)> {
    let (mut lost_batches, mut events) = (Vec::new(), Vec::new());
    let prefix = paths::tenant_zone(paths::RAW_ZONE, &tenant.company_id, &tenant.tenant_id);
    fleet.objects().each(&prefix, |object| {
        if fleet_pipeline::is_trigger_in_raw(&object.key) {
            events.push(object.key);
        } else if let Ok((batch, paths::RAW_MANIFEST)) = Batch::parse(&object.key)
            && batch.source_type == SourceType::fleet()
        {
            lost_batches.extend(LostBatch::find(fleet.services(), &batch, &object)?);
        }
        Ok(())
    })?;
    lost_batches.sort_by_key(|lost| (lost.first_batch_id() != lost.batch.batch_id, lost.published_at));
    Ok((lost_batches, events))
}

/// The packages that have a manifest, in the order in which those were stored.
fn packages_in_landing(fleet: &Fleet, tenant: &Tenant) -> Result<Vec<Landing>> {
    let mut packages = Vec::new();
    let prefix = paths::tenant_zone(paths::LANDING_ZONE, &tenant.company_id, &tenant.tenant_id);
    fleet.objects().each(&prefix, |object| {
        if let Ok((package, paths::UPLOAD_MANIFEST)) = Landing::parse(&object.key) {
            packages.push((object.modified, package.received_at, package));
        }
        Ok(())
    })?;
    packages.sort();
    Ok(packages.into_iter().map(|(.., package)| package).collect())
}

/// The executions that this work would usually get have run once already, and their names cannot be used again.
fn start_open_work(fleet: &Fleet, tenant: &TenantId) -> Result<()> {
    let (services, registry) = (fleet.services(), fleet.registry());
    let cause = Cause::Replay { at: fleet.now() };
    for open in registry.all::<OpenWork>(&OpenWork::all_of(tenant))? {
        match &open.work {
            Work::Upload(id) if open.state != WorkState::Held => {
                landing::start(services, &Upload::require(registry, tenant, id)?.landing, cause)?;
            }
            Work::Batch(id) => {
                if let Some(record) = registry.get::<EtlBatch>(&EtlBatch::key_of(tenant, id))? {
                    services.start(&Message::new(Entry::Raw, record.batch.manifest()), cause)?;
                }
            }
            // The sweep finishes these by itself.
            Work::Upload(_) | Work::Schema(_) | Work::Rebuild(_) => {}
        }
    }
    for pending in registry.all::<PendingPackage>(&PendingPackage::all())? {
        if pending.landing.tenant_id == *tenant {
            landing::start(services, &pending.landing, cause)?;
        }
    }
    for file in registry.all::<PendingFile>(&PendingFile::all_of(Some(tenant)))? {
        inbox::start(services, &file.object.key, cause)?;
    }
    Ok(())
}
