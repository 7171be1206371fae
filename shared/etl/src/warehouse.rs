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

/// A value of a result as text, or `None` if it is null.
pub fn cell_text(value: Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text),
        other => Some(other.to_string()),
    }
}

/// Fleet writes the fraction of a second with three digits or with six, while a warehouse may use any number up to six.
/// This takes a time or a timestamp, and returns it with Fleet's number of digits.
pub fn with_standard_fraction(moment: &str) -> String {
    let Some((seconds, rest)) = moment.split_once('.') else { return moment.to_owned() };
    let zone = rest.trim_start_matches(|character: char| character.is_ascii_digit());
    let fraction = rest[..rest.len() - zone.len()].trim_end_matches('0');
    if fraction.is_empty() {
        return format!("{seconds}{zone}");
    }
    format!("{seconds}.{fraction:0<width$}{zone}", width = fraction.len().next_multiple_of(3))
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
    /// The warehouse already has as much work as it accepts, or someone else holds a table that the work needs.
    Busy,
    /// The warehouse takes no work for the time being, as while it is resized. That may last many minutes.
    Unavailable(String),
    /// The cause is transient, so the same statements may succeed if they are sent again.
    Transient(String),
    /// The warehouse rejected one of the statements.
    Statement(String),
}

impl Failure {
    /// What someone who has waited for the work is told. A missing database is `None`, and all else is an error.
    pub fn into_answer<T>(self) -> Result<Option<T>> {
        match self {
            Self::NoDatabase => Ok(None),
            Self::Busy => Err(Error::Outage(
                "The warehouse is busy, or an open query holds a table. Try again when that has ended."
                    .into(),
            )),
            Self::Unavailable(cause) | Self::Transient(cause) => Err(Error::Outage(cause)),
            Self::Statement(cause) => Err(Error::Invalid(cause)),
        }
    }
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
    fn dialect(&self, tenant: &Tenant) -> Dialect;

    /// A warehouse that has no users has no roles.
    fn roles(&self) -> Result<DatabaseRoles> {
        Ok(DatabaseRoles::default())
    }

    /// Refuses roles that are about to be stored as a home's, if the warehouse lacks one of them.
    fn check_roles(&self, _roles: &DatabaseRoles) -> Result<()> {
        Ok(())
    }

    /// Refuses a tenant that is about to be registered, if it could not be loaded where its record says.
    fn admit(&self, _tenant: &Tenant) -> Result<()> {
        Ok(())
    }

    /// The limit of the warehouse that the tenant is on, if it has one.
    fn capacity(&self, _tenant: &Tenant) -> Result<Option<Capacity>> {
        Ok(None)
    }

    /// Starts `steps` as one transaction in the tenant's database.
    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String>;

    /// Runs one query, which a person may have written, and waits for its end. It is not allowed to change anything.
    /// `visit` gets one row at a time, and the result is `None` if the tenant has no database.
    fn query(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>>;

    /// Runs a query of the load plan's own, whose result is small, and returns its rows.
    fn query_rows(&self, tenant: &Tenant, query: &str) -> Result<Option<Rows>> {
        collect_rows(|visit| self.query(tenant, query, visit))
    }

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
}

/// Is given the summary with each row, so that it has that even if it stops the query early.
pub type RowVisitor<'a> = dyn FnMut(&QuerySummary, Vec<Value>) -> Result<()> + 'a;

/// What is known of a query besides its rows.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct QuerySummary {
    pub columns: Vec<String>,
    /// Each of these is a sentence that says why the answer may differ from an exact one.
    pub caveats: Vec<String>,
}

/// Gathers the rows that `run` gives to its visitor.
pub fn collect_rows(
    run: impl FnOnce(&mut RowVisitor) -> Result<Option<QuerySummary>>,
) -> Result<Option<Rows>> {
    let mut values = Vec::new();
    let summary = run(&mut |_, row| {
        values.push(row);
        Ok(())
    })?;
    Ok(summary.map(|summary| Rows { columns: summary.columns, values }))
}

/// Blocks until the ticket's work has ended, which suits commands that a person runs. Returns `None` if the
/// tenant has no database yet.
pub fn await_rows(warehouse: &(impl Warehouse + ?Sized), ticket: &str) -> Result<Option<Rows>> {
    loop {
        match warehouse.poll(ticket)? {
            Progress::Running => std::thread::sleep(POLL_INTERVAL),
            Progress::Finished(rows) => return Ok(Some(rows)),
            Progress::Failed(failure) => return failure.into_answer(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fraction_of_a_second_has_three_digits_or_six() {
        let cases = [
            ("10:00:00", "10:00:00"),
            ("10:00:00.000000", "10:00:00"),
            ("10:00:00.25", "10:00:00.250"),
            ("10:00:00.250000", "10:00:00.250"),
            ("2026-01-02T10:00:00.0015Z", "2026-01-02T10:00:00.001500Z"),
            ("2026-01-02T10:00:00.000001Z", "2026-01-02T10:00:00.000001Z"),
        ];
        for (given, standard) in cases {
            assert_eq!(with_standard_fraction(given), standard);
        }
    }
}
