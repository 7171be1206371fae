//! Records which versions came from a template, and what the template said when they took it.

use fleet_model::TemplateName;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_store::records::{SchemaStatus, SchemaVersion, TemplateOrigin, Tenant};
use fleet_store::{Error, Record, Result, Services};
use serde_json::{Value, json};

use crate::contracts;
use crate::merge::{Merged, merge};

/// Says that the version has taken `template`. Where the two differ, the contract's words are then its tenant's own.
///
/// The template's contract is kept in the version's own folder, since the template may be replaced or removed.
pub fn link(
    services: &Services,
    version: &SchemaVersion,
    name: &TemplateName,
    template: &Contract,
) -> Result<()> {
    let contract = contracts::store(&*services.objects, &version.id, template)?;
    let origin = TemplateOrigin { name: name.clone(), contract };
    services.registry.transact(|transaction| {
        if let Some(latest) = transaction.get::<SchemaVersion>(&version.key())? {
            transaction.put(&SchemaVersion { template: Some(origin.clone()), ..latest });
        }
        Ok(())
    })
}

/// Notes that each approved contract which has all that the template says has taken it. That may have come of an
/// amendment, or of a copy by hand or for another delimiter, which a rollout then reaches too.
pub(super) fn claim_copies(services: &Services, name: &TemplateName, template: &Contract) -> Result<()> {
    for version in approved_versions(services)? {
        let has_taken = match &version.template {
            Some(origin) if origin.name == *name => is_rolled_out(services, &version, template),
            Some(_) => continue,
            None => is_copy(services, &version, template),
        };
        match has_taken {
            Ok(true) => link(services, &version, name, template)?,
            // One tenant's damaged contract is for `fleet verify` to report, and stops no other's.
            Ok(false) | Err(Error::Fault(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

fn is_copy(services: &Services, version: &SchemaVersion, template: &Contract) -> Result<bool> {
    let file_type = template.source.as_ref().map(|source| source.file_type);
    Ok(Some(version.source.file_type) == file_type
        && rules_of(contracts::current(&*services.objects, version)?) == rules_of(template.clone()))
}

/// Whether the version's contract has every change of its template, which now says `template`.
pub fn is_rolled_out(services: &Services, version: &SchemaVersion, template: &Contract) -> Result<bool> {
    let Some(origin) = &version.template else { return Ok(false) };
    let own = contracts::current(&*services.objects, version)?;
    Ok(merge_changes(services, version, &own, origin, template)?.is_none())
}

/// Makes the template's changes since `origin` in the version's `own` contract. Returns `None` if it has them all.
pub(super) fn merge_changes(
    services: &Services,
    version: &SchemaVersion,
    own: &Contract,
    origin: &TemplateOrigin,
    template: &Contract,
) -> Result<Option<Merged>> {
    let taken = contracts::load(&*services.objects, &version.id, &origin.contract)?;
    let comparable = |contract: &Contract| -> Value {
        json!(Contract { entity: own.entity.clone(), ..contract.clone().portable() })
    };
    let merged = merge(&comparable(&taken), &comparable(own), &comparable(template));
    Ok(Some(merged).filter(|merged| !merged.clashes.is_empty() || merged.contract != comparable(own)))
}

/// What a contract says of columns and rows, whichever table it loads and however its files are saved.
fn rules_of(contract: Contract) -> Contract {
    Contract { entity: String::new(), source: None, ..contract.portable() }
}

/// Those of all tenants.
pub(super) fn approved_versions(services: &Services) -> Result<Vec<SchemaVersion>> {
    let mut versions: Vec<SchemaVersion> = Vec::new();
    for tenant in Tenant::all(&services.registry)? {
        versions.extend(services.registry.all(&SchemaVersion::all_of(&tenant.tenant_id, None))?);
    }
    versions.retain(|version| version.status == SchemaStatus::Approved);
    Ok(versions)
}

/// The audit record names the template before the approver's own reason.
pub(super) fn credit(approver: &Actor, template: &str) -> Actor {
    let own_reason = approver.reason.as_ref().map(|reason| format!("; {reason}")).unwrap_or_default();
    Actor { name: approver.name.clone(), reason: Some(format!("template {template}{own_reason}")) }
}
