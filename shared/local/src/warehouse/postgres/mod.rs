//! The warehouse that keeps a database for each tenant on one PostgreSQL server.
//!
//! A submission is one transaction. If its connection is lost, the transaction has either been committed or is rolled
//! back, and the load learns which from the ledger.

mod copy;
mod error;
mod rows;
mod server;
mod short_cuts;
mod tls;

use std::sync::Arc;

use fleet_etl::sql::{Dialect, database_name, quote, shorten_postgres_names};
use fleet_etl::{DatabaseRoles, Progress, QuerySummary, RowVisitor, Rows, Step, Warehouse};
use fleet_store::records::Tenant;
use fleet_store::{Error, Objects, Result};
use postgres::Client;
use postgres::error::SqlState;

use super::bucket_files::{open_load_file, write_export};
use super::large_load::LargeLoad;
use super::tickets::Tickets;
use error::{StepError, StepResult};
use server::{Patience, Server};

pub(super) const TICKET_PREFIX: &str = "postgres-";
const URL_VARIABLE: &str = "FLEET_POSTGRES_URL";
/// `DROP DATABASE … WITH (FORCE)` came with this version.
const OLDEST_VERSION: i32 = 13;

/// Values and literals are spelled in one way, whatever the server's defaults are.
const SPELLING: &str = "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 1; \
                        SET LOCAL standard_conforming_strings = on";
/// Each statement after the ledger's lock must see what the lock's last holder wrote, which needs READ COMMITTED.
///
/// A load that waits for an analyst's query holds up all later queries. So it soon gives way, and is tried again. A view's
/// function may name a table that a rebuild has dropped for the time being. The planner has no statistics of a new batch,
/// and a join to a materialized table would be quadratic where it guesses too few rows.
const BEGIN_LOAD: &str = "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = '3s'; \
                          SET LOCAL check_function_bodies = off; SET LOCAL client_min_messages = warning; \
                          SET LOCAL jit = off; SET LOCAL work_mem = '32MB'; SET LOCAL random_page_cost = 1.1; \
                          SET LOCAL enable_material = off";
const BEGIN_QUERY: &str =
    "BEGIN READ ONLY; SET LOCAL search_path = curated, public; SET LOCAL cursor_tuple_fraction = 1";

pub struct PostgresWarehouse {
    /// A home that has no tenant on PostgreSQL needs no server, so a bad address is reported only when it is used.
    server: Result<Server>,
    objects: Arc<dyn Objects>,
    tickets: Tickets,
}

impl PostgresWarehouse {
    pub fn from_environment(objects: Arc<dyn Objects>) -> Self {
        let url = &std::env::var(URL_VARIABLE).unwrap_or_default();
        // This is an outage, so that uploads wait for a process that has the right address.
        let server = Server::at(url).map_err(|problem| Error::Outage(format!("{URL_VARIABLE} {problem}.")));
        Self { server, objects, tickets: Tickets::new(TICKET_PREFIX) }
    }

    fn server(&self) -> Result<&Server> {
        self.server.as_ref().map_err(Clone::clone)
    }

    fn ticket_for(&self, result: StepResult<Rows>) -> Result<String> {
        let progress = match result {
            Ok(rows) => Progress::Finished(rows),
            Err(StepError::Failed(failure)) => Progress::Failed(failure),
            Err(StepError::Fleet(error)) => return Err(error),
        };
        Ok(self.tickets.issue(progress))
    }

    /// After a failure the connection is closed, which rolls the transaction back.
    fn transact(&self, tenant: &Tenant, steps: &[Step]) -> StepResult<Rows> {
        let database = database_name(&tenant.tenant_id);
        let server = self.server()?;
        let large_load = LargeLoad::in_steps(&*self.objects, steps)?;
        let mut client = server.begin(&database, &format!("{BEGIN_LOAD}; {SPELLING}"))?;

        let mut rows = Rows::default();
        for (index, step) in steps.iter().enumerate() {
            // Analysts cannot query staging, which is where a copy goes.
            let may_lock =
                |load: &LargeLoad| load.may_make_queries_wait() || matches!(step, Step::Copy { .. });
            let index_creations = match large_load.filter(may_lock).zip(step.filled_table()) {
                Some((load, table)) => short_cuts::drop_indexes(&mut client, load, &shortened(table))?,
                None => Vec::new(),
            };
            match step {
                Step::Sql(sql) if index + 1 == steps.len() => {
                    rows = rows::run_statement(&mut client, &shortened(sql))?
                }
                step => self.run_step(&mut client, step)?,
            }
            for creation in index_creations {
                client.batch_execute(&creation)?;
            }
        }
        client.batch_execute("COMMIT")?;
        server.keep(database, client);
        Ok(rows)
    }

    fn run_step(&self, client: &mut Client, step: &Step) -> StepResult<()> {
        let objects = &*self.objects;
        match step {
            Step::Sql(sql) => Ok(client.batch_execute(&shortened(sql))?),
            Step::Copy { table, parquet, .. } => {
                copy::copy(client, &shortened(table), open_load_file(objects, parquet)?)
            }
            Step::Unload { query, fields, folder, same_rows } => {
                write_export(objects, fields, folder, same_rows.as_ref(), |visit| {
                    rows::stream(client, query, visit).map(drop)
                })
            }
        }
    }

    fn read(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> StepResult<QuerySummary> {
        let mut client = self.server()?.connect(Some(&database_name(&tenant.tenant_id)), Patience::None)?;
        client.batch_execute(&format!("{BEGIN_QUERY}; {SPELLING}"))?;
        rows::stream(&mut client, query, visit)
    }

    fn create_database(&self, tenant: &Tenant) -> StepResult<Rows> {
        let name = quote(&database_name(&tenant.tenant_id));
        let mut client = self.server()?.connect(None, Patience::OutlastRestart)?;
        match client.batch_execute(&format!("CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")) {
            Err(error) if error.code() != Some(&SqlState::DUPLICATE_DATABASE) => Err(error.into()),
            _ => Ok(Rows::default()),
        }
    }

    /// Runs something for a person, from outside any tenant's database.
    fn administer<T>(
        &self,
        run: impl FnOnce(&mut Client) -> std::result::Result<T, postgres::Error>,
    ) -> Result<T> {
        let client = self.server()?.connect(None, Patience::None);
        let answer = client.and_then(|mut client| Ok(run(&mut client)?));
        error::answer(answer)?
            .ok_or_else(|| Error::Invalid(format!("The database in {URL_VARIABLE} does not exist.")))
    }
}

/// Ends the connections that Fleet's user may end. Returns the users whose connections keep the database from going.
fn drop_database(client: &mut Client, database: &str) -> std::result::Result<Vec<String>, postgres::Error> {
    let drop = format!("DROP DATABASE IF EXISTS {}", quote(database));
    match client.batch_execute(&format!("{drop} WITH (FORCE)")) {
        Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => {}
        other => return other.map(|()| Vec::new()),
    }

    // FORCE is refused even for the server's own vacuum, which a plain DROP ends.
    let connections = "FROM pg_stat_activity WHERE CAST(datname AS TEXT) = $1";
    client.execute(
        &format!("SELECT pg_terminate_backend(pid) {connections} AND usename = current_user"),
        &[&database],
    )?;
    let Err(error) = client.batch_execute(&drop) else { return Ok(Vec::new()) };
    let query = format!("SELECT DISTINCT CAST(usename AS TEXT) {connections} AND usename IS NOT NULL");
    let users = client.query(&query, &[&database])?;
    if users.is_empty() || error.code() != Some(&SqlState::OBJECT_IN_USE) {
        return Err(error);
    }
    users.iter().map(|row| row.try_get(0)).collect()
}

fn shortened(sql: &str) -> String {
    shorten_postgres_names(sql, |_, _| ())
}

impl Warehouse for PostgresWarehouse {
    fn dialect(&self, _tenant: &Tenant) -> Dialect {
        Dialect::Postgres
    }

    fn check_roles(&self, roles: &DatabaseRoles) -> Result<()> {
        for role in roles.readers.iter().chain(&roles.operators) {
            let query = "SELECT 1 FROM pg_roles WHERE CAST(rolname AS TEXT) = $1";
            if self.administer(|client| client.query_opt(query, &[role]))?.is_none() {
                return Err(Error::Invalid(format!(
                    "PostgreSQL has no role {}. Create it first.",
                    quote(role)
                )));
            }
        }
        Ok(())
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        let database = database_name(&tenant.tenant_id);
        let query = "SELECT CAST(current_setting('server_version_num') AS INTEGER) / 10000, \
                     rolsuper OR rolcreatedb OR EXISTS (SELECT 1 FROM pg_database WHERE CAST(datname AS TEXT) = $1) \
                     FROM pg_roles WHERE rolname = current_user";
        let (version, can_have_database): (i32, bool) = self.administer(|client| {
            let row = client.query_one(query, &[&database])?;
            Ok((row.try_get(0)?, row.try_get(1)?))
        })?;
        if version < OLDEST_VERSION {
            return Err(Error::Invalid(format!(
                "The server is PostgreSQL {version}, and Fleet needs {OLDEST_VERSION} or later."
            )));
        }
        if !can_have_database {
            return Err(Error::Invalid(format!(
                "The user in {URL_VARIABLE} may not create databases. Give it CREATEDB, or create {database} with that \
                 user as its owner."
            )));
        }
        Ok(())
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        self.ticket_for(self.transact(tenant, steps))
    }

    fn query(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>> {
        error::answer(self.read(tenant, query, visit))
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        self.ticket_for(self.create_database(tenant))
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        Ok(self.tickets.redeem(ticket))
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        let database = database_name(&tenant.tenant_id);
        let users = self.administer(|client| drop_database(client, &database))?;
        if users.is_empty() {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "The database {database} cannot be dropped while {} is connected to it. Purge again once those connections \
             are closed, or grant pg_signal_backend to Fleet's user.",
            users.join(", ")
        )))
    }
}
