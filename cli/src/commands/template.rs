//! `fleet template`.

use anyhow::{Result, ensure};
use clap::Subcommand;
use fleet_model::TemplateName;
use fleet_onboarding::templates::{Application, Applied};
use fleet_store::records;
use serde_json::{Value, json};

use super::check::verdict_of;
use super::schema::Which;
use crate::backend::Backend;
use crate::{Exit, Global, show};

#[derive(Subcommand)]
#[command(after_help = "Examples:
  fleet template save tillpoint --tenant acme-north --dataset orders --version 1.0.0
  fleet template apply tillpoint --dry-run")]
pub enum Template {
    /// Keep an approved contract under a name. New versions that match it are proposed from it
    Save {
        name: TemplateName,
        #[command(flatten)]
        which: Which,
        /// Kept in the audit record
        #[arg(long)]
        reason: Option<String>,
    },
    /// List the templates
    List,
    /// Print a template's contract
    Show { name: TemplateName },
    /// Try it on every pending version that it matches, and approve those that pass. Exits 1 if one does not
    Apply {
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
    },
    /// Forget a template. Contracts that came from it stay
    Remove {
        name: TemplateName,
        /// Kept in the audit record
        #[arg(long)]
        reason: Option<String>,
    },
}

impl Template {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        let (onboarding, registry) = (&backend.pipeline().onboarding, &backend.pipeline().services.registry);
        let templates: Vec<records::Template> = match self {
            Self::Show { name } => return Ok(show::json(&onboarding.template(&name)?.1)),
            Self::Apply { name, dry_run, accept_assumptions, reason } => {
                return apply(global, &backend, &name, dry_run, accept_assumptions, &reason);
            }
            Self::Save { name, which, reason } => {
                vec![onboarding.save_template(&name, &which.find(onboarding)?, &backend.actor(&reason)?)?]
            }
            Self::Remove { name, reason } => {
                onboarding.remove_template(&name, &backend.actor(&reason)?)?;
                records::Template::all(registry)?
            }
            Self::List => records::Template::all(registry)?,
        };
        let row = |template: &records::Template| {
            let saved =
                template.audit.last().map(|audit| format!("{} by {}", show::time(audit.at_utc), audit.by));
            [
                template.name.to_string(),
                template.file_type.to_string(),
                template.columns.to_string(),
                show::or_blank(&saved),
            ]
        };
        match (global.json, templates.is_empty()) {
            (true, _) => drop(show::json(&templates)),
            (_, true) => say!("No templates."),
            (_, false) => {
                show::table(&["TEMPLATE", "TYPE", "COLUMNS", "SAVED (UTC)"], templates.iter().map(row))
            }
        }
        Ok(Exit::Done)
    }
}

fn apply(
    global: &Global,
    backend: &Backend,
    name: &TemplateName,
    dry_run: bool,
    accepts_assumptions: bool,
    reason: &Option<String>,
) -> Result<Exit> {
    ensure!(
        dry_run || show::confirm(&format!("Approve every pending version that passes {name}?"))?,
        "Nothing was approved."
    );
    let (actor, mut reports) = ((!dry_run).then(|| backend.actor(reason)).transpose()?, Vec::new());
    backend.pipeline().onboarding.apply_template(
        name,
        &Application { actor: actor.as_ref(), accepts_assumptions },
        |Applied { version, trials, obstacle }| {
            let id = &version.id;
            if !global.json {
                let passed = if dry_run { "would be approved" } else { "approved" };
                let outcome = obstacle
                    .as_ref()
                    .map_or(passed.into(), |obstacle| format!("left for a reviewer. {obstacle}"));
                say!("{} {} {}: {outcome}", id.tenant_id, id.dataset, id.schema_version);
                trials.iter().for_each(|(upload, trial)| say!("  {upload}: {}", trial.summary()));
            }
            let trials: Vec<Value> = trials.iter().map(|(upload, trial)| verdict_of(upload, trial)).collect();
            reports.push(json!({
                "tenant_id": id.tenant_id, "dataset": id.dataset, "schema_version": id.schema_version,
                "status": version.status, "obstacle": obstacle, "uploads": trials,
            }));
        },
    )?;
    match global.json {
        true => drop(show::json(&reports)),
        false if reports.is_empty() => say!("No pending version matches {name}."),
        false => {}
    }
    let has_failed = backend.finish(global)? == Exit::Wrong;
    Ok(Exit::wrong_if(has_failed || reports.iter().any(|report| !report["obstacle"].is_null())))
}
