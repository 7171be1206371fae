//! Reads and sets what an operator has decided for a dataset as a whole.

use fleet_model::artifacts::Actor;
use fleet_model::names::FilePattern;
use fleet_model::{Dataset, ModelName, Period, TenantId};
use fleet_pipeline::inbox;
use fleet_store::records::{CurrentModel, Expectation, PendingFile, Policy, Tenant};
use fleet_store::{Error, Result};
use jiff::Timestamp;

use crate::fleet::Fleet;
use crate::setting::Setting;

/// Each entry of a policy's audit trail lists them, and all must fit in one item of the registry.
const MAX_FILE_PATTERNS: usize = 10;

#[derive(Default)]
pub struct PolicyChange {
    pub auto_approve: Option<bool>,
    /// The share of its rows, from 0 to below 1, that a `replace` may drop without being held.
    pub max_drop: Setting<f64>,
    pub schedule: Setting<Schedule>,
    pub model: Setting<ModelName>,
    /// The patterns that take the place of the present ones.
    pub file_patterns: Option<Vec<FilePattern>>,
    pub hold_repeats: Option<bool>,
}

/// How often a file should come, and how late it may be.
#[derive(Clone, Copy)]
pub struct Schedule {
    pub every: Period,
    pub grace: Period,
}

/// Reads a `max_drop` as a person writes it: `20%` or `0.2`.
pub fn parse_share(text: &str) -> std::result::Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim_end().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    match share {
        Ok(share) if (0.0..1.0).contains(&share) => Ok(share),
        _ => Err("expected from 0 to below 1, or a percentage with its % sign"),
    }
}

/// Writes a `max_drop` as a percentage.
pub fn describe_share(share: f64) -> String {
    format!("{}%", (share * 1e8).round() / 1e6)
}

pub fn get(fleet: &Fleet, tenant: &TenantId, dataset: &Dataset) -> Result<Policy> {
    let known = fleet.registry().get(&Policy::key_of(tenant, dataset))?;
    Ok(known.unwrap_or_else(|| Policy::unset(tenant, dataset)))
}

/// A change that changes nothing is not recorded.
pub fn set(
    fleet: &Fleet,
    tenant: &TenantId,
    dataset: &Dataset,
    change: &PolicyChange,
    actor: &Actor,
) -> Result<Policy> {
    Tenant::require(fleet.registry(), tenant)?;
    if change.file_patterns.as_ref().is_some_and(|patterns| patterns.len() > MAX_FILE_PATTERNS) {
        return Err(Error::Invalid(format!("A dataset may have at most {MAX_FILE_PATTERNS} patterns.")));
    }
    if let Setting::Set(model) = &change.model {
        CurrentModel::require(fleet.registry(), model)?;
    }
    let policy = fleet.registry().transact(|transaction| {
        let known: Option<Policy> = transaction.get(&Policy::key_of(tenant, dataset))?;
        let before = known.unwrap_or_else(|| Policy::unset(tenant, dataset));
        let mut policy = before.clone();
        apply(change, &mut policy, transaction.now);
        if policy != before {
            policy.note(actor.did(audit_action(&policy), transaction.now));
            transaction.put(&policy);
        }
        Ok(policy)
    })?;
    if change.file_patterns.is_some() {
        offer_unmatched_files_again(fleet, tenant)?;
    }
    Ok(policy)
}

/// The next sweep would do this too.
fn offer_unmatched_files_again(fleet: &Fleet, tenant: &TenantId) -> Result<()> {
    let mut files: Vec<PendingFile> = fleet.registry().all(&PendingFile::all_of(Some(tenant)))?;
    files.sort_by_key(|file| file.object.modified);
    for file in files.iter().filter(|file| file.problem.is_some()) {
        inbox::notice(fleet.services(), &file.object.key)?;
    }
    Ok(())
}

fn apply(change: &PolicyChange, policy: &mut Policy, now: Timestamp) {
    if let Some(auto_approve) = change.auto_approve {
        policy.auto_approve = auto_approve;
    }
    if let Some(hold_repeats) = change.hold_repeats {
        policy.hold_repeats = hold_repeats;
    }
    if let Some(patterns) = &change.file_patterns {
        policy.file_patterns.clone_from(patterns);
    }
    change.max_drop.apply_to(&mut policy.max_drop);
    change.model.apply_to(&mut policy.model);
    match change.schedule {
        Setting::Keep => {}
        Setting::Remove => policy.expected = None,
        Setting::Set(Schedule { every, grace }) => {
            // A changed schedule does not start the wait for the first file again.
            let since = policy.expected.as_ref().map_or(now, |expected| expected.since);
            policy.expected = Some(Expectation { every, grace, since });
        }
    }
}

fn audit_action(policy: &Policy) -> String {
    let max_drop = match policy.max_drop {
        Some(share) => share.to_string(),
        None => "off".into(),
    };
    let expected = match &policy.expected {
        Some(expected) => format!("{}+{}", expected.every, expected.grace),
        None => "off".into(),
    };
    let model = policy.model.as_ref().map(|model| format!(" model={model}")).unwrap_or_default();
    let patterns: String = policy.file_patterns.iter().map(|pattern| format!(" match={pattern}")).collect();
    let repeats = if policy.hold_repeats { " hold_repeats=true" } else { "" };
    format!(
        "set auto_approve={} max_drop={max_drop} expected={expected}{model}{patterns}{repeats}",
        policy.auto_approve
    )
}
