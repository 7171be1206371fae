//! Runs the warehouse's statements on Redshift, through the Data API.
//!
//! A ticket is the id that the Data API gives a statement. The API refuses some submissions at once, while
//! the port reports failures only when a ticket is polled, so each such refusal has a ticket that says
//! what it was.

mod failure;
mod probes;
mod results;
mod setup;
mod single_query;

use std::time::Duration;

use aws_sdk_redshiftdata::Client;
use aws_sdk_redshiftdata::error::{ProvideErrorMetadata, SdkError};
use fleet_etl::sql::{Dialect, database_name, quote};
use fleet_etl::{
    Capacity, DatabaseRoles, ExportTable, Failure, ModelPart, Progress, QuerySummary, RedshiftAccess,
    RowVisitor, Step, Warehouse, WarehouseAddress, collect_rows,
};
use fleet_model::ModelName;
use fleet_store::records::Tenant;
use fleet_store::{Error, Objects, Result};

use self::results::State;
use crate::glue::Catalog;
use crate::s3::Bucket;
use crate::sdk::block_on;

pub use setup::{Login, Members, SetupStep, database_user, setup_steps};

const NO_DATABASE_TICKET: &str = "no-database";
const BUSY_TICKET: &str = "busy";
/// The API's own message follows this. It is about the request, and quotes no cell.
const REFUSED_TICKET_PREFIX: &str = "refused at once: ";
const BEGIN_READ_ONLY: &str = "BEGIN READ ONLY";
/// Unless the settings say more, a warehouse has one database that is no tenant's: the one that it was made with.
const USUAL_OTHER_DATABASES: u32 = 1;
/// A short statement ends within these pauses, which cost less than another round of the state machine.
const POLL_PAUSES_MS: [u64; 4] = [20, 60, 150, 300];

pub struct Redshift {
    pub(crate) client: Client,
    /// The stack's warehouse, which holds every tenant that names no warehouse of its own.
    pub default_address: WarehouseAddress,
    /// The warehouses in the stack's settings, each with the number of its databases that are not tenants'.
    pub(crate) other_databases: Vec<(WarehouseAddress, u32)>,
    /// The database to connect to while a tenant's database is created or dropped.
    pub(crate) admin_database: String,
    pub(crate) access: RedshiftAccess,
    pub roles: DatabaseRoles,
    pub(crate) secret_arn: Option<String>,
    pub(crate) bucket: Bucket,
    pub(crate) catalog: Catalog,
}

/// The fields of a request that say where it goes. Exactly one of the workgroup and the cluster is set.
struct Target {
    workgroup: Option<String>,
    cluster: Option<String>,
    secret_arn: Option<String>,
}

impl Redshift {
    /// The stack's own warehouse, and then the others in its settings.
    pub fn addresses(&self) -> Vec<&WarehouseAddress> {
        let listed = self.other_databases.iter().map(|(address, _)| address);
        let others = listed.filter(|address| **address != self.default_address);
        std::iter::once(&self.default_address).chain(others).collect()
    }

    /// The stack's secret opens only the stack's own warehouse. Without a secret, Fleet logs in with IAM.
    pub fn secret_for(&self, address: &WarehouseAddress) -> Option<&str> {
        if *address == self.default_address { self.secret_arn.as_deref() } else { None }
    }

    fn address_of(&self, tenant: &Tenant) -> Result<WarehouseAddress> {
        match &tenant.warehouse {
            Some(text) => text.parse(),
            None => Ok(self.default_address.clone()),
        }
    }

    fn target_at(&self, address: &WarehouseAddress) -> Target {
        let secret_arn = self.secret_for(address).map(str::to_owned);
        match address.clone() {
            WarehouseAddress::Workgroup(name) => Target { workgroup: Some(name), cluster: None, secret_arn },
            WarehouseAddress::Cluster(id) => Target { workgroup: None, cluster: Some(id), secret_arn },
        }
    }

    /// Submits the statements as one transaction in the tenant's database.
    fn submit_for_tenant(&self, tenant: &Tenant, statements: Vec<String>) -> Result<String> {
        self.submit_transaction(&self.address_of(tenant)?, &database_name(&tenant.tenant_id), statements)
    }

    fn submit_transaction(
        &self,
        address: &WarehouseAddress,
        database: &str,
        statements: Vec<String>,
    ) -> Result<String> {
        let target = self.target_at(address);
        let request = self
            .client
            .batch_execute_statement()
            .set_workgroup_name(target.workgroup)
            .set_cluster_identifier(target.cluster)
            .set_secret_arn(target.secret_arn)
            .database(database)
            .set_sqls(Some(statements));
        match block_on(request.send()) {
            Ok(response) => Ok(response.id.unwrap_or_default()),
            Err(error) => ticket_for_refusal(error),
        }
    }

    /// Waits a little for the work to end.
    fn poll_state(&self, ticket: &str) -> Result<State> {
        if let Some(refusal) = refusal_of(ticket) {
            return Ok(State::Failed(refusal));
        }
        for pause in POLL_PAUSES_MS {
            std::thread::sleep(Duration::from_millis(pause));
            let state = results::fetch_state(&self.client, ticket)?;
            if !matches!(state, State::Running) {
                return Ok(state);
            }
        }
        Ok(State::Running)
    }

    /// Submits one statement to the tenant's warehouse, from outside the tenant's database.
    fn submit_admin_statement(&self, tenant: &Tenant, sql: String) -> Result<String> {
        let target = self.target_at(&self.address_of(tenant)?);
        let request = self
            .client
            .execute_statement()
            .set_workgroup_name(target.workgroup)
            .set_cluster_identifier(target.cluster)
            .set_secret_arn(target.secret_arn)
            .database(&self.admin_database)
            .sql(sql);
        match block_on(request.send()) {
            Ok(response) => Ok(response.id.unwrap_or_default()),
            Err(error) => ticket_for_refusal(error),
        }
    }
}

fn ticket_for_refusal<E>(error: SdkError<E>) -> Result<String>
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    // The codes for exceeded quotas, such as `ActiveStatementsExceededException`, share this prefix.
    if error.code().is_some_and(|code| code.starts_with("Active")) {
        return Ok(BUSY_TICKET.into());
    }
    let message = error.message().unwrap_or_default();
    if failure::classify_message(message) == Failure::NoDatabase {
        return Ok(NO_DATABASE_TICKET.into());
    }
    // This code covers both a statement that is too long and a workgroup that is being changed.
    if error.code() == Some("ValidationException") {
        return Ok(format!("{REFUSED_TICKET_PREFIX}{message}"));
    }
    Err(failure::data_api_error("submitting to Redshift", error))
}

fn refusal_of(ticket: &str) -> Option<Failure> {
    match ticket {
        NO_DATABASE_TICKET => Some(Failure::NoDatabase),
        BUSY_TICKET => Some(Failure::Busy),
        _ => ticket.strip_prefix(REFUSED_TICKET_PREFIX).map(failure::classify_message),
    }
}

impl Warehouse for Redshift {
    fn dialect(&self, _tenant: &Tenant) -> Dialect {
        Dialect::Redshift
    }

    fn roles(&self) -> Result<DatabaseRoles> {
        Ok(self.roles.clone())
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        if tenant.is_on_postgres() {
            return Err(Error::Invalid("PostgreSQL is for an embedded home. A stack loads Redshift.".into()));
        }
        Ok(())
    }

    fn capacity(&self, tenant: &Tenant) -> Result<Option<Capacity>> {
        let address = self.address_of(tenant)?;
        let listed = self.other_databases.iter().find(|(listed, _)| *listed == address);
        Ok(Some(Capacity {
            warehouse: address.to_string(),
            databases: address.max_databases(),
            other_databases: listed.map_or(USUAL_OTHER_DATABASES, |(_, count)| *count),
        }))
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        let mut statements = Vec::new();
        for step in steps {
            statements.push(step.for_redshift(&self.access, |key| self.bucket.url(key)));
        }
        self.submit_for_tenant(tenant, statements)
    }

    fn query(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>> {
        if !single_query::is_single_query(query) {
            return Err(Error::Invalid(
                "Only one query, which starts with SELECT or WITH, can be run.".into(),
            ));
        }
        let ticket = self.submit_for_tenant(tenant, vec![BEGIN_READ_ONLY.into(), query.into()])?;
        loop {
            match self.poll_state(&ticket)? {
                State::Running => {}
                State::Failed(failure) => return failure.into_answer(),
                State::Finished(result) => return results::visit_rows(&self.client, result, visit).map(Some),
            }
        }
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        let sql = format!("CREATE DATABASE {}", quote(&database_name(&tenant.tenant_id)));
        self.submit_admin_statement(tenant, sql)
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        let sql = format!("DROP DATABASE {} FORCE", quote(&database_name(&tenant.tenant_id)));
        let ticket = self.submit_admin_statement(tenant, sql)?;
        fleet_etl::await_rows(self, &ticket)?;
        self.catalog.remove_from_models(&tenant.tenant_id)?;
        self.catalog.remove_database(&tenant.tenant_id)
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        Ok(match self.poll_state(ticket)? {
            State::Running => Progress::Running,
            State::Failed(failure) => Progress::Failed(failure),
            State::Finished(result) => {
                let rows = collect_rows(|visit| results::visit_rows(&self.client, result, visit).map(Some))?;
                Progress::Finished(rows.unwrap_or_default())
            }
        })
    }

    fn describe_exports(&self, tenant: &Tenant, table: &ExportTable) -> Result<()> {
        let location = self.bucket.url(&table.folder);
        self.catalog.describe_exports(&tenant.tenant_id, table, &location)
    }

    fn describe_model(&self, whole: &ExportTable, part: ModelPart, exports: &ExportTable) -> Result<()> {
        self.catalog.describe_model(whole, &self.bucket.url(&whole.folder))?;
        self.catalog.put_part(&whole.entity, part, exports, &self.bucket.url(&exports.folder))
    }

    fn remove_from_model(&self, model: &ModelName, part: ModelPart) -> Result<()> {
        self.catalog.remove_part(model, part)
    }
}
