//! Brings a registry that is behind its bucket up to date: after a restore to an earlier time, or after its loss.
//!
//! Each tenant's versions come first, then what raw has, and then the rest of landing. Only then is any work started.
//! Trouble with one tenant is reported, and stops no other.

use std::collections::{BTreeMap, HashMap};

use fleet_model::artifacts::Actor;
use fleet_model::paths::{self, Batch, Landing, SchemaKey};
use fleet_model::stage::{Entry, Message};
use fleet_model::{BatchId, SourceType, TenantId};
use fleet_pipeline::recovery::{Found, LostBatch, take_inbox_files, take_published, take_unpublished};
use fleet_pipeline::{inbox, landing, trigger};
use fleet_schemas::recovery::{LostVersion, problem_of, recover_versions};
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
    /// Registers the tenants that only the bucket knows.
    pub adds_tenants: bool,
    /// The warehouse of those tenants, unless it is the usual one. The bucket does not say which a tenant is on.
    pub warehouse: Option<String>,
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
    /// Those of `started` that may have been held or refused before, and are held if they are valid.
    pub in_doubt: Vec<String>,
    /// What an operator must see to.
    pub problems: Vec<String>,
}

impl Recovered {
    pub fn count(&self) -> usize {
        self.versions.len() + self.published.len() + self.refused.len() + self.started.len()
    }

    /// Returns whether there was none.
    fn note_problem(&mut self, tenant: &TenantId, result: Result<()>) -> Result<bool> {
        let problem = problem_of(result)?;
        self.problems.extend(problem.iter().map(|problem| format!("{tenant}: {problem}")));
        Ok(problem.is_none())
    }

    fn note_found(&mut self, package: &Landing, found: Found) {
        let name = format!("{}/{}", package.tenant_id, package.upload_id);
        match found {
            Found::Known => {}
            Found::Refused => self.refused.push(name),
            Found::Undecided => self.started.push(name),
            Found::InDoubt => {
                self.in_doubt.push(name.clone());
                self.started.push(name);
            }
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
        recovered.note_problem(id, result)?;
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
            let tenant = tenants::register(fleet, &version.company_id, id, options.warehouse.as_deref(), actor)?;
            recovered.tenants.push(id.clone());
            Ok(tenant)
        }
        (None, _) => Err(Error::Invalid(
            "The tenant is not registered. Use --add-tenants, with --tenant and --warehouse if it has one of its own."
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
    let mut still_lost = Vec::new();
    for LostVersion { id: version, problem } in recover_versions(services, versions, &contracts)? {
        let name = format!("{id}/{}/{}", version.dataset, version.schema_version);
        match problem {
            None => recovered.versions.push(name),
            Some(problem) => {
                recovered.problems.push(format!("{name}: {problem}"));
                still_lost.push(version);
            }
        }
    }

    let packages = packages_in_landing(fleet, tenant)?;
    let mut by_batch: HashMap<BatchId, Vec<Landing>> = HashMap::new();
    for package in &packages {
        by_batch.entry(package.batch_id()).or_default().push(package.clone());
    }
    for lost in &lost_batches {
        let landings = by_batch.get(&lost.first_batch_id()).map_or(&[][..], Vec::as_slice);
        if still_lost.contains(&lost.batch.schema) {
            take_inbox_files(services, landings)?;
        } else if recovered.note_problem(id, take_published(services, lost, landings))? {
            recovered.published.push(format!("{id}/{}", lost.batch.batch_id));
            continue;
        }
        // The package must not be judged afresh, since it has been published.
        by_batch.remove(&lost.first_batch_id());
    }
    for package in packages.iter().filter(|package| by_batch.contains_key(&package.batch_id())) {
        let taken =
            take_unpublished(services, package, actor).map(|found| recovered.note_found(package, found));
        recovered.note_problem(id, taken)?;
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
