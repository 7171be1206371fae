//! The warehouse that keeps one SQLite file for each tenant.

mod all_tenants;
mod connections;
mod copy;
mod error;
mod exact;
mod functions;
mod kind;
mod migration;
mod query;
mod serving;
mod short_cuts;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use fleet_etl::sql::{Dialect, database_name};
use fleet_etl::{Etl, Failure, Progress, QuerySummary, RowVisitor, Rows, Step, Warehouse};
use fleet_store::records::Tenant;
use fleet_store::{Objects, Result};
use rusqlite::{Connection, ErrorCode};

pub use all_tenants::query_all_tenants;
use connections::{ConnectionCache, connect};
use error::{StepError, StepResult, outage, progress_after};
use kind::Kind;

use super::bucket_files::{open_load_file, write_export};
use super::large_load::LargeLoad;
use super::tickets::Tickets;
use crate::disk;

/// The tenants' warehouses in one folder, which load from and export to one bucket.
pub struct SqliteWarehouse {
    folder: PathBuf,
    objects: Arc<dyn Objects>,
    connections: ConnectionCache,
    tickets: Tickets,
}

impl SqliteWarehouse {
    pub fn new(folder: PathBuf, objects: Arc<dyn Objects>) -> Self {
        Self { folder, objects, connections: ConnectionCache::default(), tickets: Tickets::new("") }
    }

    fn path_of(&self, tenant: &Tenant) -> PathBuf {
        self.folder.join(format!("{}.sqlite", database_name(&tenant.tenant_id)))
    }

    fn ticket_for(&self, result: StepResult<Rows>) -> Result<String> {
        let progress = progress_after(result)?;
        Ok(self.tickets.issue(progress))
    }

    /// Brings the tenant's file to the present format, if it has an earlier one.
    pub(super) fn migrate(&self, tenant: &Tenant, etl: &Etl) -> Result<()> {
        let path = self.path_of(tenant);
        if !path.exists() {
            return Ok(());
        }
        // A file that cannot be opened is reported by the work that follows, as a failure of that work.
        let Ok(mut database) = self.connections.take_or_open(&path) else { return Ok(()) };
        migration::migrate(&mut database.connection, etl).map_err(StepError::into_refusal)?;
        self.connections.put_back(database);
        Ok(())
    }

    /// Returns `None` if the tenant has no database.
    fn read<T>(&self, tenant: &Tenant, run: impl FnOnce(&Connection) -> StepResult<T>) -> Result<Option<T>> {
        let path = self.path_of(tenant);
        if !path.exists() {
            return Ok(None);
        }
        let connection = query::connect_to_read(&path).map_err(StepError::from);
        connection.and_then(|connection| run(&connection)).map(Some).map_err(StepError::into_refusal)
    }

    /// Runs the steps in the database at `path`, which is created if it is missing.
    fn transact(&self, path: &Path, steps: &[Step]) -> StepResult<Rows> {
        let large_load = LargeLoad::in_steps(&*self.objects, steps)?;
        if large_load.is_some_and(LargeLoad::may_make_queries_wait) {
            self.connections.close(path);
            if let Some(connection) = short_cuts::connect_alone(path) {
                let rows = self.run_steps(&connection, steps, large_load)?;
                short_cuts::close_alone(connection);
                return Ok(rows);
            }
        }
        let database = self.connections.take_or_open(path)?;
        let rows = self.run_steps(&database.connection, steps, large_load)?;
        self.connections.put_back(database);
        Ok(rows)
    }

    /// Runs the steps as one transaction, and returns the rows of the last. After a failure the connection must be closed,
    /// which rolls the transaction back.
    fn run_steps(
        &self,
        connection: &Connection,
        steps: &[Step],
        large_load: Option<LargeLoad>,
    ) -> StepResult<Rows> {
        connection.execute_batch("BEGIN IMMEDIATE")?;
        let mut rows = Rows::default();
        for step in steps {
            let run = || self.run_step(connection, step);
            rows = match large_load.zip(step.filled_table()) {
                Some((load, table)) => short_cuts::indexing_afterwards(connection, load, table, run)?,
                None => run()?,
            };
        }
        connection.execute_batch("COMMIT")?;
        Ok(rows)
    }

    fn run_step(&self, connection: &Connection, step: &Step) -> StepResult<Rows> {
        let objects = &*self.objects;
        match step {
            Step::Sql(sql) => return query::run_statement(connection, sql),
            Step::Copy { table, parquet, .. } => {
                copy::copy(connection, table, open_load_file(objects, parquet)?)?
            }
            Step::Unload { query, fields, folder, same_rows } => {
                write_export(objects, fields, folder, same_rows.as_ref(), |visit| {
                    let kinds: Vec<Kind> =
                        fields.iter().map(|field| Kind::of_type(field.data_type)).collect();
                    query::visit_rows(
                        &mut connection.prepare(query)?,
                        &QuerySummary::default(),
                        &kinds,
                        visit,
                    )
                })?;
            }
        }
        Ok(Rows::default())
    }
}

impl Warehouse for SqliteWarehouse {
    fn dialect(&self, _tenant: &Tenant) -> Dialect {
        Dialect::Sqlite
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        let path = self.path_of(tenant);
        if !path.exists() {
            return Ok(self.tickets.issue(Progress::Failed(Failure::NoDatabase)));
        }
        self.ticket_for(self.transact(&path, steps))
    }

    fn query(&self, tenant: &Tenant, sql: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>> {
        self.read(tenant, |connection| {
            query::run_for_person(connection, &serving::with_stored_view_names(connection, sql)?, visit)
        })
    }

    /// The load plan's own queries are exact as they are written.
    fn query_rows(&self, tenant: &Tenant, sql: &str) -> Result<Option<Rows>> {
        self.read(tenant, |connection| query::run_statement(connection, sql))
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        std::fs::create_dir_all(&self.folder)?;
        if let Some(home) = self.folder.parent() {
            disk::from_environment().sync_folder(home)?;
        }
        let path = self.path_of(tenant);
        self.connections.close(&path);
        self.ticket_for(self.transact(&path, &[]))
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        Ok(self.tickets.redeem(ticket))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        let path = self.path_of(tenant);
        self.connections.close(&path);

        for extension in ["sqlite-journal", "sqlite-wal", "sqlite-shm", "sqlite"] {
            if let Err(error) = std::fs::remove_file(path.with_extension(extension))
                && error.kind() != ErrorKind::NotFound
            {
                return Err(error.into());
            }
        }
        Ok(())
    }

    fn discard_if_damaged(&self, tenant: &Tenant) -> Result<()> {
        let path = self.path_of(tenant);
        if !path.exists() {
            return Ok(());
        }

        self.connections.close(&path);
        if is_damaged(&path)? {
            self.remove(tenant)?;
        }
        Ok(())
    }
}

fn is_damaged(path: &Path) -> Result<bool> {
    match passes_quick_check(path) {
        Ok(passes) => Ok(!passes),
        Err(error) => match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Ok(true),
            _ => Err(outage(&error)),
        },
    }
}

/// SQLite's check gives no code, only the word `ok` or the text of a problem. No other function reads its
/// words.
fn passes_quick_check(path: &Path) -> rusqlite::Result<bool> {
    let connection = connect(path)?;
    let verdict: String = connection.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    Ok(verdict == "ok")
}
