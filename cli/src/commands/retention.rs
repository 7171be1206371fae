//! `fleet retention` shows or sets how long quarantine, profiles and validation reports are kept.

use anyhow::{Context, Result, ensure};
use clap::Args;
use fleet_service::Setting;
use fleet_service::retention::{self, RetentionChange};

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

const MAX_DAYS: u32 = 36_500;

#[derive(Args)]
#[command(
    after_help = "Embedded, `fleet sweep` removes what has expired. A stack takes these from its settings.

Example:
  fleet retention --quarantine 90 --profiling 30 --validation off"
)]
pub struct Retention {
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = parse_days)]
    quarantine: Option<Setting<u32>>,
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = parse_days)]
    profiling: Option<Setting<u32>>,
    /// Days, or off
    #[arg(long, value_name = "DAYS", value_parser = parse_days)]
    validation: Option<Setting<u32>>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

fn parse_days(text: &str) -> Result<Setting<u32>> {
    if text == "off" {
        return Ok(Setting::Remove);
    }
    let days = text.trim_end_matches('d').parse().ok().filter(|days| (1..=MAX_DAYS).contains(days));
    Ok(Setting::Set(days.context("expected a number of days, or off")?))
}

impl Retention {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let change = RetentionChange {
            quarantine: self.quarantine.unwrap_or_default(),
            profiling: self.profiling.unwrap_or_default(),
            validation: self.validation.unwrap_or_default(),
        };
        let retention = match &backend {
            Backend::Embedded(home) => {
                retention::set(&home.fleet, &change, &backend.actor(self.reason.as_deref())?)?
            }
            Backend::Deployed(fleet) => {
                ensure!(
                    change == RetentionChange::default(),
                    "Change `retention` in the stack's settings, and deploy it."
                );
                retention::current(fleet)
            }
        };
        if global.json {
            terminal::json(&retention);
            return Ok(Exit::Done);
        }
        let rows = retention.zones().map(|(zone, days)| match days {
            Some(days) => [zone.into(), terminal::count(days, "day")],
            None => [zone.into(), "for ever".into()],
        });
        terminal::table(&[], rows);
        Ok(Exit::Done)
    }
}
