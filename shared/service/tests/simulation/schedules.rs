//! Tests in which the seed decides the order of the jobs and, in some, the scenario and its faults too.

use fastrand::Rng;
use fleet_model::stage::Stage;
use fleet_pipeline::Ids;

use crate::faults::FaultPlan;
use crate::harness::{for_seeds, number_from_environment, play_and_check};
use crate::scenario::{
    Action, PackageKind, RandomOptions, Scenario, Strategy, random_files, random_scenario, tenant_id,
    upload_id,
};
use crate::scheduler::Run;
use crate::world::SLOTS_PER_TENANT;

const DEFAULT_SCHEDULES: u64 = 500;

fn play_seed(scenario: Scenario, seed: u64, plan: FaultPlan) -> Run {
    play_and_check(scenario, seed, plan, &format!("FLEET_SEED={seed}"))
}

fn random_plan(random: &mut Rng) -> FaultPlan {
    FaultPlan {
        planned: None,
        failure_chance: random.choice([0.0, 0.003, 0.02]).unwrap(),
        switch_chance: random.choice([0.02, 0.1, 0.4]).unwrap(),
        duplicate_chance: random.choice([0.0, 0.1, 0.2]).unwrap(),
        loss_chance: random.choice([0.0, 0.0, 0.2]).unwrap(),
    }
}

fn play_random_schedule(seed: u64) -> Run {
    let mut random = Rng::with_seed(seed);
    let plan = random_plan(&mut random);
    let tenants: usize = random.choice([1, 1, 2, 3]).unwrap();
    let strategies: &[Strategy] =
        if seed.is_multiple_of(2) { &Strategy::WITH_OPTIONS } else { &Strategy::PLAIN };
    let options =
        RandomOptions { tenants, strategies, max_uploads_per_tenant: 5 - tenants, has_mistakes: true };
    play_seed(random_scenario(&mut random, options), seed, plan)
}

fn trace_of(seed: u64) -> Vec<String> {
    let run = play_random_schedule(seed);
    let state = run.world.state();
    state.trace.clone()
}

#[test]
fn random_schedules() {
    let count = number_from_environment("FLEET_SCHEDULES").unwrap_or(DEFAULT_SCHEDULES);
    for_seeds(count, |seed| {
        play_random_schedule(seed);
    });
}

#[test]
fn random_schedules_of_the_inbox() {
    let count = number_from_environment("FLEET_SCHEDULES").unwrap_or(DEFAULT_SCHEDULES);
    for_seeds(count.div_ceil(4), |seed| {
        let mut random = Rng::with_seed(seed);
        let plan = random_plan(&mut random);
        let mut scenario = Scenario::of(Strategy::Append).drop_in_inbox(random_files(&mut random));
        if random.u8(..8) == 0 {
            scenario = scenario.then(Action::Purge);
        }
        play_seed(scenario, seed, plan);
    });
}

#[test]
fn a_package_whose_file_changes_between_two_checks_is_not_its_own_duplicate() {
    play_random_schedule(2375);
}

#[test]
fn an_upload_that_is_claimed_during_a_purge_leaves_no_entry_in_the_list() {
    play_random_schedule(7807);
}

#[test]
fn a_seed_always_gives_the_same_run() {
    for seed in 0..5 {
        assert_eq!(trace_of(seed), trace_of(seed));
    }
}

#[test]
fn backdated_corrections_count_by_their_own_dates() {
    for_seeds(8, |seed| {
        let mut scenario = Scenario::of(Strategy::Append).send(PackageKind::Good);
        for rank in [seed % 4, 3 - seed % 4] {
            scenario = scenario.send(PackageKind::Good).correcting(0).backdated(rank as u32);
        }
        play_seed(scenario.then(Action::Approve(0)), seed, FaultPlan::default());
    });
}

#[test]
fn a_correction_reaches_through_refused_manifests() {
    for_seeds(8, |seed| {
        let scenario = Scenario::of(Strategy::Append)
            .send(PackageKind::Good)
            .send(PackageKind::BadManifest)
            .correcting(0)
            .send(PackageKind::IncompleteManifest)
            .correcting(1)
            .send(PackageKind::Good)
            .correcting(2)
            .then(Action::Approve(0));
        play_seed(scenario, seed, FaultPlan::default());
    });
}

#[test]
fn curated_follows_the_model_in_whatever_order_batches_load() {
    for_seeds(90, |seed| {
        let strategies: &[Strategy] = if seed < 40 { &Strategy::PLAIN } else { &Strategy::WITH_OPTIONS };
        let options =
            RandomOptions { tenants: 1, strategies, max_uploads_per_tenant: 10, has_mistakes: false };
        let scenario = random_scenario(&mut Rng::with_seed(seed), options);
        let plan = FaultPlan { switch_chance: 0.05, duplicate_chance: 0.15, ..FaultPlan::default() };
        play_seed(scenario, seed, plan);
    });
}

#[test]
fn a_view_and_its_orphans_follow_two_tables_whatever_races_or_fails() {
    for_seeds(number_from_environment("FLEET_SCHEDULES").unwrap_or(60), |seed| {
        let strategies = Strategy::all();
        let mut scenario = Scenario::of(strategies[seed as usize % strategies.len()]).with_models();
        for version in [0, 2, 0, 2] {
            scenario = scenario.send(PackageKind::Good).in_version(version);
        }
        scenario = scenario.correcting(0).then(Action::Approve(0)).then(Action::Approve(2));
        scenario = scenario.then(Action::Retract(upload_id(1))).then(Action::ExtendModel);
        if seed % 4 == 0 {
            scenario = scenario.then(Action::Rebuild { is_retried: true });
        }
        let plan = FaultPlan {
            failure_chance: 0.003,
            switch_chance: 0.2,
            duplicate_chance: 0.1,
            ..FaultPlan::default()
        };
        play_seed(scenario, seed, plan);
    });
}

#[test]
fn a_burst_queues_and_leaves_room_for_other_tenants() {
    let mut scenario = Scenario::of(Strategy::Append);
    for _ in 0..12 {
        scenario = scenario.send(PackageKind::Good);
    }
    scenario = scenario.then(Action::Approve(0));
    scenario = scenario.add_tenant(Strategy::Append).send(PackageKind::Good).then(Action::Approve(0));
    let plan = FaultPlan { switch_chance: 0.4, ..FaultPlan::default() };

    let run = play_and_check(scenario, 3, plan, "its fixed seed");

    assert_eq!(run.peak_readers, SLOTS_PER_TENANT as usize);
    let mut queued_profiles = 0;
    for delayed in &run.delayed_stages {
        assert_eq!(delayed.retries, 0, "waiting spent a retry");
        if delayed.position.stage == Stage::Profile {
            let tenant = Ids::of(&delayed.position.message).unwrap().tenant;
            assert_eq!(tenant, tenant_id(0), "a tenant had to wait behind another's burst");
            queued_profiles += 1;
        }
    }
    assert!(queued_profiles > 0, "nothing of the burst had to wait");
}
