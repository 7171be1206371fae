//! Brings a version's uploads and its table in line with an amendment or a reopening.
//!
//! The write that decides also records that this is owed, and the record goes only once all of it is done. So
//! every step here must be safe to repeat, which the sweep does after a crash.

use fleet_model::ReasonCode::*;
use fleet_model::artifacts::{Action, AmendedRule, Audit};
use fleet_model::contract::Contract;
use fleet_model::paths::{self, Batch, SchemaKey};
use fleet_model::stage::{Entry, Message};
use fleet_model::{Digest, Status, UploadId};
use fleet_store::records::{BatchClaim, SchemaStatus, SchemaVersion, Upload};
use fleet_store::{Cause, Object, Pin, Record, Result, Transaction};

use crate::Onboarding;
use crate::resends::Resend;

/// What the version's uploads are held to.
struct Terms<'a> {
    /// The version takes uploads: it is neither rejected nor deprecated.
    is_open: bool,
    reprocess: bool,
    /// None for an amendment that is yet to be made, under which no upload has been judged.
    contract: Option<&'a Digest>,
}

impl Terms<'_> {
    fn outdates(&self, upload: &Upload) -> bool {
        let judged_by = upload.profiled.as_ref().and_then(|profiled| profiled.contract.as_ref());
        let is_current = judged_by.is_some() && judged_by == self.contract;
        self.reprocess && self.is_open && upload.reruns_upload.is_none() && !is_current
    }

    fn lifts_refusal(&self, upload: &Upload) -> bool {
        let was_discarded = upload.audit.last().is_some_and(|audit| audit.is(Action::Discard));
        match upload.refusal().map(|refusal| refusal.code) {
            Some(SchemaVersionNotApproved) => self.is_open,
            Some(UnreadableFile | SchemaDriftDetected | SchemaValidationFailed | RowValidationFailed) => {
                self.outdates(upload) && !was_discarded
            }
            _ => false,
        }
    }
}

impl Onboarding {
    /// The resends among the refused uploads that reprocessing under `contract` would judge again or, without
    /// one, that a reopening would.
    pub fn resends_of_version(
        &self,
        version: &SchemaVersion,
        contract: Option<&Contract>,
    ) -> Result<Vec<Resend>> {
        let present = self.contract(&version.id, &version.contract)?;
        let is_unchanged = contract.is_none_or(|contract| contract.says_the_same_as(&present));
        let terms = Terms {
            is_open: true,
            reprocess: contract.is_some(),
            contract: is_unchanged.then_some(&version.contract),
        };
        self.resends_among(version, &self.uploads_of(&version.id)?, &terms)
    }

    fn resends_among(
        &self,
        version: &SchemaVersion,
        uploads: &[Upload],
        terms: &Terms,
    ) -> Result<Vec<Resend>> {
        let mut files = Vec::new();
        for upload in
            uploads.iter().filter(|upload| upload.reruns_upload.is_none() && terms.lifts_refusal(upload))
        {
            files.extend(self.refused_file(upload)?);
        }
        self.resends(&version.id.tenant_id, &files)
    }

    pub fn follow_up(&self, id: &SchemaKey) -> Result<()> {
        let registry = &self.services.registry;
        let Some(version) = self.version(id)? else { return Ok(()) };
        let Some(follow_up) = &version.follow_up else { return Ok(()) };
        let terms = Terms {
            is_open: matches!(version.status, SchemaStatus::Pending | SchemaStatus::Approved),
            reprocess: follow_up.reprocess,
            contract: Some(&version.contract),
        };
        let uploads = self.uploads_of(id)?;
        let resends = self.resends_among(&version, &uploads, &terms)?;
        let lacks_batch_for_rule =
            follow_up.changes_load_rule && !self.apply_load_rule(&version, &follow_up.audit)?;
        let mut must_come_back = false;
        for upload in uploads {
            if resends
                .iter()
                .any(|resend| resend.is_certain() && resend.upload_id == upload.landing.upload_id)
            {
                continue;
            }
            // A rerun starts from the upload's package in raw, and a rule is put beside one. It is not there yet.
            let is_outdated =
                upload.verdict.as_ref().is_some_and(|verdict| verdict.contract != version.contract);
            let is_being_published = is_outdated && upload.hold.is_none() && !upload.status.is_published();
            if is_being_published && (follow_up.reprocess || lacks_batch_for_rule) {
                must_come_back = true;
                continue;
            }
            let original = if follow_up.reprocess { self.raw_original(&upload)? } else { None };
            let due = registry.transact(|transaction| {
                let Some(upload) = transaction.get(&upload.key())? else { return Ok(None) };
                reconsider(upload, &version, &terms, &follow_up.audit, &original, transaction)
            })?;
            if let Some(upload) = due {
                // Only manifest-check takes an upload that was opened again on from `Uploaded`.
                let cause = Cause::FollowUp { audit: &follow_up.audit, attempt: upload.attempt };
                self.services.start(&Message::new(Entry::Landing, upload.landing.manifest()), cause)?;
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

    /// Has the table take the version's key and strategy. False if the entity has no batch in raw.
    fn apply_load_rule(&self, version: &SchemaVersion, audit: &Audit) -> Result<bool> {
        let Some(approval_number) = version.approval_number else { return Ok(false) };
        let Some(batch) = self.batch_of_entity(version)? else { return Ok(false) };
        let contract = self.contract(&version.id, &version.contract)?;
        let rule = contract.load_rule();
        let fields = contract.fields().into_iter().filter(|field| rule.uses(&field.name)).collect();
        let amended = AmendedRule { rule, fields, approval_number, audit: audit.clone() };
        fleet_etl::apply_amended_rule(&self.services, &batch, &amended)?;
        Ok(true)
    }

    /// A published batch of any version that loads the same entity. One that is not retracted comes first, since a
    /// rebuild may leave a retracted one out, and then one that has been loaded.
    fn batch_of_entity(&self, version: &SchemaVersion) -> Result<Option<Batch>> {
        let registry = &self.services.registry;
        let SchemaKey { tenant_id, dataset, .. } = &version.id;
        let mut versions: Vec<SchemaVersion> =
            registry.all(&SchemaVersion::all_of(tenant_id, Some(dataset)))?;
        versions.retain(|other| other.target_entity == version.target_entity);
        let mut best: Option<((bool, Status), Batch)> = None;
        registry.each(&Upload::all_of(tenant_id), |upload: Upload| {
            let rank = (upload.retraction.is_none(), upload.status);
            let is_better =
                upload.status.is_published() && best.as_ref().is_none_or(|(known, _)| rank > *known);
            if let Some(batch) = upload.batch().filter(|_| is_better)
                && versions.iter().any(|other| other.id == batch.schema)
            {
                best = Some((rank, batch));
            }
            Ok(())
        })?;
        Ok(best.map(|(_, batch)| batch))
    }
}

/// Changes the upload as the follow-up asks. Returns the record that needs an execution, if one does.
fn reconsider(
    mut upload: Upload,
    version: &SchemaVersion,
    terms: &Terms,
    audit: &Audit,
    original: &Option<Object>,
    transaction: &mut Transaction,
) -> Result<Option<Upload>> {
    let reopens = match upload.refusal() {
        Some(_) => terms.lifts_refusal(&upload),
        None if upload.hold.is_some() => terms.outdates(&upload),
        None if upload.verdict.is_none() => return Ok(Some(upload)),
        None if terms.outdates(&upload) && upload.retraction.is_none() => {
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
    let sent_as = upload.landing.upload_id.clone();
    let now = transaction.now;
    let landing = paths::Landing {
        upload_id: UploadId::of_rerun(&sent_as, version.revision()),
        ..upload.landing.clone()
    };
    if let Some(known) = transaction.get::<Upload>(&Upload::key_at(&landing))? {
        let is_under_way = known.reruns_upload.is_some() && known.status.is_undecided();
        return Ok(is_under_way.then_some(known));
    }
    let mut run = Upload::claim(landing.clone(), upload.order.clone(), now);
    run.version = upload.version.clone();
    run.corrects = upload.corrects.clone();
    run.position = upload.position.rerun(version.revision());
    run.reruns_upload = Some(sent_as);
    run.package = upload.package.clone().map(|mut package| {
        package.data = Pin { object: original.clone().unwrap_or(package.data.object), ..package.data };
        package
    });
    run.advance(Status::ManifestValidated, now);
    upload.reruns.push(landing.upload_id.clone());
    upload.note(audit.clone());
    let batch_id = landing.batch_id();
    transaction.put(&BatchClaim { tenant_id: landing.tenant_id, batch_id, upload_id: landing.upload_id });
    transaction.put(&upload);
    transaction.put(&run);
    Ok(Some(run))
}
