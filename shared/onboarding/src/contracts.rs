//! Contracts in the bucket: immutable objects, named by their hash.

use fleet_model::Digest;
use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_store::records::SchemaVersion;
use fleet_store::{Error, Mode, Objects, Result};

use crate::Onboarding;

/// The bytes at `key`, which must have this hash.
pub(crate) fn sealed_bytes(objects: &dyn Objects, key: &str, hash: &Digest) -> Result<Vec<u8>> {
    match objects.get(key)? {
        Some(bytes) if Digest::of(&bytes) == *hash => Ok(bytes),
        Some(_) => Err(Error::Fault(format!("the contract {key} has been changed"))),
        None => Err(Error::Fault(format!("the contract {key} is missing"))),
    }
}

pub(crate) fn sealed(objects: &dyn Objects, key: &str, hash: &Digest) -> Result<Contract> {
    serde_json::from_slice(&sealed_bytes(objects, key, hash)?)
        .map_err(|error| Error::Fault(format!("{key}: {error}")))
}

impl Onboarding {
    pub fn contract(&self, id: &SchemaKey, hash: &Digest) -> Result<Contract> {
        sealed(&*self.services.objects, &id.contract(hash), hash)
    }

    pub fn store_contract(&self, id: &SchemaKey, contract: &Contract) -> Result<Digest> {
        let (bytes, hash) = contract.sealed();
        self.services.objects.put(&id.contract(&hash), &bytes, Mode::CreateOnly)?;
        Ok(hash)
    }

    pub fn version(&self, id: &SchemaKey) -> Result<Option<SchemaVersion>> {
        self.services.registry.get(&SchemaVersion::key_of(id))
    }
}
