//! `fleet sql` queries a tenant's warehouse, or the serving views of all tenants.

use std::io;

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::TenantId;
use fleet_service::Error;
use fleet_service::warehouse::{self, QuerySummary};
use serde_json::Value;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::print::rows::RowPrinter;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  fleet sql --tenant acme-north 'SELECT customer, sum(amount) FROM curated.orders GROUP BY 1'
  fleet sql --tenant acme-north --csv 'SELECT * FROM curated.orders'
  fleet sql --all-tenants 'SELECT tenant_id, count(*) FROM serving.staff GROUP BY 1'")]
pub struct Sql {
    #[arg(long, required_unless_present = "all_tenants")]
    tenant: Option<TenantId>,
    /// Query serving.MODEL over all tenants, with company_id and tenant_id, in SQLite's dialect
    #[arg(long, conflicts_with = "tenant")]
    all_tenants: bool,
    /// Print the result as CSV, with a header
    #[arg(long)]
    csv: bool,
    /// Put no apostrophe before text that a spreadsheet would run as a formula
    #[arg(long, requires = "csv")]
    verbatim: bool,
    /// One query, which may only read
    query: String,
}

impl Sql {
    pub fn run(self, global: &Global) -> Result<Exit> {
        ensure!(!(self.csv && global.json), "Give --csv or --json, not both.");
        let backend = Backend::open(global)?;
        let mut printer = match (self.csv, global.json) {
            (true, _) => RowPrinter::csv(self.verbatim),
            (_, true) => RowPrinter::json(),
            _ => RowPrinter::table(),
        };

        let mut stopped_early: Option<QuerySummary> = None;
        let mut print = |summary: &QuerySummary, row: Vec<Value>| {
            printer.row(&summary.columns, row).map_err(|error| {
                stopped_early = reader_has_gone(&error).then(|| summary.clone());
                Error::from(error)
            })
        };
        let result = match &self.tenant {
            Some(tenant) => warehouse::stream(backend.fleet(), tenant, &self.query, &mut print),
            None => fleet_local::query_all_tenants(backend.fleet(), &self.query, &mut print),
        };

        let summary = stopped_early.map_or(result, Ok)?;
        if let Err(error) = printer.finish(&summary.columns)
            && !reader_has_gone(&error)
        {
            return Err(error.into());
        }
        for caveat in &summary.caveats {
            terminal::warn(&format!("warning: {caveat}"));
        }
        Ok(Exit::Done)
    }
}

/// This is no fault. It happens after `| head`, for example.
fn reader_has_gone(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
