//! Runs the warehouse's statements on Redshift, through the Data API.
//!
//! A ticket is the id that the Data API gives a statement. The API refuses some submissions at once, while
//! the port reports failures only when a ticket is polled, so each such refusal has a fixed ticket of its
//! own.

mod failure;
mod results;
mod single_query;

use std::time::Duration;

use aws_sdk_redshiftdata::Client;
use aws_sdk_redshiftdata::error::{ProvideErrorMetadata, SdkError};
use fleet_etl::sql::{Dialect, database_name, quote};
use fleet_etl::{ExportTable, Failure, Progress, Step, Warehouse, WarehouseAddress};
use fleet_store::records::Tenant;
use fleet_store::{Error, Objects, Result};

use crate::errors::request_error;
use crate::glue::Catalog;
use crate::s3::Bucket;
use crate::sdk::block_on;

const NO_DATABASE_TICKET: &str = "no-database";
const BUSY_TICKET: &str = "busy";
/// A short statement ends within these pauses, which cost less than another round of the state machine.
const POLL_PAUSES_MS: [u64; 4] = [20, 60, 150, 300];

pub struct Redshift {
    pub client: Client,
    /// The stack's warehouse, which holds every tenant that names no warehouse of its own.
    pub default_address: WarehouseAddress,
    /// The database to connect to while a tenant's database is created or dropped.
    pub admin_database: String,
    /// The role with which Redshift reads and writes the bucket.
    pub role_arn: String,
    pub secret_arn: Option<String>,
    pub bucket: Bucket,
    pub catalog: Catalog,
}

/// The fields of a request that say where it goes. Exactly one of the workgroup and the cluster is set.
struct Target {
    workgroup: Option<String>,
    cluster: Option<String>,
    secret_arn: Option<String>,
}

impl Redshift {
    fn target_for(&self, tenant: &Tenant) -> Result<Target> {
        let address: WarehouseAddress = match &tenant.warehouse {
            Some(text) => text.parse()?,
            None => self.default_address.clone(),
        };
        // The stack's secret opens only the stack's own warehouse.
        let secret_arn = if address == self.default_address { self.secret_arn.clone() } else { None };

        Ok(match address {
            WarehouseAddress::Workgroup(name) => Target { workgroup: Some(name), cluster: None, secret_arn },
            WarehouseAddress::Cluster(id) => Target { workgroup: None, cluster: Some(id), secret_arn },
        })
    }

    /// Submits the statements as one transaction in the tenant's database.
    fn submit_transaction(&self, tenant: &Tenant, statements: Vec<String>) -> Result<String> {
        let target = self.target_for(tenant)?;
        let request = self
            .client
            .batch_execute_statement()
            .set_workgroup_name(target.workgroup)
            .set_cluster_identifier(target.cluster)
            .set_secret_arn(target.secret_arn)
            .database(database_name(&tenant.tenant_id))
            .set_sqls(Some(statements));
        match block_on(request.send()) {
            Ok(response) => Ok(response.id.unwrap_or_default()),
            Err(error) => ticket_for_refusal(error),
        }
    }

    /// Submits one statement to the tenant's warehouse, from outside the tenant's database.
    fn submit_admin_statement(&self, tenant: &Tenant, sql: String) -> Result<String> {
        let target = self.target_for(tenant)?;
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
    if failure::classify_message(error.message().unwrap_or_default()) == Failure::NoDatabase {
        return Ok(NO_DATABASE_TICKET.into());
    }
    Err(request_error("submitting to Redshift", error))
}

impl Warehouse for Redshift {
    fn dialect(&self) -> Dialect {
        Dialect::Redshift
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        let mut statements = Vec::new();
        for step in steps {
            statements.push(step.for_redshift(&self.role_arn, |key| self.bucket.url(key)));
        }
        self.submit_transaction(tenant, statements)
    }

    fn submit_query(&self, tenant: &Tenant, query: &str) -> Result<String> {
        if !single_query::is_single_query(query) {
            return Err(Error::Invalid(
                "Only one query, which starts with SELECT or WITH, can be run.".into(),
            ));
        }
        self.submit_transaction(tenant, vec!["BEGIN READ ONLY".into(), query.into()])
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        let sql = format!("CREATE DATABASE {}", quote(&database_name(&tenant.tenant_id)));
        self.submit_admin_statement(tenant, sql)
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        let sql = format!("DROP DATABASE {} FORCE", quote(&database_name(&tenant.tenant_id)));
        let ticket = self.submit_admin_statement(tenant, sql)?;
        fleet_etl::await_rows(self, &ticket)?;
        self.catalog.remove_database(&tenant.tenant_id)
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        if ticket == NO_DATABASE_TICKET {
            return Ok(Progress::Failed(Failure::NoDatabase));
        }
        if ticket == BUSY_TICKET {
            return Ok(Progress::Failed(Failure::Busy));
        }

        for pause in POLL_PAUSES_MS {
            std::thread::sleep(Duration::from_millis(pause));
            let progress = results::fetch_progress(&self.client, ticket)?;
            if progress != Progress::Running {
                return Ok(progress);
            }
        }
        Ok(Progress::Running)
    }

    fn describe_exports(&self, tenant: &Tenant, table: &ExportTable) -> Result<()> {
        let location = self.bucket.url(&table.folder);
        self.catalog.describe_exports(&tenant.tenant_id, table, &location)
    }
}
