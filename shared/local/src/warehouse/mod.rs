//! The embedded warehouse: one SQLite file for each tenant, run by the same load plan as Redshift.

mod exact;
mod transfer;

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fleet_etl::sql::{Dialect, database_name};
use fleet_etl::{Failure, Progress, Rows, Step, Warehouse};
use fleet_store::records::Tenant;
use fleet_store::{Error, Objects, Result};
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use serde_json::{Value, json};

const MOST_OPEN: usize = 4;

pub struct SqliteWarehouse {
    folder: PathBuf,
    objects: Arc<dyn Objects>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The databases that were last written, the latest first, since the next loads are most likely for them too.
    open: Vec<OpenDatabase>,
    submitted: u64,
    results: HashMap<String, Progress>,
}

struct OpenDatabase {
    path: PathBuf,
    /// A rebuild in another process may put a new file at the path.
    inode: Option<u64>,
    connection: Connection,
}

fn inode_at(path: &Path) -> Option<u64> {
    std::fs::metadata(path).ok().map(|metadata| metadata.ino())
}

/// Why a transaction was rolled back.
enum Stopped {
    Sql(rusqlite::Error),
    Bucket(Error),
}

impl From<rusqlite::Error> for Stopped {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sql(error)
    }
}

impl From<Error> for Stopped {
    fn from(error: Error) -> Self {
        Self::Bucket(error)
    }
}

type Attempt<T> = std::result::Result<T, Stopped>;

impl SqliteWarehouse {
    pub fn new(folder: PathBuf, objects: Arc<dyn Objects>) -> Self {
        Self { folder, objects, state: Mutex::default() }
    }

    fn path(&self, tenant: &Tenant) -> PathBuf {
        self.folder.join(format!("{}.sqlite", database_name(&tenant.tenant_id)))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The work is done at once, and the ticket only fetches its result. None stands for no database.
    fn ticket(&self, result: Option<Attempt<Rows>>) -> Result<String> {
        use ErrorCode::*;
        let progress = match result {
            None => Progress::Failed(Failure::NoDatabase),
            Some(Ok(rows)) => Progress::Finished(rows),
            Some(Err(Stopped::Sql(error))) => match error.sqlite_error_code() {
                Some(DiskFull | SystemIoFailure | DatabaseBusy | CannotOpen | OutOfMemory) => {
                    return Err(Error::Outage(format!("the warehouse: {error}")));
                }
                _ => Progress::Failed(Failure::Statement(error.to_string())),
            },
            Some(Err(Stopped::Bucket(error))) => return Err(error),
        };
        let mut state = self.state();
        state.submitted += 1;
        let ticket = state.submitted.to_string();
        state.results.insert(ticket.clone(), progress);
        Ok(ticket)
    }

    /// No lock is held while the statements run, so one tenant's load does not hold up another's.
    fn transact(&self, path: PathBuf, steps: &[Step]) -> Attempt<Rows> {
        let mut database = match self.take_open(&path) {
            Some(database) => database,
            None => {
                let connection = exact::install(crate::database::connect(&path)?)?;
                OpenDatabase { inode: inode_at(&path), path, connection }
            }
        };
        let rows = self.run_steps(&mut database.connection, steps)?;
        let mut state = self.state();
        state.open.insert(0, database);
        // Closing a database may take a while, so it is done after the lock has been given up.
        let surplus = if state.open.len() > MOST_OPEN { state.open.pop() } else { None };
        drop(state);
        drop(surplus);
        Ok(rows)
    }

    fn take_open(&self, path: &Path) -> Option<OpenDatabase> {
        let mut state = self.state();
        let index = state.open.iter().position(|database| database.path == path)?;
        Some(state.open.remove(index)).filter(|database| database.inode == inode_at(path))
    }

    fn run_steps(&self, connection: &mut Connection, steps: &[Step]) -> Attempt<Rows> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let mut rows = Rows::default();
        for step in steps {
            match step {
                Step::Sql(sql) => rows = select(&transaction, sql)?,
                Step::Copy { table, parquet, .. } => {
                    transfer::copy(&transaction, &*self.objects, table, parquet)?
                }
                Step::Unload { query, fields, folder } => {
                    transfer::unload(&transaction, &*self.objects, query, fields, folder)?
                }
            }
        }
        transaction.commit()?;
        Ok(rows)
    }

    /// The one file answers to both schema names, and cannot be written or joined by another.
    fn read(&self, path: &Path, query: &str) -> Attempt<Rows> {
        let mut connection = exact::install(Connection::open_in_memory()?)?;
        connection.busy_timeout(std::time::Duration::from_secs(120))?;
        for schema in ["curated", "staging"] {
            connection.execute(&format!("ATTACH ? AS {schema}"), [path.to_string_lossy()])?;
        }
        connection.pragma_update(None, "query_only", true)?;
        connection.authorizer(Some(|context: AuthContext| match context.action {
            AuthAction::Select
            | AuthAction::Read { .. }
            | AuthAction::Function { .. }
            | AuthAction::Recursive => Authorization::Allow,
            _ => Authorization::Deny,
        }))?;
        select(&connection, query).map_err(|error| match error.sqlite_error_code() {
            Some(ErrorCode::AuthorizationForStatementDenied) => {
                Error::Invalid("Only a query that reads can be run.".into()).into()
            }
            _ => error.into(),
        })
    }
}

fn select(connection: &Connection, sql: &str) -> rusqlite::Result<Rows> {
    let mut statement = connection.prepare(sql)?;
    let (columns, booleans): (Vec<String>, Vec<bool>) = statement
        .columns()
        .map(|column| (column.name().to_owned(), column.decl_type() == Some("BOOLEAN")))
        .unzip();
    let value = |cell: ValueRef, is_boolean: bool| match cell {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) if is_boolean => json!(number != 0),
        ValueRef::Integer(number) => json!(number),
        ValueRef::Real(number) => json!(number),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => json!(String::from_utf8_lossy(bytes)),
    };
    let row = |row: &rusqlite::Row| {
        booleans.iter().enumerate().map(|(index, flag)| Ok(value(row.get_ref(index)?, *flag))).collect()
    };
    let values = statement.query_map([], row)?.collect::<rusqlite::Result<_>>()?;
    Ok(Rows { columns, values })
}

impl Warehouse for SqliteWarehouse {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        let path = self.path(tenant);
        self.ticket(path.exists().then(|| self.transact(path, steps)))
    }

    fn submit_query(&self, tenant: &Tenant, query: &str) -> Result<String> {
        let path = self.path(tenant);
        self.ticket(path.exists().then(|| self.read(&path, query)))
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        std::fs::create_dir_all(&self.folder)?;
        self.take_open(&self.path(tenant));
        self.ticket(Some(self.transact(self.path(tenant), &[])))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        self.take_open(&self.path(tenant));
        for suffix in ["sqlite-wal", "sqlite-shm", "sqlite"] {
            match std::fs::remove_file(self.path(tenant).with_extension(suffix)) {
                Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
                _ => {}
            }
        }
        Ok(())
    }

    fn discard_if_damaged(&self, tenant: &Tenant) -> Result<()> {
        let path = self.path(tenant);
        if !path.exists() {
            return Ok(());
        }
        self.take_open(&path);
        let verdict = crate::database::connect(&path).and_then(exact::install).and_then(|connection| {
            connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))
        });
        let is_damaged = match verdict {
            Ok(verdict) => verdict != "ok",
            Err(error) => match error.sqlite_error_code() {
                Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => true,
                _ => return Err(Error::Outage(format!("the warehouse: {error}"))),
            },
        };
        if is_damaged { self.remove(tenant) } else { Ok(()) }
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        let mut state = self.state();
        match state.results.remove(ticket) {
            // A load asks again for the cause of a failure.
            Some(failed @ Progress::Failed(_)) => {
                Ok(state.results.entry(ticket.into()).or_insert(failed).clone())
            }
            Some(finished) => Ok(finished),
            None => {
                Ok(Progress::Failed(Failure::Passing("the statement's result is no longer known".into())))
            }
        }
    }
}
