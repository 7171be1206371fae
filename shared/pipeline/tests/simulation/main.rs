//! Exactly once, whatever crashes: the real stages, over ports that fail and a simulated clock.
//!
//! `FLEET_SCHEDULES` sets the number of random schedules, and `FLEET_SEED` runs one alone with its trace.

mod checks;
mod jobs;
mod memory;
mod ports;
mod schedule;
mod story;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;
use ports::{Fault, Weather};
use schedule::{Run, SLOTS};
use story::{Deed, Kind, Story, Strategy};

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is not a number")))
}

/// Returns the checked run, and how many writes the story took.
fn play(story: Story, seed: u64, weather: Weather, name: &str) -> (Run, usize) {
    let mut run = Run::new(story, seed);
    let played = catch_unwind(AssertUnwindSafe(|| {
        let writes = run.play(weather);
        checks::check(&run);
        writes
    }));
    if played.is_err() && setting("FLEET_SEED").is_some() {
        let state = run.world.state.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        eprintln!("{:?}\n{}", run.story, state.trace.join("\n"));
    }
    (run, played.unwrap_or_else(|_| panic!("this failure is reproduced by {name}")))
}

fn on_every_core(numbers: std::ops::Range<u64>, work: impl Fn(u64) + Sync) {
    let next = AtomicU64::new(numbers.start);
    let take = || Some(next.fetch_add(1, Ordering::SeqCst)).filter(|number| *number < numbers.end);
    std::thread::scope(|scope| {
        // A run spends much of its time handing over between its threads.
        for _ in 0..3 * std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| std::iter::from_fn(take).for_each(&work));
        }
    });
}

fn for_seeds(count: u64, work: impl Fn(u64) + Sync) {
    on_every_core(setting("FLEET_SEED").map_or(0..count, |seed| seed..seed + 1), work);
}

/// Before and after each write: once as an outage that is retried, and once as a crash that is not.
fn fail_at_every_write(story: Story) {
    let (_, writes) = play(story.clone(), 1, Weather::default(), "a run with no fault");
    assert!(writes > 10);
    for_seeds(writes as u64 * 4, |case| {
        let planned = (case as usize / 4, Fault { lands: case & 1 != 0, kills: case & 2 != 0 });
        let weather = Weather { planned: Some(planned), ..Weather::default() };
        let (run, _) = play(story.clone(), 1, weather, &format!("FLEET_SEED={case}, which is {planned:?}"));
        assert!(run.world.state().trace.iter().any(|line| line.contains("Fault {")), "no fault was injected");
    });
}

#[test]
fn every_write_of_a_first_upload() {
    fail_at_every_write(Story::of(Strategy::Append).send(Kind::Good, 0, None).then(Deed::Approve(0)));
}

#[test]
fn every_write_of_a_correction_and_its_retraction() {
    let story = Story::of(Strategy::Merge).send(Kind::Good, 0, None).send(Kind::Good, 0, Some(0));
    fail_at_every_write(story.then(Deed::Approve(0)).then(Deed::Retract("u1".into())));
}

#[test]
fn every_write_of_bad_rows_and_their_replay() {
    let story = Story::of(Strategy::Append).send(Kind::BadRow, 0, None);
    fail_at_every_write(story.then(Deed::Approve(0)).then(Deed::Replay("u0".into())));
}

#[test]
fn every_write_of_drift_and_of_a_bad_manifest() {
    let story = Story::of(Strategy::Append).send(Kind::Drifted, 0, None).send(Kind::BadManifest, 0, None);
    fail_at_every_write(story.then(Deed::Approve(0)));
}

#[test]
fn every_write_of_a_duplicate_and_a_rejected_version() {
    fail_at_every_write(
        Story::of(Strategy::Replace).send(Kind::ManifestFirst, 0, None).send_twin().then(Deed::Reject(0)),
    );
}

#[test]
fn every_write_of_an_amendment() {
    let story = Story::of(Strategy::Append).send(Kind::Good, 0, None).then(Deed::Approve(0));
    fail_at_every_write(Story { is_unhurried: true, ..story.then(Deed::Amend(0)) });
}

#[test]
fn every_write_of_an_amended_strategy() {
    let story = Story::of(Strategy::Append).send(Kind::Good, 0, None).send(Kind::Good, 0, None);
    fail_at_every_write(Story {
        is_unhurried: true,
        ..story.then(Deed::Approve(0)).then(Deed::AmendToMerge)
    });
}

#[test]
fn every_write_of_a_correction_into_another_entity() {
    let story = Story::of(Strategy::Append).send(Kind::Good, 0, None).send(Kind::Good, 2, Some(0));
    fail_at_every_write(story.then(Deed::Approve(0)).then(Deed::Approve(2)));
}

#[test]
fn every_write_of_a_rebuild() {
    let story = Story::of(Strategy::Append).send(Kind::Good, 0, None).send(Kind::Good, 0, Some(0));
    let story = story.then(Deed::Approve(0)).then(Deed::Rebuild { is_repeated: false });
    fail_at_every_write(story.then(Deed::Rebuild { is_repeated: true }));
}

#[test]
fn backdated_corrections_count_by_their_own_dates() {
    for_seeds(8, |seed| {
        let mut story = Story::of(Strategy::Append).send(Kind::Good, 0, None);
        for rank in [seed % 4, 3 - seed % 4] {
            story = story.send(Kind::Good, 0, Some(0)).backdated(rank as u32);
        }
        play(story.then(Deed::Approve(0)), seed, Weather::default(), &format!("FLEET_SEED={seed}"));
    });
}

#[test]
fn a_correction_reaches_through_refused_manifests() {
    for_seeds(8, |seed| {
        let story = Story::of(Strategy::Append).send(Kind::Good, 0, None).send(Kind::BadManifest, 0, Some(0));
        let story = story.send(Kind::IncompleteManifest, 0, Some(1)).send(Kind::Good, 0, Some(2));
        play(story.then(Deed::Approve(0)), seed, Weather::default(), &format!("FLEET_SEED={seed}"));
    });
}

#[test]
fn every_write_of_a_purge() {
    fail_at_every_write(
        Story::of(Strategy::Append).send(Kind::Good, 0, None).then(Deed::Approve(0)).then(Deed::Purge),
    );
}

fn rough_schedule(seed: u64) -> Run {
    let mut random = Rng::with_seed(seed);
    let weather = Weather {
        planned: None,
        faults: random.choice([0.0, 0.003, 0.02]).unwrap(),
        switches: random.choice([0.02, 0.1, 0.4]).unwrap(),
        doubles: random.choice([0.0, 0.1, 0.2]).unwrap(),
        losses: random.choice([0.0, 0.0, 0.2]).unwrap(),
    };
    let tenants = random.choice([1, 1, 2, 3]).unwrap();
    let story = Story::random(&mut random, tenants, 5 - tenants, true);
    play(story, seed, weather, &format!("FLEET_SEED={seed}")).0
}

#[test]
fn random_schedules() {
    for_seeds(setting("FLEET_SCHEDULES").unwrap_or(500), |seed| drop(rough_schedule(seed)));
}

#[test]
fn a_package_whose_file_changes_between_two_checks_is_not_its_own_duplicate() {
    rough_schedule(2375);
}

#[test]
fn an_upload_that_is_claimed_during_a_purge_leaves_no_entry_in_the_list() {
    rough_schedule(7807);
}

#[test]
fn a_seed_always_gives_the_same_run() {
    let trace = |seed| rough_schedule(seed).world.state().trace.clone();
    (0..5).for_each(|seed| assert_eq!(trace(seed), trace(seed)));
}

#[test]
fn curated_follows_the_model_in_whatever_order_batches_load() {
    for_seeds(40, |seed| {
        let story = Story::random(&mut Rng::with_seed(seed), 1, 10, false);
        let weather = Weather { switches: 0.05, doubles: 0.15, ..Weather::default() };
        play(story, seed, weather, &format!("FLEET_SEED={seed}"));
    });
}

#[test]
fn a_burst_queues_and_leaves_room_for_other_tenants() {
    let mut story = (0..12).fold(Story::of(Strategy::Append), |story, _| story.send(Kind::Good, 0, None));
    story = story.then(Deed::Approve(0));
    story.tenants.push(Strategy::Append);
    story = story.send(Kind::Good, 0, None).then(Deed::Approve(0));
    let (run, _) = play(story, 3, Weather { switches: 0.4, ..Weather::default() }, "its fixed seed");

    assert_eq!(run.most_readers, SLOTS as usize);
    assert!(run.delayed.iter().all(|(_, retries)| *retries == 0), "waiting spent a retry");
    let queued =
        run.delayed.iter().filter(|(position, _)| position.stage == fleet_model::stage::Stage::Profile);
    let tenants: Vec<bool> =
        queued.map(|(position, _)| position.message.key.contains("tenant_id=t0")).collect();
    assert!(!tenants.is_empty() && tenants.iter().all(|is_bursting| *is_bursting));
}
