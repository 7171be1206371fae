//! A home's warehouse. Each tenant's database is a SQLite file, or is on a PostgreSQL server. Both run the same load plan
//! as Redshift.
//!
//! The port is made for work that is submitted and then polled. Here the work is done during the submission, and the
//! ticket only fetches its result.

mod bucket_files;
mod large_load;
mod postgres;
mod sqlite;
mod tickets;

use std::path::PathBuf;

use fleet_etl::sql::Dialect;
use fleet_etl::{DatabaseRoles, Etl, Progress, QuerySummary, RowVisitor, Rows, Step, Warehouse};
use fleet_store::Result;
use fleet_store::records::{HomeRoles, Tenant};

pub use self::postgres::PostgresWarehouse;
pub use sqlite::{SqliteWarehouse, query_all_tenants};

/// Passes each tenant's work to the warehouse that the tenant is on.
pub struct HomeWarehouse {
    sqlite: SqliteWarehouse,
    postgres: PostgresWarehouse,
    /// This has no warehouse. It reads the registry, and the contracts that a migration needs.
    etl: Etl,
}

impl HomeWarehouse {
    /// `folder` is for the SQLite files.
    pub fn new(folder: PathBuf, etl: Etl) -> Self {
        let objects = &etl.services.objects;
        let sqlite = SqliteWarehouse::new(folder, objects.clone());
        let postgres = PostgresWarehouse::from_environment(objects.clone());
        Self { sqlite, postgres, etl }
    }

    fn of(&self, tenant: &Tenant) -> &dyn Warehouse {
        if tenant.is_on_postgres() { &self.postgres } else { &self.sqlite }
    }

    /// Does as `of`, once the tenant's database has the present format.
    fn migrated(&self, tenant: &Tenant) -> Result<&dyn Warehouse> {
        if !tenant.is_on_postgres() {
            self.sqlite.migrate(tenant, &self.etl)?;
        }
        Ok(self.of(tenant))
    }
}

impl Warehouse for HomeWarehouse {
    fn dialect(&self, tenant: &Tenant) -> Dialect {
        self.of(tenant).dialect(tenant)
    }

    fn roles(&self) -> Result<DatabaseRoles> {
        let HomeRoles { readers, operators, .. } = HomeRoles::read(&self.etl.services.registry)?;
        Ok(DatabaseRoles { readers, operators })
    }

    fn check_roles(&self, roles: &DatabaseRoles) -> Result<()> {
        self.postgres.check_roles(roles)
    }

    fn admit(&self, tenant: &Tenant) -> Result<()> {
        self.of(tenant).admit(tenant)
    }

    fn submit(&self, tenant: &Tenant, steps: &[Step]) -> Result<String> {
        self.migrated(tenant)?.submit(tenant, steps)
    }

    fn query(&self, tenant: &Tenant, query: &str, visit: &mut RowVisitor) -> Result<Option<QuerySummary>> {
        self.migrated(tenant)?.query(tenant, query, visit)
    }

    fn query_rows(&self, tenant: &Tenant, query: &str) -> Result<Option<Rows>> {
        self.migrated(tenant)?.query_rows(tenant, query)
    }

    fn submit_create_database(&self, tenant: &Tenant) -> Result<String> {
        self.of(tenant).submit_create_database(tenant)
    }

    fn poll(&self, ticket: &str) -> Result<Progress> {
        if ticket.starts_with(postgres::TICKET_PREFIX) {
            self.postgres.poll(ticket)
        } else {
            self.sqlite.poll(ticket)
        }
    }

    fn remove(&self, tenant: &Tenant) -> Result<()> {
        self.of(tenant).remove(tenant)
    }

    fn discard_if_damaged(&self, tenant: &Tenant) -> Result<()> {
        self.of(tenant).discard_if_damaged(tenant)
    }
}
