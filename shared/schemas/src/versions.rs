//! Looks up schema versions and what belongs to them: their proposal, their predecessor and their uploads.

use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_model::{Dataset, Digest, TenantId, Version};
use fleet_store::records::{
    OpenWork, Package, SchemaVersion, Tenant, Upload, VersionUpload, Work, WorkState,
};
use fleet_store::{Error, Object, Objects, Registry, Result, Services};
use serde_json::{Value, json};

use crate::contracts;
use crate::proposal::{Previous, Proposal, Sketch};

pub fn find(registry: &Registry, id: &SchemaKey) -> Result<Option<SchemaVersion>> {
    registry.get(&SchemaVersion::key_of(id))
}

/// Finds the version that a person has named, or tells them why there is none.
pub fn require(
    registry: &Registry,
    tenant: &TenantId,
    dataset: &Dataset,
    version: &Version,
) -> Result<SchemaVersion> {
    let id = SchemaKey {
        company_id: Tenant::require(registry, tenant)?.company_id,
        tenant_id: tenant.clone(),
        dataset: dataset.clone(),
        schema_version: version.clone(),
    };
    find(registry, &id)?.ok_or_else(|| {
        Error::Invalid(format!(
            "Tenant {tenant} has no version {version} of {dataset}. A version is proposed by its first upload, or \
             declared by `fleet config apply`."
        ))
    })
}

/// Names the version at the start of a sentence.
pub(crate) fn title(version: &SchemaVersion) -> String {
    format!("Version {} of {}", version.id.schema_version, version.id.dataset)
}

/// The content of the version's `status.json`, which is also what `fleet schema --json` prints.
pub fn describe(objects: &dyn Objects, version: &SchemaVersion) -> Value {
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
        "approval_number": version.approval_number,
        "earlier_revisions": version.earlier_revisions,
        "message_to_sender": version.message_to_sender,
        "template": version.template,
    })
}

pub fn proposal(objects: &dyn Objects, version: &SchemaVersion) -> Result<Option<Proposal>> {
    match &version.proposed_from {
        Some(upload_id) => objects.get_json(&version.id.proposal(upload_id)),
        None => Ok(None),
    }
}

/// The proposal for the sheet and the columns that `contract` has, which a reviewer may have chosen. If there is none
/// for those, it is the version's own.
pub fn proposal_for(
    objects: &dyn Objects,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Option<Proposal>> {
    let own = proposal(objects, version)?;
    let reading = reading_of(contract);
    if own.as_ref().is_some_and(|own| reading_of(&own.contract) == reading) {
        return Ok(own);
    }
    Ok(objects.get_json(&version.id.proposal_of_reading(&reading))?.or(own))
}

/// Two contracts have the same hash here if they read the same columns of the same sheet, for the same model.
pub fn reading_of(contract: &Contract) -> Digest {
    let sheet = contract.source.as_ref().and_then(|source| source.sheet_name.as_deref());
    let model = contract.model.as_ref().map_or("", |model| model.as_str());
    Digest::of_parts([sheet.unwrap_or_default(), model].into_iter().chain(contract.source_names()))
}

/// The columns of the file that the version was proposed from, or none if its proposal is gone.
pub(crate) fn sketches(objects: &dyn Objects, version: &SchemaVersion) -> Result<Vec<Sketch>> {
    match proposal(objects, version)? {
        Some(proposal) => Ok(proposal.sketches),
        None => Ok(Vec::new()),
    }
}

/// The approved version that the version `id` starts from: the one that its sender named, or else the latest.
pub fn previous(services: &Services, id: &SchemaKey, named: Option<&Version>) -> Result<Option<Previous>> {
    let all: Vec<SchemaVersion> =
        services.registry.all(&SchemaVersion::all_of(&id.tenant_id, Some(&id.dataset)))?;
    let best = all
        .into_iter()
        .filter(|version| version.approved_contract().is_some() && version.id != *id)
        .max_by_key(|version| (Some(&version.id.schema_version) == named, version.approved_at_utc));
    let Some(version) = best else { return Ok(None) };

    Ok(Some(Previous {
        contract: contracts::current(&*services.objects, &version)?,
        sketches: sketches(&*services.objects, &version)?,
        version: version.id.schema_version,
    }))
}

/// The uploads that wait for a decision on the version, in the order in which they were received.
pub fn parked_uploads(registry: &Registry, id: &SchemaKey) -> Result<Vec<Upload>> {
    let mut uploads: Vec<Upload> = Vec::new();
    registry.each(&OpenWork::all_of(&id.tenant_id), |open: OpenWork| {
        if let (Work::Upload(upload_id), WorkState::Parked(version)) = (&open.work, &open.state)
            && version == id
            && let Some(upload) = registry.get(&Upload::key_of(&id.tenant_id, upload_id))?
        {
            uploads.push(upload);
        }
        Ok(())
    })?;
    uploads.sort_by(|a, b| a.order.cmp(&b.order));
    Ok(uploads)
}

/// Every upload of the version whose files are pinned, with the runs that reprocess them, in batch order.
pub(crate) fn pinned_uploads(registry: &Registry, id: &SchemaKey) -> Result<Vec<Upload>> {
    let mut uploads = VersionUpload::uploads_of(registry, id)?;
    uploads.sort_by(|a, b| a.position.sequence.cmp(&b.position.sequence));
    Ok(uploads)
}

/// A published upload's package, pinned to its copies in raw.
pub fn package_in_raw(objects: &dyn Objects, upload: &Upload) -> Result<Option<Package>> {
    match (upload.batch(), &upload.package) {
        (Some(batch), Some(package)) if upload.status.is_published() => package.in_raw(objects, &batch),
        _ => Ok(None),
    }
}

/// The upload's package and its data file, in raw or else in landing. Returns `None` if the file is in neither.
pub fn locate_package(objects: &dyn Objects, upload: &Upload) -> Result<Option<(Package, Object)>> {
    let Some(package) = package_in_raw(objects, upload)?.or_else(|| upload.package.clone()) else {
        return Ok(None);
    };
    Ok(package.data.locate(objects)?.map(|object| (package, object)))
}
