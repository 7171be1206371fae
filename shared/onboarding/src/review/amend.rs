//! Mends an operator's own mistakes: a further revision of a contract, and undoing a rejection.

use fleet_model::ReasonCode::*;
use fleet_model::artifacts::{Actor, Audit};
use fleet_model::contract::Contract;
use fleet_model::paths::{self, SchemaKey};
use fleet_model::stage::{Entry, Message};
use fleet_model::{Status, UploadId};
use fleet_store::records::{BatchClaim, Entity, FollowUp, SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Error, Object, Pin, Record, Result, Transaction};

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
            now.decide_and_follow_up(
                SchemaStatus::Approved,
                approval.actor.did(action, transaction.now),
                reprocess,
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
                _ if version.audit.last().is_some_and(|audit| audit.action == "reopen") => return Ok(()),
                _ => {
                    return Err(Error::Invalid(format!(
                        "{} is neither rejected nor deprecated.",
                        named(version)
                    )));
                }
            };
            version.decide_and_follow_up(status, actor.did("reopen", transaction.now), false);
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

    /// Brings the version's uploads in line with an amendment or a reopening. The sweep repeats it after a crash.
    pub fn follow_up(&self, id: &SchemaKey) -> Result<()> {
        let registry = &self.services.registry;
        let Some(version) = self.version(id)? else { return Ok(()) };
        let Some(follow_up) = &version.follow_up else { return Ok(()) };
        let mut must_come_back = false;
        for upload in self.uploads_of(id)? {
            // It is run again from its original in raw, which is not there yet.
            let is_outdated =
                upload.verdict.as_ref().is_some_and(|verdict| verdict.contract != version.contract);
            if follow_up.reprocess && is_outdated && upload.hold.is_none() && !upload.status.is_published() {
                must_come_back = true;
                continue;
            }
            let original = if follow_up.reprocess { self.raw_original(&upload)? } else { None };
            let due = registry.transact(|transaction| {
                let Some(upload) = transaction.get(&upload.key())? else { return Ok(None) };
                reconsider(upload, &version, follow_up, &original, transaction)
            })?;
            if let Some(upload) = due {
                // Only manifest-check takes an upload that was opened again on from `Uploaded`.
                let cause = format!("{:?} attempt {}", follow_up.audit, upload.attempt);
                self.services.start(&Message::new(Entry::Landing, upload.landing.manifest()), &cause)?;
            }
        }
        registry.transact(|transaction| {
            let now = transaction.get::<SchemaVersion>(&version.key())?;
            if let Some(now) = now.filter(|now| now.follow_up == version.follow_up && !must_come_back) {
                transaction.put(&SchemaVersion { follow_up: None, ..now });
            }
            Ok(())
        })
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

/// Changes the upload as the follow-up asks. Returns the record that needs an execution, if one does.
fn reconsider(
    mut upload: Upload,
    version: &SchemaVersion,
    FollowUp { audit, reprocess }: &FollowUp,
    original: &Option<Object>,
    transaction: &mut Transaction,
) -> Result<Option<Upload>> {
    let is_open = matches!(version.status, SchemaStatus::Pending | SchemaStatus::Approved);
    let judged_by = upload.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
    let is_outdated =
        *reprocess && is_open && upload.reruns_upload.is_none() && judged_by != Some(&version.contract);
    let was_discarded = upload.audit.last().is_some_and(|audit| audit.action == "discard");
    let reopens = match upload.refusal().map(|refusal| refusal.code) {
        Some(SchemaVersionNotApproved) => is_open,
        Some(UnreadableFile | SchemaDriftDetected | SchemaValidationFailed | RowValidationFailed) => {
            is_outdated && !was_discarded
        }
        Some(_) => false,
        None if upload.hold.is_some() => is_outdated,
        None if upload.verdict.is_none() => return Ok(Some(upload)),
        None if is_outdated && upload.retraction.is_none() => {
            return rerun(upload, version, audit, original, transaction);
        }
        None => false,
    };
    if reopens {
        upload.reopen(transaction.now);
        upload.note(audit.clone());
        transaction.put(&upload);
    }
    Ok(reopens.then_some(upload))
}

/// An accepted upload stays as it is. A record of its own takes its file through the stages again.
fn rerun(
    mut upload: Upload,
    version: &SchemaVersion,
    audit: &Audit,
    original: &Option<Object>,
    transaction: &mut Transaction,
) -> Result<Option<Upload>> {
    let (sent_as, now) = (upload.landing.upload_id.clone(), transaction.now);
    let landing = paths::Landing {
        upload_id: UploadId::of_rerun(&sent_as, version.revision()),
        ..upload.landing.clone()
    };
    if let Some(known) = transaction.get::<Upload>(&Upload::key_at(&landing))? {
        return Ok(Some(known).filter(|known| {
            known.reruns_upload.is_some() && !known.status.is_refused() && !known.status.is_published()
        }));
    }
    let mut run = Upload::claim(landing.clone(), upload.order.clone(), now);
    (run.version, run.corrects) = (upload.version.clone(), upload.corrects.clone());
    (run.position, run.reruns_upload) = (upload.position.rerun(version.revision()), Some(sent_as));
    run.package = upload.package.clone().map(|mut package| {
        package.data = Pin { object: original.clone().unwrap_or(package.data.object), ..package.data };
        package
    });
    run.advance(Status::ManifestValidated, now);
    upload.reruns.push(landing.upload_id.clone());
    upload.note(audit.clone());
    let (tenant_id, batch_id) = (landing.tenant_id.clone(), landing.batch_id());
    transaction.put(&BatchClaim { tenant_id, batch_id, upload_id: landing.upload_id });
    transaction.put(&upload);
    transaction.put(&run);
    Ok(Some(run))
}
