//! The manifest-check stage: who is sending, what they declare, and whether the files are there.
//!
//! The stage judges the package as it lies in landing, and then claims the upload id for it. The package stays
//! noted as pending until it has its verdict, so that the sweep sees to it after a crash.

mod claim;
mod correction;
mod judgement;
mod sender;

use fleet_model::ReasonCode::DuplicateUploadId;
use fleet_model::Refusal;
use fleet_model::paths::Landing;
use fleet_model::stage::{Message, Outcome, Run, Stage};
use fleet_store::records::{PendingPackage, Upload};
use fleet_store::{PackageFiles, Result, Services};
use serde_json::Value;

use crate::ids::landing_at;
use crate::quarantine;
use claim::Claimed;
use judgement::Judgement;

struct Check<'a> {
    services: &'a Services,
    message: &'a Message,
    run: Run,
    landing: Landing,
    /// The upload that held the package's id when the stage began. It may have come as another package.
    holder: Option<Upload>,
}

pub fn run(services: &Services, message: &Message) -> Result<Outcome> {
    let run = Run::begin(Stage::ManifestCheck, services.now());
    let landing = landing_at(&message.key)?;
    let holder = services.registry.get(&Upload::key_at(&landing))?;
    let check = Check { services, message, run, landing, holder };

    let files = PackageFiles::read(&*services.objects, &check.landing)?;
    let Some(files) = files.filter(|files| !check.has_pinned(files)) else { return check.resume() };
    if let Some(refusal) = sender::refusal(&services.registry, &check.landing)? {
        return check.refuse_sender(refusal);
    }
    match judgement::judge(services, message, &check.landing, &files)? {
        Some(judgement) => check.claim(&files, &judgement),
        None => {
            claim::hold_id_while_waiting(&services.registry, &check.landing, &files)?;
            Ok(message.wait(Value::Null))
        }
    }
}

impl Check<'_> {
    /// The upload that this very package is, if it is one.
    fn own_upload(&self) -> Option<&Upload> {
        self.holder.as_ref().filter(|upload| upload.landing == self.landing)
    }

    fn has_pinned(&self, files: &PackageFiles) -> bool {
        let pinned = self.own_upload().and_then(|upload| upload.package.as_ref());
        pinned.is_some_and(|package| package.has_manifest(&files.manifest))
    }

    /// Goes on with a package that has no new manifest: either the pinned one, or none.
    fn resume(&self) -> Result<Outcome> {
        if self.own_upload().is_none() {
            return Ok(Outcome::Done);
        }
        claim::resume(&self.services.registry, &self.landing, &self.run)?;
        self.outcome()
    }

    fn refuse_sender(&self, refusal: Refusal) -> Result<Outcome> {
        // A suspended tenant's id may already belong to an upload, whose place in quarantine must stay its own.
        let is_place_taken =
            self.holder.as_ref().is_some_and(|upload| upload.landing.company_id == self.landing.company_id);
        let place = if is_place_taken { self.landing.quarantine_apart() } else { self.landing.quarantine() };
        let reason_code = refusal.code;
        quarantine::refuse_unclaimed(self.services, &self.landing, refusal, place)?;

        // An upload that was accepted before the suspension goes on, though its manifest has been written again.
        if self.own_upload().is_some_and(|upload| upload.package.is_some()) {
            return self.outcome();
        }
        Ok(Outcome::Refuse { reason_code })
    }

    fn claim(&self, files: &PackageFiles, judgement: &Judgement) -> Result<Outcome> {
        self.supersede_refusal_filed_elsewhere()?;
        match claim::claim(&self.services.registry, &self.landing, files, judgement, &self.run)? {
            Claimed::Judged => self.finish(files, judgement),
            Claimed::TargetMoved => Ok(self.message.wait(Value::Null)),
            Claimed::TakenByAnotherPackage => {
                self.refuse_as_duplicate()?;
                Ok(Outcome::Refuse { reason_code: DuplicateUploadId })
            }
            Claimed::TakenByEarlierManifest => {
                self.refuse_as_duplicate()?;
                self.outcome()
            }
        }
    }

    /// An id whose files were never pinned may pass to a package of another dataset, which has another quarantine.
    fn supersede_refusal_filed_elsewhere(&self) -> Result<()> {
        if let Some(holder) = &self.holder
            && holder.package.is_none()
            && let Some(refused) = &holder.refused
            && refused.landing.quarantine() != self.landing.quarantine()
        {
            quarantine::mark_superseded(
                &*self.services.objects,
                &refused.landing,
                &refused.landing.quarantine(),
            )?;
        }
        Ok(())
    }

    fn refuse_as_duplicate(&self) -> Result<()> {
        let refusal = DuplicateUploadId.because(format!(
            "The upload_id {} already belongs to an upload with other files or declarations, which stands. Send \
             this one under a new upload_id, as a correction if it should take the other's place.",
            self.landing.upload_id
        ));
        quarantine::refuse_unclaimed(self.services, &self.landing, refusal, self.landing.quarantine_apart())
    }

    fn finish(&self, files: &PackageFiles, judgement: &Judgement) -> Result<Outcome> {
        quarantine::withdraw_unclaimed_refusal(self.services, &self.landing)?;
        // A file that landed during the check found no refusal to reopen, and so its event started nothing.
        if judgement.package.is_err()
            && let Some(latest) = PackageFiles::read(&*self.services.objects, &self.landing)?
            && latest.fingerprint() != files.fingerprint()
        {
            return Ok(self.message.wait(Value::Null));
        }
        self.services.registry.delete(&PendingPackage::key_of(&self.landing))?;
        self.outcome()
    }

    /// Sends on the upload that this package is, if it is one and is not refused.
    fn outcome(&self) -> Result<Outcome> {
        let refusal_code = quarantine::file_refusal(self.services, &self.landing)?;
        let holder: Option<Upload> = self.services.registry.get(&Upload::key_at(&self.landing))?;
        if holder.is_none_or(|upload| upload.landing != self.landing) {
            return Ok(Outcome::Done);
        }
        match refusal_code {
            Some(reason_code) => Ok(Outcome::Refuse { reason_code }),
            None => Ok(self.message.onward()),
        }
    }
}
