//! Prints the changes between two contracts.

use fleet_service::versions::{Change, Diff};

use crate::terminal;

pub fn changes(diff: &Diff) {
    match &diff.previous_version {
        Some(previous) if diff.changes.is_empty() => return say!("Nothing has changed since {previous}."),
        Some(previous) => say!("Changes since {previous}"),
        None => say!("Changes"),
    }
    terminal::table(
        &["", "CHANGE", "WHAT", "EFFECT ON THE CURATED TABLE"],
        diff.changes.iter().map(change_row),
    );
}

fn change_row(change: &Change) -> [String; 4] {
    let safety = if change.breaking { "BREAKING" } else { "safe" };
    let mut what = change.description.clone();
    if !change.evidence.is_empty() {
        what += &format!(" ({})", change.evidence.join(", "));
    }
    [safety.into(), change.class.to_string(), what, change.effect.clone()]
}
