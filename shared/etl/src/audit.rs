//! Holds a tenant's warehouse and exports to its raw packages.

use std::collections::HashMap;

use fleet_model::Position;
use fleet_model::paths::{self, Batch};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use fleet_tabular::Input;

use crate::ledger::Role;
use crate::plan::{KnownContract, live_entry};
use crate::sql::Sql;
use crate::{Entry, Etl, Export, ObjectInput, Rows, Warehouse, await_rows};

/// What raw and the registry say of one batch.
pub struct Expected {
    pub batch: Batch,
    pub position: Position,
    pub rows: u64,
    pub retracted: bool,
    /// A batch that is still on its way may or may not be in the warehouse.
    pub is_loaded: bool,
    /// What the registry says. None for another source's batch, and while any batch of its place is on its way.
    pub is_live: Option<bool>,
}

struct Auditor<'a> {
    etl: &'a Etl,
    warehouse: &'a dyn Warehouse,
    tenant: &'a Tenant,
    sql: Sql<'a>,
    mismatches: Vec<String>,
}

impl Etl {
    /// Every raw package of the tenant, from any source.
    pub fn raw_batches(&self, tenant: &Tenant) -> Result<Vec<Batch>> {
        let mut batches = Vec::new();
        self.services.objects.each(
            &paths::tenant_zone("raw", &tenant.company_id, &tenant.tenant_id),
            |object| {
                if let Ok((batch, paths::RAW_MANIFEST)) = Batch::parse(&object.key) {
                    batches.push(batch);
                }
                Ok(())
            },
        )?;
        Ok(batches)
    }

    /// Each way in which the entity's tables and exports differ from what `expected` must give.
    pub fn audit_entity(&self, tenant: &Tenant, entity: &str, expected: &[Expected]) -> Result<Vec<String>> {
        let Some(warehouse) =
            self.warehouse.as_deref().filter(|_| expected.iter().any(|batch| batch.is_loaded))
        else {
            return Ok(Vec::new());
        };
        let sql = Sql { dialect: warehouse.dialect(), entity };
        let mut auditor = Auditor { etl: self, warehouse, tenant, sql, mismatches: Vec::new() };
        match auditor.run(expected) {
            Err(Error::Invalid(cause)) => {
                auditor.mismatches.push(format!("the warehouse's tables of {entity} cannot be read: {cause}"))
            }
            other => other?,
        }
        Ok(auditor.mismatches)
    }
}

impl Auditor<'_> {
    fn query(&self, query: &str) -> Result<Rows> {
        let rows = await_rows(self.warehouse, &self.warehouse.submit_query(self.tenant, query)?)?;
        rows.ok_or_else(|| Error::Invalid("the tenant has no database".into()))
    }

    fn run(&mut self, expected: &[Expected]) -> Result<()> {
        let (entity, entries) = (self.sql.entity, Entry::read_all(&self.query(&self.sql.select_ledger())?)?);
        let mut contracts = Vec::new();
        for entry in entries.iter().filter(|entry| entry.introduces > 0) {
            match self.etl.route_of(entry) {
                Ok(route) => contracts.push(KnownContract { entry: entry.clone(), route }),
                Err(Error::Fault(fault)) => self.mismatches.push(fault),
                Err(error) => return Err(error),
            }
        }
        let mut staged = HashMap::new();
        for KnownContract { route, .. } in contracts.iter().filter(|known| known.entry.role() == Role::Staged)
        {
            for row in self.query(&self.sql.count_staged(&route.staging_table))?.values {
                staged.insert(
                    row[0].as_str().unwrap_or_default().to_owned(),
                    row[1].as_u64().unwrap_or_default(),
                );
            }
        }
        let mut chains: HashMap<&str, Vec<&Entry>> = HashMap::new();
        entries.iter().for_each(|entry| chains.entry(&entry.place).or_default().push(entry));
        let is_quiet = expected.iter().all(|batch| batch.is_loaded);
        let mut unmatched: HashMap<&str, &Entry> = entries
            .iter()
            .filter(|entry| entry.role() == Role::Staged)
            .map(|entry| (entry.id.as_str(), entry))
            .collect();
        for batch in expected {
            let id = batch.batch.batch_id.as_str();
            let (entry, rows) = (unmatched.remove(id), staged.remove(id).unwrap_or(0));
            let problem = match entry {
                _ if !batch.is_loaded => None,
                None => Some("is recorded as loaded, but the warehouse does not have it".into()),
                Some(_) if rows != batch.rows => {
                    Some(format!("has {} rows in raw, and {rows} in staging", batch.rows))
                }
                Some(entry)
                    if (entry.retracted, &*entry.place)
                        != (batch.retracted, batch.position.place.as_str()) =>
                {
                    Some("has another place or retraction in the warehouse than in raw".into())
                }
                Some(entry) if entry.live != (live_entry(&chains[&*entry.place]) == Some(entry)) => {
                    Some(format!("is wrongly marked as {}", if entry.live { "live" } else { "not live" }))
                }
                Some(entry) if batch.is_live.is_some_and(|is_live| is_live != entry.live) => {
                    let (has, lacks) =
                        if entry.live { ("warehouse", "registry") } else { ("registry", "warehouse") };
                    Some(format!("is live in the {has}, but not in the {lacks}; `fleet rebuild` settles it"))
                }
                Some(entry) if is_quiet => self.check_export(entry, batch.rows)?,
                Some(_) => None,
            };
            self.mismatches.extend(problem.map(|problem| format!("{id} {problem}")));
        }
        let strangers = unmatched.into_keys().chain(staged.keys().map(String::as_str));
        self.mismatches
            .extend(strangers.map(|id| format!("{id} is in the warehouse's {entity}, but not in raw")));
        if !contracts.is_empty() {
            let counts = self.query(&self.sql.count_differences(&contracts))?.values.concat();
            if let [wanted, found, shared] =
                counts.iter().filter_map(|count| count.as_u64()).collect::<Vec<_>>()[..]
                && wanted == found
                && found == shared
            {
                return Ok(());
            }
            let [wanted, found, shared] =
                [0, 1, 2].map(|index| counts.get(index).cloned().unwrap_or_default());
            self.mismatches.push(format!("curated.{entity} has {found} rows, of which {shared} are among the {wanted} that its batches give"));
        }
        Ok(())
    }

    fn check_export(&self, entry: &Entry, rows: u64) -> Result<Option<String>> {
        let (objects, folder) = (&*self.etl.services.objects, entry.batch.curated(self.sql.entity));
        let mut exported = 0;
        for object in objects.first(&folder, 100)? {
            match fleet_tabular::parquet::count_rows(ObjectInput { objects, object: &object }.file()?) {
                Ok(count) => exported += count,
                Err(_) => return Ok(Some(format!("has an export that is not Parquet: {}", object.key))),
            }
        }
        let wanted = match entry.export {
            Export::Done => rows,
            Export::None => 0,
            Export::Due | Export::Stale => return Ok(Some(format!("has an unfinished export in {folder}"))),
        };
        Ok((exported != wanted).then(|| format!("should have {wanted} rows in {folder}, and has {exported}")))
    }
}
