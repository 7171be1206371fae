//! `fleet replay`, `retract`, `release` and `rebuild`.

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use fleet_model::{TenantId, UploadId};
use fleet_onboarding::resends::Resend;
use fleet_pipeline::{Filter, From, Pipeline};
use serde_json::json;

use super::status::{Filters, Subject};
use crate::backend::Backend;
use crate::{Exit, Global, show};

#[derive(Clone, Copy, ValueEnum)]
enum Start {
    /// Judges a refused upload afresh. One that is published resumes at raw
    Landing,
    /// Converts and loads again. Needs nothing from landing
    Raw,
}

#[derive(Args)]
#[command(after_help = "Examples:
  fleet replay --tenant acme-north --upload ID
  fleet replay --tenant acme-north --status StandardEtlFailed --from raw --dry-run")]
pub struct Replay {
    #[command(flatten)]
    subject: Subject,
    #[arg(long, value_enum, default_value = "landing")]
    from: Start,
    /// Also replay a refused upload whose very file has been sent again
    #[arg(long)]
    even_if_resent: bool,
    /// List what would be replayed, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
    #[command(flatten)]
    filters: Filters,
}

impl Replay {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (backend, filter) = (global.backend()?, Filter::from(self.filters));
        let (pipeline, from) =
            (backend.pipeline(), if matches!(self.from, Start::Raw) { From::Raw } else { From::Landing });
        let mut targets = Vec::from_iter(self.subject.find(pipeline)?);
        if let (Some(target), From::Raw) = (targets.first(), from) {
            target.require_raw()?;
        }
        if targets.is_empty() {
            ensure!(
                filter != Filter::default(),
                "Say what to replay: --upload, --batch, or a filter such as --status."
            );
            pipeline.select(self.subject.tenant()?, &filter, |target| {
                targets.extend(Some(target).filter(|target| Pipeline::can_replay(target, from)));
                Ok(())
            })?;
        }
        let mut resends = pipeline.resends(self.subject.tenant()?, &targets)?;
        if self.even_if_resent {
            resends.clear();
        }
        targets.retain(|target| {
            let is_left = |resend: &Resend| resend.is_certain() && resend.upload_id.as_str() == target.name();
            !(target.status().is_refused() && resends.iter().any(is_left))
        });
        show::resends(&resends);
        if resends.iter().any(Resend::is_certain) {
            show::warn("--even-if-resent replays such an upload too.");
        }
        let names: Vec<&str> = targets.iter().map(|target| target.name()).collect();
        let these = show::count(names.len(), "upload");
        if global.json {
            show::json(&json!({"dry_run": self.dry_run, "replayed": names, "resends": resends}));
        } else if self.dry_run {
            say!("{these} would be replayed.");
            targets.iter().for_each(|target| say!("  {} ({})", target.name(), target.status()));
        }
        let needs_consent = targets.len() > 1 || resends.iter().any(|resend| !resend.is_certain());
        if self.dry_run || needs_consent && !show::confirm(&format!("Replay {these}?"))? {
            return Ok(Exit::Done);
        }
        let actor = backend.actor(&self.reason)?;
        targets.iter().try_for_each(|target| pipeline.replay(target, from, &actor))?;
        if !global.json {
            say!("Replaying {these}.");
        }
        backend.finish(global)
    }
}

#[derive(Args)]
#[command(after_help = "Example:\n  fleet retract --tenant acme-north --upload ID --reason 'test data'")]
pub struct Retract {
    #[command(flatten)]
    subject: Subject,
    /// Kept in raw, beside the package
    #[arg(long)]
    reason: String,
}

impl Retract {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        let target =
            self.subject.find(backend.pipeline())?.context("Say what to retract: --upload or --batch.")?;
        if !show::confirm(&format!("Take {} out of the warehouse for good?", target.name()))? {
            return Ok(Exit::Done);
        }
        backend.pipeline().retract(&target, &backend.actor(&Some(self.reason))?)?;
        done(global, "retracted", target.name());
        backend.finish(global)
    }
}

fn done(global: &Global, verb: &str, name: &str) {
    match global.json {
        true => drop(show::json(&json!({verb: name}))),
        false => say!("{name} is {verb}."),
    }
}

#[derive(Args)]
#[command(
    after_help = "An upload is held when it would drop more rows than `fleet dataset --max-drop` allows."
)]
pub struct Release {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long, value_name = "ID")]
    upload: UploadId,
    /// Refuse the upload instead
    #[arg(long)]
    discard: bool,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Release {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        backend.pipeline().onboarding.end_hold(
            &self.tenant,
            &self.upload,
            self.discard,
            &backend.actor(&self.reason)?,
        )?;
        done(global, if self.discard { "discarded" } else { "released" }, self.upload.as_str());
        backend.finish(global)
    }
}

#[derive(Args)]
#[command(
    after_help = "The tables are incomplete until every batch is loaded again. Raw is all that is read."
)]
pub struct Rebuild {
    #[arg(long)]
    tenant: TenantId,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Rebuild {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        if !show::confirm(&format!("Drop the tables of {} and load them again?", self.tenant))? {
            return Ok(Exit::Done);
        }
        let actor = backend.actor(&self.reason)?;
        let batches = match &backend {
            Backend::Embedded(home) => home.rebuild(&self.tenant, &actor)?,
            Backend::Deployed(pipeline) => pipeline.rebuild(&self.tenant, &actor)?,
        };
        match global.json {
            true => drop(show::json(&json!({"batches": batches}))),
            false => say!("Loading {} from raw.", show::count(batches, "batch")),
        }
        backend.finish(global)
    }
}
