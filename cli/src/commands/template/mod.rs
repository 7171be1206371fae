//! `fleet template` keeps contracts for exports that many tenants send.

mod rollout;

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use fleet_model::TemplateName;
use fleet_service::records;
use fleet_service::templates::{self, Application, TemplateOutcome};
use serde_json::{Value, json};

use crate::arguments::VersionArguments;
use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, print, prompt, terminal};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  fleet template save tillpoint --tenant acme-north --dataset orders --version 1.0.0
  fleet template apply tillpoint --dry-run
  fleet template rollout tillpoint --reprocess --reason 'dates are day first'")]
pub enum Template {
    /// Keep an approved contract under a name. New versions that match it are proposed from it
    Save {
        name: TemplateName,
        #[command(flatten)]
        version: VersionArguments,
        /// Kept in the audit record
        #[arg(long)]
        reason: Option<String>,
    },
    /// List the templates
    List,
    /// Print a template's contract
    Show { name: TemplateName },
    /// Try it on every pending version that it matches, and approve those that pass. Exits 1 if one does not
    Apply(Apply),
    /// Make its changes in every approved contract that came from it. Exits 1 if one is left as it was
    Rollout(rollout::Rollout),
    /// Forget a template. Contracts that came from it stay
    Remove {
        name: TemplateName,
        /// Kept in the audit record
        #[arg(long)]
        reason: Option<String>,
    },
}

#[derive(Args)]
pub struct Apply {
    name: TemplateName,
    /// Report, and approve nothing
    #[arg(long)]
    dry_run: bool,
    /// Also approve a version whose dates or numbers read in two ways, taking the template's
    #[arg(long)]
    accept_assumptions: bool,
    /// Kept in each version's audit record
    #[arg(long)]
    reason: Option<String>,
}

impl Template {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let fleet = backend.fleet();
        match self {
            Self::Apply(apply) => return apply.run(global, &backend),
            Self::Rollout(rollout) => return rollout.run(global, &backend),
            Self::List => print_templates(global, &templates::all(fleet)?),
            Self::Show { name } => terminal::json(&templates::contract(fleet, &name)?),
            Self::Save { name, version, reason } => {
                let saved = templates::save(
                    fleet,
                    &name,
                    &version.require(fleet)?,
                    &backend.actor(reason.as_deref())?,
                )?;
                print_templates(global, &[saved]);
            }
            Self::Remove { name, reason } => {
                templates::remove(fleet, &name, &backend.actor(reason.as_deref())?)?;
                print_templates(global, &templates::all(fleet)?);
            }
        }
        Ok(Exit::Done)
    }
}

fn print_templates(global: &Global, templates: &[records::Template]) {
    let row = |template: &records::Template| {
        let saved =
            template.audit.last().map(|audit| format!("{} by {}", terminal::time(audit.at_utc), audit.by));
        [
            template.name.to_string(),
            template.file_type.to_string(),
            template.columns.to_string(),
            terminal::or_blank(&saved),
        ]
    };
    if global.json {
        terminal::json(&templates);
    } else if templates.is_empty() {
        say!("No templates.");
    } else {
        terminal::table(&["TEMPLATE", "TYPE", "COLUMNS", "SAVED (UTC)"], templates.iter().map(row));
    }
}

impl Apply {
    fn run(self, global: &Global, backend: &Backend) -> Result<Exit> {
        let mut approver = None;
        if !self.dry_run {
            let question = format!("Approve every pending version that passes {}?", self.name);
            ensure!(prompt::confirm(&question)?, "Nothing was approved.");
            approver = Some(backend.actor(self.reason.as_deref())?);
        }
        let application = Application {
            template: &self.name,
            approver: approver.as_ref(),
            accepts_assumptions: self.accept_assumptions,
        };

        let mut reports = Vec::new();
        let mut needs_reviewer = false;
        templates::apply(backend.fleet(), &application, |applied| {
            if !global.json {
                self.print_applied(&applied);
            }
            needs_reviewer |= applied.obstacle.is_some();
            reports.push(applied_to_json(&applied));
        })?;
        if global.json {
            terminal::json(&reports);
        } else if reports.is_empty() {
            say!("No pending version matches {}.", self.name);
        }
        let has_failed = executions::finish(global, backend)? == Exit::Wrong;
        Ok(Exit::wrong_if(has_failed || needs_reviewer))
    }

    fn print_applied(&self, applied: &TemplateOutcome) {
        let id = &applied.version.id;
        let outcome = match &applied.obstacle {
            Some(obstacle) => format!("left for a reviewer. {obstacle}"),
            None if self.dry_run => "would be approved".into(),
            None => "approved".into(),
        };
        say!("{} {} {}: {outcome}", id.tenant_id, id.dataset, id.schema_version);
        for result in &applied.dry_runs {
            say!("  {}: {}", result.upload.sent_as(), result.dry_run.summary());
        }
    }
}

fn applied_to_json(applied: &TemplateOutcome) -> Value {
    let id = &applied.version.id;
    let uploads: Vec<Value> = applied.dry_runs.iter().map(print::dry_run::upload_to_json).collect();
    json!({
        "tenant_id": id.tenant_id,
        "dataset": id.dataset,
        "schema_version": id.schema_version,
        "status": applied.version.status,
        "obstacle": applied.obstacle,
        "uploads": uploads,
    })
}
