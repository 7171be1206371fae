//! The load-warehouse stage, which brings an entity's tables and exports up to date with one batch.
//!
//! A load reads a snapshot of the ledger, submits the one transaction that `crate::plan` finds due, and reads
//! the ledger again, until nothing is due. While the warehouse works, the stage returns and is called again.
//!
//! # Invariants
//!
//! - Each transaction is planned from raw and the ledger, never from what the load remembers having done. So
//!   a load may stop at any point, be repeated, or run twice at once.
//! - A transaction that changes rows or writes an export fails whole if the ledger has moved since its plan.
//!   Such a failure is a lost race, and the load plans again without counting it as a retry.
//! - A batch's rows are staged by its own load alone.
//! - The number of the request is read before the retraction and the amended rules. So each of those is
//!   either seen by this load, or belongs to a later request that stays unfulfilled.
//! - A request is recorded as fulfilled only when nothing is due, exports and results included. Until then the batch is
//!   open work, which the sweep restarts.
//! - Only a few loads of an entity have work in the warehouse at once. They run there one after another anyway, and
//!   the rest would only use up the statements that the warehouse accepts for all tenants together.
//! - If the batches of a place load several entities, each is entered in the ledger of each entity. The
//!   batch's own entity comes first, so that corrected rows leave only once the new ones are there.

mod advance;
mod context;
mod exports;
mod grants;
mod outcome;
mod poll;
mod recovery;
mod results;
mod serving;
mod state;
mod submission;

use fleet_model::Status;
use fleet_model::stage::{Message, Outcome};
use fleet_store::records::Rebuilds;
use fleet_store::{Result, SlotPool};
use serde_json::json;

use crate::package::{self, batch_at};
use crate::split_chains::{Peer, peers_in_split_chain};
use crate::{Entry, Etl, RawPackage, Warehouse, batches};
use context::Load;
use poll::LoadStatus;
use state::State;

/// Starts or resumes the load of the raw package that the message names.
pub fn load_warehouse(etl: &Etl, message: &Message) -> Result<Outcome> {
    let package = package::read(etl, &batch_at(&message.key)?)?;
    let Some(warehouse) = etl.warehouse.as_deref() else {
        rest_without_warehouse(etl, &package)?;
        return Ok(Outcome::Done);
    };

    let Some(size) = etl.services.settings.entity_concurrency else {
        return start_or_resume(etl, warehouse, &package, message);
    };

    let registry = &etl.services.registry;
    let pool = SlotPool { tenant: package.batch.tenant(), entity: Some(&package.route.entity), size };
    let Some(slot) = pool.take(registry, package.batch.batch_id.as_str())? else {
        return Ok(message.wait(message.resume.clone()));
    };
    let result = start_or_resume(etl, warehouse, &package, message);
    if let Ok(Outcome::Wait { .. }) = result {
        // The load keeps its slot while the warehouse works, and its next call renews the lease.
        return result;
    }
    let released = slot.release(registry);
    let outcome = result?;
    released?;
    Ok(outcome)
}

fn start_or_resume(
    etl: &Etl,
    warehouse: &dyn Warehouse,
    package: &RawPackage,
    message: &Message,
) -> Result<Outcome> {
    let resumed: Option<State> = serde_json::from_value(message.resume.clone()).ok();
    // A load that has waited long for its slot must not hold it through pauses that have grown as long.
    let waits = if resumed.is_some() { message.waits } else { 0 };

    let mut load = prepare(etl, warehouse, package, resumed)?;
    match poll::run(&mut load)? {
        LoadStatus::Finished => Ok(Outcome::Done),
        LoadStatus::Waiting => Ok(Message { waits, ..message.clone() }.wait(json!(load.state))),
    }
}

fn rest_without_warehouse(etl: &Etl, package: &RawPackage) -> Result<()> {
    batches::update(etl, &package.batch, |record| {
        record.resting = true;
        record.fault = None;
        if record.status == Status::StandardEtlFailed {
            record.status = Status::StandardEtlQueued;
        }
    })?;
    Ok(())
}

/// Reads what this call of the stage needs from raw and the registry.
fn prepare<'a>(
    etl: &'a Etl,
    warehouse: &'a dyn Warehouse,
    package: &'a RawPackage,
    resumed: Option<State>,
) -> Result<Load<'a>> {
    let is_first_call = resumed.is_none();
    let mut state = match resumed {
        Some(state) => state,
        None => begin(etl, package)?,
    };

    // This must follow `begin`, so that a retraction is either seen here or still requested afterwards.
    let retraction = package::retraction(etl, &package.batch)?;

    let mut peers = Vec::new();
    if is_first_call || state.is_split {
        peers = peers_in_split_chain(etl, package)?;
    }
    if is_first_call && !peers.is_empty() {
        state.is_split = true;
        state.entities_to_visit = entities_to_visit(package, &peers);
    }

    let tenant = package::tenant_of(etl, &package.batch)?;
    let entry = Entry::of_batch(package, retraction.is_some(), &package.route.entity);
    Ok(Load { etl, warehouse, tenant, package, entry, peers, retraction, state })
}

fn begin(etl: &Etl, package: &RawPackage) -> Result<State> {
    let record = batches::update(etl, &package.batch, |record| record.resting = false)?;
    let rebuilds: Option<Rebuilds> = etl.services.registry.get(&Rebuilds::key_of(package.batch.tenant()))?;
    let rebuild_count = rebuilds.map_or(0, |rebuilds| rebuilds.count);
    Ok(State {
        is_first_load: record.fulfilled == 0,
        ..State::new(etl.services.now(), record.requested, rebuild_count)
    })
}

/// The batch's own entity, and then each other entity that a batch of its place loads.
fn entities_to_visit(package: &RawPackage, peers: &[Peer]) -> Vec<String> {
    let mut entities = vec![package.route.entity.clone()];
    for peer in peers {
        let entity = &peer.package.route.entity;
        if !entities.contains(entity) {
            entities.push(entity.clone());
        }
    }
    entities
}
