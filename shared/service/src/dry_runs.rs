//! Tries a contract on a file, a package or a version's uploads, and publishes nothing.

use fleet_model::contract::Contract;
use fleet_schemas::dry_run;
use fleet_store::Result;
use fleet_store::records::{SchemaStatus, SchemaVersion};

use crate::fleet::Fleet;

pub use fleet_schemas::dry_run::{DryRun, UploadDryRun, on_file, on_package};

/// Whether a contract for this version is tried as an amendment, on recent uploads. Otherwise it is tried as a
/// draft, on the uploads that wait.
pub fn tries_recent_uploads(version: &SchemaVersion) -> bool {
    version.status == SchemaStatus::Approved
}

pub fn on_version(fleet: &Fleet, version: &SchemaVersion, contract: &Contract) -> Result<Vec<UploadDryRun>> {
    if tries_recent_uploads(version) {
        dry_run::on_recent_uploads(fleet.services(), version, contract)
    } else {
        dry_run::on_parked_uploads(fleet.services(), version, contract)
    }
}
