//! Finds the batches that share a place with one, where they do not all load the same entity.
//!
//! Each such batch is recorded in the ledger of each of those entities. A load looks for the others after its
//! own batch is converted, so of any two at least one finds the other, and records both.

use fleet_store::records::{EtlBatch, SplitChain};
use fleet_store::{Error, Result};

use crate::{Etl, RawPackage};

pub(crate) struct Peer {
    pub package: RawPackage,
    pub retracted: bool,
}

impl Etl {
    /// The other converted batches of the package's place. There are none unless one loads another entity.
    pub(crate) fn peers_in_split_chain(&self, package: &RawPackage) -> Result<Vec<Peer>> {
        let registry = &self.services.registry;
        let tenant = package.batch.tenant();
        let place = package.position().place;
        let mut batches =
            self.source(&package.batch.source_type)?.corrected_batches(registry, tenant, &place)?;
        if let Some(chain) = registry.get::<SplitChain>(&SplitChain::key_of(tenant, &place))? {
            batches.retain(|batch| !chain.batches.contains(batch));
            batches.extend(chain.batches);
        }
        let mut peers = Vec::new();
        for batch in batches.iter().filter(|batch| **batch != package.batch) {
            // One that was never converted may be given up without a load, and must then have ended nothing.
            let record: Option<EtlBatch> = registry.get(&EtlBatch::key_at(batch))?;
            if record.is_none_or(|record| record.row_count.is_none()) {
                continue;
            }
            match self.package(batch) {
                Ok(package) => peers.push(Peer { package, retracted: self.retraction(batch)?.is_some() }),
                // A damaged package fails its own load, and does not stop the correction of it.
                Err(Error::Fault(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if peers.iter().all(|peer| peer.package.route.entity == package.route.entity) {
            peers.clear();
        }
        Ok(peers)
    }
}
