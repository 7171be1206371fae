//! Drops a tenant's tables, and loads every raw package again.
//!
//! An item of open work stands from before the drop until every batch has been requested after it. So the
//! sweep finishes a rebuild that is killed at any point, and a load that ran before the drop is repeated.

use std::collections::{BTreeMap, BTreeSet};

use fleet_model::artifacts::Audit;
use fleet_model::paths::Batch;
use fleet_model::{BatchId, Order, TenantId};
use fleet_store::records::{EtlBatch, Open, Rebuilds, SplitChain, Tenant, Work, WorkState};
use fleet_store::{Error, Record, Result};

use crate::sql::Sql;
use crate::{Etl, await_rows};

/// What raw holds for one tenant.
#[derive(Default)]
struct Inventory {
    /// The staging tables of each entity.
    entities: BTreeMap<String, BTreeSet<String>>,
    /// The batches of each place, each with its entity.
    places: BTreeMap<Order, Vec<(Batch, String)>>,
    /// The retracted batches whose packages cannot be read.
    left_out: Vec<BatchId>,
}

impl Etl {
    /// Returns how many batches there are to load.
    pub fn rebuild(&self, tenant: &Tenant, audit: &Audit) -> Result<usize> {
        let Some(warehouse) = self.warehouse.as_deref() else {
            return Err(Error::Invalid("There is no warehouse to rebuild.".into()));
        };
        let registry = &self.services.registry;
        let tenant_id = &tenant.tenant_id;
        let inventory = self.inventory(tenant)?;
        for (place, batches) in &inventory.places {
            if batches.iter().any(|(_, entity)| *entity != batches[0].1) {
                let batches = batches.iter().map(|(batch, _)| batch.clone()).collect();
                registry.put(&SplitChain { tenant_id: tenant_id.clone(), place: place.clone(), batches })?;
            }
            for (batch, _) in batches {
                self.update(batch, |record| record.request(Some(audit.clone())))?;
            }
        }
        self.update_rebuilds(tenant_id, |rebuilds| rebuilds.left_out = inventory.left_out.clone())?;
        let now = self.services.now();
        let open = Open {
            tenant_id: tenant_id.clone(),
            work: Work::Rebuild(now),
            state: WorkState::Running,
            since: now,
        };
        registry.put(&open)?;
        warehouse.discard_if_damaged(tenant)?;
        for (entity, tables) in inventory.entities {
            let steps =
                Sql { dialect: warehouse.dialect(), entity: &entity }.drop_all(&Vec::from_iter(tables));
            await_rows(warehouse, &warehouse.submit(tenant, &steps)?)?;
        }
        self.finish_rebuild(&open)?;
        Ok(inventory.places.values().map(Vec::len).sum())
    }

    /// Asks for every batch to be loaded again. It reads only the registry, which is all that the sweep may.
    pub fn finish_rebuild(&self, open: &Open) -> Result<()> {
        let registry = &self.services.registry;
        let rebuilds = self.update_rebuilds(&open.tenant_id, |rebuilds| rebuilds.count += 1)?;
        let mut batches = Vec::new();
        registry.each(&EtlBatch::all_of(&open.tenant_id), |record: EtlBatch| {
            if !rebuilds.left_out.contains(&record.batch.batch_id) {
                batches.push((record.created_at, record.batch));
            }
            Ok(())
        })?;
        // Any order gives the same tables, but this one undoes the least.
        batches.sort_by_key(|(created_at, batch)| (batch.dt, *created_at));
        for (_, batch) in &batches {
            self.replay(batch, None)?;
        }
        registry.delete(&open.key())
    }

    fn update_rebuilds(&self, tenant: &TenantId, change: impl Fn(&mut Rebuilds)) -> Result<Rebuilds> {
        self.services.registry.transact(|transaction| {
            let none = Rebuilds { tenant_id: tenant.clone(), count: 0, left_out: Vec::new() };
            let mut rebuilds = transaction.get(&Rebuilds::key_of(tenant))?.unwrap_or(none);
            change(&mut rebuilds);
            transaction.put(&rebuilds);
            Ok(rebuilds)
        })
    }

    fn inventory(&self, tenant: &Tenant) -> Result<Inventory> {
        let mut inventory = Inventory::default();
        for batch in self.raw_batches(tenant)? {
            let package = match self.package(&batch) {
                Err(Error::Fault(_)) if self.retraction(&batch)?.is_some() => {
                    inventory.left_out.push(batch.batch_id);
                    continue;
                }
                package => package?,
            };
            let place = package.position().place;
            let route = package.route;
            inventory.entities.entry(route.entity.clone()).or_default().insert(route.staging_table);
            inventory.places.entry(place).or_default().push((batch, route.entity));
        }
        Ok(inventory)
    }
}
