//! Reads a table of tenants, and names every fault in it before any is registered.

use std::path::Path;

use anyhow::{Result, ensure};
use fleet_model::names::{comparable, listed, quoted};
use fleet_model::{CompanyId, TenantId};
use fleet_tabular::Row;
use fleet_tabular::read::Source;

use crate::files::{LocalFile, Reading};

pub struct Entry {
    pub company: CompanyId,
    pub tenant: TenantId,
    pub warehouse: Option<String>,
    pub email: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let (file, mut entries, mut faults) = (LocalFile::open(path)?, Vec::new(), Vec::new());
    let parsing = Reading::default().parsing(&file, None)?;
    fleet_tabular::read::read(Source { input: &file, parsing: &parsing, contract: None }, |batch| {
        for row in batch.rows() {
            match entry(row, batch.names()) {
                Ok(entry)
                    if entries.iter().any(|other: &Entry| {
                        other.tenant == entry.tenant && other.company != entry.company
                    }) =>
                {
                    faults.push(format!(
                        "{}: tenant {} is listed under two companies",
                        row.place, entry.tenant
                    ));
                }
                Ok(entry) => entries.push(entry),
                Err(fault) => faults.push(format!("{}: {fault}", row.place)),
            }
        }
        Ok(())
    })?;
    ensure!(faults.is_empty(), "No tenant was added.\n  - {}", listed(faults.clone(), 10, "\n  - "));
    ensure!(!entries.is_empty(), "{} has no rows below its header.", path.display());
    Ok(entries)
}

fn entry(row: Row, names: &[String]) -> Result<Entry> {
    ensure!(row.fault.is_none(), "{}", row.fault.unwrap_or_default());
    let (mut company, mut tenant, mut warehouse, mut email) = ("", "", None, None);
    for (column, _, text) in row.cells() {
        match comparable(&names[column]).replace(' ', "_").as_str() {
            "company_id" | "company" => company = text.trim(),
            "tenant_id" | "tenant" => tenant = text.trim(),
            "warehouse" => warehouse = Some(text.trim().to_owned()),
            "email" => email = Some(text.trim().to_owned()),
            _ => anyhow::bail!("{} is not company_id, tenant_id, warehouse or email", quoted(&names[column])),
        }
    }
    warehouse.as_deref().map(str::parse::<fleet_aws::Address>).transpose()?;
    ensure!(
        email.as_deref().is_none_or(fleet_pipeline::is_email),
        "the email is not an address like data@example.com"
    );
    Ok(Entry { company: company.parse()?, tenant: tenant.parse()?, warehouse, email })
}
