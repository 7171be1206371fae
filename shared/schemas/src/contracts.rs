//! Keeps contracts in the bucket, as immutable objects that are named by their hash.

use fleet_model::Digest;
use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_store::records::SchemaVersion;
use fleet_store::{Error, Mode, Objects, Result};

/// Stores one of a version's contracts, and returns the hash that names it.
pub fn store(objects: &dyn Objects, id: &SchemaKey, contract: &Contract) -> Result<Digest> {
    let (bytes, hash) = contract.sealed();
    objects.put(&id.contract(&hash), &bytes, Mode::CreateOnly)?;
    Ok(hash)
}

/// Reads any of a version's contracts: a draft, the present one, or an earlier revision.
pub fn load(objects: &dyn Objects, id: &SchemaKey, hash: &Digest) -> Result<Contract> {
    read_sealed(objects, &id.contract(hash), hash)
}

/// Reads the version's contract, which is its draft while the version is pending.
pub fn current(objects: &dyn Objects, version: &SchemaVersion) -> Result<Contract> {
    load(objects, &version.id, &version.contract)
}

/// Reads the contract at `key`, whose bytes must have this hash.
pub fn read_sealed(objects: &dyn Objects, key: &str, hash: &Digest) -> Result<Contract> {
    let bytes = read_sealed_bytes(objects, key, hash)?;
    serde_json::from_slice(&bytes).map_err(|error| Error::Fault(format!("{key}: {error}")))
}

pub fn read_sealed_bytes(objects: &dyn Objects, key: &str, hash: &Digest) -> Result<Vec<u8>> {
    match objects.get(key)? {
        Some(bytes) if Digest::of(&bytes) == *hash => Ok(bytes),
        Some(_) => Err(Error::Fault(format!("the contract {key} has been changed"))),
        None => Err(Error::Fault(format!("the contract {key} is missing"))),
    }
}
