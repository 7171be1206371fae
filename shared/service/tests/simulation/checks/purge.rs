//! Checks that nothing is left of a purged tenant but its tombstone and its receipt.

use fleet_model::{TenantId, paths};
use fleet_service::verify::{self, Verified};
use fleet_store::Key;
use fleet_store::records::Tombstone;

use crate::scheduler::Run;

pub fn check(run: &Run, tombstone: &Tombstone) {
    let tenant = &tombstone.tenant.tenant_id;
    let mut verified = Verified::default();
    verify::purged_tenant(&run.ports().fleet(), tombstone, &mut verified).unwrap();
    assert_eq!(verified.mismatches, Vec::<String>::new());
    assert!(tombstone.confirmed, "the purge of {tenant} was never confirmed");

    // The stores are also searched as text, which finds what lies where Fleet's own audit does not look.
    let contents = run.world.memory.contents();
    for key in contents.objects.keys() {
        assert!(!mentions(key, tenant), "{key} is left");
    }
    for version in contents.versions.iter().flatten() {
        assert!(!mentions(&version.key, tenant), "a version of {} is left", version.key);
    }

    let mut items_left: Vec<Key> = Vec::new();
    for item in contents.items.values() {
        if mentions(&item.body, tenant) {
            items_left.push(item.key.clone());
        }
    }
    assert_eq!(items_left, [Tombstone::key_of(tenant)]);
    assert!(contents.objects.contains_key(&paths::receipt(tenant)));
}

/// Whether `text` has the tenant's id as a folder of a key, or as a JSON string.
fn mentions(text: &str, tenant: &TenantId) -> bool {
    text.contains(&format!("tenant_id={tenant}/")) || text.contains(&format!("\"{tenant}\""))
}
