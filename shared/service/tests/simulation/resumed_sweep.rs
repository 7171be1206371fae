//! A full sweep that has too little time goes on in the sweeps that follow it.

use std::collections::BTreeSet;
use std::sync::Arc;

use fleet_model::artifacts::Actor;
use fleet_service::sweep::{Sweep, sweep};
use fleet_service::tenants;
use fleet_store::Mode;
use jiff::SignedDuration;

use crate::faults::FaultPlan;
use crate::memory::Memory;
use crate::ports::Ports;
use crate::process::Process;
use crate::world::World;

const PAGE_SIZE: usize = 2;
const PACKAGES_PER_FOLDER: usize = 5;

/// A sweep with no time lists one page.
const ROUTINE: Sweep = Sweep {
    full: false,
    listing_time: Some(SignedDuration::ZERO),
    patience: SignedDuration::from_hours(1),
    retries_faults: true,
};
const FULL: Sweep = Sweep { full: true, ..ROUTINE };

/// A world in which no event came of any file in the inbox or any manifest in landing or in raw, and their keys.
fn world_with_lost_events(folder: &tempfile::TempDir) -> (Arc<World>, BTreeSet<String>) {
    let world = Arc::new(World { memory: Memory::new(true, PAGE_SIZE), ..World::new(0, folder.path()) });
    let ports = Ports::new(Process::unscheduled(world.clone()));
    let actor = Actor { name: "tests".into(), reason: None };

    let mut keys = BTreeSet::new();
    // The order of the tenants' ids is not that of their keys.
    for (company, tenant) in [("zinc", "a"), ("acme", "b")] {
        tenants::add(&ports.fleet(), &company.parse().unwrap(), &tenant.parse().unwrap(), None, &actor)
            .unwrap();
        let ids = format!("company_id={company}/tenant_id={tenant}");
        for number in 0..PACKAGES_PER_FOLDER {
            keys.insert(format!("fleet/inbox/{ids}/dataset=d/file-{number}.csv"));
            keys.insert(format!(
                "fleet/landing/{ids}/dataset=d/upload_id=u{number}/received_at=2026-06-01T00-00-00Z/metadata/upload-manifest.json"
            ));
            keys.insert(format!(
                "raw/{ids}/source_type=brink_pos/dataset=orders/schema_version=1.0.0/dt=2026-06-01/batch_id=b{number}/manifest.json"
            ));
        }
    }
    for key in &keys {
        ports.services().objects.put(key, b"{}", Mode::Overwrite).unwrap();
    }
    (world, keys)
}

/// Runs a sweep in a new process, and returns whether it has left a listing unfinished.
fn leaves_listing(world: &Arc<World>, options: Sweep) -> bool {
    let fleet = Ports::new(Process::unscheduled(world.clone())).fleet();
    match sweep(&fleet, options) {
        Ok(swept) => swept.unfinished_listing_since.is_some() || !swept.errors.is_empty(),
        Err(_) => true,
    }
}

fn started_keys(world: &World) -> BTreeSet<String> {
    world.state().new_executions.iter().map(|message| message.key.clone()).collect()
}

#[test]
fn each_sweep_lists_its_share_until_every_lost_event_is_made_up_for() {
    let folder = tempfile::tempdir().unwrap();
    let (world, keys) = world_with_lost_events(&folder);
    assert!(!leaves_listing(&world, ROUTINE), "a routine sweep begins no listing");
    assert!(started_keys(&world).is_empty());

    assert!(leaves_listing(&world, FULL));
    assert_eq!(started_keys(&world).len(), PAGE_SIZE);
    assert!(leaves_listing(&world, FULL));
    assert_eq!(started_keys(&world).len(), 2 * PAGE_SIZE, "the next day's full sweep does not start over");

    assert!((0..keys.len()).any(|_| !leaves_listing(&world, ROUTINE)), "the listing never ended");
    assert_eq!(started_keys(&world), keys);
    assert!(!leaves_listing(&world, ROUTINE));
}

#[test]
fn a_sweep_that_fails_or_dies_passes_nothing_over() {
    let folder = tempfile::tempdir().unwrap();
    let (world, keys) = world_with_lost_events(&folder);
    assert!(leaves_listing(&world, FULL));

    world.state().plan = FaultPlan { failure_chance: 0.03, ..FaultPlan::default() };
    assert!((0..1000).any(|_| !leaves_listing(&world, ROUTINE)), "the listing never ended");

    assert!(world.state().injected_faults > 0);
    assert_eq!(started_keys(&world), keys);
}

#[test]
fn a_full_sweep_without_a_time_limit_ends_the_unfinished_listing() {
    let folder = tempfile::tempdir().unwrap();
    let (world, keys) = world_with_lost_events(&folder);
    assert!(leaves_listing(&world, FULL));

    assert!(!leaves_listing(&world, Sweep { listing_time: None, ..FULL }));

    assert_eq!(started_keys(&world), keys);
    assert!(!leaves_listing(&world, ROUTINE));
}
