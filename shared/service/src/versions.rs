//! What an operator does with a schema version. The rules themselves are in `fleet_schemas`.

use std::cmp::Reverse;

use fleet_formats::Issue;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::paths::{self, SchemaKey};
use fleet_model::{Dataset, Digest, TenantId, UploadId, Version};
use fleet_schemas::{amend, contracts, decide, draft, follow_up, versions};
use fleet_store::Result;
use fleet_store::records::{SchemaStatus, SchemaVersion, Upload, UploadStats};
use serde_json::Value;

use crate::fleet::Fleet;

pub use fleet_schemas::amend::Scope;
pub use fleet_schemas::approval::{Approval, BreakingConsent};
pub use fleet_schemas::diff::{Change, Class, Diff};
pub use fleet_schemas::draft::{read_contract, read_contract_for};
pub use fleet_schemas::export;
pub use fleet_schemas::proposal::ModelMatch;
pub use fleet_schemas::resends::Resend;

pub fn find(fleet: &Fleet, id: &SchemaKey) -> Result<Option<SchemaVersion>> {
    versions::find(fleet.registry(), id)
}

pub fn require(
    fleet: &Fleet,
    tenant: &TenantId,
    dataset: &Dataset,
    version: &Version,
) -> Result<SchemaVersion> {
    versions::require(fleet.registry(), tenant, dataset, version)
}

/// The versions of one dataset, or of all the tenant's, in the order of their names.
pub fn all(fleet: &Fleet, tenant: &TenantId, dataset: Option<&Dataset>) -> Result<Vec<SchemaVersion>> {
    fleet.registry().all(&SchemaVersion::all_of(tenant, dataset))
}

/// Lists the versions with the most recently approved first, and then the most recently proposed.
pub fn latest_first(
    fleet: &Fleet,
    tenant: &TenantId,
    dataset: Option<&Dataset>,
) -> Result<Vec<SchemaVersion>> {
    let mut versions = all(fleet, tenant, dataset)?;
    versions.sort_by_key(|version| Reverse((version.approved_at_utc, version.created_at_utc)));
    Ok(versions)
}

/// The version as its `status.json` has it.
pub fn describe(fleet: &Fleet, version: &SchemaVersion) -> Value {
    versions::describe(fleet.objects(), version)
}

/// The version's contract, which is its draft while the version is pending.
pub fn contract(fleet: &Fleet, version: &SchemaVersion) -> Result<Contract> {
    contracts::current(fleet.objects(), version)
}

/// Any contract that has been stored for the version, such as one that was tried in a dry run.
pub fn contract_by_hash(fleet: &Fleet, version: &SchemaVersion, hash: &Digest) -> Result<Contract> {
    contracts::load(fleet.objects(), &version.id, hash)
}

/// The uploads that wait for a decision on the version, in batch order.
pub fn waiting_uploads(fleet: &Fleet, version: &SchemaVersion) -> Result<Vec<UploadId>> {
    let parked = versions::parked_uploads(fleet.registry(), &version.id)?;
    Ok(parked.into_iter().map(|upload| upload.landing.upload_id).collect())
}

/// What was found in the file that the version was proposed from.
pub fn issues(fleet: &Fleet, version: &SchemaVersion) -> Result<Vec<Issue>> {
    Ok(versions::proposal(fleet.objects(), version)?.map(|proposal| proposal.issues).unwrap_or_default())
}

/// How the version's proposal paired the file's columns with those of its model.
pub fn model_matches(fleet: &Fleet, version: &SchemaVersion) -> Result<Vec<ModelMatch>> {
    Ok(versions::proposal(fleet.objects(), version)?
        .map(|proposal| proposal.model_matches)
        .unwrap_or_default())
}

/// The `data-profile.json` of the upload that proposed the version or, since profiles expire, of its dataset's
/// latest upload, if that is of this version.
pub fn profile(fleet: &Fleet, version: &SchemaVersion) -> Result<Option<Value>> {
    let id = &version.id;
    let latest =
        fleet
            .registry()
            .first(&UploadStats::all_of(&id.tenant_id, &id.dataset), 1, |_: &UploadStats| true)?;
    let latest_id = latest.iter().map(|stats| &stats.upload_id);
    for upload_id in version.proposed_from.iter().chain(latest_id) {
        if let Some(upload) = fleet.registry().get::<Upload>(&Upload::key_of(&id.tenant_id, upload_id))?
            && upload.version.as_ref() == Some(&id.schema_version)
            && let Some(profile) = fleet.objects().get_json(&upload.landing.profiling(paths::DATA_PROFILE))?
        {
            return Ok(Some(profile));
        }
    }
    Ok(None)
}

/// The version's own contract, or else `given` completed with what the registry knows. It is sound either way.
pub fn draft(fleet: &Fleet, version: &SchemaVersion, given: Option<&[u8]>) -> Result<Contract> {
    draft::complete(fleet.services(), &fleet.pipeline().reserved_entities, version, given)
}

pub fn diff(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Diff> {
    draft::diff(fleet.services(), version, contract)
}

pub fn save_draft(
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
    seen: &Digest,
    actor: &Actor,
) -> Result<SchemaVersion> {
    decide::save_draft(fleet.services(), version, contract, seen, actor)
}

pub fn approve(fleet: &Fleet, version: &SchemaVersion, approval: &Approval) -> Result<SchemaVersion> {
    decide::approve(fleet.services(), version, approval)
}

/// Senders are told `message`, or without one the actor's reason.
pub fn reject(
    fleet: &Fleet,
    version: &SchemaVersion,
    actor: &Actor,
    message: Option<&str>,
) -> Result<SchemaVersion> {
    decide::reject(fleet.services(), version, actor, message)
}

/// Senders are told `message`, or without one the actor's reason.
pub fn deprecate(
    fleet: &Fleet,
    version: &SchemaVersion,
    actor: &Actor,
    message: Option<&str>,
) -> Result<SchemaVersion> {
    decide::deprecate(fleet.services(), version, actor, message)
}

pub fn reopen(fleet: &Fleet, version: &SchemaVersion, actor: &Actor) -> Result<SchemaVersion> {
    amend::reopen(fleet.services(), version, actor)
}

/// Checks that `contract` may amend the version, and returns the contract that it would replace.
pub fn check_amendment(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Contract> {
    amend::check(fleet.services(), version, contract)
}

pub fn amend(
    fleet: &Fleet,
    version: &SchemaVersion,
    approval: &Approval,
    scope: Scope,
) -> Result<SchemaVersion> {
    amend::amend(fleet.services(), version, approval, scope)
}

/// The dataset's other approved versions that have the same columns and table as `contract`, such as those that Fleet
/// approved for another delimiter. An amendment of `version` does not reach them.
pub fn copies(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Vec<Version>> {
    let mut copies = Vec::new();
    for other in all(fleet, &version.id.tenant_id, Some(&version.id.dataset))? {
        let may_be_copy = other.status == SchemaStatus::Approved
            && other.id != version.id
            && other.target_entity == contract.entity;
        if may_be_copy && self::contract(fleet, &other)?.columns == contract.columns {
            copies.push(other.id.schema_version);
        }
    }
    Ok(copies)
}

/// The resends among the refused uploads that reopening the version would judge again.
pub fn resends_on_reopening(fleet: &Fleet, version: &SchemaVersion) -> Result<Vec<Resend>> {
    follow_up::resends_on_reopening(fleet.services(), version)
}

/// The resends among the refused uploads that reprocessing under `contract` would judge again.
pub fn resends_on_reprocessing(
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Vec<Resend>> {
    follow_up::resends_on_reprocessing(fleet.services(), version, contract)
}
