//! Compares a tenant's warehouse and exports with its raw packages, for `fleet verify`.

use std::collections::HashMap;

use fleet_engine::parquet::count_rows;
use fleet_formats::Input;
use fleet_model::Position;
use fleet_model::paths::{self, Batch};
use fleet_store::records::Tenant;
use fleet_store::{Error, ObjectInput, Result};
use serde_json::Value;

use crate::contracts::{KnownContract, shape_of};
use crate::ledger::{Role, live_entry};
use crate::sql::Sql;
use crate::sql::audit::{Comparison, comparisons, count_staged};
use crate::sql::exports::marks_empty_batches;
use crate::sql::ledger::select_ledger;
use crate::{Entry, Etl, Export, Rows, Warehouse, rules};

/// The audit counts the rows of at most this many files in one batch's export.
const MAX_EXPORT_FILES: usize = 100;

/// What raw and the registry say of one batch.
pub struct ExpectedBatch {
    pub batch: Batch,
    pub position: Position,
    pub rows: u64,
    pub retracted: bool,
    /// A batch that is not loaded yet is still on its way, and may or may not be in the warehouse.
    pub is_loaded: bool,
    /// Whether the registry has the batch as live. The registry cannot say for another source's batch, or
    /// while any batch of the same place is on its way.
    pub is_live: Option<bool>,
}

/// Every raw package of the tenant, from any source.
pub fn raw_batches(etl: &Etl, tenant: &Tenant) -> Result<Vec<Batch>> {
    let prefix = paths::tenant_zone(paths::RAW_ZONE, &tenant.company_id, &tenant.tenant_id);
    let mut batches = Vec::new();
    etl.services.objects.each(&prefix, |object| {
        if let Ok((batch, paths::RAW_MANIFEST)) = Batch::parse(&object.key) {
            batches.push(batch);
        }
        Ok(())
    })?;
    Ok(batches)
}

/// Describes each way in which the entity's tables and exports differ from what the expected batches give.
pub fn audit_entity(
    etl: &Etl,
    tenant: &Tenant,
    entity: &str,
    expected: &[ExpectedBatch],
) -> Result<Vec<String>> {
    let Some(warehouse) = etl.warehouse.as_deref() else {
        return Ok(Vec::new());
    };
    // The entity's tables need not exist until one of its batches is loaded.
    if !expected.iter().any(|batch| batch.is_loaded) {
        return Ok(Vec::new());
    }

    let sql = Sql { dialect: warehouse.dialect(tenant), entity };
    let mut auditor = Auditor { etl, warehouse, tenant, sql, least_exported_rows: 0, mismatches: Vec::new() };
    match auditor.run(expected) {
        Ok(()) => {}
        Err(Error::Invalid(cause)) => {
            auditor.mismatches.push(format!("the warehouse's tables of {entity} cannot be read: {cause}"));
        }
        Err(error) => return Err(error),
    }
    Ok(auditor.mismatches)
}

struct Auditor<'a> {
    etl: &'a Etl,
    warehouse: &'a dyn Warehouse,
    tenant: &'a Tenant,
    sql: Sql<'a>,
    /// How many rows the export of an empty batch has.
    least_exported_rows: u64,
    mismatches: Vec<String>,
}

impl Auditor<'_> {
    fn run(&mut self, expected: &[ExpectedBatch]) -> Result<()> {
        let entries = Entry::read_all(&self.query(&select_ledger(self.sql))?)?;
        let contracts = self.read_contracts(&entries)?;
        let staged_rows = self.count_staged_rows(&contracts)?;

        self.least_exported_rows = marks_empty_batches(&shape_of(&contracts).rule).into();
        self.check_batches(expected, &entries, staged_rows)?;
        if !contracts.is_empty() {
            for comparison in comparisons(self.sql, &contracts) {
                self.check_table(&comparison)?;
            }
        }
        Ok(())
    }

    fn query(&self, query: &str) -> Result<Rows> {
        let rows = self.warehouse.query_rows(self.tenant, query)?;
        rows.ok_or_else(|| Error::Invalid("the tenant has no database".into()))
    }

    /// Reads from raw the contracts that the entries introduce. One that is damaged is a mismatch.
    fn read_contracts(&mut self, entries: &[Entry]) -> Result<Vec<KnownContract>> {
        let mut contracts = Vec::new();
        for entry in entries.iter().filter(|entry| entry.introduces_contract()) {
            match rules::route_of(self.etl, entry) {
                Ok(route) => contracts.push(KnownContract { entry: entry.clone(), route }),
                Err(Error::Fault(fault)) => self.mismatches.push(fault),
                Err(error) => return Err(error),
            }
        }
        Ok(contracts)
    }

    /// The number of rows in staging, by batch id.
    fn count_staged_rows(&self, contracts: &[KnownContract]) -> Result<HashMap<String, u64>> {
        let mut staged_rows = HashMap::new();
        for contract in contracts.iter().filter(|contract| contract.entry.role() == Role::Staged) {
            let counts = self.query(&count_staged(self.sql, &contract.route.staging_table))?;
            for row in counts.values {
                let batch_id = row[0].as_str().unwrap_or_default();
                let count = row[1].as_u64().unwrap_or_default();
                staged_rows.insert(batch_id.to_owned(), count);
            }
        }
        Ok(staged_rows)
    }

    /// Checks that the warehouse has each loaded batch as raw has it, and has no batch that raw lacks.
    fn check_batches(
        &mut self,
        expected: &[ExpectedBatch],
        entries: &[Entry],
        mut staged_rows: HashMap<String, u64>,
    ) -> Result<()> {
        let mut places: HashMap<&str, Vec<&Entry>> = HashMap::new();
        let mut unmatched: HashMap<&str, &Entry> = HashMap::new();
        for entry in entries {
            places.entry(entry.place.as_str()).or_default().push(entry);
            if entry.role() == Role::Staged {
                unmatched.insert(entry.id.as_str(), entry);
            }
        }

        // A load that is under way may owe any batch's export, so exports are checked only when there is
        // none.
        let all_are_loaded = expected.iter().all(|batch| batch.is_loaded);
        for batch in expected {
            let id = batch.batch.batch_id.as_str();
            let entry = unmatched.remove(id);
            let rows = staged_rows.remove(id).unwrap_or(0);
            // A batch that was given up has an entry, but not among those of staged batches.
            let was_given_up = entry.is_none()
                && batch.retracted
                && entries.iter().any(|known| known.id == id && known.retracted);
            if !batch.is_loaded || was_given_up {
                continue;
            }
            let Some(entry) = entry else {
                self.mismatches
                    .push(format!("{id} is recorded as loaded, but the warehouse does not have it"));
                continue;
            };

            let mut problem = entry_problem(batch, entry, rows, &places[entry.place.as_str()]);
            if problem.is_none() && all_are_loaded {
                problem = self.export_problem(entry, batch.rows)?;
            }
            if let Some(problem) = problem {
                self.mismatches.push(format!("{id} {problem}"));
            }
        }

        for id in unmatched.keys() {
            self.report_unknown_batch(id);
        }
        for id in staged_rows.keys() {
            self.report_unknown_batch(id);
        }
        Ok(())
    }

    fn report_unknown_batch(&mut self, id: &str) {
        let entity = self.sql.entity;
        self.mismatches.push(format!("{id} is in the warehouse's {entity}, but not in raw"));
    }

    /// How the batch's export differs from what its entry says, worded to follow the batch's id.
    fn export_problem(&self, entry: &Entry, batch_rows: u64) -> Result<Option<String>> {
        let objects = &*self.etl.services.objects;
        let folder = entry.batch.curated(self.sql.entity);
        let mut exported = 0;
        for object in objects.first(&folder, MAX_EXPORT_FILES)? {
            let file = ObjectInput { objects, object: &object }.file()?;
            let Ok(count) = count_rows(file) else {
                return Ok(Some(format!("has an export that is not Parquet: {}", object.key)));
            };
            exported += count;
        }

        let wanted = match entry.export {
            Export::Done => batch_rows.max(self.least_exported_rows),
            Export::None => 0,
            Export::Due | Export::Stale => return Ok(Some(format!("has an unfinished export in {folder}"))),
        };
        if exported == wanted {
            return Ok(None);
        }
        Ok(Some(format!("should have {wanted} rows in {folder}, and has {exported}")))
    }

    /// Checks that a table has exactly the rows that the batches in staging give.
    fn check_table(&mut self, comparison: &Comparison) -> Result<()> {
        let counts: Vec<Value> = self.query(&comparison.query)?.values.concat();
        let numbers: Vec<u64> = counts.iter().filter_map(Value::as_u64).collect();
        if let [wanted, found, shared] = numbers[..]
            && wanted == found
            && found == shared
        {
            return Ok(());
        }

        let table = &comparison.table;
        let wanted = counts.first().cloned().unwrap_or_default();
        let found = counts.get(1).cloned().unwrap_or_default();
        let shared = counts.get(2).cloned().unwrap_or_default();
        self.mismatches.push(format!(
            "{table} has {found} rows, of which {shared} are among the {wanted} that its batches give"
        ));
        Ok(())
    }
}

/// The first way in which a loaded batch differs between the warehouse and raw or the registry, worded to
/// follow the batch's id.
fn entry_problem(
    batch: &ExpectedBatch,
    entry: &Entry,
    staged_rows: u64,
    place_entries: &[&Entry],
) -> Option<String> {
    if staged_rows != batch.rows {
        return Some(format!("has {} rows in raw, and {staged_rows} in staging", batch.rows));
    }
    if entry.retracted != batch.retracted || entry.place != batch.position.place.as_str() {
        return Some("has another place or retraction in the warehouse than in raw".into());
    }

    let should_be_live = live_entry(place_entries) == Some(entry);
    if entry.live != should_be_live {
        let marked = if entry.live { "live" } else { "not live" };
        return Some(format!("is wrongly marked as {marked}"));
    }

    if batch.is_live.is_some_and(|is_live| is_live != entry.live) {
        let live_in = if entry.live { "warehouse" } else { "registry" };
        let not_live_in = if entry.live { "registry" } else { "warehouse" };
        return Some(format!(
            "is live in the {live_in}, but not in the {not_live_in}; `fleet rebuild` settles it"
        ));
    }
    None
}
