//! `fleet dataset`.

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use fleet_model::{Period, TenantId};
use fleet_store::records::Expectation;

use crate::{Exit, Global, show};

#[derive(Args)]
#[command(
    after_help = "Examples:\n  fleet dataset --tenant acme-north --dataset stock --auto-approve on --max-drop 20%\n  fleet dataset --tenant acme-north --dataset stock --expect-every 1d --grace 2h"
)]
pub struct Dataset {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long)]
    dataset: fleet_model::Dataset,
    /// Approve a new version by itself when its only change is added optional columns
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    auto_approve: Option<bool>,
    /// Hold a `replace` that would drop more than this share of the rows: 20%, 0.2 or off
    #[arg(long, value_name = "SHARE", value_parser = share)]
    max_drop: Option<Share>,
    /// How often a file should come, counted from the last accepted one: 12h, 1d, 2w, 1mo or off
    #[arg(long, value_name = "PERIOD", value_parser = |text: &str| if text == "off" { Ok(Period::default()) } else { text.parse() })]
    expect_every: Option<Period>,
    /// How late it may be before it is overdue [default: not at all]
    #[arg(long, value_name = "PERIOD", requires = "expect_every")]
    grace: Option<Period>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

#[derive(Clone, Copy)]
struct Share(Option<f64>);

fn share(text: &str) -> Result<Share> {
    if text == "off" {
        return Ok(Share(None));
    }
    let share = text
        .strip_suffix('%')
        .map_or_else(|| text.parse(), |percent| percent.parse().map(|n: f64| n / 100.0))?;
    ensure!((0.0..1.0).contains(&share), "expected from 0 to below 1, or a percentage with its % sign");
    Ok(Share(Some(share)))
}

impl Dataset {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = global.backend()?;
        let now = backend.pipeline().services.now();
        let policy = backend.pipeline().onboarding.set_policy(
            &self.tenant,
            &self.dataset,
            &backend.actor(&self.reason)?,
            |policy| {
                policy.auto_approve = self.auto_approve.unwrap_or(policy.auto_approve);
                policy.max_drop = self.max_drop.map_or(policy.max_drop, |share| share.0);
                if let Some(every) = self.expect_every {
                    let since = policy.expected.as_ref().map_or(now, |expected| expected.since);
                    let grace = self.grace.unwrap_or_default();
                    policy.expected = (!every.is_zero()).then_some(Expectation { every, grace, since });
                }
            },
        )?;
        if global.json {
            return Ok(show::json(&policy));
        }
        let max_drop =
            policy.max_drop.map_or("off".into(), |share| format!("{}%", (share * 1e4).round() / 100.0));
        let expected =
            policy.expected.map_or("off".into(), |it| format!("{}, with a grace of {}", it.every, it.grace));
        let rows = [
            ["auto-approve", if policy.auto_approve { "on" } else { "off" }],
            ["max-drop", &max_drop],
            ["expect-every", &expected],
        ];
        show::table(&[], rows.map(|row| row.map(str::to_owned)));
        Ok(Exit::Done)
    }
}
