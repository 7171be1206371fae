//! Checks what must hold at the end of every run. A broken rule panics.

mod curated;
mod inbox;
mod isolation;
mod outcome;
mod purge;
mod serving;
mod table;

use fleet_service::verify::Verified;
use fleet_service::{tenants, verify};
use fleet_store::records::{EtlBatch, Tombstone, Upload};

use crate::scenario::{Action, tenant_id};
use crate::scheduler::Run;

pub fn check(run: &Run) {
    let violations = run.world.memory.contents().violations.clone();
    assert_eq!(violations, Vec::<String>::new());
    isolation::check(run);

    let registry = run.world.direct_registry();
    for tenant in 0..run.scenario.strategies.len() {
        let tombstone: Option<Tombstone> = registry.get(&Tombstone::key_of(&tenant_id(tenant))).unwrap();
        match tombstone {
            Some(tombstone) => {
                assert!(run.scenario.has_action(tenant, &Action::Purge));
                purge::check(run, &tombstone);
            }
            None => check_live_tenant(run, tenant),
        }
    }
}

fn check_live_tenant(run: &Run, tenant: usize) {
    let mut published = Vec::new();
    let mut raw_packages = 0;
    for package in run.scenario.packages.iter().filter(|package| package.tenant == tenant) {
        if let Some(upload) = outcome::check(run, package) {
            check_checksum_is_recorded(run, &upload);
            raw_packages += 1 + upload.reruns.len() as u64;
            published.push(package);
        }
    }

    if tenant == 0 && !run.scenario.dropped_files.is_empty() {
        raw_packages += inbox::check(run);
    }

    let fleet = run.ports().fleet();
    let record = tenants::require(&fleet, &tenant_id(tenant)).unwrap();
    let mut verified = Verified::default();
    verify::tenant(&fleet, &record, &mut verified).unwrap();
    assert_eq!(verified.mismatches, Vec::<String>::new());
    assert_eq!(verified.raw_packages, raw_packages, "one raw package for each run of an accepted upload");

    curated::check(run, tenant, &published);
    if run.scenario.has_models {
        serving::check(run, tenant, &published);
    }
}

fn check_checksum_is_recorded(run: &Run, upload: &Upload) {
    let key = EtlBatch::key_at(&upload.batch().unwrap());
    let record: EtlBatch = run.world.direct_registry().get(&key).unwrap().unwrap();

    // A rebuild may find the package in raw before publish has recorded it.
    let has_rebuild =
        run.scenario.actions.iter().any(|planned| matches!(planned.action, Action::Rebuild { .. }));
    assert!(record.checksum.is_some() || has_rebuild, "convert need not take SHA-256 of the records again");
}
