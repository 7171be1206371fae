//! Identifies one batch, and spells its keys in every zone from validation to curated.

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::file_names::{LOAD_RULES, RAW_MANIFEST};
use super::schema_key::SchemaKey;
use super::segments::Segments;
use super::zones::{CURATED_ZONE, FAILED_ZONE, LOAD_ZONE, RAW, RAW_ZONE, READY_ZONE, VALIDATION_ZONE};
use crate::{BatchId, Digest, SourceType, TenantId};

/// One batch of any source, as its raw key names it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Batch {
    #[serde(flatten)]
    pub schema: SchemaKey,
    pub source_type: SourceType,
    /// The date by which the batch is partitioned. For an upload, it is the day of its receipt in UTC.
    pub dt: Date,
    pub batch_id: BatchId,
}

impl Batch {
    /// Returns the batch whose raw package holds `key`, and the path within that package.
    pub fn parse(key: &str) -> Result<(Self, &str), String> {
        let folders = key.strip_prefix(RAW).ok_or("the key is not in raw")?;
        let mut segments = Segments::new(folders);
        let company_id = segments.take("company_id")?;
        let tenant_id = segments.take("tenant_id")?;
        let source_type = segments.take("source_type")?;
        let dataset = segments.take("dataset")?;
        let schema_version = segments.take("schema_version")?;
        let dt = segments.take("dt")?;
        let batch_id = segments.take("batch_id")?;
        let relative = segments.rest();

        let schema = SchemaKey { company_id, tenant_id, dataset, schema_version };
        let batch = Self { schema, source_type, dt, batch_id };

        // The date parser also accepts other spellings, such as `20260602`. A package under one of those
        // would not be found by the keys that this batch spells.
        if batch.raw(relative) != key {
            return Err("dt: expected a date like 2026-06-02".into());
        }
        Ok((batch, relative))
    }

    pub fn tenant(&self) -> &TenantId {
        &self.schema.tenant_id
    }

    /// The key of a file in the batch's validation folder.
    pub fn validation(&self, name: &str) -> String {
        format!("{}batch_id={}/{name}", self.schema.version_folder_in(VALIDATION_ZONE), self.batch_id)
    }

    /// A count of the batch's records by some of their fields, which `grouping` is the hash of.
    pub fn record_groups(&self, grouping: &Digest) -> String {
        self.validation(&format!("groups-{}.json", grouping.prefix(16)))
    }

    /// The key of a file in the batch's ready package.
    pub fn ready(&self, relative: &str) -> String {
        format!("{}batch_id={}/{relative}", self.schema.version_folder_in(READY_ZONE), self.batch_id)
    }

    /// The key of a file in the batch's raw package.
    pub fn raw(&self, relative: &str) -> String {
        self.batch_folder_in(RAW_ZONE) + relative
    }

    /// The key of the raw package's manifest.
    pub fn manifest(&self) -> String {
        self.raw(RAW_MANIFEST)
    }

    /// The key of an amended load rule that is kept in this batch's raw package.
    pub fn load_rule(&self, precedence: u32) -> String {
        self.raw(&format!("{LOAD_RULES}{precedence:06}.json"))
    }

    /// The key of the Parquet file that the warehouse loads.
    pub fn parquet(&self) -> String {
        self.batch_folder_in(LOAD_ZONE) + "part-000.parquet"
    }

    /// The load file's rows once more, for a warehouse that cannot read some of its types. This is Parquet too, but
    /// is not named so, because whoever reads every Parquet file under `load/` must not get the rows twice. Nor
    /// does its name begin with an underscore, which would hide it from Redshift.
    pub fn copy_file(&self) -> String {
        self.batch_folder_in(LOAD_ZONE) + "copy-rows"
    }

    /// The key of the manifest that lists the Parquet file for the warehouse's `COPY`.
    pub fn copy_manifest(&self) -> String {
        self.batch_folder_in(LOAD_ZONE) + "_copy-manifest.json"
    }

    /// The prefix of all that the tenant has of one entity in the curated zone.
    pub fn curated_entity(&self, entity: &str) -> String {
        format!("{}entity={entity}/", self.schema.tenant_folder_in(CURATED_ZONE))
    }

    /// The prefix of this batch's part of one entity in the curated zone.
    pub fn curated(&self, entity: &str) -> String {
        format!("{}dt={}/batch_id={}/", self.curated_entity(entity), self.dt, self.batch_id)
    }

    /// The key of a file in the batch's folder in the failed zone.
    pub fn failed(&self, name: &str) -> String {
        format!("{}batch_id={}/{name}", self.dataset_folder_in(FAILED_ZONE), self.batch_id)
    }

    fn dataset_folder_in(&self, zone: &str) -> String {
        let tenant_folder = self.schema.tenant_folder_in(zone);
        format!("{tenant_folder}source_type={}/dataset={}/", self.source_type, self.schema.dataset)
    }

    fn batch_folder_in(&self, zone: &str) -> String {
        let dataset_folder = self.dataset_folder_in(zone);
        let version = &self.schema.schema_version;
        format!("{dataset_folder}schema_version={version}/dt={}/batch_id={}/", self.dt, self.batch_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TENANT: &str = "company_id=c/tenant_id=t";
    const BATCH: &str = "source_type=s/dataset=d/schema_version=1.0/dt=2026-06-02/batch_id=b";

    #[test]
    fn each_zone_has_its_own_layout() {
        let root = format!("raw/{TENANT}/{BATCH}/");
        let (batch, _) = Batch::parse(&root).unwrap();
        let version = "dataset=d/schema_version=1.0";
        let cases = [
            (batch.schema.schema(), format!("fleet/schemas/{TENANT}/{version}/schema.json")),
            (batch.validation("x"), format!("fleet/validation/{TENANT}/{version}/batch_id=b/x")),
            (batch.ready("x"), format!("fleet/ready/{TENANT}/{version}/batch_id=b/x")),
            (batch.load_rule(7), format!("raw/{TENANT}/{BATCH}/load-rule-000007.json")),
            (batch.parquet(), format!("load/{TENANT}/{BATCH}/part-000.parquet")),
            (batch.curated("e"), format!("curated/{TENANT}/entity=e/dt=2026-06-02/batch_id=b/")),
            (batch.failed("x"), format!("failed/{TENANT}/source_type=s/dataset=d/batch_id=b/x")),
        ];
        for (key, expected) in cases {
            assert_eq!(key, expected);
        }
    }

    #[test]
    fn a_date_has_one_spelling() {
        let key = format!("raw/{TENANT}/{BATCH}/").replace("2026-06-02", "20260602");
        assert_eq!(Batch::parse(&key).unwrap_err(), "dt: expected a date like 2026-06-02");
    }
}
