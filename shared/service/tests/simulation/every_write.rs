//! Tests that play a short scenario many times, and fail another of its writes each time.

use crate::faults::{Fault, FaultPlan, PlannedFault};
use crate::harness::{for_seeds, play_and_check};
use crate::scenario::{Action, Content, DroppedFile, Layout, PackageKind, Scenario, Strategy, upload_id};

/// Every case has the same seed, so it makes the same writes as the run with no fault, up to its own fault.
const SEED: u64 = 1;

/// A write fails before or after it is made, either as an outage that is retried or as a crash that is not.
const FAULTS: [Fault; 4] = [
    Fault { takes_effect: false, kills_process: false },
    Fault { takes_effect: true, kills_process: false },
    Fault { takes_effect: false, kills_process: true },
    Fault { takes_effect: true, kills_process: true },
];

/// Here `FLEET_SEED` names a case, which is one of the faults at one of the writes.
fn fail_at_every_write(scenario: Scenario) {
    let writes = play_and_check(scenario.clone(), SEED, FaultPlan::default(), "a run with no fault").writes;
    assert!(writes > 10);

    let cases = writes * FAULTS.len();
    for_seeds(cases as u64, |case| {
        let case = case as usize;
        let planned = PlannedFault { write_number: case / FAULTS.len(), fault: FAULTS[case % FAULTS.len()] };
        let plan = FaultPlan { planned: Some(planned), ..FaultPlan::default() };
        let reproduced_by = format!("FLEET_SEED={case}, which is {planned:?}");

        let run = play_and_check(scenario.clone(), SEED, plan, &reproduced_by);
        let injected_faults = run.world.state().injected_faults;
        assert!(injected_faults > 0, "no fault was injected");
    });
}

#[test]
fn every_write_of_a_first_upload() {
    let scenario = Scenario::of(Strategy::Append).send(PackageKind::Good).then(Action::Approve(0));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_correction_and_its_retraction() {
    let scenario = Scenario::of(Strategy::Merge)
        .send(PackageKind::Good)
        .send(PackageKind::Good)
        .correcting(0)
        .then(Action::Approve(0))
        .then(Action::Retract(upload_id(1)));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_bad_rows_and_their_replay() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::BadRow)
        .then(Action::Approve(0))
        .then(Action::Replay(upload_id(0)));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_drift_and_of_a_bad_manifest() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::Drifted)
        .send(PackageKind::BadManifest)
        .then(Action::Approve(0));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_duplicate_and_a_rejected_version() {
    let scenario = Scenario::of(Strategy::Replace)
        .send(PackageKind::ManifestFirst)
        .send_duplicate_id()
        .then(Action::Reject(0));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_an_amendment() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::Good)
        .then(Action::Approve(0))
        .then(Action::Amend(0))
        .with_spaced_actions();
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_an_amended_strategy() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::Good)
        .send(PackageKind::Good)
        .then(Action::Approve(0))
        .then(Action::AmendToMerge)
        .with_spaced_actions();
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_correction_into_another_entity() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::Good)
        .send(PackageKind::Good)
        .in_version(2)
        .correcting(0)
        .then(Action::Approve(0))
        .then(Action::Approve(2));
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_rebuild() {
    let scenario = Scenario::of(Strategy::Append)
        .send(PackageKind::Good)
        .send(PackageKind::Good)
        .correcting(0)
        .then(Action::Approve(0))
        .then(Action::Rebuild { is_retried: false })
        .then(Action::Rebuild { is_retried: true });
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_model_and_its_extension() {
    let scenario = Scenario::of(Strategy::Merge)
        .with_models()
        .send(PackageKind::Good)
        .then(Action::Approve(0))
        .then(Action::ExtendModel)
        .with_spaced_actions();
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_purge() {
    let scenario =
        Scenario::of(Strategy::Append).send(PackageKind::Good).then(Action::Approve(0)).then(Action::Purge);
    fail_at_every_write(scenario);
}

#[test]
fn every_write_of_a_file_in_the_inbox_and_its_resaved_copy() {
    let file = |name: &str, layout| DroppedFile {
        name: name.into(),
        is_in_folder: layout == Layout::Plain,
        contents: vec![Content { number: 0, layout }],
    };
    let files = vec![file("file a.csv", Layout::Plain), file("file b.csv", Layout::Resaved)];
    fail_at_every_write(Scenario::of(Strategy::Append).drop_in_inbox(files).with_spaced_actions());
}
