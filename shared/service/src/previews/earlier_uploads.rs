//! Finds the earlier upload that a previewed file would repeat, or may be meant to correct.

use std::io::BufReader;

use fleet_engine::same_records;
use fleet_formats::Input;
use fleet_model::names::comparable;
use fleet_model::paths::{self, Landing};
use fleet_model::{Digest, Status, UploadId};
use fleet_store::records::{
    CorrectionChain, KnownContent, KnownRecords, OpenWork, Upload, UploadStats, Work,
};
use fleet_store::{ObjectInput, Result};

use crate::fleet::Fleet;

pub struct EarlierUploads<'a> {
    fleet: &'a Fleet,
    landing: &'a Landing,
    /// The upload that the file is said to correct.
    corrected: Option<Upload>,
    /// The dataset's uploads that are neither published nor refused yet.
    undecided: Vec<Upload>,
}

impl<'a> EarlierUploads<'a> {
    pub fn of(fleet: &'a Fleet, landing: &'a Landing, corrects: Option<&UploadId>) -> Result<Self> {
        let registry = fleet.registry();
        let mut corrected = None;
        if let Some(id) = corrects {
            corrected = registry.get(&Upload::key_of(&landing.tenant_id, id))?;
        }
        let mut undecided = Vec::new();
        for open in registry.all::<OpenWork>(&OpenWork::all_of(&landing.tenant_id))? {
            if let Work::Upload(id) = open.work {
                undecided.push(Upload::require(registry, &landing.tenant_id, &id)?);
            }
        }
        undecided.retain(|upload| upload.landing.dataset == landing.dataset && upload.status.is_undecided());
        Ok(Self { fleet, landing, corrected, undecided })
    }

    /// The sheet that was read of the upload that the file corrects.
    pub fn corrected_sheet(&self) -> Option<&str> {
        self.corrected.as_ref()?.package.as_ref()?.data_file().sheet_name.as_deref()
    }

    /// People send a mended file as a new one. So this finds a waiting upload of the same name or, if the file's
    /// rows are `added` to the table's, the last upload if that was loaded without its bad rows.
    pub fn likely_corrected(&self, file_name: &str, added: bool) -> Result<Option<UploadId>> {
        if self.corrected.is_some() {
            return Ok(None);
        }
        let is_namesake = |upload: &&Upload| {
            let waits = upload.hold.is_some() || upload.status == Status::WaitingForSchemaApproval;
            waits && upload.package.as_ref().is_some_and(|package| package.data_file().file_name == file_name)
        };
        if let Some(waiting) = self.undecided.iter().rfind(is_namesake) {
            return Ok(Some(waiting.sent_as().clone()));
        }
        let history = UploadStats::all_of(&self.landing.tenant_id, &self.landing.dataset);
        let last = self.fleet.registry().first(&history, 1, |past: &UploadStats| !past.retracted)?.pop();
        Ok(last.filter(|last| added && last.rejected_rows > 0).map(|last| last.upload_id))
    }

    /// Finds an upload of the same file and sheet that is live, or that is neither published nor refused yet.
    pub fn with_bytes(&self, sha256: &Digest, sheet_name: Option<&str>) -> Result<Option<UploadId>> {
        let registry = self.fleet.registry();
        let Landing { tenant_id, dataset, .. } = self.landing;
        let mut published = None;
        if let Some(known) =
            registry.get::<KnownContent>(&KnownContent::key_of(tenant_id, dataset, sha256))?
        {
            published = Some(Upload::require(registry, tenant_id, &known.upload_id)?);
        }

        for other in published.iter().chain(&self.undecided) {
            let Some(package) = other.package.as_ref().filter(|package| package.data.sha256 == *sha256)
            else {
                continue;
            };
            let other_sheet = package.data_file().sheet_name.as_deref();
            let is_other_sheet =
                sheet_name.zip(other_sheet).is_some_and(|(own, other)| comparable(own) != comparable(other));
            if self.is_rival(other)
                && !is_other_sheet
                && (other.status.is_undecided() || self.live_run(other)?.is_some())
            {
                return Ok(Some(other.sent_as().clone()));
            }
        }
        Ok(None)
    }

    /// Finds a live upload with the same `records`. They are only indexed where a repeat would double them.
    pub fn with_records(&self, fingerprint: &Digest, records: &dyn Input) -> Result<Option<UploadId>> {
        let registry = self.fleet.registry();
        let objects = self.fleet.objects();
        let Landing { tenant_id, dataset, .. } = self.landing;
        let known: Option<KnownRecords> =
            registry.get(&KnownRecords::key_of(tenant_id, dataset, fingerprint))?;

        for id in known.map(|known| known.upload_ids).unwrap_or_default() {
            let other = Upload::require(registry, tenant_id, &id)?;
            if self.is_rival(&other)
                && let Some(batch) = self.live_run(&other)?.and_then(|live| live.batch())
                && let Some(object) = objects.head(&batch.raw(paths::RAW_RECORDS))?
            {
                let loaded = BufReader::new(ObjectInput { objects, object: &object }.body()?);
                if same_records::are_equal(loaded, BufReader::new(records.stream()?))? {
                    return Ok(Some(other.sent_as().clone()));
                }
            }
        }
        Ok(None)
    }

    /// A correction ends the rows in its own place, and so repeats none of those.
    fn is_rival(&self, other: &Upload) -> bool {
        self.corrected.as_ref().is_none_or(|corrected| corrected.position.place != other.position.place)
    }

    /// The run of the upload whose rows count, if any does.
    fn live_run(&self, upload: &Upload) -> Result<Option<Upload>> {
        let chain =
            CorrectionChain::read(self.fleet.registry(), &self.landing.tenant_id, &upload.position.place)?;
        Ok(chain.live().filter(|live| live.sent_as() == upload.sent_as()).cloned())
    }
}
