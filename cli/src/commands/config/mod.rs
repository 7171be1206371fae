//! `fleet config` keeps a deployment's configuration as files, and takes a deployment to what such files declare.

mod folder;
mod print;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use fleet_local::Home;
use fleet_model::TenantId;
use fleet_service::config::{self, Configuration, Options, Outcome, Subject};
use fleet_service::tenants;
use fleet_service::versions::{BreakingConsent, Scope};
use serde_json::json;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, prompt, terminal};

#[derive(Subcommand)]
#[command(after_help = "Example:
  fleet --stack fleet-staging config pull fleet-config
  fleet --stack fleet-production config plan fleet-config
  fleet --stack fleet-production config apply fleet-config --reason 'release 12'")]
pub enum Config {
    /// Write the tenants, policies, models, templates and approved contracts as files. They hold no secret
    Pull(Pull),
    /// Show what an apply would change, and try that on waiting and recent uploads. Exits 1 if anything would change
    Plan(Plan),
    /// Make those changes. It removes nothing, and can be run again if it is interrupted
    Apply(Apply),
}

#[derive(Args)]
struct Source {
    dir: PathBuf,
    /// Only this tenant, with all models and templates. May be repeated [default: all]
    #[arg(long = "tenant", value_name = "TENANT")]
    tenants: Vec<TenantId>,
}

#[derive(Args)]
pub struct Pull {
    #[command(flatten)]
    source: Source,
    /// Remove the files of whatever the deployment does not have
    #[arg(long)]
    prune: bool,
}

#[derive(Args)]
pub struct Plan {
    #[command(flatten)]
    source: Source,
    /// Have each amendment judge refused uploads again, and run published ones again from their originals
    #[arg(long)]
    reprocess: bool,
}

#[derive(Args)]
pub struct Apply {
    #[command(flatten)]
    plan: Plan,
    /// Allow the changes that the plan marks as breaking
    #[arg(long)]
    breaking: bool,
    /// Kept in the audit record of each change
    #[arg(long)]
    reason: Option<String>,
}

impl Config {
    pub fn run(self, global: &Global) -> Result<Exit> {
        match self {
            Self::Pull(pull) => pull.run(global),
            Self::Plan(plan) => plan.run(global),
            Self::Apply(apply) => apply.run(global),
        }
    }
}

impl Pull {
    fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let Source { dir, tenants: only_tenants } = &self.source;
        for id in only_tenants {
            tenants::require(backend.fleet(), id)?;
        }
        let contents = config::to_files(&config::pull(backend.fleet(), only_tenants)?);
        let is_pulled = |subject: Subject| {
            subject.tenant().is_none_or(|id| only_tenants.is_empty() || only_tenants.contains(id))
        };
        let mut stale: Vec<String> = folder::read(dir)?.into_keys().collect();
        stale.retain(|path| !contents.contains_key(path) && Subject::of_path(path).is_ok_and(is_pulled));

        // Removal comes first, since a stale file's name may differ from a new one's only in its letter case.
        for path in stale.iter().filter(|_| self.prune) {
            folder::remove(dir, path)?;
        }
        let written = folder::write(dir, &contents)?;
        if global.json {
            terminal::json(
                &json!({"files": contents.len(), "written": written, "stale": stale, "pruned": self.prune}),
            );
        } else {
            say!(
                "{} has {}, of which {} changed.",
                dir.display(),
                terminal::count(contents.len(), "file"),
                written.len()
            );
            let title = if self.prune {
                "Removed:"
            } else {
                "Not in the deployment, and kept. --prune removes them:"
            };
            terminal::list(title, &stale);
        }
        Ok(Exit::Done)
    }
}

impl Plan {
    fn run(self, global: &Global) -> Result<Exit> {
        let outcome = self.make(global, &self.wanted()?, true)?;
        if global.json {
            terminal::json(&print::to_json(&outcome));
        } else {
            print::changes(&outcome);
            say!("{}", summary_of(&outcome));
            print::not_in_files(&outcome);
        }
        self.require_no_problem(&outcome, "cannot be made")?;
        Ok(Exit::wrong_if(!outcome.changes.is_empty()))
    }

    fn wanted(&self) -> Result<Configuration> {
        let Source { dir, tenants } = &self.source;
        folder::require_configuration(dir)?;
        let mut wanted = config::from_files(folder::read(dir)?)?;
        for id in tenants {
            ensure!(wanted.has_tenant(id), "{} has no tenant {id}.", dir.display());
        }
        wanted.keep_tenants(tenants);
        Ok(wanted)
    }

    fn scope(&self) -> Scope {
        if self.reprocess { Scope::AllUploads } else { Scope::NewUploads }
    }

    /// A home that does not exist yet is planned for as an empty one, and is not made.
    fn make(&self, global: &Global, wanted: &Configuration, tries_uploads: bool) -> Result<Outcome> {
        let path = global.home_path();
        let empty_home = tempfile::tempdir()?;
        let backend = if global.stack.is_none() && !Home::exists(path) && !Home::has_lost_registry(path) {
            terminal::warn(&format!("{} is not a Fleet home yet, and an apply makes one.", path.display()));
            Backend::open_or_create(&Global { home: Some(empty_home.path().into()), ..global.clone() })?
        } else {
            Backend::open(global)?
        };
        let actor = &backend.actor(None)?;
        let options =
            Options { only_tenants: &self.source.tenants, scope: self.scope(), tries_uploads, actor };
        let _bar = terminal::progress("comparing");
        Ok(config::plan(backend.fleet(), wanted, options)?)
    }

    fn require_no_problem(&self, outcome: &Outcome, consequence: &str) -> Result<()> {
        let mut problems = Vec::new();
        for change in &outcome.changes {
            if let Some(problem) = &change.problem {
                problems
                    .push(format!("{}: {problem}", self.source.dir.join(change.subject.path()).display()));
            }
        }
        ensure!(
            problems.is_empty(),
            "{} {consequence}.\n{}",
            terminal::count(problems.len(), "change"),
            problems.join("\n")
        );
        Ok(())
    }
}

fn breaking_in(outcome: &Outcome) -> Vec<String> {
    outcome
        .changes
        .iter()
        .filter(|change| change.is_breaking)
        .map(|change| change.subject.to_string())
        .collect()
}

fn summary_of(outcome: &Outcome) -> String {
    match (outcome.changes.len(), breaking_in(outcome).len()) {
        (0, _) => "Nothing would change.".into(),
        (count, 0) => format!("\n{}.", terminal::count(count, "change")),
        (count, breaking) => {
            format!("\n{}, with {breaking} that --breaking must allow.", terminal::count(count, "change"))
        }
    }
}

impl Apply {
    fn run(self, global: &Global) -> Result<Exit> {
        let wanted = self.plan.wanted()?;
        let planned = self.plan.make(global, &wanted, false)?;
        if !global.json {
            print::changes(&planned);
        }
        self.plan.require_no_problem(&planned, "cannot be made, so none was")?;
        let breaking = breaking_in(&planned);
        ensure!(
            self.breaking || breaking.is_empty(),
            "Nothing was changed. These need --breaking:\n  - {}",
            breaking.join("\n  - ")
        );
        if !planned.changes.is_empty() {
            let question = format!("\nMake {}?", terminal::count(planned.changes.len(), "change"));
            ensure!(prompt::confirm(&question)?, "Nothing was changed.");
        }

        let backend = Backend::open_or_create(global)?;
        let actor = &backend.actor(self.reason.as_deref())?;
        let options = Options {
            only_tenants: &self.plan.source.tenants,
            scope: self.plan.scope(),
            tries_uploads: false,
            actor,
        };
        let bar = terminal::progress("applying");
        let applied =
            config::apply(backend.fleet(), &wanted, options, BreakingConsent::by_flag(self.breaking))?;
        drop(bar);

        let made = applied.changes.iter().filter(|change| change.problem.is_none()).count();
        if global.json {
            terminal::json(&print::to_json(&applied));
        } else {
            say!("Made {}.", terminal::count(made, "change"));
            print::not_in_files(&applied);
        }
        let exit = executions::finish(global, &backend)?;
        self.plan.require_no_problem(&applied, "could no longer be made")?;
        Ok(exit)
    }
}
