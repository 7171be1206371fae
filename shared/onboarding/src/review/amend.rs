//! Mends an operator's own mistakes: a further revision of a contract, and undoing a rejection.

use fleet_model::artifacts::{Action, Actor};
use fleet_model::contract::Contract;
use fleet_model::paths::{self, SchemaKey};
use fleet_store::records::{Entity, FollowUp, SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Error, Object, Result};

use super::Approval;
use super::decide::{extend_entity, named};
use crate::Onboarding;
use crate::trial::Trial;

/// What an amendment would do to one upload.
pub struct Effect {
    pub upload: Upload,
    pub trial: Trial,
    /// How many of its rows would read otherwise, if it was published and would be again.
    pub changed_rows: Option<u64>,
}

impl Onboarding {
    /// Approves a further revision. The present contract again is no revision, but can still reprocess.
    pub fn amend(
        &self,
        version: &SchemaVersion,
        approval: &Approval,
        reprocess: bool,
    ) -> Result<SchemaVersion> {
        let present = self.amendable(version, approval.contract)?;
        let is_same = approval.contract.says_the_same_as(&present);
        let contract = &Contract { revision: Some(version.revision() + 1), ..approval.contract.clone() };
        let hash =
            if is_same { version.contract.clone() } else { self.store_contract(&version.id, contract)? };
        let amended = self.decide(version, |now, transaction| {
            if now.status != SchemaStatus::Approved || now.contract != *approval.seen && now.contract != hash
            {
                return Err(Error::Invalid(format!(
                    "{} has changed since you saw it. Look at it again.",
                    named(now)
                )));
            }
            let action = match (now.contract != hash, reprocess) {
                (false, false) => return Ok(()),
                (false, true) => "reprocess".to_owned(),
                (true, _) => {
                    now.approval_number = Some(extend_entity(now, approval, transaction)?);
                    now.earlier_revisions.push(now.contract.clone());
                    now.adopt(contract, hash.clone());
                    format!(
                        "amend to revision {}{}",
                        now.revision(),
                        if reprocess { " and reprocess" } else { "" }
                    )
                }
            };
            let audit = approval.actor.did(action, transaction.now);
            let changes_load_rule = contract.load_rule() != present.load_rule();
            now.decide_and_follow_up(
                SchemaStatus::Approved,
                FollowUp { audit, reprocess, changes_load_rule },
            );
            Ok(())
        })?;
        self.follow_up(&amended.id).map(|()| amended)
    }

    /// The version's present contract, if `contract` may take its place.
    pub fn amendable(&self, version: &SchemaVersion, contract: &Contract) -> Result<Contract> {
        if version.status != SchemaStatus::Approved {
            return Err(Error::Invalid(format!(
                "{} is not approved, so it cannot be amended.",
                named(version)
            )));
        }
        if contract.entity != version.target_entity {
            return Err(Error::Invalid(format!(
                "An amendment keeps its entity, {}, since its batches take the place of those that are there.",
                version.target_entity
            )));
        }
        let present = self.contract(&version.id, &version.contract)?;
        let entity: Option<Entity> =
            self.services.registry.get(&Entity::key_of(&version.id.tenant_id, &contract.entity))?;
        let names: Vec<&str> = present.columns.iter().map(|column| column.source_name.as_str()).collect();
        // Until a file has been accepted, the present structure may itself be the mistake.
        if !crate::templates::matches(contract, &version.source, &names)
            && self.uploads_of(&version.id)?.iter().any(|upload| upload.status.is_published())
        {
            return Err(Error::Invalid(
                "The files that this version has accepted would have drifted. An amendment keeps their columns and format.".into(),
            ));
        }
        let keeps_its_rule =
            !contract.says_the_same_as(&present) && contract.load_rule() == present.load_rule();
        if let Some(entity) =
            entity.filter(|entity| keeps_its_rule && entity.shape.rule != present.load_rule())
        {
            return Err(Error::Invalid(format!(
                "A later version has changed how {} is loaded, and this contract would change it back. Give it the same \
                 `load_strategy` ({}), `primary_key` and `event_time_column` as that version.",
                entity.name, entity.shape.rule.strategy
            )));
        }
        Ok(present)
    }

    /// Undoes a rejection or a deprecation. The uploads that it refused are judged again.
    pub fn reopen(&self, version: &SchemaVersion, actor: &Actor) -> Result<SchemaVersion> {
        let reopened = self.decide(version, |version, transaction| {
            let status = match version.status {
                SchemaStatus::Rejected => SchemaStatus::Pending,
                SchemaStatus::Deprecated => SchemaStatus::Approved,
                _ if version.audit.last().is_some_and(|audit| audit.is(Action::Reopen)) => return Ok(()),
                _ => {
                    return Err(Error::Invalid(format!(
                        "{} is neither rejected nor deprecated.",
                        named(version)
                    )));
                }
            };
            let audit = actor.did(Action::Reopen, transaction.now);
            version
                .decide_and_follow_up(status, FollowUp { audit, reprocess: false, changes_load_rule: false });
            Ok(())
        })?;
        self.follow_up(&reopened.id).map(|()| reopened)
    }

    /// Every upload of the version whose files are pinned, with the runs that reprocess them, in batch order.
    pub fn uploads_of(&self, id: &SchemaKey) -> Result<Vec<Upload>> {
        let mut uploads = Vec::new();
        self.services.registry.each(&Upload::all_of(&id.tenant_id), |upload: Upload| {
            let is_own = upload.package.is_some() && upload.batch().is_some_and(|batch| batch.schema == *id);
            uploads.extend(is_own.then_some(upload));
            Ok(())
        })?;
        uploads.sort_by(|a, b| a.position.sequence.cmp(&b.position.sequence));
        Ok(uploads)
    }

    pub(crate) fn raw_original(&self, upload: &Upload) -> Result<Option<Object>> {
        let published = upload.batch().zip(upload.package.as_ref()).filter(|_| upload.status.is_published());
        let key = published
            .map(|(batch, package)| batch.raw(&paths::original(package.manifest.data_file.file_type)));
        Ok(key.map(|key| self.services.objects.head(&key)).transpose()?.flatten())
    }

    /// What `contract` would make of the version's latest `most` uploads.
    pub fn try_amendment(
        &self,
        version: &SchemaVersion,
        contract: &Contract,
        most: usize,
    ) -> Result<Vec<Effect>> {
        let (mut uploads, mut effects) = (self.uploads_of(&version.id)?, Vec::new());
        uploads.retain(|upload| upload.reruns_upload.is_none() && upload.retraction.is_none());
        for upload in uploads.split_off(uploads.len().saturating_sub(most)) {
            let current = upload.current(&self.services.registry)?;
            let (trial, changed_rows) = self.try_against_raw(&current, contract)?;
            effects.push(Effect { upload: current, trial, changed_rows });
        }
        Ok(effects)
    }
}
