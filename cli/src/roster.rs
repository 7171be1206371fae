//! Reads a table of tenants, and names every fault in it before any is registered.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use fleet_formats::{Parallelism, Row, SourceFile};
use fleet_model::names::{comparable, listed, quoted};
use fleet_model::{CompanyId, TenantId};
use fleet_service::{contacts, tenants};

use crate::arguments::ReadingOptions;
use crate::files::LocalFile;

const MAX_FAULTS_SHOWN: usize = 10;

pub struct NewTenant {
    pub company: CompanyId,
    pub tenant: TenantId,
    pub warehouse: Option<String>,
    pub email: Option<String>,
}

pub fn read(path: &Path) -> Result<Vec<NewTenant>> {
    let file = LocalFile::open(path)?;
    let parsing = ReadingOptions::default().parsing(&file, None)?;
    let mut entries = Vec::new();
    let mut faults = Vec::new();
    fleet_formats::read(
        SourceFile { input: &file.content, parsing: &parsing, contract: None },
        Parallelism::default(),
        |chunk| {
            for row in chunk.rows() {
                match read_entry(row, chunk.names(), &entries) {
                    Ok(entry) => entries.push(entry),
                    Err(fault) => faults.push(format!("{}: {fault}", row.place)),
                }
            }
            Ok(())
        },
    )?;
    if !faults.is_empty() {
        bail!("No tenant was added.\n  - {}", listed(faults, MAX_FAULTS_SHOWN, "\n  - "));
    }
    ensure!(!entries.is_empty(), "{} has no rows below its header.", path.display());
    Ok(entries)
}

fn read_entry(row: Row, names: &[String], earlier: &[NewTenant]) -> Result<NewTenant> {
    if let Some(fault) = row.fault {
        bail!("{fault}");
    }
    let mut company = "";
    let mut tenant = "";
    let mut warehouse = None;
    let mut email = None;
    for (column, _, text) in row.cells() {
        match comparable(&names[column]).as_str() {
            "company_id" | "company" => company = text.trim(),
            "tenant_id" | "tenant" => tenant = text.trim(),
            "warehouse" => warehouse = Some(text.trim().to_owned()),
            "email" => email = Some(text.trim().to_owned()),
            _ => bail!("{} is not company_id, tenant_id, warehouse or email", quoted(&names[column])),
        }
    }
    if let Some(warehouse) = &warehouse {
        tenants::check_warehouse(warehouse)?;
    }
    ensure!(
        email.as_deref().is_none_or(contacts::is_email),
        "the email is not an address like data@example.com"
    );

    let entry = NewTenant { company: company.parse()?, tenant: tenant.parse()?, warehouse, email };
    let has_two_companies =
        earlier.iter().any(|other| other.tenant == entry.tenant && other.company != entry.company);
    ensure!(!has_two_companies, "tenant {} is listed under two companies", entry.tenant);
    Ok(entry)
}
