//! Keeps the notes of the last week's refusals, by which they are listed without reading any history.

use fleet_store::records::RecentRefusal;
use fleet_store::{Record, Registry, Result};
use jiff::SignedDuration;

const KEPT_FOR: SignedDuration = SignedDuration::from_hours(7 * 24);
const FORGOTTEN_AT_ONCE: usize = 50;

pub fn latest_first(registry: &Registry) -> Result<Vec<RecentRefusal>> {
    let notes: Vec<RecentRefusal> = registry.all(&RecentRefusal::all())?;
    Ok(notes.into_iter().rev().filter(|note| is_recent(registry, note)).collect())
}

pub fn forget_old(registry: &Registry) -> Result<()> {
    loop {
        let mut oldest =
            registry.first(&RecentRefusal::all(), FORGOTTEN_AT_ONCE, |_: &RecentRefusal| true)?;
        oldest.retain(|note| !is_recent(registry, note));
        if oldest.is_empty() {
            return Ok(());
        }
        for note in oldest {
            registry.delete(&note.key())?;
        }
    }
}

fn is_recent(registry: &Registry, note: &RecentRefusal) -> bool {
    registry.now().duration_since(note.at) < KEPT_FOR
}
