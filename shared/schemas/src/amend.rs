//! Mends an operator's own mistakes: approves a further revision of a contract, or undoes a rejection.

use fleet_engine::drift;
use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_store::records::{Entity, FollowUp, SchemaStatus, SchemaVersion};
use fleet_store::{Error, Result, Services};

use crate::announce::announce;
use crate::approval::{Approval, extend_entity};
use crate::catch_up::follow_amendment;
use crate::decide::change_version;
use crate::versions::{self, title};
use crate::{contracts, follow_up};

/// Which of a version's uploads an amendment applies to.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scope {
    NewUploads,
    /// Refused uploads are judged again, and published ones are run again from their originals.
    AllUploads,
}

/// Approves a further revision. The present contract again makes no revision, but can still reprocess.
pub fn amend(
    services: &Services,
    version: &SchemaVersion,
    approval: &Approval,
    scope: Scope,
) -> Result<SchemaVersion> {
    let reprocess = scope == Scope::AllUploads;
    let present = check(services, version, approval.contract)?;
    if !reprocess
        && let Some(changed) = change_that_needs_reprocessing(&present, approval.contract)
        && has_published_upload(services, version)?
    {
        return Err(Error::Invalid(format!(
            "An amendment that changes {changed} must reprocess, so that the rows loaded so far follow it."
        )));
    }
    let revised = Contract { revision: Some(version.revision() + 1), ..approval.contract.clone() };
    let hash = if approval.contract.says_the_same_as(&present) {
        version.contract.clone()
    } else {
        contracts::store(&*services.objects, &version.id, &revised)?
    };

    let amended = change_version(services, version, |latest, transaction| {
        // The version has the new hash already if this very amendment is being repeated.
        let is_revised = latest.contract == hash;
        let is_as_expected = is_revised || latest.contract == *approval.seen;
        if latest.status != SchemaStatus::Approved || !is_as_expected {
            return Err(Error::Invalid(format!(
                "{} has changed since you saw it. Look at it again.",
                title(latest)
            )));
        }
        if is_revised && !reprocess {
            return Ok(());
        }
        let action = if is_revised {
            "reprocess".to_owned()
        } else {
            latest.approval_number = Some(extend_entity(services, latest, approval, transaction)?);
            latest.earlier_revisions.push(latest.contract.clone());
            latest.adopt(&revised, hash.clone());
            let suffix = if reprocess { " and reprocess" } else { "" };
            format!("amend to revision {}{suffix}", latest.revision())
        };
        let owed = FollowUp {
            audit: approval.actor.did(action, transaction.now),
            reprocess,
            changes_load_rule: revised.table_rule() != present.table_rule(),
        };
        latest.decide_and_follow_up(SchemaStatus::Approved, owed);
        Ok(())
    })?;
    for pending in follow_amendment(services, &amended.id, &present, &revised)? {
        announce(services, &pending)?;
    }
    follow_up::finish(services, &amended.id)?;
    Ok(amended)
}

/// Each of these holds for the whole table, but is applied when a file is read.
fn change_that_needs_reprocessing(present: &Contract, amended: &Contract) -> Option<&'static str> {
    if amended.model != present.model {
        return Some("the model");
    }
    if amended.delete_when != present.delete_when {
        return Some("`delete_when`");
    }
    let is_new = |name: &String| present.published().all(|column| column.target_name != *name);
    amended.partition_by.iter().any(is_new).then_some("`partition_by` to a new column")
}

/// Checks that `contract` may take the place of the version's present contract, and returns that one.
pub fn check(services: &Services, version: &SchemaVersion, contract: &Contract) -> Result<Contract> {
    if version.status != SchemaStatus::Approved {
        return Err(Error::Invalid(format!("{} is not approved, so it cannot be amended.", title(version))));
    }
    if contract.entity != version.target_entity {
        return Err(Error::Invalid(format!(
            "An amendment keeps its entity, {}, since its batches take the place of those that are there.",
            version.target_entity
        )));
    }
    let present = contracts::current(&*services.objects, version)?;
    let entity: Option<Entity> =
        services.registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;

    // Until a file has been accepted, the present structure may itself be the mistake.
    let keeps_structure = drift::fits(contract, &version.source, &present.source_names());
    if !keeps_structure && has_published_upload(services, version)? {
        return Err(Error::Invalid(
            "The files that this version has accepted would have drifted. An amendment keeps their columns and format."
                .into(),
        ));
    }

    let amends_but_keeps_load_rule =
        !contract.says_the_same_as(&present) && contract.table_rule() == present.table_rule();
    if let Some(entity) = entity
        && amends_but_keeps_load_rule
        && entity.shape.rule != present.table_rule()
    {
        return Err(Error::Invalid(format!(
            "A later version has changed how {} is loaded, and this contract would change it back. Give it the same \
             `load_strategy` ({}), `primary_key`, `event_time_column`, `partition_by` and `history` as that version.",
            entity.name, entity.shape.rule.strategy
        )));
    }
    Ok(present)
}

fn has_published_upload(services: &Services, version: &SchemaVersion) -> Result<bool> {
    let uploads = versions::pinned_uploads(&services.registry, &version.id)?;
    Ok(uploads.iter().any(|upload| upload.status.is_published()))
}

/// Undoes a rejection or a deprecation. The uploads that it refused are judged again.
pub fn reopen(services: &Services, version: &SchemaVersion, actor: &Actor) -> Result<SchemaVersion> {
    let reopened = change_version(services, version, |version, transaction| {
        let was_just_reopened = version.audit.last().is_some_and(|audit| audit.is(Action::Reopen));
        let status = match version.status {
            SchemaStatus::Rejected => SchemaStatus::Pending,
            SchemaStatus::Deprecated => SchemaStatus::Approved,
            SchemaStatus::Pending | SchemaStatus::Approved if was_just_reopened => return Ok(()),
            SchemaStatus::Pending | SchemaStatus::Approved => {
                return Err(Error::Invalid(format!(
                    "{} is neither rejected nor deprecated.",
                    title(version)
                )));
            }
        };
        let audit = actor.did(Action::Reopen, transaction.now);
        version.decide_and_follow_up(status, FollowUp { audit, reprocess: false, changes_load_rule: false });
        Ok(())
    })?;
    follow_up::finish(services, &reopened.id)?;
    Ok(reopened)
}
