//! `fleet schema`.

mod amend;
mod change;
mod export;
mod look;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Subcommand};
use fleet_model::contract::Contract;
use fleet_model::{Dataset, TenantId, Version};
use fleet_onboarding::Onboarding;
use fleet_store::records::SchemaVersion;

use crate::{Exit, Global, files, show};

#[derive(Subcommand)]
#[command(after_help = "Example, with V standing for --tenant acme-north --dataset orders --version 1.1.0:
  fleet schema show V       the proposal, and what it assumed
  fleet schema edit V       change the draft
  fleet schema try V        what it would do to the waiting uploads
  fleet schema approve V")]
pub enum Schema {
    /// List versions
    List {
        /// Only this tenant's [default: all]
        #[arg(long)]
        tenant: Option<TenantId>,
        #[arg(long)]
        dataset: Option<Dataset>,
        /// Only those that wait for a decision
        #[arg(long)]
        pending: bool,
    },
    /// Show a version and its contract or draft
    Show(Which),
    /// Show each change from the previous version, and its effect on the curated table
    Diff(Draft),
    /// Run the draft on the waiting uploads, or an amendment on recent ones, and publish nothing. Exits 1 if one would be refused
    Try(Draft),
    /// Change the draft in $EDITOR, or replace it with --contract
    Edit(change::Change),
    /// Approve the draft, or --contract, and process the waiting uploads
    Approve {
        #[command(flatten)]
        change: change::Change,
        /// Allow another key, strategy or incompatible type, and rebuild the table
        #[arg(long)]
        breaking: bool,
    },
    /// Approve a further revision of an approved version: --contract, or else its contract in $EDITOR
    Amend(amend::Amend),
    /// Undo a rejection or a deprecation, and judge the uploads that it refused again
    Reopen(change::Decision),
    /// Refuse a pending version and its uploads
    Reject(change::Decision),
    /// Refuse further uploads of an approved version
    Deprecate(change::Decision),
    /// Write the contract in another form
    Export(export::Export),
}

#[derive(Args)]
pub struct Which {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long)]
    dataset: Dataset,
    #[arg(long)]
    version: Version,
}

impl Which {
    pub fn find(&self, onboarding: &Onboarding) -> Result<SchemaVersion> {
        Ok(onboarding.require_version(&self.tenant, &self.dataset, &self.version)?)
    }
}

#[derive(Args)]
pub struct Draft {
    #[command(flatten)]
    which: Which,
    /// Use this contract in place of the stored draft
    #[arg(long, value_name = "FILE")]
    contract: Option<PathBuf>,
}

impl Draft {
    fn find(&self, onboarding: &Onboarding) -> Result<(SchemaVersion, Contract)> {
        let version = self.which.find(onboarding)?;
        let contract =
            onboarding.draft(&version, self.contract.as_deref().map(files::read).transpose()?.as_deref())?;
        show::contract_warnings(&contract);
        Ok((version, contract))
    }
}

impl Schema {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        let onboarding = &backend.pipeline().onboarding;
        match self {
            Self::List { tenant, dataset, pending } => {
                look::list(global, onboarding, tenant, dataset, pending)
            }
            Self::Show(which) => look::show(global, onboarding, &which.find(onboarding)?),
            Self::Diff(draft) => draft
                .find(onboarding)
                .and_then(|(version, contract)| look::diff(global, onboarding, &version, &contract)),
            Self::Try(draft) => draft
                .find(onboarding)
                .and_then(|(version, contract)| look::try_on(global, onboarding, &version, &contract)),
            Self::Edit(change) => change.edit(global, &backend),
            Self::Approve { change, breaking } => change.approve(global, &backend, breaking),
            Self::Amend(amend) => amend.run(global, &backend),
            Self::Reopen(decision) => {
                show::resends(&onboarding.resends_of_version(&decision.which.find(onboarding)?, None)?);
                decision.run(global, &backend, ["Reopen", "judged again"], Onboarding::reopen)
            }
            Self::Reject(decision) => {
                decision.run(global, &backend, ["Reject", "refused"], Onboarding::reject)
            }
            Self::Deprecate(decision) => {
                decision.run(global, &backend, ["Deprecate", "refused"], Onboarding::deprecate)
            }
            Self::Export(export) => export.run(onboarding),
        }
    }
}
