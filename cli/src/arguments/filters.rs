//! The options that pick several uploads.

use anyhow::Result;
use clap::Args;
use fleet_model::{CustomerStatus, Dataset, ReasonCode, Status};
use fleet_service::Filter;
use jiff::civil::Date;

#[derive(Args)]
#[command(next_help_heading = "Filters")]
#[group(id = "filter", multiple = true, conflicts_with_all = ["upload", "batch"])]
pub struct Filters {
    #[arg(long)]
    dataset: Option<Dataset>,
    /// Such as Loaded, Rejected or StandardEtlFailed
    #[arg(long, value_parser = parse_status_name)]
    status: Option<String>,
    /// Such as RowValidationFailed
    #[arg(long, value_name = "CODE")]
    reason_code: Option<ReasonCode>,
    /// Received on this day or later
    #[arg(long, value_name = "DATE")]
    since: Option<Date>,
    /// Received on this day or earlier
    #[arg(long, value_name = "DATE")]
    until: Option<Date>,
}

fn parse_status_name(name: &str) -> Result<String> {
    if name.parse::<CustomerStatus>().is_err() {
        name.parse::<Status>()?;
    }
    Ok(name.into())
}

impl From<Filters> for Filter {
    fn from(filters: Filters) -> Self {
        let Filters { dataset, status, reason_code, since, until } = filters;
        Self { dataset, status, reason_code, since, until, ..Self::default() }
    }
}
