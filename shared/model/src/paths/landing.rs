//! Identifies one package in landing, and spells the keys that follow from it.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use super::batch::Batch;
use super::file_names::UPLOAD_MANIFEST;
use super::quarantine::Quarantine;
use super::schema_key::SchemaKey;
use super::segments::Segments;
use super::zones::{LANDING, LANDING_ZONE, PROFILING_ZONE, QUARANTINE_ZONE, VALIDATION_ZONE, tenant_zone};
use crate::names::quoted;
use crate::{BatchId, CompanyId, Dataset, Digest, SourceType, TenantId, UploadId, Version};

const RECEIVED_AT_FORMAT: &str = "%Y-%m-%dT%H-%M-%SZ";

/// One package in landing. An upload's identity comes from the package's key, never from its manifest.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Landing {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub upload_id: UploadId,
    pub received_at: Timestamp,
}

impl Landing {
    /// Returns the package that holds `key`, and the path within that package.
    pub fn parse(key: &str) -> Result<(Self, &str), String> {
        let folders = key.strip_prefix(LANDING).ok_or("the key is not in landing")?;
        let mut segments = Segments::new(folders);
        let company_id = segments.take("company_id")?;
        let tenant_id = segments.take("tenant_id")?;
        let dataset = segments.take("dataset")?;
        let upload_id = segments.take("upload_id")?;
        let received_at_text: String = segments.take("received_at")?;
        let received_at = parse_received_at(&received_at_text)?;

        let landing = Self { company_id, tenant_id, dataset, upload_id, received_at };
        Ok((landing, segments.rest()))
    }

    /// The prefix of every package that was sent under this upload id.
    pub fn upload_folder(&self) -> String {
        self.upload_folder_in(LANDING_ZONE)
    }

    /// The prefix of this package.
    pub fn root(&self) -> String {
        self.package_folder_in(LANDING_ZONE)
    }

    /// The key of a file in this package.
    pub fn file(&self, relative: &str) -> String {
        self.root() + relative
    }

    pub fn manifest(&self) -> String {
        self.file(UPLOAD_MANIFEST)
    }

    /// The key of a file in the upload's profiling folder.
    pub fn profiling(&self, name: &str) -> String {
        self.upload_folder_in(PROFILING_ZONE) + name
    }

    /// The key of what a preview of the upload has found. It is not masked, and so lies where rejected rows do.
    pub fn preview(&self, id: &str) -> String {
        format!("{}preview-{id}.json", self.upload_folder_in(VALIDATION_ZONE))
    }

    /// The key of edits that are being tried. They lie outside `source/`, and so are not yet part of the package.
    pub fn tried_edits(&self, sha256: &Digest) -> String {
        self.file(&format!("tried/edits-{sha256}.json"))
    }

    /// The quarantine folder of the upload.
    pub fn quarantine(&self) -> Quarantine {
        Quarantine::new(self.upload_folder_in(QUARANTINE_ZONE))
    }

    /// A quarantine folder for this package alone. It is used when the `upload_id` belongs to another
    /// package, whose files in quarantine must not be overwritten.
    pub fn quarantine_apart(&self) -> Quarantine {
        Quarantine::new(self.package_folder_in(QUARANTINE_ZONE))
    }

    /// The day on which the package was received, in UTC.
    pub fn date(&self) -> Date {
        Offset::UTC.to_datetime(self.received_at).date()
    }

    pub fn batch_id(&self) -> BatchId {
        BatchId::of(&self.tenant_id, &self.upload_id, self.date())
    }

    /// One version of this package's dataset.
    pub fn schema(&self, version: &Version) -> SchemaKey {
        SchemaKey {
            company_id: self.company_id.clone(),
            tenant_id: self.tenant_id.clone(),
            dataset: self.dataset.clone(),
            schema_version: version.clone(),
        }
    }

    /// The batch that this package becomes under `version`.
    pub fn batch(&self, version: &Version) -> Batch {
        Batch {
            schema: self.schema(version),
            source_type: SourceType::fleet(),
            dt: self.date(),
            batch_id: self.batch_id(),
        }
    }

    fn upload_folder_in(&self, zone: &str) -> String {
        let tenant_folder = tenant_zone(zone, &self.company_id, &self.tenant_id);
        format!("{tenant_folder}dataset={}/upload_id={}/", self.dataset, self.upload_id)
    }

    fn package_folder_in(&self, zone: &str) -> String {
        let received_at = self.received_at.strftime(RECEIVED_AT_FORMAT);
        format!("{}received_at={received_at}/", self.upload_folder_in(zone))
    }
}

/// Reads a time as landing keys spell it, such as `2026-06-02T10-00-00Z`.
///
/// No other spelling of the same time is accepted, because a package's keys are spelled again from the time.
pub fn parse_received_at(text: &str) -> Result<Timestamp, String> {
    let is_before_year_1000 = text.starts_with(['-', '0']);
    if !is_before_year_1000
        && let Ok(civil_time) = DateTime::strptime(RECEIVED_AT_FORMAT, text)
        && let Ok(time) = Offset::UTC.to_timestamp(civil_time)
        && time.strftime(RECEIVED_AT_FORMAT).to_string() == text
    {
        return Ok(time);
    }
    Err(format!("{} is not a time like 2026-06-02T10-00-00Z", quoted(text)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::paths::RAW_MANIFEST;

    const KEY: &str = "fleet/landing/company_id=c/tenant_id=t/dataset=d/upload_id=u/\
                       received_at=2026-06-02T10-00-00Z/source/a b.csv";

    #[test]
    fn keys_read_back_as_they_are_written() {
        let (landing, relative) = Landing::parse(KEY).unwrap();
        assert_eq!(landing.file(relative), KEY);

        let batch = landing.batch(&"1.0".parse().unwrap());
        assert_eq!(Batch::parse(&batch.manifest()).unwrap(), (batch.clone(), RAW_MANIFEST));
    }

    #[test]
    fn a_key_that_cannot_be_parsed_says_which_part_is_wrong() {
        let cases = [("10-00-00Z", "10:00:00Z", "not a time"), ("dataset=d/", "", "dataset=")];
        for (from, to, expected) in cases {
            let key = KEY.replace(from, to);
            let message = Landing::parse(&key).unwrap_err();
            assert!(message.contains(expected), "{expected} in {message}");
        }
    }

    #[test]
    fn a_time_of_receipt_has_one_spelling() {
        let cases = [
            ("2026-06-02T10-00-00Z", true),
            ("2026-6-2T10-00-00Z", false),
            ("2026-06-02T10-00-00", false),
            ("2026-02-30T10-00-00Z", false),
            ("0999-06-02T10-00-00Z", false),
        ];
        for (text, is_accepted) in cases {
            assert_eq!(parse_received_at(text).is_ok(), is_accepted, "{text}");
        }
    }
}
