//! `fleet replay` runs one upload or batch again, or all that a filter picks.

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use fleet_model::Version;
use fleet_service::replay::{self, ReplayFrom, Resend};
use fleet_service::{Filter, Fleet, Target, reassign};
use serde_json::json;

use crate::arguments::{Filters, Subject};
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, print, prompt, terminal};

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
  fleet replay --tenant acme-north --status StandardEtlFailed --from raw --dry-run
  fleet replay --tenant acme-north --dataset orders --reason-code SchemaDriftDetected --as-version 1.1.0")]
pub struct Replay {
    #[command(flatten)]
    subject: Subject,
    #[arg(long, value_enum, default_value = "landing")]
    from: Start,
    /// Judge refused or waiting uploads under this version, which the first of them proposes if it is new
    #[arg(long, value_name = "VERSION")]
    as_version: Option<Version>,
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
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        let from = match self.from {
            Start::Landing => ReplayFrom::Landing,
            Start::Raw => ReplayFrom::Raw,
        };
        ensure!(
            self.as_version.is_none() || from == ReplayFrom::Landing,
            "--as-version cannot go with --from raw: what is in raw keeps its version."
        );
        let filter: Filter = self.filters.into();
        let mut targets = find_targets(fleet, &self.subject, &filter, from)?;
        if let Some(version) = &self.as_version {
            if filter != Filter::default() {
                targets.retain(|target| reassign::require_movable(target).is_ok());
            }
            reassign::check(fleet, &targets, version)?;
            // The earliest file proposes a new version, as if each had been sent under it.
            targets.sort_by_key(|target| target.as_upload().map(|upload| upload.order.clone()));
        }
        let resends = if self.even_if_resent {
            Vec::new()
        } else {
            replay::resends(fleet, self.subject.require_tenant()?, &targets)?
        };
        targets.retain(|target| !replay::stays_refused(target, &resends));
        print::notes::resends(&resends);
        if resends.iter().any(Resend::is_certain) {
            terminal::warn("--even-if-resent replays such an upload too.");
        }

        let uploads = terminal::count(targets.len(), "upload");
        if global.json {
            let names: Vec<&str> = targets.iter().map(Target::name).collect();
            terminal::json(&json!({"dry_run": self.dry_run, "replayed": names, "resends": resends}));
        } else if self.dry_run {
            say!("{uploads} would be replayed.");
            for target in &targets {
                say!("  {} ({})", target.name(), target.status());
            }
        }
        if self.dry_run {
            return Ok(Exit::Done);
        }
        let needs_consent = targets.len() > 1 || resends.iter().any(|resend| !resend.is_certain());
        if needs_consent && !prompt::confirm(&format!("Replay {uploads}?"))? {
            return Ok(Exit::Done);
        }

        let actor = backend.actor(self.reason.as_deref())?;
        for target in &targets {
            match &self.as_version {
                Some(version) => reassign::replay_as(fleet, target, version, &actor)?,
                None => replay::replay(fleet, target, from, &actor)?,
            }
        }
        if !global.json {
            say!("Replaying {uploads}.");
        }
        executions::finish(global, &backend)
    }
}

fn find_targets(fleet: &Fleet, subject: &Subject, filter: &Filter, from: ReplayFrom) -> Result<Vec<Target>> {
    if let Some(target) = subject.find(fleet)? {
        replay::check(&target, from)?;
        return Ok(vec![target]);
    }
    ensure!(
        *filter != Filter::default(),
        "Say what to replay: --upload, --batch, or a filter such as --status."
    );
    Ok(replay::select(fleet, subject.require_tenant()?, filter, from)?)
}
