//! Finds the other batches of a split chain, which is a place whose batches do not all load the same entity.
//!
//! Each batch of a split chain must be entered in the ledger of each of those entities, so that a correction
//! ends the rows that it corrects. A load looks for the others after its own batch is converted. So of any
//! two batches at least one finds the other, and enters both.

use fleet_model::paths::Batch;
use fleet_store::records::{EtlBatch, SplitChain};
use fleet_store::{Error, Result};

use crate::{Etl, RawPackage, package};

/// Another batch of the same place.
pub(crate) struct Peer {
    pub package: RawPackage,
    pub retracted: bool,
}

/// The other converted batches of the package's place. There are none unless one of them loads another
/// entity.
pub(crate) fn peers_in_split_chain(etl: &Etl, package: &RawPackage) -> Result<Vec<Peer>> {
    let mut peers = Vec::new();
    for batch in batches_of_place(etl, package)? {
        if batch != package.batch
            && let Some(peer) = read_peer(etl, &batch)?
        {
            peers.push(peer);
        }
    }

    let is_split = peers.iter().any(|peer| peer.package.route.entity != package.route.entity);
    if is_split { Ok(peers) } else { Ok(Vec::new()) }
}

/// The batches of the package's place that its source knows of, and those that a rebuild found in raw.
fn batches_of_place(etl: &Etl, package: &RawPackage) -> Result<Vec<Batch>> {
    let registry = &etl.services.registry;
    let tenant = package.batch.tenant();
    let place = package.position().place;

    let source = etl.source(&package.batch.source_type)?;
    let mut batches = source.corrected_batches(registry, tenant, &place)?;
    if let Some(chain) = registry.get::<SplitChain>(&SplitChain::key_of(tenant, &place))? {
        batches.retain(|batch| !chain.batches.contains(batch));
        batches.extend(chain.batches);
    }
    Ok(batches)
}

/// Returns `None` for a batch that must not be entered in any ledger yet.
fn read_peer(etl: &Etl, batch: &Batch) -> Result<Option<Peer>> {
    // A batch that was never converted may be given up without a load, so it must not end another batch.
    let record: Option<EtlBatch> = etl.services.registry.get(&EtlBatch::key_at(batch))?;
    let is_converted = record.is_some_and(|record| record.row_count.is_some());
    if !is_converted {
        return Ok(None);
    }

    let package = match package::read(etl, batch) {
        Ok(package) => package,
        // A damaged package fails its own load, and must not also stop the load that corrects it.
        Err(Error::Fault(_)) => return Ok(None),
        Err(error) => return Err(error),
    };
    let retracted = package::retraction(etl, batch)?.is_some();
    Ok(Some(Peer { package, retracted }))
}
