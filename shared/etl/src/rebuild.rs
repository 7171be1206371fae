//! Drops a tenant's tables, and has every raw package loaded again.
//!
//! # Invariants
//!
//! - Raw alone says what to load. Before anything is dropped, the registry has a record of each package and
//!   of each split chain, even if it had lost them. So the rest of a rebuild needs only the registry.
//! - Nothing is dropped unless every package can be read, apart from retracted ones, which are left out.
//! - An item of open work stands from before the first drop until every batch has been requested after the
//!   last. So a load that ran before the drop is repeated, and if a rebuild is killed, the sweep has every batch
//!   loaded again and no table stays empty. The sweep drops nothing: a table that was not yet dropped stays as it is.
//! - An entity's ledger is dropped in the same transaction as its rows, so the two still agree.
//! - Exports are not deleted here. Each batch's load first removes any export that it had before.
//! - The count of rebuilds grows before the batches are requested again, so the exports' descriptions that
//!   those loads write supersede all earlier ones.
//! - Every step can be repeated, so it is safe to run a rebuild again.

use std::collections::{BTreeMap, BTreeSet};

use fleet_model::artifacts::Audit;
use fleet_model::paths::Batch;
use fleet_model::{BatchId, Order, TenantId};
use fleet_store::records::{EtlBatch, OpenWork, Rebuilds, SplitChain, Tenant, Work, WorkState};
use fleet_store::{Error, Record, Result};
use jiff::Timestamp;

use crate::audit::raw_batches;
use crate::sql::Sql;
use crate::sql::transactions::drop_transaction;
use crate::{Etl, Warehouse, await_rows, batches, package};

/// What raw holds for one tenant.
#[derive(Default)]
struct Inventory {
    /// The staging tables of each entity.
    staging_tables: BTreeMap<String, BTreeSet<String>>,
    places: BTreeMap<Order, Place>,
    /// The retracted batches whose packages cannot be read.
    left_out: Vec<BatchId>,
}

/// The batches that share a place in the batch order, and the entities that they load.
#[derive(Default)]
struct Place {
    batches: Vec<Batch>,
    entities: BTreeSet<String>,
}

/// Drops the tenant's tables and starts the loads, without waiting for them. Returns how many batches there
/// are to load.
pub fn rebuild(etl: &Etl, tenant: &Tenant, audit: &Audit) -> Result<usize> {
    let Some(warehouse) = etl.warehouse.as_deref() else {
        return Err(Error::Invalid("There is no warehouse to rebuild.".into()));
    };

    let inventory = take_inventory(etl, tenant)?;
    record_inventory(etl, &tenant.tenant_id, &inventory, audit)?;
    let open_work = record_open_work(etl, &tenant.tenant_id)?;
    match drop_tables(warehouse, tenant, &inventory) {
        Ok(()) => finish_rebuild(etl, &open_work)?,
        Err(Error::Invalid(refusal)) => {
            // Other tables may have been dropped by now, and must not stay empty until the sweep comes.
            finish_rebuild(etl, &open_work)?;
            return Err(Error::Invalid(format!(
                "The warehouse did not drop every table: {refusal}\nEvery batch is queued to be loaded again, which \
                 fills any table that was dropped and restores the grants of the others. Rebuild again after that."
            )));
        }
        Err(error) => return Err(error),
    }
    Ok(inventory.places.values().map(|place| place.batches.len()).sum())
}

/// Has every batch loaded again, and closes the rebuild's open work. The sweep calls this too, and may read
/// only the registry, so this reads nothing else.
pub fn finish_rebuild(etl: &Etl, open: &OpenWork) -> Result<()> {
    let registry = &etl.services.registry;
    let rebuilds = update_rebuilds(etl, &open.tenant_id, |rebuilds| rebuilds.count += 1)?;

    let mut to_load = Vec::new();
    registry.each(&EtlBatch::all_of(&open.tenant_id), |record: EtlBatch| {
        if !rebuilds.left_out.contains(&record.batch.batch_id) {
            to_load.push(BatchToLoad { batch: record.batch, created_at: record.created_at });
        }
        Ok(())
    })?;

    // Any order gives the same tables, but loading the oldest first undoes the least work.
    to_load.sort_by_key(|item| (item.batch.dt, item.created_at));
    for item in &to_load {
        batches::replay(etl, &item.batch, None)?;
    }
    registry.delete(&open.key())
}

/// The part of a batch's record that a rebuild holds in memory, since a tenant may have many batches.
struct BatchToLoad {
    batch: Batch,
    created_at: Timestamp,
}

fn take_inventory(etl: &Etl, tenant: &Tenant) -> Result<Inventory> {
    let mut inventory = Inventory::default();
    for batch in raw_batches(etl, tenant)? {
        let package = match package::read(etl, &batch) {
            Ok(package) => package,
            Err(Error::Fault(_)) if package::retraction(etl, &batch)?.is_some() => {
                inventory.left_out.push(batch.batch_id);
                continue;
            }
            Err(error) => return Err(error),
        };

        let place = inventory.places.entry(package.position().place).or_default();
        place.batches.push(batch);
        place.entities.insert(package.route.entity.clone());

        let tables = inventory.staging_tables.entry(package.route.entity).or_default();
        tables.insert(package.route.staging_table);
    }
    Ok(inventory)
}

/// Writes to the registry all that `finish_rebuild` and the loads need to know of raw.
fn record_inventory(etl: &Etl, tenant_id: &TenantId, inventory: &Inventory, audit: &Audit) -> Result<()> {
    for (order, place) in &inventory.places {
        if place.entities.len() > 1 {
            let chain = SplitChain {
                tenant_id: tenant_id.clone(),
                place: order.clone(),
                batches: place.batches.clone(),
            };
            etl.services.registry.put(&chain)?;
        }
        for batch in &place.batches {
            batches::update(etl, batch, |record| record.request(Some(audit.clone())))?;
        }
    }
    update_rebuilds(etl, tenant_id, |rebuilds| rebuilds.left_out = inventory.left_out.clone())?;
    Ok(())
}

fn record_open_work(etl: &Etl, tenant_id: &TenantId) -> Result<OpenWork> {
    let now = etl.services.now();
    let open_work = OpenWork {
        tenant_id: tenant_id.clone(),
        work: Work::Rebuild(now),
        state: WorkState::Running,
        since: now,
    };
    etl.services.registry.put(&open_work)?;
    Ok(open_work)
}

fn drop_tables(warehouse: &dyn Warehouse, tenant: &Tenant, inventory: &Inventory) -> Result<()> {
    warehouse.discard_if_damaged(tenant)?;
    for (entity, tables) in &inventory.staging_tables {
        let sql = Sql { dialect: warehouse.dialect(tenant), entity };
        let tables: Vec<String> = tables.iter().cloned().collect();
        let ticket = warehouse.submit(tenant, &drop_transaction(sql, &tables))?;
        await_rows(warehouse, &ticket)?;
    }
    Ok(())
}

fn update_rebuilds(etl: &Etl, tenant_id: &TenantId, change: impl Fn(&mut Rebuilds)) -> Result<Rebuilds> {
    etl.services.registry.transact(|transaction| {
        let mut rebuilds = match transaction.get::<Rebuilds>(&Rebuilds::key_of(tenant_id))? {
            Some(rebuilds) => rebuilds,
            None => Rebuilds { tenant_id: tenant_id.clone(), count: 0, left_out: Vec::new() },
        };
        change(&mut rebuilds);
        transaction.put(&rebuilds);
        Ok(rebuilds)
    })
}
