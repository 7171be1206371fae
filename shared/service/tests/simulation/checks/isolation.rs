//! Checks that a cell's value is found only where it belongs.

use fleet_model::paths;

use crate::scenario::{CELL_MARKER, REPLACED_CELL_MARKER};
use crate::scheduler::Run;

/// A tenant's id is `t` and one digit.
const TENANT_ID_BYTES: usize = 2;

pub fn check(run: &Run) {
    check_bucket(run);

    // The debug form is searched because it shows every field, including any that is added later.
    let state = run.world.state();
    let reported = format!("{:?} {:?} {:?}", state.events, state.mail, state.trace);
    assert!(!reported.contains(CELL_MARKER), "an event or an execution's history has a cell's value");
}

fn check_bucket(run: &Run) {
    let contents = run.world.memory.contents();
    for (key, stored) in &contents.objects {
        let text = String::from_utf8_lossy(&stored.bytes);

        // Compression can put other bytes after a marker in a Parquet file.
        if !key.ends_with(".parquet") {
            for owner in owners_of_values(&text) {
                assert!(key.contains(&format!("/tenant_id={owner}/")), "{key} has a value of {owner}");
            }
        }
        if key.starts_with(paths::RAW) {
            assert!(!text.contains(REPLACED_CELL_MARKER), "{key} has bytes that were not pinned");
        }
    }
}

/// Returns the tenant's id from each cell's value in `text`.
fn owners_of_values(text: &str) -> Vec<&str> {
    let mut owners = Vec::new();
    for after_marker in text.split(CELL_MARKER).skip(1) {
        if let Some(owner) = after_marker.get(..TENANT_ID_BYTES)
            && owner.starts_with('t')
        {
            owners.push(owner);
        }
    }
    owners
}
