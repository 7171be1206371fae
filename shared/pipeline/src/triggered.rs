//! What the trigger makes of an object.

use fleet_store::records::Stray;
use fleet_store::{Object, Registry, Result};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Triggered {
    Started,
    /// The object belongs to a package whose manifest has yet to come.
    Noted,
    /// The object is in landing but in no package, or in the inbox but in no tenant's part of it.
    Stray,
    /// The file is in the inbox, and no dataset takes it.
    Unmatched,
    /// The file is in a home's inbox, and its writer may not have finished.
    StillWritten,
    Nothing,
}

pub(crate) fn note_stray(registry: &Registry, object: &Object, problem: String) -> Result<Triggered> {
    registry.put(&Stray { key: object.key.clone(), problem, stored_at: object.modified })?;
    Ok(Triggered::Stray)
}
