//! Every key in the bucket.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use serde::{Deserialize, Serialize};

use crate::{BatchId, CompanyId, Dataset, Digest, FileType, SourceType, TenantId, UploadId, Version};

pub const LANDING: &str = "fleet/landing/";
pub const RAW: &str = "raw/";

/// Within a landing package.
pub const UPLOAD_MANIFEST: &str = "metadata/upload-manifest.json";
pub const SOURCE: &str = "source/";

/// Within a raw package.
pub const RAW_MANIFEST: &str = "manifest.json";
pub const RAW_RECORDS: &str = "data/records.jsonl";
pub const SCHEMA_REF: &str = "schema-ref.json";
pub const RAW_CONTRACT: &str = "contract.json";
pub const RETRACTION: &str = "retraction.json";
/// How a load rule's name begins. It is in no folder, since the bucket policy keeps those for publish.
pub const LOAD_RULES: &str = "load-rule-";

/// Within a ready package.
pub const PUBLISH_MANIFEST: &str = "publish-manifest.json";
pub const READY_RECORDS: &str = "normalized/records.jsonl";

/// Within a ready or a raw package.
pub const REPORT: &str = "validation/validation-report.json";

/// Within a batch's validation folder.
pub const VALIDATION_REPORT: &str = "validation-report.json";
pub const REJECTED_ROWS: &str = "rejected-rows.jsonl";
pub const ACCEPTED_PREVIEW: &str = "accepted-preview.jsonl";
pub const ERRORS_WORKBOOK: &str = "errors.xlsx";

/// Within an upload's profiling folder.
pub const PROPOSAL: &str = "proposal.json";

pub fn original(file_type: FileType) -> String {
    format!("original/original.{}", file_type.extension())
}

const RECEIVED_AT: &str = "%Y-%m-%dT%H-%M-%SZ";

/// Every zone in which a tenant has a part.
pub const ZONES: [&str; 10] = [
    "fleet/landing",
    "fleet/profiling",
    "fleet/schemas",
    "fleet/validation",
    "fleet/ready",
    "fleet/quarantine",
    "raw",
    "load",
    "curated",
    "failed",
];

pub fn template(hash: &Digest) -> String {
    format!("fleet/schemas/templates/{hash}.json")
}

pub fn receipt(tenant: &TenantId) -> String {
    format!("fleet/receipts/{tenant}.json")
}

/// Whose part of landing or raw a key is in, whatever follows.
pub fn tenant_of(key: &str) -> Option<TenantId> {
    let mut rest = Segments(key.strip_prefix(LANDING).or(key.strip_prefix(RAW))?);
    rest.next::<String>("company_id").and_then(|_| rest.next("tenant_id")).ok()
}

/// A tenant's part of a zone such as `raw` or `fleet/ready`.
pub fn tenant_zone(zone: &str, company: &CompanyId, tenant: &TenantId) -> String {
    format!("{zone}/company_id={company}/tenant_id={tenant}/")
}

/// Takes `name=value/` segments from the front of a key.
struct Segments<'a>(&'a str);

impl Segments<'_> {
    fn next<T: std::str::FromStr<Err: std::fmt::Display>>(&mut self, name: &str) -> Result<T, String> {
        let missing = || format!("the key has no `{name}=…/` folder where one is expected");
        let (segment, rest) = self.0.split_once('/').ok_or_else(missing)?;
        let value = segment.strip_prefix(name).and_then(|s| s.strip_prefix('=')).ok_or_else(missing)?;
        self.0 = rest;
        value.parse().map_err(|error| format!("{name}: {error}"))
    }
}

/// One package in landing. An upload's identity comes from here, never from its manifest.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Landing {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub upload_id: UploadId,
    pub received_at: Timestamp,
}

/// Reads a time as landing keys spell it.
pub fn parse_received_at(text: &str) -> Result<Timestamp, String> {
    DateTime::strptime(RECEIVED_AT, text)
        .and_then(|time| Offset::UTC.to_timestamp(time))
        .ok()
        .filter(|time| !text.starts_with(['-', '0']) && time.strftime(RECEIVED_AT).to_string() == text)
        .ok_or_else(|| format!("{} is not a time like 2026-06-02T10-00-00Z", crate::names::quoted(text)))
}

impl Landing {
    /// The package that holds `key`, and the path within it.
    pub fn parse(key: &str) -> Result<(Self, &str), String> {
        let mut rest = Segments(key.strip_prefix(LANDING).ok_or("the key is not in landing")?);
        let landing = Self {
            company_id: rest.next("company_id")?,
            tenant_id: rest.next("tenant_id")?,
            dataset: rest.next("dataset")?,
            upload_id: rest.next("upload_id")?,
            received_at: parse_received_at(&rest.next::<String>("received_at")?)?,
        };
        Ok((landing, rest.0))
    }

    fn upload_in(&self, zone: &str) -> String {
        let tenant = tenant_zone(zone, &self.company_id, &self.tenant_id);
        format!("{tenant}dataset={}/upload_id={}/", self.dataset, self.upload_id)
    }

    fn package_in(&self, zone: &str) -> String {
        format!("{}received_at={}/", self.upload_in(zone), self.received_at.strftime(RECEIVED_AT))
    }

    /// Holds every package that was sent under this upload id.
    pub fn upload_folder(&self) -> String {
        self.upload_in("fleet/landing")
    }

    pub fn root(&self) -> String {
        self.package_in("fleet/landing")
    }

    pub fn file(&self, relative: &str) -> String {
        self.root() + relative
    }

    pub fn manifest(&self) -> String {
        self.file(UPLOAD_MANIFEST)
    }

    pub fn profiling(&self, name: &str) -> String {
        self.upload_in("fleet/profiling") + name
    }

    pub fn quarantine(&self) -> Quarantine {
        Quarantine(self.upload_in("fleet/quarantine"))
    }

    /// For a package whose `upload_id` belongs to another, whose records must stay untouched.
    pub fn quarantine_apart(&self) -> Quarantine {
        Quarantine(self.package_in("fleet/quarantine"))
    }

    pub fn date(&self) -> Date {
        Offset::UTC.to_datetime(self.received_at).date()
    }

    pub fn batch_id(&self) -> BatchId {
        BatchId::of(&self.tenant_id, &self.upload_id, self.date())
    }

    pub fn schema(&self, version: &Version) -> SchemaKey {
        SchemaKey {
            company_id: self.company_id.clone(),
            tenant_id: self.tenant_id.clone(),
            dataset: self.dataset.clone(),
            schema_version: version.clone(),
        }
    }

    pub fn batch(&self, version: &Version) -> Batch {
        Batch {
            schema: self.schema(version),
            source_type: SourceType::fleet(),
            dt: self.date(),
            batch_id: self.batch_id(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Quarantine(String);

impl Quarantine {
    pub fn root(&self) -> &str {
        &self.0
    }

    pub fn reason(&self) -> String {
        format!("{}reason.json", self.0)
    }

    pub fn manifest(&self) -> String {
        format!("{}upload-manifest.json", self.0)
    }

    pub fn original(&self, name: &str) -> String {
        format!("{}original/{name}", self.0)
    }
}

/// One version of one dataset.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SchemaKey {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub dataset: Dataset,
    pub schema_version: Version,
}

impl SchemaKey {
    fn tenant_in(&self, zone: &str) -> String {
        tenant_zone(zone, &self.company_id, &self.tenant_id)
    }

    fn version_in(&self, zone: &str) -> String {
        format!("{}dataset={}/schema_version={}/", self.tenant_in(zone), self.dataset, self.schema_version)
    }

    pub fn schema(&self) -> String {
        self.version_in("fleet/schemas") + "schema.json"
    }

    pub fn mapping(&self) -> String {
        self.version_in("fleet/schemas") + "mapping.json"
    }

    pub fn status(&self) -> String {
        self.version_in("fleet/schemas") + "status.json"
    }

    pub fn contract(&self, hash: &Digest) -> String {
        format!("{}contracts/{hash}.json", self.version_in("fleet/schemas"))
    }

    /// The proposal that one upload gave, with what its values looked like.
    pub fn proposal(&self, upload: &UploadId) -> String {
        format!("{}proposals/{upload}.json", self.version_in("fleet/schemas"))
    }

    pub fn contract_id(&self) -> String {
        format!("fleet_{}_{}", self.dataset, self.schema_version.underscored())
    }
}

/// One batch of any source, as its raw key names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    #[serde(flatten)]
    pub schema: SchemaKey,
    pub source_type: SourceType,
    pub dt: Date,
    pub batch_id: BatchId,
}

impl Batch {
    /// The raw package that holds `key`, and the path within it.
    pub fn parse(key: &str) -> Result<(Self, &str), String> {
        let mut rest = Segments(key.strip_prefix(RAW).ok_or("the key is not in raw")?);
        let (company_id, tenant_id) = (rest.next("company_id")?, rest.next("tenant_id")?);
        let source_type = rest.next("source_type")?;
        let (dataset, schema_version) = (rest.next("dataset")?, rest.next("schema_version")?);
        let schema = SchemaKey { company_id, tenant_id, dataset, schema_version };
        let batch = Self { schema, source_type, dt: rest.next("dt")?, batch_id: rest.next("batch_id")? };
        if batch.raw(rest.0) != key {
            return Err("dt: expected a date like 2026-06-02".into());
        }
        Ok((batch, rest.0))
    }

    pub fn tenant(&self) -> &TenantId {
        &self.schema.tenant_id
    }

    fn dataset_in(&self, zone: &str) -> String {
        format!(
            "{}source_type={}/dataset={}/",
            self.schema.tenant_in(zone),
            self.source_type,
            self.schema.dataset
        )
    }

    fn batch_in(&self, zone: &str) -> String {
        let Self { schema, dt, batch_id, .. } = self;
        format!(
            "{}schema_version={}/dt={dt}/batch_id={batch_id}/",
            self.dataset_in(zone),
            schema.schema_version
        )
    }

    pub fn validation(&self, name: &str) -> String {
        format!("{}batch_id={}/{name}", self.schema.version_in("fleet/validation"), self.batch_id)
    }

    pub fn ready(&self, relative: &str) -> String {
        format!("{}batch_id={}/{relative}", self.schema.version_in("fleet/ready"), self.batch_id)
    }

    pub fn raw(&self, relative: &str) -> String {
        self.batch_in("raw") + relative
    }

    pub fn manifest(&self) -> String {
        self.raw(RAW_MANIFEST)
    }

    pub fn load_rule(&self, precedence: u32) -> String {
        self.raw(&format!("{LOAD_RULES}{precedence:06}.json"))
    }

    pub fn parquet(&self) -> String {
        self.batch_in("load") + "part-000.parquet"
    }

    pub fn copy_manifest(&self) -> String {
        self.batch_in("load") + "_copy-manifest.json"
    }

    pub fn curated_entity(&self, entity: &str) -> String {
        format!("{}entity={entity}/", self.schema.tenant_in("curated"))
    }

    pub fn curated(&self, entity: &str) -> String {
        format!("{}dt={}/batch_id={}/", self.curated_entity(entity), self.dt, self.batch_id)
    }

    pub fn failed(&self, name: &str) -> String {
        format!("{}batch_id={}/{name}", self.dataset_in("failed"), self.batch_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        for (from, to, named) in [("10-00-00Z", "10:00:00Z", "not a time"), ("dataset=d/", "", "dataset=")] {
            assert!(Landing::parse(&KEY.replace(from, to)).unwrap_err().contains(named));
        }
    }
}
