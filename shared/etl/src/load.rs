//! The load-warehouse stage. It surveys the ledger, makes the one change that is due, and surveys
//! again, until nothing is due. So it can stop at any point, and run twice at once.

use fleet_model::artifacts::Audit;
use fleet_model::names::shortened;
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_model::{Digest, Status};
use fleet_store::records::{EtlBatch, Rebuilds, Tenant};
use fleet_store::{Error, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::ledger::Role;
use crate::package::batch_at;
use crate::plan::{self, KnownContract, Next, Survey, Wanted};
use crate::split_chains::Peer;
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
    /// A failed change has been sent once more, in case a rebuild had dropped the ledger from under it.
    #[serde(default)]
    repeated_change: bool,
    /// Whether the batch shares its place with one of another entity.
    #[serde(default)]
    is_split: bool,
    /// The entities whose ledgers are to be brought up to date first. The load ends in the batch's own.
    #[serde(default)]
    visits: Vec<String>,
    #[serde(default)]
    rebuilds: u32,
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
    /// The batch's entry in its own entity's ledger.
    entry: Entry,
    peers: Vec<Peer>,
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
        let resumed: Option<State> = serde_json::from_value(message.resume.clone()).ok();
        let is_first_call = resumed.is_none();
        let mut state = match resumed {
            Some(state) => state,
            None => self.begin_load(&package)?,
        };
        // Read after the request's number, so that a retraction is either seen or still requested.
        let retraction = self.retraction(&package.batch)?;
        let peers =
            if is_first_call || state.is_split { self.peers_in_split_chain(&package)? } else { Vec::new() };
        if is_first_call && !peers.is_empty() {
            state.is_split = true;
            state.visits = entities_to_visit(&package, &peers);
        }
        let mut load = Load {
            etl: self,
            warehouse,
            tenant: self.tenant_of(&package.batch)?,
            package: &package,
            entry: Entry::of_batch(&package, retraction.is_some(), &package.route.entity),
            peers,
            retraction,
            state,
        };
        if load.run()? { Ok(Outcome::Done) } else { Ok(message.wait(json!(load.state))) }
    }

    fn begin_load(&self, package: &RawPackage) -> Result<State> {
        let request = self.update(&package.batch, |record| record.resting = false)?.requested;
        let rebuilds: Option<Rebuilds> =
            self.services.registry.get(&Rebuilds::key_of(package.batch.tenant()))?;
        Ok(State {
            started_at: self.services.now(),
            request,
            pending: None,
            failed: None,
            retries: 0,
            checked_export: false,
            repeated_change: false,
            is_split: false,
            visits: Vec::new(),
            rebuilds: rebuilds.map_or(0, |rebuilds| rebuilds.count),
        })
    }
}

/// The batch's own entity comes first, so that the corrected rows go only once the new ones are there.
fn entities_to_visit(package: &RawPackage, peers: &[Peer]) -> Vec<String> {
    let mut entities = vec![package.route.entity.clone()];
    for Peer { package, .. } in peers {
        if !entities.contains(&package.route.entity) {
            entities.push(package.route.entity.clone());
        }
    }
    entities
}

impl Load<'_> {
    /// The statements for the entity that is being visited.
    fn sql(&self) -> Sql<'_> {
        let entity = self.state.visits.first().unwrap_or(&self.package.route.entity);
        Sql { dialect: self.warehouse.dialect(), entity }
    }

    /// What that entity's ledger must have. A batch's rows are staged by its own load alone.
    fn wanted(&self) -> Result<Vec<Wanted>> {
        let entity = self.sql().entity;
        let mut wanted = Vec::new();
        for peer in self.peers.iter().filter(|peer| peer.package.route.entity != entity) {
            wanted
                .push(Wanted { entry: Entry::of_batch(&peer.package, peer.retracted, entity), route: None });
        }
        let entry = Entry::of_batch(self.package, self.retraction.is_some(), entity);
        let is_own_entity = entry.role() == Role::Staged;
        wanted.push(Wanted { entry, route: is_own_entity.then(|| self.package.route.clone()) });
        // Whoever puts a rule beside the batch makes a further request.
        if is_own_entity && self.state.request > 1 {
            wanted.extend(self.etl.rules_beside(self.package)?);
        }
        Ok(wanted)
    }

    /// True once the batch is loaded, and false if the state machine should wait and ask again.
    fn run(&mut self) -> Result<bool> {
        for _ in 0..SUBMISSIONS_PER_CALL {
            let pending = match self.state.pending.take() {
                Some(pending) => pending,
                None => self.submit_first_survey()?,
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

    fn submit_first_survey(&self) -> Result<Pending> {
        self.submit(self.sql().create_ledger().into_iter().map(Step::Sql).collect(), Submitted::Survey)
    }

    /// Every submission ends with a survey, which the next step is planned from.
    fn submit(&self, mut steps: Vec<Step>, work: Submitted) -> Result<Pending> {
        steps.push(Step::Sql(self.sql().survey(&self.entry)));
        Ok(Pending { ticket: self.warehouse.submit(&self.tenant, &steps)?, work })
    }

    /// Submits what is due next, or finishes the load.
    fn act_on(&mut self, rows: &Rows) -> Result<Option<Pending>> {
        let mut entries = Entry::read_all(rows)?;
        entries.sort_by(|a, b| a.id.cmp(&b.id));
        let basis = Submitted::Change(Digest::of_parts(entries.iter().map(Entry::state)));
        if let Some(failed) = self.state.failed.take().filter(|failed| failed.work == basis) {
            if self.state.repeated_change {
                return Err(self.failure(&failed)?);
            }
            self.state.repeated_change = true;
        }
        let survey = self.survey_of(entries)?;
        let steps = match plan::next(&survey, &self.entry, &self.wanted()?) {
            Next::Apply(apply) => {
                if apply.staged().is_some() {
                    self.write_copy_manifest()?;
                }
                self.sql().apply(&apply)
            }
            Next::Exports(entries) => {
                let objects = &self.etl.services.objects;
                for stale in entries.iter().filter(|entry| entry.export == Export::Stale) {
                    objects.each(&stale.batch.curated(self.sql().entity), |object| {
                        objects.delete(&object.key)
                    })?;
                }
                self.sql().exports(&entries, &survey, &self.entry.id)
            }
            Next::Finished if !self.state.visits.is_empty() => {
                self.describe_exports(&survey)?;
                self.state.visits.remove(0);
                return self.submit_first_survey().map(Some);
            }
            Next::Finished if self.has_lost_export(&survey)? => {
                let sql = self.sql();
                let lock = sql.dialect.lock(&[sql.ledger()]);
                lock.into_iter()
                    .chain([sql.export_again(&self.entry, &self.entry.id)])
                    .map(Step::Sql)
                    .collect()
            }
            Next::Finished => {
                self.describe_exports(&survey)?;
                return self.finish(&survey).map(|()| None);
            }
        };
        self.submit(steps, basis).map(Some)
    }

    fn survey_of(&self, entries: Vec<Entry>) -> Result<Survey> {
        let mut contracts = Vec::new();
        for entry in entries.iter().filter(|entry| entry.introduces > 0) {
            let route = match entry.staging_table == self.package.route.staging_table {
                true => self.package.route.clone(),
                false => self.etl.route_of(entry)?,
            };
            contracts.push(KnownContract { entry: entry.clone(), route });
        }
        Ok(Survey { entries, contracts })
    }

    fn write_copy_manifest(&self) -> Result<()> {
        let (objects, batch) = (&self.etl.services.objects, &self.package.batch);
        let missing = || Error::Fault(format!("{} is missing", batch.parquet()));
        let parquet = objects.head(&batch.parquet())?.ok_or_else(missing)?;
        let entry = json!({"url": objects.url(&parquet.key), "mandatory": true, "meta": {"content_length": parquet.size}});
        objects.put_json(&batch.copy_manifest(), &json!({"entries": [entry]}))
    }

    fn is_exported(&self, survey: &Survey) -> bool {
        survey.entries.iter().any(|entry| entry.id == self.entry.id && entry.export == Export::Done)
    }

    /// Asked once in a load, so that a replay restores an export that someone removed.
    fn has_lost_export(&mut self, survey: &Survey) -> Result<bool> {
        let already_checked = std::mem::replace(&mut self.state.checked_export, true);
        if already_checked || !self.is_exported(survey) || self.package.manifest.data_file.row_count == 0 {
            return Ok(false);
        }
        Ok(self.etl.services.objects.first(&self.package.batch.curated(self.sql().entity), 1)?.is_empty())
    }

    fn describe_exports(&self, survey: &Survey) -> Result<()> {
        if survey.contracts.is_empty() {
            return Ok(());
        }
        let entity = self.sql().entity;
        let shape = plan::shape_of(&survey.contracts);
        let changes: i64 = survey.contracts.iter().map(|contract| contract.entry.introduces).sum();
        let table = ExportTable {
            entity: entity.into(),
            folder: self.package.batch.curated_entity(entity),
            fields: export_fields(&shape),
            rule: shape.rule,
            generation: (u64::from(self.state.rebuilds) << 32) + changes as u64,
        };
        self.warehouse.describe_exports(&self.tenant, &table)
    }

    fn finish(&self, survey: &Survey) -> Result<()> {
        let batch = &self.package.batch;
        let entity = &self.package.route.entity;
        let shape = plan::shape_of(&survey.contracts);
        let details = json!({
            "entity": entity,
            "staging_table": self.entry.staging_table,
            "load_strategy": shape.rule.strategy,
            "live": survey.entries.iter().any(|entry| entry.id == self.entry.id && entry.live),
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
