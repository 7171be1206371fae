//! Records which versions came from a template, and what the template said when they took it.

use fleet_model::TemplateName;
use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_store::records::{SchemaStatus, SchemaVersion, TemplateOrigin, Tenant};
use fleet_store::{Error, Record, Result, Services};

use super::library;
use crate::contracts;

/// The template's contract is kept in the version's own folder, since the template may be replaced or removed.
pub(super) fn set(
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

/// Takes each approved contract that says what the template does for one that came from it, unless its origin is
/// known. So a rollout also reaches the contracts that were copied by hand, or for another delimiter.
pub(super) fn claim_copies(services: &Services, name: &TemplateName, template: &Contract) -> Result<()> {
    let file_type = template.source.as_ref().map(|source| source.file_type);
    let rules = rules_of(template.clone());
    for version in approved_versions(services)? {
        if version.template.is_some() || Some(version.source.file_type) != file_type {
            continue;
        }
        match contracts::current(&*services.objects, &version).map(rules_of) {
            Ok(own) if own == rules => set(services, &version, name, template)?,
            // One tenant's damaged contract is for `fleet verify` to report, and stops no other's.
            Ok(_) | Err(Error::Fault(_)) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Says that an approved contract came from the template as that is now. Where the two differ, the contract's words are
/// then its tenant's own.
pub fn link(services: &Services, version: &SchemaVersion, name: &TemplateName) -> Result<()> {
    set(services, version, name, &library::contract(services, name)?)
}

/// Whether the version has taken all changes of its template, which now says `template`.
pub fn is_rolled_out(services: &Services, version: &SchemaVersion, template: &Contract) -> Result<bool> {
    let Some(origin) = &version.template else { return Ok(false) };
    let taken = contracts::load(&*services.objects, &version.id, &origin.contract)?;
    Ok(rules_of(taken) == rules_of(template.clone()))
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
