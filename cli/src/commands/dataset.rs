//! `fleet dataset` shows or sets a dataset's policies.

use anyhow::Result;
use clap::Args;
use clap::builder::BoolishValueParser;
use fleet_model::names::FilePattern;
use fleet_model::{ModelName, Period, TenantId};
use fleet_service::Setting;
use fleet_service::policies::{self, PolicyChange, Schedule};
use fleet_service::records::Policy;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Examples:
  fleet dataset --tenant acme-north --dataset stock --auto-approve on --max-drop 20%
  fleet dataset --tenant acme-north --dataset stock --expect-every 1d --grace 2h
  fleet dataset --tenant acme-north --dataset payroll --model staff
  fleet dataset --tenant acme-north --dataset sales --match 'sales_*.csv' --match 'till-*.xlsx'")]
pub struct Dataset {
    #[arg(long)]
    tenant: TenantId,
    #[arg(long)]
    dataset: fleet_model::Dataset,
    /// Approve a new version by itself when its only change is added optional columns
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    auto_approve: Option<bool>,
    /// Hold a file that would drop or delete more than this share of its table, or of a partition: 20%, 0.2 or off
    #[arg(long, value_name = "SHARE", value_parser = parse_share)]
    max_drop: Option<Setting<f64>>,
    /// How often a file should come, counted from the last accepted one: 12h, 1d, 2w, 1mo or off
    #[arg(long, value_name = "PERIOD", value_parser = parse_period)]
    expect_every: Option<Period>,
    /// How late it may be before it is overdue [default: not at all]
    #[arg(long, value_name = "PERIOD", requires = "expect_every")]
    grace: Option<Period>,
    /// Propose new versions onto this model, and hold their contracts to it: a name or off
    #[arg(long, value_name = "NAME", value_parser = parse_model)]
    model: Option<Setting<ModelName>>,
    /// Take the inbox files of such a name that lie in no dataset's folder. May be repeated, and replaces the earlier patterns: a glob or off
    #[arg(long = "match", value_name = "GLOB", value_parser = parse_pattern)]
    patterns: Vec<Setting<FilePattern>>,
    /// Under append, hold any file whose rows are already loaded. One from the inbox or the page always is
    #[arg(long, value_name = "on|off", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    hold_repeats: Option<bool>,
    /// Kept in the audit record
    #[arg(long)]
    reason: Option<String>,
}

fn parse_share(text: &str) -> Result<Setting<f64>, &'static str> {
    Ok(if text == "off" { Setting::Remove } else { Setting::Set(policies::parse_share(text)?) })
}

fn parse_model(text: &str) -> Result<Setting<ModelName>> {
    Ok(if text == "off" { Setting::Remove } else { Setting::Set(text.parse()?) })
}

fn parse_pattern(text: &str) -> Result<Setting<FilePattern>, String> {
    Ok(if text == "off" { Setting::Remove } else { Setting::Set(text.parse()?) })
}

/// Returns `None` if the patterns are to stay as they are.
fn file_patterns(given: Vec<Setting<FilePattern>>) -> Option<Vec<FilePattern>> {
    if given.is_empty() {
        return None;
    }
    let mut patterns = Vec::new();
    for setting in given {
        if let Setting::Set(pattern) = setting {
            patterns.push(pattern);
        }
    }
    Some(patterns)
}

/// `off` is the same as a period of no length.
fn parse_period(text: &str) -> Result<Period, <Period as std::str::FromStr>::Err> {
    if text == "off" { Ok(Period::default()) } else { text.parse() }
}

impl Dataset {
    pub fn run(self, global: &Global) -> Result<Exit> {
        let backend = Backend::open(global)?;
        let schedule = match self.expect_every {
            None => Setting::Keep,
            Some(every) if every.is_zero() => Setting::Remove,
            Some(every) => Setting::Set(Schedule { every, grace: self.grace.unwrap_or_default() }),
        };
        let change = PolicyChange {
            auto_approve: self.auto_approve,
            max_drop: self.max_drop.unwrap_or_default(),
            schedule,
            model: self.model.unwrap_or_default(),
            file_patterns: file_patterns(self.patterns),
            hold_repeats: self.hold_repeats,
        };
        let actor = backend.actor(self.reason.as_deref())?;
        let policy = policies::set(backend.fleet(), &self.tenant, &self.dataset, &change, &actor)?;
        if global.json {
            terminal::json(&policy);
        } else {
            print_policy(&policy);
        }
        Ok(Exit::Done)
    }
}

fn print_policy(policy: &Policy) {
    let auto_approve = if policy.auto_approve { "on" } else { "off" };
    let max_drop = match policy.max_drop {
        Some(share) => policies::describe_share(share),
        None => "off".into(),
    };
    let expected = match &policy.expected {
        Some(expected) => format!("{}, with a grace of {}", expected.every, expected.grace),
        None => "off".into(),
    };
    let mut rows = vec![["auto-approve", auto_approve], ["max-drop", &max_drop], ["expect-every", &expected]];
    rows.extend(policy.model.as_ref().map(|model| ["model", model.as_str()]));
    let patterns: Vec<String> = policy.file_patterns.iter().map(ToString::to_string).collect();
    rows.extend(patterns.iter().map(|pattern| ["match", pattern.as_str()]));
    if policy.hold_repeats {
        rows.push(["hold-repeats", "on"]);
    }
    terminal::table(&[], rows.iter().map(|row| row.map(str::to_owned)));
}
