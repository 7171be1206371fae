//! Takes the decisions that a registry has lost from each version's `status.json` in the bucket.
//!
//! An approval keeps the number that it had, since raw's manifests and the ledgers know it by that. Nothing is
//! announced, because the bucket shows all of it already.

use fleet_model::artifacts::{Audit, ContractFile};
use fleet_model::paths::SchemaKey;
use fleet_model::{Digest, UploadId, Version};
use fleet_store::records::{SchemaStatus, SchemaVersion, TemplateOrigin};
use fleet_store::{Error, Result, Services};
use jiff::Timestamp;
use serde::Deserialize;

use crate::approval::entity_of;
use crate::models::membership;
use crate::{contracts, versions};

/// What is read of a `status.json`. The fields with defaults are absent from those that an earlier release wrote.
#[derive(Deserialize)]
struct StoredStatus {
    #[serde(flatten)]
    id: SchemaKey,
    status: SchemaStatus,
    revision: u32,
    contract_sha256: Digest,
    previous_schema_version: Option<Version>,
    change_description: Option<String>,
    proposed_from: Option<UploadId>,
    notes: Vec<String>,
    created_at_utc: Timestamp,
    approved_at_utc: Option<Timestamp>,
    audit: Vec<Audit>,
    #[serde(default)]
    approval_number: Option<u32>,
    #[serde(default)]
    earlier_revisions: Vec<Digest>,
    #[serde(default)]
    message_to_sender: Option<String>,
    #[serde(default)]
    template: Option<TemplateOrigin>,
}

impl StoredStatus {
    /// A pending version that the registry lacks is left to its upload, which proposes it again.
    fn is_ahead_of(&self, known: Option<&SchemaVersion>) -> bool {
        let Some(known) = known else { return self.status != SchemaStatus::Pending };
        // The times alone would mislead, since two operators' clocks may differ.
        self.audit.last().is_some_and(|last| {
            !known.audit.contains(last) && known.audit.last().is_none_or(|own| own.at_utc < last.at_utc)
        })
    }
}

/// One revision of a version that is to be taken back into the registry.
struct Step<'a> {
    stored: &'a StoredStatus,
    /// The hashes of the revisions up to this one.
    revisions: Vec<Digest>,
    approval_number: Option<u32>,
}

/// Fails if the bucket shows a decision on the version that the registry lacks. Nothing must then be judged by the
/// version, and nothing decided of it, since that would overwrite the only record of the lost decision.
pub fn require_not_behind(services: &Services, id: &SchemaKey) -> Result<()> {
    let stored = match services.objects.get_json::<StoredStatus>(&id.status()) {
        Ok(Some(stored)) if stored.status != SchemaStatus::Pending => stored,
        // A damaged copy says nothing, and the version's next change replaces it.
        Ok(_) | Err(Error::Fault(_)) => return Ok(()),
        Err(error) => return Err(error),
    };
    // The registry is read last, since a decision is written to it before it is written to the bucket.
    if stored.is_ahead_of(versions::find(&services.registry, id)?.as_ref()) {
        return Err(Error::Invalid(format!(
            "The bucket has a decision on version {} of {} that the registry lacks. Run `fleet recover`.",
            id.schema_version, id.dataset
        )));
    }
    Ok(())
}

/// A version on which the bucket was ahead of the registry.
pub struct LostVersion {
    pub id: SchemaKey,
    /// Why it has not been taken back.
    pub problem: Option<String>,
}

/// `ids` are one tenant's. `in_raw` has the contracts that its lost batches were published under.
pub fn recover_versions(
    services: &Services,
    ids: &[SchemaKey],
    in_raw: &[(SchemaKey, ContractFile)],
) -> Result<Vec<LostVersion>> {
    let mut behind = Vec::new();
    for id in ids {
        let known = versions::find(&services.registry, id)?;
        if let Some(stored) = services.objects.get_json::<StoredStatus>(&id.status())?
            && stored.is_ahead_of(known.as_ref())
        {
            behind.push((stored, known));
        }
    }

    let mut lost = Vec::new();
    let mut steps = Vec::new();
    for (index, (stored, known)) in behind.iter().enumerate() {
        let planned = steps_to(stored, known.as_ref(), in_raw)
            .map(|own| steps.extend(own.into_iter().map(|step| (index, step))));
        lost.push(LostVersion { id: stored.id.clone(), problem: problem_of(planned)? });
    }
    steps.sort_by_key(|(_, step)| (step.approval_number.unwrap_or(u32::MAX), step.stored.approved_at_utc));
    for (index, step) in &steps {
        if lost[*index].problem.is_none() {
            lost[*index].problem = problem_of(take(services, step))?;
        }
    }
    Ok(lost)
}

/// Gives what would recur as a problem. An outage ends the recovery, which can be run again.
pub fn problem_of(result: Result<()>) -> Result<Option<String>> {
    match result {
        Ok(()) => Ok(None),
        Err(Error::Invalid(problem) | Error::Fault(problem)) => Ok(Some(problem)),
        Err(outage) => Err(outage),
    }
}

/// The present revision is a step, and so is each lost one that has batches.
fn steps_to<'a>(
    stored: &'a StoredStatus,
    known: Option<&SchemaVersion>,
    in_raw: &[(SchemaKey, ContractFile)],
) -> Result<Vec<Step<'a>>> {
    let mut revisions = Vec::new();
    let mut steps = Vec::new();
    for revision in 1..=stored.revision {
        let published = in_raw.iter().find(|(id, file)| *id == stored.id && file.revision == revision);
        let published = published.map(|(_, file)| file);
        let in_registry = known.and_then(|known| known.contract_of(revision));
        let is_present = revision == stored.revision;
        let listed = if is_present {
            Some(&stored.contract_sha256)
        } else {
            stored.earlier_revisions.get(revision as usize - 1)
        };
        let Some(hash) = listed.or(in_registry).or(published.map(|file| &file.sha256)) else {
            return Err(Error::Invalid(format!(
                "Nothing in the bucket says what revision {revision} of {} {} was. It needs a backup.",
                stored.id.dataset, stored.id.schema_version
            )));
        };
        revisions.push(hash.clone());

        let number_in_raw = published.map(|file| file.approval_number);
        if is_present {
            let approval_number = stored.approval_number.or(number_in_raw);
            steps.push(Step { stored, revisions: revisions.clone(), approval_number });
        } else if published.is_some() && in_registry.is_none() {
            steps.push(Step { stored, revisions: revisions.clone(), approval_number: number_in_raw });
        }
    }
    Ok(steps)
}

fn take(services: &Services, step: &Step) -> Result<()> {
    let stored = step.stored;
    let Some((hash, earlier)) = step.revisions.split_last() else { return Ok(()) };
    let contract = contracts::load(&*services.objects, &stored.id, hash)?;
    let Some(source) = &contract.source else {
        return Err(Error::Fault(format!("the contract {} has no source", stored.id.contract(hash))));
    };

    services.registry.transact(|transaction| {
        let known: Option<SchemaVersion> = transaction.get(&SchemaVersion::key_of(&stored.id))?;
        let mut version = known.unwrap_or_else(|| {
            SchemaVersion::pending(
                stored.id.clone(),
                &contract,
                hash.clone(),
                source.clone(),
                stored.created_at_utc,
            )
        });
        if stored.approved_at_utc.is_some() && version.approved_contract() != Some(hash) {
            let mut entity = entity_of(&stored.id, &contract, transaction)?;
            let number = step.approval_number.unwrap_or(entity.approvals + 1);
            let rule =
                if number > entity.approvals { contract.table_rule() } else { entity.shape.rule.clone() };
            entity.shape.absorb(&contract.fields(), &rule);
            entity.approvals = entity.approvals.max(number);
            membership::record_approval(&version, &contract, number, transaction)?;
            transaction.put(&entity);
            version.approval_number = Some(number);
        }
        version.adopt(&contract, hash.clone());
        version.earlier_revisions = earlier.to_vec();
        transaction.put(&as_stored(version, step));
        Ok(())
    })
}

fn as_stored(version: SchemaVersion, step: &Step) -> SchemaVersion {
    let stored = step.stored;
    // Only the last step takes the audit trail, so that a recovery which dies before it finds the version still behind.
    let is_last = step.revisions.len() == stored.revision as usize;
    SchemaVersion {
        status: stored.status,
        previous_schema_version: stored.previous_schema_version.clone(),
        change_description: stored.change_description.clone(),
        proposed_from: stored.proposed_from.clone(),
        notes: stored.notes.clone(),
        approved_at_utc: stored.approved_at_utc,
        audit: if is_last { stored.audit.clone() } else { version.audit },
        message_to_sender: stored.message_to_sender.clone(),
        template: stored.template.clone().or(version.template),
        announced: true,
        ..version
    }
}
