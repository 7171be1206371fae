//! `fleet schema amend` approves a further revision of an approved version.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::contract::Contract;
use fleet_model::to_json;
use fleet_service::Fleet;
use fleet_service::records::SchemaVersion;
use fleet_service::versions::{self, Approval, BreakingConsent, Scope};

use super::dry_run;
use super::outcome::{self, name_of};
use crate::arguments::DraftArguments;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{print, prompt};

#[derive(Args)]
#[command(after_help = "Example:
  fleet schema amend --tenant acme-north --dataset orders --version 1.0.0 --contract fixed.json --reprocess --reason 'day first'")]
pub struct Amend {
    #[command(flatten)]
    draft: DraftArguments,
    /// Judge refused uploads again, and run published ones again from their originals
    #[arg(long)]
    reprocess: bool,
    /// Allow another key, strategy or incompatible type, and rebuild the table
    #[arg(long)]
    breaking: bool,
    /// Show the effect on recent uploads, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Amend {
    pub fn run(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let fleet = backend.fleet();
        let (version, mut contract) = self.draft.load_and_warn(fleet)?;
        let present = versions::check_amendment(fleet, &version, &contract)?;
        if self.draft.contract.is_none() && !self.reprocess {
            contract = mend_in_editor(fleet, &version, &contract)?;
        }
        if !contract.says_the_same_as(&present) {
            print::notes::copies(&versions::copies(fleet, &version, &present)?);
        }
        if self.reprocess {
            print::notes::resends(&versions::resends_on_reprocessing(fleet, &version, &contract)?);
        }

        if !global.json {
            if contract.says_the_same_as(&present) {
                say!("The contract is the same as revision {}.", version.revision());
                if !self.reprocess {
                    return Ok(Exit::Done);
                }
            } else {
                print::diff::changes(&versions::diff(fleet, &version, &contract)?);
                say!("");
            }
        }
        if self.dry_run {
            return dry_run::run(global, fleet, &version, &contract);
        }
        if !global.json {
            dry_run::run(global, fleet, &version, &contract)?;
        }

        let reach = if self.reprocess {
            "and reprocess all its uploads"
        } else if contract.table_rule() != present.table_rule() {
            "and apply its key and strategy to the whole table now"
        } else {
            "for new uploads only"
        };
        ensure!(prompt::confirm(&format!("\nAmend {} {reach}?", name_of(&version)))?, "Nothing was amended.");
        let approval = Approval {
            contract: &contract,
            seen: &version.contract,
            breaking: BreakingConsent::by_flag(self.breaking),
            actor: &backend.actor(self.reason.as_deref())?,
        };
        let scope = if self.reprocess { Scope::AllUploads } else { Scope::NewUploads };
        outcome::report(global, backend, &versions::amend(fleet, &version, &approval, scope)?)
    }
}

fn mend_in_editor(fleet: &Fleet, version: &SchemaVersion, start: &Contract) -> Result<Contract> {
    ensure!(prompt::is_interactive(), "Give the mended contract with --contract FILE.");
    let mended =
        prompt::edit_contract(&to_json(start), |bytes| Ok(versions::draft(fleet, version, Some(bytes))?))?;
    print::notes::contract_warnings(&mended);
    versions::check_amendment(fleet, version, &mended)?;
    Ok(mended)
}
