//! Saves, reads and removes templates. Nothing in a template says whose contract it was.

use fleet_model::artifacts::Actor;
use fleet_model::contract::Contract;
use fleet_model::{TemplateName, paths};
use fleet_store::records::{SchemaVersion, Template};
use fleet_store::{Error, Mode, Objects, Registry, Result, Services};

use super::origins;
use crate::contracts;

/// Keeps the version's approved contract under `name`, in place of any template of that name.
pub fn save(
    services: &Services,
    name: &TemplateName,
    version: &SchemaVersion,
    actor: &Actor,
) -> Result<Template> {
    if version.approved_contract().is_none() {
        return Err(Error::Invalid("Only an approved contract can be saved as a template.".into()));
    }
    let contract = contracts::current(&*services.objects, version)?.anonymous();
    let template = store(services, name, &contract, actor)?;
    if version.template.as_ref().is_none_or(|origin| origin.name == *name) {
        origins::link(services, version, name, &contract)?;
    }
    Ok(template)
}

/// Does the same with a contract that belongs to no version, and is sound.
pub fn store(
    services: &Services,
    name: &TemplateName,
    contract: &Contract,
    actor: &Actor,
) -> Result<Template> {
    let Some(source) = &contract.source else {
        return Err(Error::Invalid("A template needs a `source` with its `file_type`.".into()));
    };
    let (bytes, hash) = contract.sealed();
    // This is the last moment at which the contracts that equal the outgoing template can be told.
    if let Some(outgoing) = find(&services.registry, name)?.filter(|outgoing| outgoing.contract != hash)
        && services.objects.head(&paths::template(&outgoing.contract))?.is_some()
    {
        origins::claim_copies(services, name, &read_contract(&*services.objects, &outgoing)?)?;
    }
    services.objects.put(&paths::template(&hash), &bytes, Mode::CreateOnly)?;
    let template = Template {
        name: name.clone(),
        contract: hash,
        file_type: source.file_type,
        columns: contract.columns.len(),
        removed: false,
        audit: Vec::new(),
    };
    replace(services, template, "save", actor)
}

pub fn remove(services: &Services, name: &TemplateName, actor: &Actor) -> Result<Template> {
    let template = require(&services.registry, name)?;
    replace(services, Template { removed: true, ..template }, "remove", actor)
}

pub fn contract(services: &Services, name: &TemplateName) -> Result<Contract> {
    read_contract(&*services.objects, &require(&services.registry, name)?)
}

pub(super) fn read_contract(objects: &dyn Objects, template: &Template) -> Result<Contract> {
    contracts::read_sealed(objects, &paths::template(&template.contract), &template.contract)
}

fn find(registry: &Registry, name: &TemplateName) -> Result<Option<Template>> {
    Ok(registry.get::<Template>(&Template::key_of(name))?.filter(|template| !template.removed))
}

fn require(registry: &Registry, name: &TemplateName) -> Result<Template> {
    find(registry, name)?.ok_or_else(|| Error::Invalid(format!("There is no template {name}.")))
}

/// Writes the template's record, which takes over the audit trail of the one before it.
fn replace(services: &Services, template: Template, action: &str, actor: &Actor) -> Result<Template> {
    let (earlier, written) = services.registry.transact(|transaction| {
        let earlier: Option<Template> = transaction.get(&Template::key_of(&template.name))?;
        let audit = earlier.as_ref().map(|earlier| earlier.audit.clone()).unwrap_or_default();
        let mut written = Template { audit, ..template.clone() };
        written.note(actor.did(action, transaction.now));
        transaction.put(&written);
        Ok((earlier, written))
    })?;

    // A contract that no template has any longer is deleted, since its rules may list a tenant's values.
    let remaining = Template::all(&services.registry)?;
    if let Some(earlier) = earlier
        && remaining.iter().all(|other| other.contract != earlier.contract)
    {
        services.objects.delete(&paths::template(&earlier.contract))?;
    }
    Ok(written)
}
