//! `fleet retention`.

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::backend::Backend;
use crate::{Exit, Global, show};

#[derive(Args)]
#[command(
    after_help = "Embedded, `fleet sweep` removes what has expired. A stack takes these from its settings.

Example:
  fleet retention --quarantine 90 --profiling 30 --validation off"
)]
pub struct Retention {
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = days)]
    quarantine: Option<Days>,
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = days)]
    profiling: Option<Days>,
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = days)]
    validation: Option<Days>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Clone, Copy)]
struct Days(Option<u32>);

fn days(text: &str) -> Result<Days> {
    let count = || text.trim_end_matches('d').parse().ok().filter(|days| (1..=36_500).contains(days));
    Ok(Days(if text == "off" { None } else { Some(count().context("expected a number of days, or off")?) }))
}

impl Retention {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let (backend, given) = (global.backend()?, [self.quarantine, self.profiling, self.validation]);
        let retention = match &backend {
            Backend::Embedded(home) => home.set_retention(&backend.actor(&self.reason)?, |now| {
                for (days, given) in
                    [&mut now.quarantine_days, &mut now.profiling_days, &mut now.validation_days]
                        .into_iter()
                        .zip(given)
                {
                    *days = given.map_or(*days, |given| given.0);
                }
            })?,
            Backend::Deployed(pipeline) => {
                ensure!(
                    given.iter().all(Option::is_none),
                    "Change `retention` in the stack's settings, and deploy it."
                );
                pipeline.services.settings.retention.clone()
            }
        };
        if global.json {
            return Ok(show::json(&retention));
        }
        show::table(
            &[],
            retention.zones().map(|(zone, days)| {
                [zone.into(), days.map_or("for ever".into(), |days| show::count(days, "day"))]
            }),
        );
        Ok(Exit::Done)
    }
}
