//! What passes between stages, and the diagnostics that each leaves.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::paths::Batch;
use crate::{BatchId, CompanyId, ReasonCode, SourceType, TenantId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    ManifestCheck,
    Profile,
    ResolveSchema,
    Validate,
    Publish,
    ConvertToParquet,
    LoadWarehouse,
}

impl Stage {
    pub fn name(self) -> &'static str {
        match self {
            Self::ManifestCheck => "manifest-check",
            Self::Profile => "profile",
            Self::ResolveSchema => "resolve-schema",
            Self::Validate => "validate",
            Self::Publish => "publish",
            Self::ConvertToParquet => "convert-to-parquet",
            Self::LoadWarehouse => "load-warehouse",
        }
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(f)
    }
}

/// Where an execution starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Landing,
    Profile,
    Raw,
}

/// Pointers only: a message is kept in execution history, so it never holds a cell's value.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub entry: Entry,
    /// The key of a landing manifest or, from raw on, of a raw manifest.
    pub key: String,
    /// How often the current stage has asked to wait.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub waits: u32,
    /// What the current stage needs in order to go on after a wait.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub resume: Value,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl Message {
    pub fn new(entry: Entry, key: String) -> Self {
        Self { entry, key, waits: 0, resume: Value::Null }
    }

    /// The message for the following stage.
    pub fn onward(&self) -> Outcome {
        Outcome::Continue { message: Self::new(self.entry, self.key.clone()) }
    }

    /// Asks to be called again, after a pause that grows with each wait.
    pub fn wait(&self, resume: Value) -> Outcome {
        let seconds = (1 + self.waits / 2).min(60);
        Outcome::Wait { message: Self { waits: self.waits + 1, resume, ..self.clone() }, seconds }
    }
}

/// What a stage decided. An error is kept for faults that are not the sender's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "lowercase")]
pub enum Outcome {
    Continue { message: Message },
    Wait { message: Message, seconds: u32 },
    Park,
    Refuse { reason_code: ReasonCode },
    Done,
}

/// A stage that failed for good, as the state machine hands it to `record-failure`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub stage: Stage,
    pub message: Message,
    pub error: Caught,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cause = self.error.cause.as_deref().unwrap_or_default();
        write!(f, "{} failed for {}: {cause}", self.stage, self.message.key)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Caught {
    pub error: String,
    #[serde(default)]
    pub cause: Option<String>,
}

/// Who a source is, for code that must not name one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SourceDescriptor {
    pub source_type: SourceType,
    pub ingestion_source_type: IngestionSourceType,
    pub default_ingestion_mode: IngestionMode,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IngestionSourceType {
    FileUpload,
    Api,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IngestionMode {
    Push,
    Pull,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum StageStatus {
    Succeeded,
    Parked,
    Refused,
    Failed,
}

crate::display_as_stored!(StageStatus);

/// One run of one stage, in the same outer shape for every source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Envelope {
    pub source: SourceDescriptor,
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub business_date: Date,
    pub pipeline_stage: Stage,
    pub batch_id: BatchId,
    /// The batch that this one corrects.
    pub upstream_batch_id: Option<BatchId>,
    pub status: StageStatus,
    pub started_at: Timestamp,
    pub completed_at: Timestamp,
    pub artifacts: Vec<String>,
    pub details: Value,
}

/// What a stage knows of its own run. The record that stores it supplies the rest of the envelope.
#[derive(Debug, Clone)]
pub struct Run {
    pub stage: Stage,
    pub status: StageStatus,
    pub started_at: Timestamp,
    pub artifacts: Vec<String>,
    pub details: Value,
}

impl Run {
    pub fn begin(stage: Stage, started_at: Timestamp) -> Self {
        let details = Value::Object(Default::default());
        Self { stage, status: StageStatus::Succeeded, started_at, artifacts: Vec::new(), details }
    }

    pub fn ended(&self, status: StageStatus, details: Value) -> Self {
        Self { status, details, ..self.clone() }
    }

    pub fn succeeded(&self, artifacts: Vec<String>, details: Value) -> Self {
        Self { artifacts, details, ..self.clone() }
    }

    pub fn envelope(
        self,
        source: SourceDescriptor,
        subject: Subject,
        completed_at: Timestamp,
    ) -> Diagnostics {
        Diagnostics::Envelope(Box::new(Envelope {
            source,
            company_id: subject.company_id,
            tenant_id: subject.tenant_id,
            business_date: subject.business_date,
            pipeline_stage: self.stage,
            batch_id: subject.batch_id,
            upstream_batch_id: subject.upstream_batch_id,
            status: self.status,
            started_at: self.started_at,
            completed_at,
            artifacts: self.artifacts,
            details: self.details,
        }))
    }
}

/// The batch that an envelope is about.
pub struct Subject {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub business_date: Date,
    pub batch_id: BatchId,
    pub upstream_batch_id: Option<BatchId>,
}

impl Subject {
    pub fn of(batch: &Batch, upstream_batch_id: Option<BatchId>) -> Self {
        Self {
            company_id: batch.schema.company_id.clone(),
            tenant_id: batch.tenant().clone(),
            business_date: batch.dt,
            batch_id: batch.batch_id.clone(),
            upstream_batch_id,
        }
    }
}

/// Stored diagnostics: an envelope, or plain details from a source that writes none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Diagnostics {
    Envelope(Box<Envelope>),
    Plain(Value),
}

impl Diagnostics {
    pub fn details(&self) -> &Value {
        match self {
            Self::Envelope(envelope) => &envelope.details,
            Self::Plain(details) => details,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn details_are_read_with_or_without_an_envelope() {
        let key = "raw/company_id=c/tenant_id=t/source_type=s/dataset=d/schema_version=1.0/dt=2026-01-02/batch_id=b/";
        let batch = Batch::parse(key).unwrap().0;
        let source = SourceDescriptor {
            source_type: batch.source_type.clone(),
            ingestion_source_type: IngestionSourceType::Api,
            default_ingestion_mode: IngestionMode::Pull,
        };
        let (details, now) = (json!({"rows": 3, "share": 0.5}), Timestamp::UNIX_EPOCH);
        let run = Run::begin(Stage::Profile, now).succeeded(vec![], details.clone());
        let wrapped = run.envelope(source, Subject::of(&batch, None), now);
        for written in [wrapped, Diagnostics::Plain(details.clone())] {
            let read: Diagnostics = serde_json::from_slice(&crate::to_json(&written)).unwrap();
            assert_eq!((read.details(), &read), (&details, &written));
        }
    }
}
