//! Draws a scenario at random. The pinned seeds depend on the order of the draws, and on the order within each list.

use fastrand::Rng;

use super::builder::{Action, Scenario};
use super::contracts::Strategy;
use super::names::{VERSION_COUNT, upload_id};
use super::package::{PackageKind, random_rows};

/// A kind that is listed twice is drawn twice as often.
const MISTAKES: [PackageKind; 10] = [
    PackageKind::ManifestFirst,
    PackageKind::ManifestFirst,
    PackageKind::Replaced,
    PackageKind::Replaced,
    PackageKind::BadRow,
    PackageKind::Drifted,
    PackageKind::Unreadable,
    PackageKind::BadManifest,
    PackageKind::IncompleteManifest,
    PackageKind::NoManifest,
];

/// The kinds of package that a later one may correct.
const CORRECTABLE: [PackageKind; 4] =
    [PackageKind::Good, PackageKind::BadRow, PackageKind::BadManifest, PackageKind::IncompleteManifest];

#[derive(Clone, Copy)]
pub struct RandomOptions {
    pub tenants: usize,
    /// Each tenant's strategy is one of these.
    pub strategies: &'static [Strategy],
    pub max_uploads_per_tenant: usize,
    /// Whether every kind of mistake and race is added to the good files, corrections and retractions.
    pub has_mistakes: bool,
}

pub fn random_scenario(random: &mut Rng, options: RandomOptions) -> Scenario {
    let mut scenario = Scenario { has_spaced_actions: random.u8(..3) == 0, ..Scenario::default() };
    for tenant in 0..options.tenants {
        scenario = scenario.add_tenant(*random.choice(options.strategies).unwrap());
        scenario = add_uploads(scenario, tenant, random, options);
        for action in draw_tenant_actions(random, options) {
            scenario = scenario.then(action);
        }
    }
    scenario
}

fn add_uploads(mut scenario: Scenario, tenant: usize, random: &mut Rng, options: RandomOptions) -> Scenario {
    let mut correctable = Vec::new();
    let upload_count = random.usize(1..=options.max_uploads_per_tenant);
    for _ in 0..upload_count {
        let number = scenario.packages.len();
        let kind = draw_kind(random, options);
        let target = draw_correction_target(random, &correctable);
        let version = random.choice([0, 0, 0, 0, 1, 2]).unwrap();

        scenario = scenario.send(kind).in_version(version);
        if let Some(target) = target {
            scenario = scenario.correcting(target);
            if random.bool() {
                scenario = scenario.backdated(random.u32(..5));
            }
        }
        scenario.packages[number].rows = random_rows(tenant, number, random);

        let may_be_duplicated = options.has_mistakes && kind == PackageKind::Good && target.is_none();
        if may_be_duplicated && random.u8(..6) == 0 {
            scenario = scenario.send_duplicate_id();
        }
        if CORRECTABLE.contains(&kind) {
            correctable.push(number);
        }
        match random.usize(..6) {
            0 => scenario = scenario.then(Action::Retract(upload_id(number))),
            1 => scenario = scenario.then(Action::Replay(upload_id(number))),
            _ => {}
        }
    }
    scenario
}

fn draw_kind(random: &mut Rng, options: RandomOptions) -> PackageKind {
    let mistake = random.choice(MISTAKES).unwrap();
    if options.has_mistakes && random.u8(..5) < 2 { mistake } else { PackageKind::Good }
}

fn draw_correction_target(random: &mut Rng, correctable: &[usize]) -> Option<usize> {
    let target = *random.choice(correctable)?;
    if random.bool() { Some(target) } else { None }
}

/// Draws the actions that concern no single upload: decisions on versions, rebuilds and a purge.
fn draw_tenant_actions(random: &mut Rng, options: RandomOptions) -> Vec<Action> {
    let mut actions = Vec::new();
    for version in 0..VERSION_COUNT {
        let decisions = match random.u8(..10) {
            0 if options.has_mistakes => Vec::new(),
            1 if options.has_mistakes => vec![Action::Approve(version), Action::Reject(version)],
            2 => vec![Action::Approve(version), Action::Approve(version)],
            3 | 4 => vec![Action::Approve(version), Action::Amend(version)],
            _ => vec![Action::Approve(version)],
        };
        actions.extend(decisions);
    }

    let rebuild_count = random.choice([0, 0, 0, 1, 2]).unwrap();
    for _ in 0..rebuild_count {
        actions.push(Action::Rebuild { is_retried: random.bool() });
    }
    if options.has_mistakes && random.u8(..8) == 0 {
        actions.push(Action::Purge);
    }
    actions
}
