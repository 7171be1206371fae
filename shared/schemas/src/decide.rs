//! Edits, approves, rejects and deprecates versions.
//!
//! Each decision is one conditional write of the version's record, which also marks the version as not yet
//! announced. Repeating a decision changes nothing, so a command that died halfway can be run again.

use fleet_model::Digest;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_store::records::{SchemaStatus, SchemaVersion};
use fleet_store::{Error, Record, Result, Services, Transaction};

use crate::announce::announce;
use crate::approval::{Approval, extend_entity};
use crate::contracts;
use crate::versions::title;

/// Applies `change` to the version's latest record in one transaction, and then announces the result.
pub(crate) fn change_version(
    services: &Services,
    version: &SchemaVersion,
    change: impl Fn(&mut SchemaVersion, &mut Transaction) -> Result<()>,
) -> Result<SchemaVersion> {
    crate::recovery::require_not_behind(services, &version.id)?;
    let changed = services.registry.transact(|transaction| {
        let mut latest = transaction.get(&version.key())?.unwrap_or_else(|| version.clone());
        change(&mut latest, transaction)?;
        transaction.put(&latest);
        Ok(latest)
    })?;
    announce(services, &changed.id)?;
    Ok(changed)
}

/// Replaces a pending version's draft, unless someone else has changed it since it was `seen`.
pub fn save_draft(
    services: &Services,
    version: &SchemaVersion,
    contract: &Contract,
    seen: &Digest,
    actor: &Actor,
) -> Result<SchemaVersion> {
    let hash = store_if_pending(services, version, contract)?;
    change_version(services, version, |version, transaction| {
        require_unchanged_draft(version, seen)?;
        if version.contract != hash {
            version.adopt(contract, hash.clone());
            version.decide(SchemaStatus::Pending, actor.did(Action::Edit, transaction.now));
        }
        Ok(())
    })
}

pub fn approve(services: &Services, version: &SchemaVersion, approval: &Approval) -> Result<SchemaVersion> {
    let hash = store_if_pending(services, version, approval.contract)?;
    change_version(services, version, |version, transaction| {
        if version.status == SchemaStatus::Approved && version.contract == hash {
            return Ok(());
        }
        require_unchanged_draft(version, approval.seen)?;
        version.approval_number = Some(extend_entity(services, version, approval, transaction)?);
        version.approved_at_utc = Some(transaction.now);
        version.adopt(approval.contract, hash.clone());
        let action = if approval.breaking.is_given { "approve as breaking" } else { "approve" };
        version.decide(SchemaStatus::Approved, approval.actor.did(action, transaction.now));
        Ok(())
    })
}

/// Records that a reviewer wants the draft as it is, where the proposal asks the question with this id.
pub fn decline_question(services: &Services, version: &SchemaVersion, id: &str) -> Result<SchemaVersion> {
    change_version(services, version, |version, _| {
        if version.declined_questions.iter().all(|declined| declined != id) {
            version.declined_questions.push(id.to_owned());
        }
        Ok(())
    })
}

/// Refuses a pending version and the uploads that wait for it. Their senders are told `message`, or without one the
/// actor's reason.
pub fn reject(
    services: &Services,
    version: &SchemaVersion,
    actor: &Actor,
    message: Option<&str>,
) -> Result<SchemaVersion> {
    change_version(services, version, |version, transaction| match version.status {
        SchemaStatus::Pending => {
            version.message_to_sender = message.map(Actor::bounded_reason);
            version.decide(SchemaStatus::Rejected, actor.did("reject", transaction.now));
            Ok(())
        }
        SchemaStatus::Rejected => Ok(()),
        SchemaStatus::Approved | SchemaStatus::Deprecated => Err(Error::Invalid(format!(
            "{} has been approved, so it can only be deprecated.",
            title(version)
        ))),
    })
}

/// Refuses further uploads of an approved version. What it has loaded stays. `message` is as for [`reject`].
pub fn deprecate(
    services: &Services,
    version: &SchemaVersion,
    actor: &Actor,
    message: Option<&str>,
) -> Result<SchemaVersion> {
    change_version(services, version, |version, transaction| match version.status {
        SchemaStatus::Approved => {
            version.message_to_sender = message.map(Actor::bounded_reason);
            version.decide(SchemaStatus::Deprecated, actor.did("deprecate", transaction.now));
            Ok(())
        }
        SchemaStatus::Deprecated => Ok(()),
        SchemaStatus::Pending | SchemaStatus::Rejected => {
            Err(Error::Invalid(format!("{} was never approved, so it can only be rejected.", title(version))))
        }
    })
}

/// Returns the contract's hash. A contract that the version can no longer take is not left in the bucket.
fn store_if_pending(services: &Services, version: &SchemaVersion, contract: &Contract) -> Result<Digest> {
    if version.status == SchemaStatus::Pending {
        return contracts::store(&*services.objects, &version.id, contract);
    }
    let (_, hash) = contract.sealed();
    Ok(hash)
}

fn require_unchanged_draft(version: &SchemaVersion, seen: &Digest) -> Result<()> {
    if version.status != SchemaStatus::Pending {
        let status = version.status.to_string().to_lowercase();
        let command = if version.status == SchemaStatus::Approved { "amend" } else { "reopen" };
        return Err(Error::Invalid(format!(
            "{} is already {status}, and its contract cannot change. See `fleet schema {command}`.",
            title(version)
        )));
    }
    if version.contract != *seen {
        let editor = version.audit.last().map_or("someone else", |audit| &audit.by);
        return Err(Error::Invalid(format!(
            "The draft was changed by {editor} since you saw it. Look at it again."
        )));
    }
    Ok(())
}
