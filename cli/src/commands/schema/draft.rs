//! `fleet schema edit` and `fleet schema approve` change a pending version's draft, or make it the contract.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::contract::Contract;
use fleet_model::to_json;
use fleet_service::Fleet;
use fleet_service::records::{SchemaStatus, SchemaVersion};
use fleet_service::versions::{self, Approval, BreakingConsent};

use super::dry_run;
use super::outcome::{self, draft_name, name_of};
use crate::arguments::DraftArguments;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{files, print, prompt};

#[derive(Args)]
pub struct DraftChange {
    #[command(flatten)]
    draft: DraftArguments,
    /// Go on only if the stored draft is still the one that `schema show` named
    #[arg(long = "draft", value_name = "HASH")]
    seen: Option<String>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl DraftChange {
    pub fn edit(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let fleet = backend.fleet();
        let version = self.draft.version.require(fleet)?;
        let actor = backend.actor(self.reason.as_deref())?;
        self.require_seen(&version)?;
        ensure!(
            version.status == SchemaStatus::Pending,
            "{} has been decided on, and has no draft.",
            name_of(&version)
        );

        let save = |bytes: &[u8]| {
            let contract = versions::draft(fleet, &version, Some(bytes))?;
            print::notes::contract_warnings(&contract);
            Ok(versions::save_draft(fleet, &version, &contract, &version.contract, &actor)?)
        };
        let saved = match &self.draft.contract {
            Some(path) => save(&files::read(path)?)?,
            None => prompt::edit_contract(&to_json(&versions::contract(fleet, &version)?), save)?,
        };
        outcome::report(global, backend, &saved)
    }

    pub fn approve(self, global: &Global, backend: &Backend, allows_breaking: bool) -> Result<Exit> {
        let fleet = backend.fleet();
        let (version, contract) = self.draft.load_and_warn(fleet)?;
        self.require_seen(&version)?;
        let breaking = BreakingConsent::by_flag(allows_breaking);
        if prompt::is_interactive() && !global.json && version.status == SchemaStatus::Pending {
            review_in_terminal(global, fleet, &version, &contract, breaking)?;
        }
        let actor = backend.actor(self.reason.as_deref())?;
        let approval = Approval { contract: &contract, seen: &version.contract, breaking, actor: &actor };
        outcome::report(global, backend, &versions::approve(fleet, &version, &approval)?)
    }

    fn require_seen(&self, version: &SchemaVersion) -> Result<()> {
        let Some(seen) = &self.seen else { return Ok(()) };
        let is_unchanged = !seen.is_empty() && version.contract.as_str().starts_with(seen);
        // A repeated `approve --contract` has itself replaced the draft, and is judged by the contract that it gives.
        let may_be_repeat = version.status != SchemaStatus::Pending && self.draft.contract.is_some();
        ensure!(
            is_unchanged || may_be_repeat,
            "The draft has changed since you saw it, and is now {}. Look at it again.",
            draft_name(version)
        );
        Ok(())
    }
}

/// Shows the changes and what they do to the waiting uploads, and fails unless the operator then agrees.
fn review_in_terminal(
    global: &Global,
    fleet: &Fleet,
    version: &SchemaVersion,
    contract: &Contract,
    breaking: BreakingConsent,
) -> Result<()> {
    let diff = versions::diff(fleet, version, contract)?;
    print::diff::changes(&diff);
    ensure!(
        breaking.is_given || !diff.is_breaking(),
        "That is a breaking change. Approve it with --breaking, or name another `entity`."
    );
    say!("");
    dry_run::run(global, fleet, version, contract)?;
    let question = format!("\nApprove {}? Only an amendment can change it afterwards.", name_of(version));
    ensure!(prompt::confirm(&question)?, "Nothing was approved.");
    Ok(())
}
