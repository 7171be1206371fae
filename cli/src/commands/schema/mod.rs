//! `fleet schema` and its subcommands.

mod amend;
mod decide;
mod draft;
mod dry_run;
mod export;
mod list;
mod outcome;
mod view;

use anyhow::Result;
use clap::Subcommand;

use crate::arguments::{DraftArguments, VersionArguments};
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;

#[derive(Subcommand)]
#[command(after_help = "Example, with V standing for --tenant acme-north --dataset orders --version 1.1.0:
  fleet schema show V       the proposal, and what it assumed
  fleet schema edit V       change the draft
  fleet schema try V        what it would do to the waiting uploads
  fleet schema approve V")]
pub enum Schema {
    /// List versions
    List(list::List),
    /// Show a version and its contract or draft
    Show(VersionArguments),
    /// Show each change from the previous version, and its effect on the curated table
    Diff(DraftArguments),
    /// Run the draft on the waiting uploads, or an amendment on recent ones, and publish nothing. Exits 1 if one would be refused
    Try(DraftArguments),
    /// Change the draft in $EDITOR, or replace it with --contract
    Edit(draft::DraftChange),
    /// Approve the draft, or --contract, and process the waiting uploads
    Approve {
        #[command(flatten)]
        change: draft::DraftChange,
        /// Allow another key, strategy or incompatible type, and rebuild the table
        #[arg(long)]
        breaking: bool,
    },
    /// Approve a further revision of an approved version: --contract, or else its contract in $EDITOR
    Amend(amend::Amend),
    /// Undo a rejection or a deprecation, and judge the uploads that it refused again
    Reopen(decide::Decision),
    /// Refuse a pending version and its uploads
    Reject(decide::Decision),
    /// Refuse further uploads of an approved version
    Deprecate(decide::Decision),
    /// Write the contract in another form
    Export(export::Export),
}

impl Schema {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        match self {
            Self::List(command) => command.run(global, fleet),
            Self::Show(version) => view::show_version(global, fleet, &version.require(fleet)?),
            Self::Diff(draft) => {
                let (version, contract) = draft.load_and_warn(fleet)?;
                view::show_diff(global, fleet, &version, &contract)
            }
            Self::Try(draft) => {
                let (version, contract) = draft.load_and_warn(fleet)?;
                dry_run::run(global, fleet, &version, &contract)
            }
            Self::Edit(change) => change.edit(global, &backend),
            Self::Approve { change, breaking } => change.approve(global, &backend, breaking),
            Self::Amend(command) => command.run(global, &backend),
            Self::Reopen(decision) => decision.reopen(global, &backend),
            Self::Reject(decision) => decision.reject(global, &backend),
            Self::Deprecate(decision) => decision.deprecate(global, &backend),
            Self::Export(command) => command.run(fleet),
        }
    }
}
