//! The options that name a schema version, and perhaps a contract for it.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use fleet_model::contract::Contract;
use fleet_model::{Dataset, TenantId, Version};
use fleet_service::records::SchemaVersion;
use fleet_service::{Fleet, versions};

use crate::{files, print};

#[derive(Args)]
pub struct VersionArguments {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long)]
    dataset: Dataset,
    #[arg(long)]
    version: Version,
}

impl VersionArguments {
    pub fn require(&self, fleet: &Fleet) -> Result<SchemaVersion> {
        Ok(versions::require(fleet, &self.tenant, &self.dataset, &self.version)?)
    }
}

#[derive(Args)]
pub struct DraftArguments {
    #[command(flatten)]
    pub version: VersionArguments,
    /// Use this contract in place of the stored draft
    #[arg(long, value_name = "FILE")]
    pub contract: Option<PathBuf>,
}

impl DraftArguments {
    /// Finds the version and the contract that is meant for it, and prints that contract's warnings.
    pub fn load_and_warn(&self, fleet: &Fleet) -> Result<(SchemaVersion, Contract)> {
        let version = self.version.require(fleet)?;
        let given = self.contract.as_deref().map(files::read).transpose()?;
        let contract = versions::draft(fleet, &version, given.as_deref())?;
        print::notes::contract_warnings(&contract);
        Ok((version, contract))
    }
}
