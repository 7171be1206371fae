//! The warehouse port. Work is submitted and then polled, so that no function waits through a load.

use fleet_model::contract::Field;
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::sql::Dialect;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    Sql(String),
    /// Adds a Parquet file's rows to a table that has the same columns in the same order.
    Copy {
        table: String,
        parquet: String,
        manifest: String,
    },
    /// Writes a query's rows to `{folder}part-000.parquet`.
    Unload {
        query: String,
        fields: Vec<Field>,
        folder: String,
    },
}

/// A query's result. Decimals, dates and times are strings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    pub columns: Vec<String>,
    pub values: Vec<Vec<Value>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Running,
    /// With the rows of the last statement.
    Finished(Rows),
    /// Nothing was changed.
    Failed(Failure),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    NoDatabase,
    /// The warehouse has all the work that it will take.
    Busy,
    /// The same statements may succeed if they are sent again.
    Passing(String),
    Statement(String),
}

/// An entity's exports, as a query engine over the bucket should see them.
#[derive(Debug, Clone, PartialEq)]
pub struct ExportTable {
    pub entity: String,
    pub folder: String,
    pub fields: Vec<Field>,
    pub rule: fleet_model::entity::LoadRule,
    /// Grows with each change of shape, so that an earlier one never replaces a later.
    pub generation: u64,
}

pub trait Warehouse: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// Starts `steps` as one transaction in the tenant's database. Returns a ticket to poll.
    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String>;

    /// Starts one statement from a person, which may change nothing.
    fn submit_query(&self, tenant: &Tenant, query: &str) -> Result<String>;

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String>;

    fn poll(&self, ticket: &str) -> Result<Progress>;

    /// Removes the tenant's database and whatever a catalog knows of it, and waits until they are gone.
    fn remove(&self, tenant: &Tenant) -> Result<()>;

    /// Removes the tenant's database if its storage is damaged, so that a rebuild can make a new one.
    fn discard_if_damaged(&self, _tenant: &Tenant) -> Result<()> {
        Ok(())
    }

    /// Makes an entity's exports known to a catalog, where the backend has one.
    fn describe_exports(&self, _tenant: &Tenant, _table: &ExportTable) -> Result<()> {
        Ok(())
    }
}

/// Waits for a ticket, for commands that a person runs. None if the tenant has no database yet.
pub fn await_rows(warehouse: &dyn Warehouse, ticket: &str) -> Result<Option<Rows>> {
    loop {
        match warehouse.poll(ticket)? {
            Progress::Running => std::thread::sleep(std::time::Duration::from_millis(500)),
            Progress::Finished(rows) => return Ok(Some(rows)),
            Progress::Failed(Failure::NoDatabase) => return Ok(None),
            Progress::Failed(Failure::Busy) => return Err(Error::Outage("the warehouse is busy".into())),
            Progress::Failed(Failure::Passing(cause)) => return Err(Error::Outage(cause)),
            Progress::Failed(Failure::Statement(cause)) => return Err(Error::Invalid(cause)),
        }
    }
}
