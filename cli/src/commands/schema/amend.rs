//! `fleet schema amend`.

use anyhow::{Result, ensure};
use clap::Args;
use fleet_model::contract::Contract;
use fleet_onboarding::Onboarding;
use fleet_onboarding::review::{Approval, Effect};
use fleet_store::records::SchemaVersion;
use serde_json::json;

use super::change::{conclude, in_editor, named};
use super::{Draft, look};
use crate::backend::Backend;
use crate::commands::check::verdict_of;
use crate::{Exit, Global, show};

const RECENT_UPLOADS: usize = 10;

#[derive(Args)]
#[command(after_help = "Example:
  fleet schema amend --tenant acme-north --dataset orders --version 1.0.0 --contract fixed.json --reprocess --reason 'day first'")]
pub struct Amend {
    #[command(flatten)]
    draft: Draft,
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
        let onboarding = &backend.pipeline().onboarding;
        let (version, mut contract) = self.draft.find(onboarding)?;
        onboarding.amendable(&version, &contract)?;
        if self.draft.contract.is_none() && !self.reprocess {
            ensure!(show::is_interactive(), "Give the mended contract with --contract FILE.");
            contract = in_editor(&fleet_model::to_json(&contract), |bytes| {
                Ok(onboarding.draft(&version, Some(bytes))?)
            })?;
            show::contract_warnings(&contract);
        }
        if self.reprocess {
            show::resends(&onboarding.resends_of_version(&version, Some(&contract))?);
        }
        if contract.says_the_same_as(&onboarding.amendable(&version, &contract)?) && !global.json {
            say!("The contract is the same as revision {}.", version.revision());
            if !self.reprocess {
                return Ok(Exit::Done);
            }
        } else if !global.json {
            look::diff(global, onboarding, &version, &contract)?;
            say!("");
        }
        if self.dry_run || !global.json {
            let tried = print_effects(global, onboarding, &version, &contract)?;
            if self.dry_run {
                return Ok(tried);
            }
        }
        let scope = if self.reprocess {
            "and reprocess all its uploads"
        } else if contract.load_rule() != onboarding.amendable(&version, &contract)?.load_rule() {
            "and apply its key and strategy to the whole table now"
        } else {
            "for new uploads only"
        };
        ensure!(show::confirm(&format!("\nAmend {} {scope}?", named(&version)))?, "Nothing was amended.");
        let actor = &backend.actor(&self.reason)?;
        let approval =
            Approval { contract: &contract, seen: &version.contract, breaking: self.breaking, actor };
        conclude(global, backend, &onboarding.amend(&version, &approval, self.reprocess)?)
    }
}

pub fn print_effects(
    global: &Global,
    onboarding: &Onboarding,
    version: &SchemaVersion,
    contract: &Contract,
) -> Result<Exit> {
    let effects = {
        let _bar = show::progress("trying recent uploads");
        onboarding.try_amendment(version, contract, RECENT_UPLOADS)?
    };
    let now = |Effect { upload, .. }: &Effect| {
        upload.refusal().map_or(upload.status.for_customer().to_string(), |refusal| refusal.code.to_string())
    };
    let report = |effect: &Effect| {
        let mut report = verdict_of(effect.upload.sent_as(), &effect.trial);
        (report["now"], report["changed_rows"]) = (json!(now(effect)), json!(effect.changed_rows));
        report
    };
    let row = |effect: &Effect| {
        let verdict =
            effect.trial.refusal.as_ref().map_or("accepted".into(), |refusal| refusal.code.to_string());
        let changed = effect
            .changed_rows
            .map_or(String::new(), |rows| format!("; {} would change", show::count(rows, "row")));
        [
            effect.upload.sent_as().to_string(),
            now(effect),
            format!("{verdict}: {}{changed}", effect.trial.summary()),
        ]
    };
    match global.json {
        true => drop(show::json(&effects.iter().map(report).collect::<Vec<_>>())),
        false => show::table(&["RECENT UPLOAD", "NOW", "UNDER THIS CONTRACT"], effects.iter().map(row)),
    }
    Ok(Exit::wrong_if(effects.iter().any(|effect| effect.trial.refusal.is_some())))
}
