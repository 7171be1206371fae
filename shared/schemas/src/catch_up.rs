//! Has each pending version's draft follow the versions that were approved while it waited.
//!
//! A draft follows each of them once. A reviewer's own edits come before what it takes over.

use fleet_model::contract::Contract;
use fleet_model::paths::SchemaKey;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use fleet_store::{Record, Result, Services};
use serde_json::json;

use crate::merge::merge;
use crate::proposal::{Leader, Previous, follow};
use crate::{contracts, versions};

/// Returns the versions of the dataset of `id` that it has changed, which have yet to be announced.
pub(crate) fn catch_up(services: &Services, id: &SchemaKey) -> Result<Vec<SchemaKey>> {
    let mut all: Vec<SchemaVersion> =
        services.registry.all(&SchemaVersion::all_of(&id.tenant_id, Some(&id.dataset)))?;
    all.sort_by_key(|version| version.approved_at_utc);

    let mut changed = Vec::new();
    for listed in all.iter().filter(|version| version.status == SchemaStatus::Pending) {
        let mut pending = listed.clone();
        for approved in all.iter().rev() {
            if should_follow(&pending, approved) {
                pending = take_over(services, &pending, approved)?;
            }
        }
        if pending != *listed {
            changed.push(pending.id);
        }
    }
    Ok(changed)
}

fn should_follow(pending: &SchemaVersion, other: &SchemaVersion) -> bool {
    let number = &other.id.schema_version;
    let was_unknown_to_proposal = match &pending.previous_schema_version {
        Some(previous) => previous != number && other.approved_at_utc > Some(pending.created_at_utc),
        None => true,
    };
    pending.status == SchemaStatus::Pending
        && other.status == SchemaStatus::Approved
        && was_unknown_to_proposal
        && !pending.followed.contains(number)
}

/// Returns the version as it then is. One that someone has changed meanwhile is left to the announcement of that change.
fn take_over(
    services: &Services,
    pending: &SchemaVersion,
    approved: &SchemaVersion,
) -> Result<SchemaVersion> {
    let objects = &*services.objects;
    let number = &approved.id.schema_version;
    let mut notes = Vec::new();
    let contract = followed_draft(services, pending, approved, &mut notes)?;
    let hash = contracts::store(objects, &pending.id, &contract)?;
    if hash != pending.contract {
        notes.insert(0, format!("The draft follows version {number}, which was approved while it waited."));
    }

    services.registry.transact(|transaction| {
        let mut latest = transaction.get(&pending.key())?.unwrap_or_else(|| pending.clone());
        if latest.status != SchemaStatus::Pending || latest.contract != pending.contract {
            return Ok(latest);
        }
        if !latest.followed.contains(number) {
            latest.followed.push(number.clone());
            latest.previous_schema_version.get_or_insert_with(|| number.clone());
            latest.notes.splice(0..0, notes.iter().cloned());
            latest.adopt(&contract, hash.clone());
            transaction.put(&latest);
        }
        Ok(latest)
    })
}

fn followed_draft(
    services: &Services,
    pending: &SchemaVersion,
    approved: &SchemaVersion,
    notes: &mut Vec<String>,
) -> Result<Contract> {
    let objects = &*services.objects;
    let draft = contracts::current(objects, pending)?;
    let Some(proposal) = versions::proposal_for(objects, pending, &draft)? else { return Ok(draft) };
    let decided = contracts::current(objects, approved)?;
    let Some(leaders_proposal) = versions::proposal_for(objects, approved, &decided)? else {
        return Ok(draft);
    };

    let predecessor = match &pending.previous_schema_version {
        Some(named) => versions::previous(services, &pending.id, Some(named))?,
        None => None,
    };
    let version = approved.id.schema_version.clone();
    let leader = Leader {
        approved: Previous { version, contract: decided, sketches: leaders_proposal.sketches },
        proposed: leaders_proposal.contract,
    };
    let mut followed =
        follow(&proposal, predecessor.as_ref().map(|previous| &previous.contract), &leader, notes);
    followed.identify(&pending.id, proposal.contract.source.as_ref().unwrap_or(&pending.source));

    let merged = merge(&json!(proposal.contract), &json!(draft), &json!(followed)).contract;
    let mut merged: Contract = serde_json::from_value(merged).unwrap_or(draft);
    merged.identify(&pending.id, &pending.source);
    Ok(merged)
}
