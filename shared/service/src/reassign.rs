//! Has an upload judged under another version than the one that it came with, so that it need not be sent again.

use std::collections::BTreeSet;

use fleet_model::artifacts::Actor;
use fleet_model::{Status, Version};
use fleet_pipeline::landing;
use fleet_schemas::versions;
use fleet_store::records::Upload;
use fleet_store::{Cause, Error, Record, Result};

use crate::fleet::Fleet;
use crate::targets::Target;

/// The error says why the target cannot be given another version.
pub fn require_movable(target: &Target) -> Result<&Upload> {
    match target.as_upload() {
        Some(upload) => check_movable(upload).map(|()| upload),
        None => Err(never_pinned(target.name())),
    }
}

fn check_movable(upload: &Upload) -> Result<()> {
    let id = &upload.landing.upload_id;
    upload.require_not_withdrawn()?;
    if upload.package.is_none() {
        return Err(never_pinned(id.as_str()));
    }
    if !upload.status.is_refused() && upload.status != Status::WaitingForSchemaApproval {
        return Err(Error::Invalid(format!(
            "{id} is {}. Only an upload that was refused, or that waits for approval, can be given another version.",
            upload.status
        )));
    }
    Ok(())
}

fn never_pinned(name: &str) -> Error {
    Error::Invalid(format!(
        "{name} has no files that passed the manifest check, so it cannot be given a version."
    ))
}

/// Checks that all of `targets` may be given `version`, before any of them is.
pub fn check(fleet: &Fleet, targets: &[Target], version: &Version) -> Result<()> {
    let mut datasets = BTreeSet::new();
    for target in targets {
        let landing = &require_movable(target)?.landing;
        if !datasets.insert(&landing.dataset) {
            continue;
        }
        if datasets.len() > 1 {
            return Err(Error::Invalid(
                "A version belongs to one dataset, and these uploads do not. Name it with --dataset.".into(),
            ));
        }
        if versions::find(fleet.registry(), &landing.schema(version))?
            .is_some_and(|known| !known.status.is_open())
        {
            return Err(Error::Invalid(format!(
                "Version {version} of {} takes no uploads. Reopen it, or name another.",
                landing.dataset
            )));
        }
    }
    Ok(())
}

/// The number that a new version of the upload's dataset would get.
pub fn next_version(fleet: &Fleet, upload: &Upload) -> Result<Version> {
    let all = crate::versions::all(fleet, &upload.landing.tenant_id, Some(&upload.landing.dataset))?;
    Version::next_minor(all.iter().map(|version| &version.id.schema_version))
        .map_err(|error| Error::Invalid(error.to_string()))
}

/// If the dataset has no such version, the upload proposes it.
pub fn replay_as(fleet: &Fleet, target: &Target, version: &Version, actor: &Actor) -> Result<()> {
    let upload = require_movable(target)?;
    let moved = fleet.registry().transact(|transaction| {
        let mut latest = transaction.get(&upload.key())?.unwrap_or_else(|| upload.clone());
        check_movable(&latest)?;
        latest.reopen_under(Some(version.clone()), transaction.now);
        // The operator's choice stands, even if the file drifts from it.
        latest.version_choice = None;
        latest.note(actor.did(format!("replay as version {version}"), transaction.now));
        transaction.put(&latest);
        Ok(latest)
    })?;
    landing::start(fleet.services(), &moved.landing, Cause::LastAction(&moved.audit))
}
