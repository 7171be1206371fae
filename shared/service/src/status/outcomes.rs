//! Tells someone who has just sent a package, or started executions, what has come of that.

use std::collections::{BTreeSet, HashSet};

use fleet_model::paths::Landing;
use fleet_store::Result;
use fleet_store::records::{PendingPackage, Upload};

use super::details::{Details, details};
use super::summarize::summary;
use super::summary::Summary;
use crate::fleet::Fleet;
use crate::targets;

pub struct PackageState {
    /// Under an id that was used before, this is the earlier package's status until the new one is judged.
    pub details: Option<Details>,
    /// Manifest-check has yet to decide on a package that the trigger has seen.
    pub is_pending: bool,
}

pub fn of_package(fleet: &Fleet, landing: &Landing) -> Result<PackageState> {
    // The note is read first, so that a package that is no longer pending has its verdict in the details.
    let pending: Option<PendingPackage> = fleet.registry().get(&PendingPackage::key_of(landing))?;
    let details = match targets::find_by_key(fleet, &landing.manifest())? {
        Some(target) => Some(details(fleet, &target)?),
        None => None,
    };
    Ok(PackageState { details, is_pending: pending.is_some() })
}

/// Says where each upload or batch stands for which an execution began with one of `keys`. Each is given once.
pub fn outcomes(fleet: &Fleet, keys: &[String]) -> Result<Vec<Summary>> {
    let mut seen_keys = HashSet::new();
    let mut seen_targets = HashSet::new();
    let mut summaries = Vec::new();
    for key in keys {
        if !seen_keys.insert(key) {
            continue;
        }
        let Some(target) = targets::find_by_key(fleet, key)? else { continue };
        let summary = summary(fleet, &target)?;
        if seen_targets.insert((summary.facts.landing_path.clone(), summary.batch_id.clone())) {
            summaries.push(summary);
        }
    }
    Ok(summaries)
}

/// Gives a line for each of `keys` that is a refused rerun. Its upload's own status does not show that.
pub fn refused_reruns(fleet: &Fleet, keys: &[String]) -> Result<Vec<String>> {
    let mut lines = BTreeSet::new();
    for key in keys {
        if let Ok((landing, _)) = Landing::parse(key)
            && let Some(run) = fleet.registry().get::<Upload>(&Upload::key_at(&landing))?
            && let Some(sent_as) = &run.reruns_upload
            && let Some(refusal) = run.refusal()
        {
            lines.insert(format!("{sent_as}: {}", refusal.message));
        }
    }
    Ok(lines.into_iter().collect())
}
