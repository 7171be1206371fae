//! The warehouse port. Work is submitted and then polled, so that no Lambda function waits through a load.

use std::time::Duration;

use fleet_engine::parquet::BATCH_ID;
use fleet_model::contract::Field;
use fleet_model::entity::TableRule;
use fleet_model::models::{COMPANY_COLUMN, DATASET_COLUMN, TENANT_COLUMN};
use fleet_model::{Dataset, Digest, ModelName};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use serde_json::Value;

use crate::Step;
use crate::sql::Dialect;

pub(crate) const ENTITY_COLUMN: &str = "_entity";
/// This is raised when every entity gains a table, so that each is granted again at its next load.
const GRANTS_EDITION: &str = "2";
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// A query's result. Decimals, dates and times are strings.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rows {
    pub columns: Vec<String>,
    pub values: Vec<Vec<Value>>,
}

/// How far the warehouse has come with submitted work.
#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    Running,
    /// The work is committed, and these are the rows of its last statement.
    Finished(Rows),
    /// The work failed, and changed nothing.
    Failed(Failure),
}

/// Why submitted work failed. A text is the warehouse's own message, which may quote a cell's value.
#[derive(Debug, Clone, PartialEq)]
pub enum Failure {
    /// The tenant's database does not exist.
    NoDatabase,
    /// The warehouse already has as much work as it accepts.
    Busy,
    /// The warehouse takes no work for the time being, as while it is resized. That may last many minutes.
    Unavailable(String),
    /// The cause is transient, so the same statements may succeed if they are sent again.
    Transient(String),
    /// The warehouse rejected one of the statements.
    Statement(String),
}

/// An entity's exports, as a query engine over the bucket should see them.
#[derive(Debug, Clone, PartialEq)]
pub struct ExportTable {
    pub entity: String,
    /// The prefix in the bucket under which all of the entity's exports lie.
    pub folder: String,
    pub fields: Vec<Field>,
    pub rule: TableRule,
    /// This grows with each change of shape, so that an earlier description never replaces a later one.
    pub generation: u64,
}

impl ExportTable {
    /// The entity's columns, without those that Fleet adds after them.
    pub(crate) fn own_columns(&self) -> &[Field] {
        let count = self.fields.iter().take_while(|field| field.name != BATCH_ID).count();
        &self.fields[..count]
    }
}

/// One tenant's table, as a part of a model's table over all tenants.
#[derive(Clone, Copy)]
pub struct ModelPart<'a> {
    pub tenant: &'a Tenant,
    pub dataset: &'a Dataset,
    pub entity: &'a str,
}

impl ModelPart<'_> {
    /// The columns by which a catalog tells the parts apart.
    pub const COLUMNS: [&'static str; 4] = [COMPANY_COLUMN, TENANT_COLUMN, DATASET_COLUMN, ENTITY_COLUMN];

    /// This part's value in each of those columns.
    pub fn values(&self) -> [&str; 4] {
        [self.tenant.company_id.as_str(), self.tenant.tenant_id.as_str(), self.dataset.as_str(), self.entity]
    }
}

/// The warehouse's own roles, to which each tenant's tables are granted.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct DatabaseRoles {
    pub readers: Vec<String>,
    pub operators: Vec<String>,
}

impl DatabaseRoles {
    pub fn is_empty(&self) -> bool {
        self.readers.is_empty() && self.operators.is_empty()
    }

    pub(crate) fn digest(&self) -> Digest {
        Digest::of_parts([self.readers.join(","), self.operators.join(","), GRANTS_EDITION.into()])
    }
}

/// How many databases a warehouse can have.
#[derive(Debug, Clone, PartialEq)]
pub struct Capacity {
    /// The warehouse's address.
    pub warehouse: String,
    pub databases: u32,
    /// How many of those are not tenants'.
    pub other_databases: u32,
}

/// A warehouse with one database for each tenant. Each `submit` method returns a ticket to
/// [`poll`](Self::poll).
pub trait Warehouse: Send + Sync {
    fn dialect(&self) -> Dialect;

    /// A warehouse that has no users has no roles.
    fn roles(&self) -> DatabaseRoles {
        DatabaseRoles::default()
    }

    /// The limit of the warehouse that the tenant is on, if it has one.
    fn capacity(&self, _tenant: &Tenant) -> Result<Option<Capacity>> {
        Ok(None)
    }

    /// Starts `steps` as one transaction in the tenant's database.
    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String>;

    /// Starts one statement, which a person may have written. It is not allowed to change anything.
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

    /// Makes `whole`, a model's table over all tenants, known to that catalog, with `exports` as one of its parts.
    fn describe_model(&self, _whole: &ExportTable, _part: ModelPart, _exports: &ExportTable) -> Result<()> {
        Ok(())
    }

    /// Takes a part out of a model's table in that catalog, if it is there.
    fn remove_from_model(&self, _model: &ModelName, _part: ModelPart) -> Result<()> {
        Ok(())
    }

    /// Runs a query that only reads, and gives `visit` the names of its columns with each row. A tenant that has no
    /// database has no rows. Unless the warehouse can do better, the whole result is fetched first.
    fn each_row(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<()> {
        let rows = await_rows(self, &self.submit_query(tenant, query)?)?.unwrap_or_default();
        rows.values.into_iter().try_for_each(|row| visit(&rows.columns, row))
    }
}

pub type RowVisitor<'a> = dyn FnMut(&[String], Vec<Value>) -> Result<()> + 'a;

/// Blocks until the ticket's work has ended, which suits commands that a person runs. Returns `None` if the
/// tenant has no database yet.
pub fn await_rows(warehouse: &(impl Warehouse + ?Sized), ticket: &str) -> Result<Option<Rows>> {
    loop {
        match warehouse.poll(ticket)? {
            Progress::Running => std::thread::sleep(POLL_INTERVAL),
            Progress::Finished(rows) => return Ok(Some(rows)),
            Progress::Failed(Failure::NoDatabase) => return Ok(None),
            Progress::Failed(Failure::Busy) => return Err(Error::Outage("the warehouse is busy".into())),
            Progress::Failed(Failure::Unavailable(cause) | Failure::Transient(cause)) => {
                return Err(Error::Outage(cause));
            }
            Progress::Failed(Failure::Statement(cause)) => return Err(Error::Invalid(cause)),
        }
    }
}
