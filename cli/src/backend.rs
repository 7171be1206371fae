//! The embedded home or the deployed stack that a command works on.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use fleet_aws::Deployment;
use fleet_local::{Home, Progress, Ran};
use fleet_model::artifacts::Actor;
use fleet_model::paths::Landing;
use fleet_model::stage::Stage;
use fleet_pipeline::routing::Position;
use fleet_pipeline::{Pipeline, Target};
use fleet_store::records::Upload;

use crate::commands::status;
use crate::{Exit, Global, show};

pub enum Backend {
    Embedded(Home),
    Deployed(Pipeline),
}

impl Global {
    fn home_path(&self) -> &Path {
        self.home.as_deref().unwrap_or(Path::new(".fleet"))
    }

    /// The start of a command that a person can paste.
    pub fn program(&self) -> String {
        let quoted = |text: &str| match text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
            true => text.to_owned(),
            false => format!("'{}'", text.replace('\'', r"'\''")),
        };
        match (&self.stack, &self.home) {
            (Some(stack), _) => format!("fleet --stack {}", quoted(stack)),
            (_, Some(home)) if !self.is_demo => format!("fleet --home {}", quoted(&home.to_string_lossy())),
            _ => "fleet".into(),
        }
    }

    /// A mistyped `--home` is an error, not a new and empty deployment.
    pub fn home(&self, with_warehouse: bool) -> Result<Home> {
        let path = self.home_path();
        ensure!(self.stack.is_none(), "A deployed stack runs by itself. This command is for --home.");
        if !Home::exists(path) {
            bail!(
                "{} is not a Fleet home yet. `fleet tenant add` makes one, and --home or --stack names another.",
                path.display()
            );
        }
        Ok(Home::open(path, with_warehouse)?)
    }

    pub fn backend(&self) -> Result<Backend> {
        Ok(match &self.stack {
            Some(name) => Backend::Deployed(Deployment::of_stack(name)?.pipeline()?),
            None => Backend::Embedded(self.home(true)?),
        })
    }

    pub fn backend_or_new_home(&self) -> Result<Backend> {
        if self.stack.is_none() {
            Ok(Backend::Embedded(Home::open(self.home_path(), true)?))
        } else {
            self.backend()
        }
    }
}

/// Runs the embedded queue with a progress bar, which moves with each stage.
pub fn watched(run: impl FnOnce(Progress) -> fleet_store::Result<Ran>) -> Result<Ran> {
    const STAGES: usize = Stage::LoadWarehouse as usize + 1;
    let bar = show::progress("{bar:24} {prefix}");
    Ok(run(&|position: &Position, ended, known| {
        if let Some(ids) =
            Some(&position.message).filter(|_| !bar.is_hidden()).and_then(|m| Pipeline::ids(m).ok())
        {
            bar.set_length((known * STAGES) as u64);
            bar.set_position((ended * STAGES + position.stage as usize) as u64);
            bar.set_prefix(format!("{}/{known}", ended + 1));
            bar.set_message(format!(
                "{} {}",
                position.stage,
                ids.upload.map_or(ids.batch.to_string(), |id| id.to_string())
            ));
        }
    })?)
}

impl Backend {
    pub fn pipeline(&self) -> &Pipeline {
        match self {
            Self::Embedded(home) => &home.pipeline,
            Self::Deployed(pipeline) => pipeline,
        }
    }

    pub fn actor(&self, reason: &Option<String>) -> Result<Actor> {
        let name = match self {
            Self::Embedded(_) => std::env::var("USER").or(std::env::var("LOGNAME")).unwrap_or("local".into()),
            Self::Deployed(_) => fleet_aws::caller()?,
        };
        Ok(Actor { name, reason: reason.clone() })
    }

    /// Embedded, does the work that the command has started, and says how it ended. A stack does it by itself.
    pub fn finish(&self, global: &Global) -> Result<Exit> {
        let Self::Embedded(home) = self else { return Ok(Exit::Done) };
        let ran = watched(|progress| home.finish(progress))?;
        if !global.json {
            status::print_outcomes(global, &outcomes(&home.pipeline, &ran)?);
            show::list(
                "Refused on reprocessing, so the earlier batch stands:",
                &refused_reruns(&home.pipeline, &ran)?,
            );
        }
        Ok(report_failures(&ran))
    }
}

/// Where each upload or batch that was run now stands.
pub fn outcomes(pipeline: &Pipeline, ran: &Ran) -> Result<Vec<fleet_pipeline::status::Summary>> {
    let (mut seen, mut summaries) = (std::collections::HashSet::new(), Vec::new());
    let mut listed = std::collections::HashSet::new();
    for key in ran.keys.iter().filter(|key| seen.insert(*key)) {
        let target: Option<Target> = pipeline.find_by_key(key)?;
        let summary = target.map(|target| pipeline.summary(&target)).transpose()?;
        summaries.extend(
            summary.filter(|summary| {
                listed.insert((summary.facts.landing_path.clone(), summary.batch_id.clone()))
            }),
        );
    }
    Ok(summaries)
}

fn refused_reruns(pipeline: &Pipeline, ran: &Ran) -> Result<Vec<String>> {
    let mut lines = std::collections::BTreeSet::new();
    for (landing, _) in ran.keys.iter().filter_map(|key| Landing::parse(key).ok()) {
        let run: Option<Upload> = pipeline.services.registry.get(&Upload::key_at(&landing))?;
        lines.extend(
            run.and_then(|run| Some(format!("{}: {}", run.reruns_upload.as_ref()?, run.refusal()?.message))),
        );
    }
    Ok(lines.into_iter().collect())
}

pub fn report_failures(ran: &Ran) -> Exit {
    ran.failures.iter().for_each(|failure| show::warn(&format!("error: {failure}")));
    let errors: Vec<&String> = ran.errors.iter().chain(&ran.swept.errors).collect();
    errors.iter().for_each(|error| show::warn(&format!("error: {error}")));
    Exit::wrong_if(!ran.failures.is_empty() || !errors.is_empty())
}
