//! Has each pending version's draft follow the versions that were approved or amended while it waited.
//!
//! A draft follows each such decision once. A reviewer's own edits come before what it takes over.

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

/// Makes the amendment of `amended`, from `before` to `after`, in the drafts that started from it too. Returns those
/// versions, which have yet to be announced.
pub(crate) fn follow_amendment(
    services: &Services,
    amended: &SchemaKey,
    before: &Contract,
    after: &Contract,
) -> Result<Vec<SchemaKey>> {
    let number = &amended.schema_version;
    let mut all: Vec<SchemaVersion> =
        services.registry.all(&SchemaVersion::all_of(&amended.tenant_id, Some(&amended.dataset)))?;
    all.retain(|it| {
        it.status == SchemaStatus::Pending && it.previous_schema_version.as_ref() == Some(number)
    });

    for pending in &all {
        let draft = contracts::current(&*services.objects, pending)?;
        let contract = with_changes(pending, draft, before, after);
        let note = format!("The draft follows an amendment of version {number}.");
        replace_draft(services, pending, &contract, vec![note], |_| ())?;
    }
    Ok(all.into_iter().map(|pending| pending.id).collect())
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

fn take_over(
    services: &Services,
    pending: &SchemaVersion,
    approved: &SchemaVersion,
) -> Result<SchemaVersion> {
    let number = &approved.id.schema_version;
    let mut notes = vec![format!("The draft follows version {number}, which was approved while it waited.")];
    let contract = followed_draft(services, pending, approved, &mut notes)?;
    replace_draft(services, pending, &contract, notes, |latest| {
        latest.followed.push(number.clone());
        latest.previous_schema_version.get_or_insert_with(|| number.clone());
    })
}

/// Returns the version as it then is. A draft that someone has changed meanwhile is left alone.
fn replace_draft(
    services: &Services,
    pending: &SchemaVersion,
    contract: &Contract,
    notes: Vec<String>,
    mark: impl Fn(&mut SchemaVersion),
) -> Result<SchemaVersion> {
    let hash = contracts::store(&*services.objects, &pending.id, contract)?;
    services.registry.transact(|transaction| {
        let mut latest = transaction.get(&pending.key())?.unwrap_or_else(|| pending.clone());
        let is_as_read = latest.contract == pending.contract && latest.followed == pending.followed;
        if latest.status != SchemaStatus::Pending || !is_as_read {
            return Ok(latest);
        }
        if latest.contract != hash {
            latest.notes.retain(|note| !notes.contains(note));
            latest.notes.splice(0..0, notes.iter().cloned());
        }
        mark(&mut latest);
        latest.adopt(contract, hash.clone());
        transaction.put(&latest);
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
    // A version that was declared in a file was never proposed, and is followed by its names alone.
    let (proposed, sketches) = match versions::proposal_for(objects, approved, &decided)? {
        Some(proposal) => (proposal.contract, proposal.sketches),
        None => (decided.clone(), Vec::new()),
    };

    let predecessor = match &pending.previous_schema_version {
        Some(named) => versions::previous(services, &pending.id, Some(named))?,
        None => None,
    };
    let version = approved.id.schema_version.clone();
    let leader = Leader { approved: Previous { version, contract: decided, sketches }, proposed };
    let mut followed =
        follow(&proposal, predecessor.as_ref().map(|previous| &previous.contract), &leader, notes);
    followed.identify(&pending.id, proposal.contract.source.as_ref().unwrap_or(&pending.source));

    Ok(with_changes(pending, draft, &proposal.contract, &followed))
}

/// Changes `draft` as `before` was changed into `after`, wherever it still says what `before` did.
fn with_changes(pending: &SchemaVersion, draft: Contract, before: &Contract, after: &Contract) -> Contract {
    let merged = merge(&json!(before), &json!(draft), &json!(after)).contract;
    let mut merged: Contract = serde_json::from_value(merged).unwrap_or(draft);
    merged.identify(&pending.id, &pending.source);
    merged
}
