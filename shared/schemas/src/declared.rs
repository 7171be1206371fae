//! Completes the contracts that are kept as files, which need no upload and may come from another deployment.

use fleet_model::contract::{self, Contract};
use fleet_model::paths::SchemaKey;
use fleet_model::{Parsing, to_json};
use fleet_store::records::{CurrentModel, SchemaVersion};
use fleet_store::{Error, Result, Services};

use crate::draft::{self, Examined};
use crate::models::take_terms;
use crate::{contracts, versions};

/// Makes a pending version that is not in the registry, with the file's contract as its draft. Approving it then
/// writes it, so it never waits for a reviewer.
pub fn new_version(
    services: &Services,
    reserved_entities: &[String],
    id: &SchemaKey,
    bytes: &[u8],
) -> Result<(SchemaVersion, Contract)> {
    let previous = versions::previous(services, id, None)?;
    let previous_source = previous.as_ref().and_then(|previous| previous.contract.source.clone());
    let source = source_of(bytes, previous_source)?;
    let (_, no_hash) = Contract::default().sealed();
    let unread = SchemaVersion::pending(id.clone(), &Contract::default(), no_hash, source, services.now());

    let contract = for_version(services, reserved_entities, &unread, None, bytes)?;
    let hash = contracts::store(&*services.objects, id, &contract)?;
    let mut version =
        SchemaVersion { previous_schema_version: previous.map(|previous| previous.version), ..unread };
    version.adopt(&contract, hash);
    Ok((version, contract))
}

/// With no file to read, a contract says how its files are read, or else follows the dataset's previous version.
fn source_of(bytes: &[u8], previous: Option<Parsing>) -> Result<Parsing> {
    if !contract::has_partial_source(bytes) {
        let (contract, faults) = contract::read(bytes);
        return match contract.source {
            Some(source) => Ok(source),
            None => Examined { contract, faults }.into_sound().and_then(|_| Err(needs_source())),
        };
    }
    previous.ok_or_else(needs_source)
}

fn needs_source() -> Error {
    Error::Invalid(
        "No file has shown how this dataset is read, so the contract needs a whole `source`, with its `file_type`."
            .into(),
    )
}

/// `present` is the version's approved contract, if it has one.
pub fn for_version(
    services: &Services,
    reserved_entities: &[String],
    version: &SchemaVersion,
    present: Option<&Contract>,
    bytes: &[u8],
) -> Result<Contract> {
    let (mut contract, faults) = contract::read_for(bytes, &version.source);
    if !faults.is_empty() {
        return draft::complete(services, reserved_entities, version, Some(bytes));
    }
    // Each deployment numbers its models' revisions for itself.
    contract.model_revision = present.and_then(|present| present.model_revision);
    draft::complete(services, reserved_entities, version, Some(&to_json(&contract)))
}

/// Gives the contract as `fleet template save` would have stored it.
pub fn template(services: &Services, bytes: &[u8]) -> Result<Contract> {
    let (contract, mut faults) = contract::read(bytes);
    let mut contract = contract.portable();
    if let Some(model) = contract.model.clone().filter(|_| faults.is_empty()) {
        faults = take_terms(&mut contract, &CurrentModel::require(&services.registry, &model)?, None);
    }
    let mut contract = Examined::new(contract, faults).into_sound()?;
    contract.source = contract.source.map(|source| source.normalized());
    contract.schema_hash =
        contract.source.as_ref().map(|source| contract.structure(source).hash().to_string());
    Ok(contract)
}
