//! Changes one upload as a follow-up asks: opens it again, or makes the record that reruns it.

use fleet_model::artifacts::Audit;
use fleet_model::paths::Landing;
use fleet_model::{Status, UploadId};
use fleet_store::records::{BatchClaim, Package, SchemaVersion, Upload};
use fleet_store::{Result, Transaction};

use super::terms::Terms;

pub(super) struct Reconsideration<'a> {
    pub version: &'a SchemaVersion,
    pub terms: &'a Terms<'a>,
    pub audit: &'a Audit,
    /// The upload's package in raw, which a rerun reads in place of the one in landing.
    pub in_raw: Option<Package>,
}

impl Reconsideration<'_> {
    /// Returns the record that needs an execution, if one does.
    pub fn apply(&self, upload: Upload, transaction: &mut Transaction) -> Result<Option<Upload>> {
        if upload.refusal().is_some() {
            let is_lifted = self.terms.lifts_refusal(&upload);
            return Ok(if is_lifted { Some(self.reopen(upload, transaction)) } else { None });
        }
        if upload.hold.is_some() {
            let is_outdated = self.terms.outdates(&upload);
            return Ok(if is_outdated { Some(self.reopen(upload, transaction)) } else { None });
        }
        if upload.verdict.is_none() {
            // Its present execution stops when it finds the contract changed, so it needs a new one.
            return Ok(Some(upload));
        }
        if self.terms.outdates(&upload) && upload.retraction.is_none() {
            return self.rerun(upload, transaction);
        }
        Ok(None)
    }

    fn reopen(&self, mut upload: Upload, transaction: &mut Transaction) -> Upload {
        upload.reopen(transaction.now);
        upload.note(self.audit.clone());
        transaction.put(&upload);
        upload
    }

    /// The rerun's id comes from the upload's and the revision, so a repeat finds the record that it made before.
    fn rerun(&self, mut upload: Upload, transaction: &mut Transaction) -> Result<Option<Upload>> {
        let revision = self.version.revision();
        let sent_as = upload.landing.upload_id.clone();
        let landing = Landing { upload_id: UploadId::of_rerun(&sent_as, revision), ..upload.landing.clone() };
        if let Some(known) = transaction.get::<Upload>(&Upload::key_at(&landing))? {
            let is_under_way = known.reruns_upload.is_some() && known.status.is_undecided();
            return Ok(is_under_way.then_some(known));
        }

        let mut run = Upload::claim(landing.clone(), upload.order.clone(), transaction.now);
        run.version = upload.version.clone();
        run.corrects = upload.corrects.clone();
        run.position = upload.position.rerun(revision);
        run.reruns_upload = Some(sent_as);
        run.package = self.in_raw.clone().or_else(|| upload.package.clone());
        run.advance(Status::ManifestValidated, transaction.now);

        upload.reruns.push(landing.upload_id.clone());
        upload.note(self.audit.clone());
        let batch_id = landing.batch_id();
        transaction.put(&BatchClaim { tenant_id: landing.tenant_id, batch_id, upload_id: landing.upload_id });
        transaction.put(&upload);
        transaction.put(&run);
        Ok(Some(run))
    }
}
