//! `fleet sql`.

use anyhow::{Context, Result};
use clap::Args;
use fleet_etl::{Rows, await_rows};
use fleet_model::TenantId;
use fleet_pipeline::Pipeline;
use fleet_store::records::Tenant;
use serde_json::{Map, Value};

use crate::{Exit, Global, show};

#[derive(Args)]
#[command(
    after_help = "Example:\n  fleet sql --tenant acme-north 'SELECT customer, sum(amount) FROM curated.orders GROUP BY 1'"
)]
pub struct Sql {
    #[arg(long)]
    tenant: TenantId,
    /// One query, which may only read
    query: String,
}

pub fn query(pipeline: &Pipeline, tenant: &TenantId, query: &str) -> Result<Rows> {
    let warehouse = pipeline.etl.warehouse.as_deref().context("This stack has no warehouse.")?;
    let ticket = warehouse.submit_query(&Tenant::require(&pipeline.services.registry, tenant)?, query)?;
    await_rows(warehouse, &ticket)?
        .with_context(|| format!("Nothing has been loaded for tenant {tenant} yet."))
}

/// Columns that share a name get a number, so that none is lost.
fn object(columns: &[String], values: Vec<Value>) -> Map<String, Value> {
    let mut object = Map::new();
    for (name, value) in columns.iter().zip(values) {
        let names = (1..).map(|number| if number == 1 { name.clone() } else { format!("{name}_{number}") });
        let free = names.into_iter().find(|name| !object.contains_key(name)).unwrap_or_default();
        object.insert(free, value);
    }
    object
}

impl Sql {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let Rows { columns, values } = query(global.backend()?.pipeline(), &self.tenant, &self.query)?;
        if global.json {
            return Ok(show::json(&values.into_iter().map(|row| object(&columns, row)).collect::<Vec<_>>()));
        }
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        show::table(
            &columns.iter().map(String::as_str).collect::<Vec<_>>(),
            values.iter().map(|row| row.iter().map(cell)),
        );
        say!("({})", show::count(values.len(), "row"));
        Ok(Exit::Done)
    }
}
