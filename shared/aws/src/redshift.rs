//! Redshift as the warehouse, through the Data API. A ticket is a statement's id.

use std::str::FromStr;
use std::time::Duration;

use aws_sdk_redshiftdata::Client;
use aws_sdk_redshiftdata::error::{ProvideErrorMetadata, SdkError};
use aws_sdk_redshiftdata::types::{Field, StatusString};
use fleet_etl::sql::{Dialect, database_name, quote};
use fleet_etl::{ExportTable, Failure, Progress, Rows, Step, Warehouse};
use fleet_store::records::Tenant;
use fleet_store::{Error, Objects, Result};
use serde_json::{Value, json};

use crate::Bucket;
use crate::glue::Catalog;
use crate::sdk::{CONFIG, block_on, failed};

/// Tickets for what the Data API refuses at once, where other failures show only when polled.
const NO_DATABASE: &str = "no-database";
const BUSY: &str = "busy";
/// A short statement ends within these pauses, which cost less than a turn of the state machine.
const PAUSES_MS: [u64; 4] = [20, 60, 150, 300];

#[derive(Debug, Clone, PartialEq)]
pub enum Address {
    Workgroup(String),
    Cluster(String),
}

impl FromStr for Address {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once('/').filter(|(_, name)| !name.is_empty()) {
            Some(("workgroup", name)) => Ok(Self::Workgroup(name.into())),
            Some(("cluster", id)) => Ok(Self::Cluster(id.into())),
            _ => Err(Error::Invalid(format!(
                "{text} is not a warehouse (expected workgroup/NAME or cluster/ID)"
            ))),
        }
    }
}

pub struct Redshift {
    pub client: Client,
    pub address: Address,
    /// The database to be connected to while a tenant's is created.
    pub database: String,
    pub role: String,
    pub secret: Option<String>,
    pub bucket: Bucket,
    pub catalog: Catalog,
}

pub fn client() -> Client {
    Client::new(&CONFIG)
}

fn classify(cause: &str) -> Failure {
    let lower = cause.to_lowercase();
    let is_passing = [
        "1023",
        "1018",
        "serializable isolation",
        "deadlock",
        "concurrent transaction",
        "connection",
        "is not available",
    ];
    match () {
        _ if lower.contains("database \"fleet_") && lower.contains("does not exist") => Failure::NoDatabase,
        _ if is_passing.iter().any(|sign| lower.lines().next().is_some_and(|line| line.contains(sign))) => {
            Failure::Passing(cause.into())
        }
        _ => Failure::Statement(cause.into()),
    }
}

fn ticket<E: ProvideErrorMetadata + std::error::Error + 'static>(
    submitted: std::result::Result<Option<String>, SdkError<E>>,
) -> Result<String> {
    match submitted {
        Ok(id) => Ok(id.unwrap_or_default()),
        Err(error) if error.code().is_some_and(|code| code.starts_with("Active")) => Ok(BUSY.into()),
        Err(error) if classify(error.message().unwrap_or_default()) == Failure::NoDatabase => {
            Ok(NO_DATABASE.into())
        }
        Err(error) => Err(failed("submitting to Redshift", error)),
    }
}

/// Sends a request to the tenant's warehouse. The two kinds of request share no trait.
macro_rules! submit {
    ($redshift:expr, $tenant:expr, $request:expr) => {{
        let own = $tenant.warehouse.as_deref().map(Address::from_str).transpose()?;
        // The stack's secret opens only the stack's warehouse.
        let secret =
            $redshift.secret.clone().filter(|_| own.as_ref().is_none_or(|own| *own == $redshift.address));
        let request = match own.as_ref().unwrap_or(&$redshift.address) {
            Address::Workgroup(name) => $request.workgroup_name(name),
            Address::Cluster(id) => $request.cluster_identifier(id),
        };
        ticket(block_on(request.set_secret_arn(secret).send()).map(|output| output.id))
    }};
}

/// A second statement could end the read-only transaction, so a `;` counts unless it is plainly within text.
fn is_one_query(query: &str) -> bool {
    let query = query.trim_end_matches(|c: char| c == ';' || c.is_whitespace());
    let is_plain = !["\\", "$", "\"", "--", "/*"].iter().any(|mark| query.contains(mark));
    let has_separator = if is_plain {
        query.split('\'').step_by(2).any(|code| code.contains(';'))
    } else {
        query.contains(';')
    };
    let code = query
        .lines()
        .map(str::trim)
        .find(|line| !line.is_empty() && !line.starts_with("--"))
        .unwrap_or_default();
    let first = code
        .trim_start_matches(['(', ' '])
        .split(|c: char| !c.is_ascii_alphabetic())
        .next()
        .unwrap_or_default();
    !has_separator && ["select", "with"].contains(&first.to_lowercase().as_str())
}

fn value(field: Field, type_name: Option<&str>) -> Value {
    match field {
        Field::StringValue(text) if type_name == Some("timestamp") => {
            json!(format!("{}Z", text.replacen(' ', "T", 1)))
        }
        Field::StringValue(text) => json!(text),
        Field::LongValue(number) => json!(number),
        Field::DoubleValue(number) => json!(number),
        Field::BooleanValue(flag) => json!(flag),
        _ => Value::Null,
    }
}

impl Redshift {
    fn batch(&self, tenant: &Tenant, statements: Vec<String>) -> Result<String> {
        let request = self.client.batch_execute_statement().database(database_name(&tenant.tenant_id));
        submit!(self, tenant, request.set_sqls(Some(statements)))
    }

    fn rows(&self, id: &str) -> Result<Rows> {
        let (mut rows, mut columns, mut token) = (Rows::default(), Vec::new(), None);
        loop {
            let page = block_on(self.client.get_statement_result().id(id).set_next_token(token).send());
            let page = page.map_err(|error| failed("reading a result from Redshift", error))?;
            columns = page.column_metadata.filter(|_| columns.is_empty()).unwrap_or(columns);
            for record in page.records {
                rows.values.push(
                    record
                        .into_iter()
                        .zip(&columns)
                        .map(|(field, column)| value(field, column.type_name()))
                        .collect(),
                );
            }
            token = page.next_token.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok(Rows {
                    columns: columns.into_iter().map(|column| column.name.unwrap_or_default()).collect(),
                    ..rows
                });
            }
        }
    }

    fn describe(&self, id: &str) -> Result<Progress> {
        let statement = block_on(self.client.describe_statement().id(id).send());
        let statement = statement.map_err(|error| failed("asking Redshift about a statement", error))?;
        Ok(match statement.status() {
            Some(StatusString::Finished) => match statement.sub_statements().last() {
                Some(last) if last.has_result_set == Some(true) => Progress::Finished(self.rows(&last.id)?),
                _ => Progress::Finished(Rows::default()),
            },
            Some(StatusString::Failed) => Progress::Failed(classify(statement.error().unwrap_or_default())),
            Some(StatusString::Aborted) => {
                Progress::Failed(Failure::Passing("the statement was cancelled".into()))
            }
            _ => Progress::Running,
        })
    }
}

impl Warehouse for Redshift {
    fn dialect(&self) -> Dialect {
        Dialect::Redshift
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        self.batch(
            tenant,
            steps.iter().map(|step| step.for_redshift(&self.role, |key| self.bucket.url(key))).collect(),
        )
    }

    fn submit_query(&self, tenant: &Tenant, query: &str) -> Result<String> {
        if !is_one_query(query) {
            return Err(Error::Invalid(
                "Only one query, which starts with SELECT or WITH, can be run.".into(),
            ));
        }
        self.batch(tenant, vec!["BEGIN READ ONLY".into(), query.into()])
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        let sql = format!("CREATE DATABASE {}", quote(&database_name(&tenant.tenant_id)));
        submit!(self, tenant, self.client.execute_statement().database(&self.database).sql(sql))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        let sql = format!("DROP DATABASE {} FORCE", quote(&database_name(&tenant.tenant_id)));
        let ticket =
            submit!(self, tenant, self.client.execute_statement().database(&self.database).sql(sql))?;
        fleet_etl::await_rows(self, &ticket)?;
        self.catalog.remove(&tenant.tenant_id)
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        match ticket {
            NO_DATABASE => return Ok(Progress::Failed(Failure::NoDatabase)),
            BUSY => return Ok(Progress::Failed(Failure::Busy)),
            _ => {}
        }
        for pause in PAUSES_MS {
            std::thread::sleep(Duration::from_millis(pause));
            match self.describe(ticket)? {
                Progress::Running => {}
                ended => return Ok(ended),
            }
        }
        Ok(Progress::Running)
    }

    fn describe_exports(&self, tenant: &Tenant, table: &ExportTable) -> Result<()> {
        self.catalog.describe(&tenant.tenant_id, table, &self.bucket.url(&table.folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_single_query_is_let_through() {
        for query in
            ["select 1;", "-- totals\nWITH a AS (SELECT ';') SELECT * FROM a", "(SELECT 1)", "SELECT 'a;b'"]
        {
            assert_eq!(is_one_query(query), !query.starts_with("--"), "{query}");
        }
        for query in [
            "COMMIT; DELETE FROM t",
            "SELECT 1; DELETE FROM t",
            r"SELECT '\''; DELETE FROM t --'",
            "UNLOAD ('x') TO 'y'",
        ] {
            assert!(!is_one_query(query), "{query}");
        }
    }
}
