//! The load-warehouse stage. It surveys the ledger, makes the one change that is due, and surveys
//! again, until nothing is due. So it can stop at any point, and run twice at once.

use fleet_model::artifacts::Audit;
use fleet_model::names::shortened;
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_model::{Digest, Status};
use fleet_store::records::{EtlBatch, Tenant};
use fleet_store::{Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::package::batch_at;
use crate::plan::{self, Next, Survey};
use crate::sql::{Sql, export_fields};
use crate::{Entry, Etl, Export, ExportTable, Failure, Progress, RawPackage, Rows, Step, Warehouse};

const MOST_RETRIES: u32 = 8;
/// Then the state machine takes a turn, so that one call never runs long.
const SUBMISSIONS_PER_CALL: usize = 20;

/// What a load carries from one call to the next.
#[derive(Serialize, Deserialize)]
struct State {
    started_at: Timestamp,
    /// The request that this load will fulfil.
    request: u32,
    pending: Option<Pending>,
    /// A change that failed. If the ledger has moved on since its plan, it merely lost a race.
    failed: Option<Pending>,
    retries: u32,
    checked_export: bool,
}

#[derive(Serialize, Deserialize)]
struct Pending {
    ticket: String,
    work: Submitted,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Submitted {
    Database,
    Survey,
    /// With the hash of the survey that it was planned from.
    Change(Digest),
}

struct Load<'a> {
    etl: &'a Etl,
    warehouse: &'a dyn Warehouse,
    tenant: Tenant,
    package: &'a RawPackage,
    sql: Sql<'a>,
    wanted: Entry,
    retraction: Option<Audit>,
    state: State,
}

impl Etl {
    pub fn load_warehouse(&self, message: &Message) -> Result<Outcome> {
        let package = self.package(&batch_at(&message.key)?)?;
        let Some(warehouse) = self.warehouse.as_deref() else {
            self.update(&package.batch, |record| {
                (record.resting, record.fault) = (true, None);
                if record.status == Status::StandardEtlFailed {
                    record.status = Status::StandardEtlQueued;
                }
            })?;
            return Ok(Outcome::Done);
        };
        let state = match serde_json::from_value(message.resume.clone()) {
            Ok(state) => state,
            Err(_) => {
                let request = self.update(&package.batch, |record| record.resting = false)?.requested;
                State {
                    started_at: self.services.now(),
                    request,
                    pending: None,
                    failed: None,
                    retries: 0,
                    checked_export: false,
                }
            }
        };
        // Read after the request's number, so that a retraction is either seen or still requested.
        let retraction = self.retraction(&package.batch)?;
        let mut load = Load {
            etl: self,
            warehouse,
            tenant: self.tenant_of(&package.batch)?,
            package: &package,
            sql: Sql { dialect: warehouse.dialect(), entity: &package.route.entity },
            wanted: wanted_entry(&package, retraction.is_some()),
            retraction,
            state,
        };
        if load.run()? { Ok(Outcome::Done) } else { Ok(message.wait(json!(load.state))) }
    }
}

fn wanted_entry(package: &RawPackage, retracted: bool) -> Entry {
    let position = package.position();
    Entry {
        batch: package.batch.clone(),
        place: position.place.as_str().into(),
        sequence: position.sequence.as_str().into(),
        staging_table: package.route.staging_table.clone(),
        introduces: false,
        retracted,
        live: false,
        export: Export::None,
        owed_by: String::new(),
        turn: 0,
    }
}

impl Load<'_> {
    /// True once the batch is loaded, and false if the state machine should wait and ask again.
    fn run(&mut self) -> Result<bool> {
        for _ in 0..SUBMISSIONS_PER_CALL {
            let pending = match self.state.pending.take() {
                Some(pending) => pending,
                None => self.submit(
                    self.sql.create_ledger().into_iter().map(Step::Sql).collect(),
                    Submitted::Survey,
                )?,
            };
            match (self.warehouse.poll(&pending.ticket)?, &pending.work) {
                (Progress::Running, _) => {
                    self.state.pending = Some(pending);
                    return Ok(false);
                }
                (Progress::Failed(Failure::Busy), _) => return Ok(false),
                (Progress::Finished(_), Submitted::Database) => {}
                (Progress::Finished(rows), _) => {
                    self.state.pending = self.act_on(&rows)?;
                    if self.state.pending.is_none() {
                        return Ok(true);
                    }
                }
                (Progress::Failed(Failure::Statement(_)), Submitted::Change(_)) => {
                    self.state.failed = Some(pending)
                }
                (Progress::Failed(_), _) if self.state.retries == MOST_RETRIES => {
                    return Err(self.failure(&pending)?);
                }
                (Progress::Failed(Failure::NoDatabase), Submitted::Survey | Submitted::Change(_)) => {
                    self.state.retries += 1;
                    let ticket = self.warehouse.submit_create_database(&self.tenant)?;
                    // If a purge removed the database, this brings back a record by which the sweep notices.
                    self.etl.update(&self.package.batch, |_| ())?;
                    self.state.pending = Some(Pending { ticket, work: Submitted::Database });
                }
                // Two loads that create the same database, schema or table at once make one of them fail.
                (Progress::Failed(Failure::Statement(_)), _) if self.state.retries >= 3 => {
                    return Err(self.failure(&pending)?);
                }
                (Progress::Failed(_), _) => {
                    self.state.retries += 1;
                    return Ok(false);
                }
            }
        }
        Ok(false)
    }

    /// Every submission ends with a survey, which the next step is planned from.
    fn submit(&self, mut steps: Vec<Step>, work: Submitted) -> Result<Pending> {
        steps.push(Step::Sql(self.sql.survey(&self.wanted)));
        Ok(Pending { ticket: self.warehouse.submit(&self.tenant, &steps)?, work })
    }

    /// Submits what is due next, or finishes the load.
    fn act_on(&mut self, rows: &Rows) -> Result<Option<Pending>> {
        let mut entries = Entry::read_all(rows)?;
        entries.sort_by(|a, b| a.id().cmp(b.id()));
        let basis = Submitted::Change(Digest::of(format!("{entries:?}").as_bytes()));
        if let Some(failed) = self.state.failed.take().filter(|failed| failed.work == basis) {
            return Err(self.failure(&failed)?);
        }
        let (route, objects) = (&self.package.route, &self.etl.services.objects);
        let route_of = |entry: &Entry| match entry.staging_table == route.staging_table {
            true => Ok(route.clone()),
            false => self.etl.package(&entry.batch).map(|package| package.route),
        };
        let routes = entries.iter().filter(|entry| entry.introduces).map(route_of).collect::<Result<_>>()?;
        let survey = Survey { entries, routes };
        let steps = match plan::next(&survey, &self.wanted, route) {
            Next::Apply(apply) => {
                if apply.is_new {
                    self.write_copy_manifest()?;
                }
                self.sql.apply(&apply, route)
            }
            Next::Exports(entries) => {
                for stale in entries.iter().filter(|entry| entry.export == Export::Stale) {
                    objects
                        .each(&stale.batch.curated(&route.entity), |object| objects.delete(&object.key))?;
                }
                self.sql.exports(&entries, &survey, self.wanted.id())
            }
            Next::Finished if self.has_lost_export(&survey)? => {
                let lock = self.sql.dialect.lock(&[self.sql.ledger()]);
                lock.into_iter()
                    .chain([self.sql.export_again(&self.wanted, self.wanted.id())])
                    .map(Step::Sql)
                    .collect()
            }
            Next::Finished => return self.finish(&survey).map(|()| None),
        };
        self.submit(steps, basis).map(Some)
    }

    fn write_copy_manifest(&self) -> Result<()> {
        let (objects, batch) = (&self.etl.services.objects, &self.package.batch);
        let missing = || Error::Fault(format!("{} is missing", batch.parquet()));
        let parquet = objects.head(&batch.parquet())?.ok_or_else(missing)?;
        let entry = json!({"url": objects.url(&parquet.key), "mandatory": true, "meta": {"content_length": parquet.size}});
        objects.put_json(&batch.copy_manifest(), &json!({"entries": [entry]}))
    }

    fn is_exported(&self, survey: &Survey) -> bool {
        survey.entries.iter().any(|entry| entry.id() == self.wanted.id() && entry.export == Export::Done)
    }

    /// Asked once in a load, so that a replay restores an export that someone removed.
    fn has_lost_export(&mut self, survey: &Survey) -> Result<bool> {
        let already_checked = std::mem::replace(&mut self.state.checked_export, true);
        if already_checked || !self.is_exported(survey) || self.package.manifest.data_file.row_count == 0 {
            return Ok(false);
        }
        Ok(self.etl.services.objects.first(&self.package.batch.curated(self.sql.entity), 1)?.is_empty())
    }

    fn finish(&self, survey: &Survey) -> Result<()> {
        let (batch, entity, shape) = (&self.package.batch, self.sql.entity, plan::shape_of(&survey.routes));
        let table = ExportTable {
            entity: entity.into(),
            folder: batch.curated_entity(entity),
            fields: export_fields(&shape),
            rule: shape.rule.clone(),
            generation: survey.routes.len(),
        };
        self.warehouse.describe_exports(&self.tenant, &table)?;
        let details = json!({
            "entity": entity,
            "staging_table": self.wanted.staging_table,
            "load_strategy": shape.rule.strategy,
            "live": survey.entries.iter().any(|entry| entry.id() == self.wanted.id() && entry.live),
        });
        let exported = self.is_exported(survey).then(|| batch.curated(entity));
        let run = Run::begin(Stage::LoadWarehouse, self.state.started_at)
            .succeeded(exported.into_iter().collect(), details);
        self.etl.finish(self.package, run, |record: &mut EtlBatch| {
            record.status = Status::StandardEtlSucceeded;
            record.fulfilled = record.fulfilled.max(self.state.request);
            record.retraction = record.retraction.take().or(self.retraction.clone());
            (record.fault, record.warehouse_error) = (None, None);
        })
    }

    /// The warehouse's words may quote a value, so they go to the batch's record, not to execution history.
    fn failure(&self, pending: &Pending) -> Result<Error> {
        let message = format!(
            "the warehouse did not run statement {}; `fleet status` shows its answer",
            pending.ticket
        );
        let (cause, error) = match self.warehouse.poll(&pending.ticket)? {
            Progress::Failed(Failure::Statement(cause)) => (cause, Error::Fault(message)),
            Progress::Failed(Failure::Passing(cause)) => (cause, Error::Outage(message)),
            _ => ("the tenant's database could not be created".into(), Error::Fault(message)),
        };
        self.etl
            .update(&self.package.batch, |record| record.warehouse_error = Some(shortened(&cause, 2000)))?;
        Ok(error)
    }
}
