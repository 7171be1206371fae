//! Finds the earlier upload that a previewed file would repeat.

use std::io::BufReader;

use fleet_engine::same_records;
use fleet_formats::Input;
use fleet_model::names::comparable;
use fleet_model::paths::{self, Landing};
use fleet_model::{Digest, Order, UploadId};
use fleet_store::records::{CorrectionChain, KnownContent, KnownRecords, OpenWork, Upload, Work};
use fleet_store::{ObjectInput, Result};

use crate::fleet::Fleet;

pub struct EarlierUploads<'a> {
    fleet: &'a Fleet,
    landing: &'a Landing,
    /// A correction ends the rows in its own place, and so repeats none of those.
    corrected_place: Option<Order>,
}

impl<'a> EarlierUploads<'a> {
    pub fn of(fleet: &'a Fleet, landing: &'a Landing, corrects: Option<&UploadId>) -> Result<Self> {
        let mut corrected: Option<Upload> = None;
        if let Some(id) = corrects {
            corrected = fleet.registry().get(&Upload::key_of(&landing.tenant_id, id))?;
        }
        Ok(Self { fleet, landing, corrected_place: corrected.map(|upload| upload.position.place) })
    }

    /// Finds an upload of the same file and sheet that is live, or that is neither published nor refused yet.
    pub fn with_bytes(&self, sha256: &Digest, sheet_name: Option<&str>) -> Result<Option<UploadId>> {
        let registry = self.fleet.registry();
        let Landing { tenant_id, dataset, .. } = self.landing;
        let mut ids = Vec::new();
        for open in registry.all::<OpenWork>(&OpenWork::all_of(tenant_id))? {
            if let Work::Upload(id) = open.work {
                ids.push(id);
            }
        }
        let known: Option<KnownContent> = registry.get(&KnownContent::key_of(tenant_id, dataset, sha256))?;
        ids.extend(known.map(|content| content.upload_id));

        for id in ids.iter().rev() {
            let other = Upload::require(registry, tenant_id, id)?;
            let Some(package) = other.package.as_ref().filter(|package| package.data.sha256 == *sha256)
            else {
                continue;
            };
            let other_sheet = package.data_file().sheet_name.as_deref();
            let is_other_sheet =
                sheet_name.zip(other_sheet).is_some_and(|(own, other)| comparable(own) != comparable(other));
            if self.is_rival(&other)
                && !is_other_sheet
                && (other.status.is_undecided() || self.live_run(&other)?.is_some())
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

    fn is_rival(&self, other: &Upload) -> bool {
        other.landing.dataset == self.landing.dataset
            && self.corrected_place.as_ref() != Some(&other.position.place)
    }

    /// The run of the upload whose rows count, if any does.
    fn live_run(&self, upload: &Upload) -> Result<Option<Upload>> {
        let chain =
            CorrectionChain::read(self.fleet.registry(), &self.landing.tenant_id, &upload.position.place)?;
        Ok(chain.live().filter(|live| live.sent_as() == upload.sent_as()).cloned())
    }
}
