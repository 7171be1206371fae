//! The schema commands that edit a draft or decide on it.

use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_onboarding::Onboarding;
use fleet_onboarding::review::Approval;
use fleet_store::records::{SchemaStatus, SchemaVersion};

use super::look::{self, DRAFT_DIGITS};
use super::{Draft, Which};
use crate::backend::Backend;
use crate::{Exit, Global, files, show};

#[derive(Args)]
pub struct Change {
    #[command(flatten)]
    draft: Draft,
    /// Go on only if the stored draft is still the one that `schema show` named
    #[arg(long = "draft", value_name = "HASH")]
    seen: Option<String>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

pub fn named(version: &SchemaVersion) -> String {
    format!("{} {}", version.id.dataset, version.id.schema_version)
}

pub fn conclude(global: &Global, backend: &Backend, version: &SchemaVersion) -> Result<Exit> {
    match (global.json, version.status) {
        (true, _) => drop(show::json(&backend.pipeline().onboarding.describe(version))),
        (_, SchemaStatus::Pending) if version.audit.last().is_some_and(|audit| audit.is(Action::Edit)) => {
            say!("The draft of {} is now {}.", named(version), version.contract.prefix(DRAFT_DIGITS))
        }
        (_, SchemaStatus::Approved) if version.revision() > 1 => {
            say!("{} is approved, at revision {}.", named(version), version.revision())
        }
        (_, status) => say!("{} is {}.", named(version), format!("{status:?}").to_lowercase()),
    }
    backend.finish(global)
}

impl Change {
    fn check_seen(&self, version: &SchemaVersion) -> Result<()> {
        let is_stale = self
            .seen
            .as_ref()
            .is_some_and(|seen| seen.is_empty() || !version.contract.as_str().starts_with(seen));
        let now = version.contract.prefix(DRAFT_DIGITS);
        ensure!(
            // A repeated `approve --contract` is judged by the contract that it gives.
            !is_stale || version.status != SchemaStatus::Pending && self.draft.contract.is_some(),
            "The draft has changed since you saw it, and is now {now}. Look at it again."
        );
        Ok(())
    }

    pub fn approve(self, global: &Global, backend: &Backend, breaking: bool) -> Result<Exit> {
        let onboarding = &backend.pipeline().onboarding;
        let (version, contract) = self.draft.find(onboarding)?;
        self.check_seen(&version)?;
        if show::is_interactive() && !global.json && version.status == SchemaStatus::Pending {
            look::diff(global, onboarding, &version, &contract)?;
            ensure!(
                breaking || !onboarding.diff(&version, &contract)?.is_breaking(),
                "That is a breaking change. Approve it with --breaking, or name another `entity`."
            );
            say!("");
            look::try_on(global, onboarding, &version, &contract)?;
            if !show::confirm(&format!(
                "\nApprove {}? Only an amendment can change it afterwards.",
                named(&version)
            ))? {
                bail!("Nothing was approved.");
            }
        }
        let approval = Approval {
            contract: &contract,
            seen: &version.contract,
            breaking,
            actor: &backend.actor(&self.reason)?,
        };
        conclude(global, backend, &onboarding.approve(&version, &approval)?)
    }

    pub fn edit(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let onboarding = &backend.pipeline().onboarding;
        let (version, actor) = (self.draft.which.find(onboarding)?, backend.actor(&self.reason)?);
        self.check_seen(&version)?;
        ensure!(
            version.status == SchemaStatus::Pending,
            "{} has been decided on, and has no draft.",
            named(&version)
        );
        let save = |bytes: &[u8]| {
            let contract: Contract = onboarding.draft(&version, Some(bytes))?;
            show::contract_warnings(&contract);
            Ok(onboarding.save_draft(&version, &contract, &version.contract, &actor)?)
        };
        let saved = match &self.draft.contract {
            Some(path) => save(&files::read(path)?)?,
            None => {
                in_editor(&fleet_model::to_json(&onboarding.contract(&version.id, &version.contract)?), save)?
            }
        };
        conclude(global, backend, &saved)
    }
}

/// Work that cannot be saved is never thrown away: the error names the file that holds it.
pub fn in_editor<T>(text: &[u8], save: impl Fn(&[u8]) -> Result<T>) -> Result<T> {
    let editor = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| std::env::var(name).ok())
        .find(|name| !name.is_empty());
    let editor = editor.unwrap_or("vi".into());
    let path = tempfile::Builder::new().prefix("contract-").suffix(".json").tempfile()?.into_temp_path();
    files::write(&path, text)?;
    loop {
        let ran = Command::new("sh").arg("-c").arg(format!("{editor} \"$1\"")).arg("sh").arg(&path).status();
        ensure!(
            ran.context("starting the editor")?.success(),
            "The editor ({editor}) failed, and nothing was changed."
        );
        let error = match save(&files::read(&path)?) {
            Ok(saved) => return Ok(saved),
            Err(error) => error,
        };
        if !show::is_interactive() || !show::confirm(&format!("{error}\nEdit it again?"))? {
            bail!("{error}\nYour edit is kept in {}.", path.keep()?.display());
        }
    }
}

#[derive(Args)]
pub struct Decision {
    #[command(flatten)]
    pub which: Which,
    /// Shown to the sender, and kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

type Decide = fn(&Onboarding, &SchemaVersion, &Actor) -> fleet_store::Result<SchemaVersion>;

impl Decision {
    pub fn run(
        self,
        global: &Global,
        backend: &Backend,
        [verb, fate]: [&str; 2],
        decide: Decide,
    ) -> Result<Exit> {
        let onboarding = &backend.pipeline().onboarding;
        let version = self.which.find(onboarding)?;
        ensure!(
            show::confirm(&format!("{verb} {}? Its uploads will be {fate}.", named(&version)))?,
            "Nothing was changed."
        );
        conclude(global, backend, &decide(onboarding, &version, &backend.actor(&self.reason)?)?)
    }
}
