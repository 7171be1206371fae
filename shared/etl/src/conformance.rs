//! The behaviour that an adapter of the [`Warehouse`] port must have. The tests of SQLite and PostgreSQL call [`warehouse`].

use std::thread;

use fleet_model::contract::{DataType, Field};
use fleet_store::records::Tenant;
use fleet_store::{Error, Result};
use serde_json::{Value, json};

use crate::sql::Sql;
use crate::sql::transactions::setup_transaction;
use crate::step::sql_steps;
use crate::{Rows, Warehouse, await_rows};

const RACERS: usize = 4;

/// The tenant must have no database yet, and has none afterwards. A breach of the port's terms is a panic.
pub fn warehouse(warehouse: &dyn Warehouse, tenant_id: &str) -> Result<()> {
    let invalid = |_| Error::Invalid(format!("{tenant_id} is not an id"));
    let tenant = &Tenant {
        tenant_id: tenant_id.parse().map_err(invalid)?,
        company_id: tenant_id.parse().map_err(invalid)?,
        warehouse: None,
        suspended: false,
        audit: Vec::new(),
    };
    let suite =
        Suite { warehouse, tenant, sql: Sql { dialect: warehouse.dialect(tenant), entity: "things" } };
    assert_eq!(suite.run(&["SELECT 1".into()])?, None, "a database must not appear by itself");
    assert_eq!(warehouse.query_rows(tenant, "SELECT 1")?, None);
    await_rows(warehouse, &warehouse.submit_create_database(tenant)?)?;

    let fields = [("name", DataType::String), ("count", DataType::Integer)];
    let fields = fields.map(|(name, data_type)| Field { name: name.into(), data_type, required: false });
    suite.run(&setup_transaction(suite.sql))?;
    suite.run(&[format!(
        "CREATE TABLE {} ({})",
        suite.sql.curated(),
        suite.sql.dialect.definitions(&fields)
    )])?;

    suite.a_transaction_gives_the_rows_of_its_last_statement()?;
    suite.a_failed_transaction_changes_nothing()?;
    suite.only_one_of_racing_guarded_transactions_commits()?;
    suite.a_query_cannot_write()?;
    suite.a_visitor_can_stop_a_query();

    warehouse.remove(tenant)?;
    assert_eq!(warehouse.query_rows(tenant, "SELECT 1")?, None, "a removed database must be gone");
    warehouse.remove(tenant)
}

struct Suite<'a> {
    warehouse: &'a dyn Warehouse,
    tenant: &'a Tenant,
    sql: Sql<'a>,
}

impl Suite<'_> {
    fn run(&self, statements: &[String]) -> Result<Option<Rows>> {
        await_rows(self.warehouse, &self.warehouse.submit(self.tenant, &sql_steps(statements.to_vec()))?)
    }

    fn insert(&self, name: &str) -> String {
        format!("INSERT INTO {} VALUES ({}, 1)", self.sql.curated(), self.sql.literal(name))
    }

    fn rows_named(&self, name: &str) -> String {
        format!(
            r#"SELECT "name", "count" FROM {} WHERE "name" = {}"#,
            self.sql.curated(),
            self.sql.literal(name)
        )
    }

    fn count(&self, name: &str) -> Result<usize> {
        Ok(self.warehouse.query_rows(self.tenant, &self.rows_named(name))?.unwrap_or_default().values.len())
    }

    fn a_transaction_gives_the_rows_of_its_last_statement(&self) -> Result<()> {
        let name = r#"it's "Åsa" \ $$;"#;
        let expected =
            Rows { columns: vec!["name".into(), "count".into()], values: vec![vec![json!(name), json!(1)]] };
        assert_eq!(self.run(&[self.insert(name), self.rows_named(name)])?, Some(expected));
        Ok(())
    }

    fn a_failed_transaction_changes_nothing(&self) -> Result<()> {
        let failure = self.sql.syntax().fail_if(&self.sql.ledger(), "1 = 1");
        let result = self.run(&[self.insert("undone"), failure]);
        assert!(matches!(result, Err(Error::Invalid(_))), "{result:?}");
        assert_eq!(self.count("undone")?, 0);
        Ok(())
    }

    fn only_one_of_racing_guarded_transactions_commits(&self) -> Result<()> {
        let syntax = self.sql.syntax();
        let mut statements = Vec::from_iter(syntax.lock(&self.sql.ledger()));
        statements.push(syntax.fail_if(&self.sql.ledger(), &format!("EXISTS ({})", self.rows_named("won"))));
        statements.push(self.insert("won"));

        let winners = thread::scope(|threads| {
            let racers = [(); RACERS].map(|()| threads.spawn(|| self.run(&statements).is_ok()));
            racers.into_iter().filter_map(|racer| racer.join().ok()).filter(|has_won| *has_won).count()
        });
        assert_eq!((winners, self.count("won")?), (1, 1));
        Ok(())
    }

    fn a_query_cannot_write(&self) -> Result<()> {
        let insert = self.insert("written");
        for query in [format!("SELECT 1; COMMIT; {insert}"), insert] {
            let result = self.warehouse.query(self.tenant, &query, &mut |_, _| Ok(()));
            assert!(matches!(result, Err(Error::Invalid(_))), "{query}: {result:?}");
        }
        assert_eq!(self.count("written")?, 0);
        Ok(())
    }

    fn a_visitor_can_stop_a_query(&self) {
        let mut seen: Vec<Value> = Vec::new();
        let query = format!(r#"SELECT "count" FROM {}"#, self.sql.curated());
        let result = self.warehouse.query(self.tenant, &query, &mut |_, row| {
            seen.extend(row);
            Err(Error::Fault("enough".into()))
        });
        assert!(matches!(result, Err(Error::Fault(_))), "{result:?}");
        assert_eq!(seen, [json!(1)]);
    }
}
