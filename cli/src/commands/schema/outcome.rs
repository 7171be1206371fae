//! Names a version, and says what a command has made of it.

use anyhow::Result;
use fleet_model::artifacts::Action;
use fleet_service::records::{SchemaStatus, SchemaVersion};
use fleet_service::versions;

use crate::backend::Backend;
use crate::exit::Exit;
use crate::global::Global;
use crate::{executions, terminal};

/// This many digits of a contract's hash are enough to tell two drafts apart.
const DRAFT_DIGITS: usize = 12;

pub fn name_of(version: &SchemaVersion) -> String {
    format!("{} {}", version.id.dataset, version.id.schema_version)
}

pub fn draft_name(version: &SchemaVersion) -> &str {
    version.contract.prefix(DRAFT_DIGITS)
}

/// Prints the version's new state, and runs the uploads that the change has set going.
pub fn report(global: &Global, backend: &Backend, version: &SchemaVersion) -> Result<Exit> {
    let name = name_of(version);
    let was_edited = version.audit.last().is_some_and(|audit| audit.is(Action::Edit));
    if global.json {
        terminal::json(&versions::describe(backend.fleet(), version));
    } else if version.status == SchemaStatus::Pending && was_edited {
        say!("The draft of {name} is now {}.", draft_name(version));
    } else if version.status == SchemaStatus::Approved && version.revision() > 1 {
        say!("{name} is approved, at revision {}.", version.revision());
    } else {
        say!("{name} is {}.", version.status.to_string().to_lowercase());
    }
    executions::finish(global, backend)
}
