//! Defines the record that a stage leaves of each of its runs.

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::name::Stage;
use super::source::SourceDescriptor;
use crate::paths::Batch;
use crate::{BatchId, CompanyId, TenantId};

/// How one run of a stage ended.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum StageStatus {
    Succeeded,
    Parked,
    Refused,
    Failed,
}

crate::display_as_stored!(StageStatus);

/// The stored diagnostics of one run of a stage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Diagnostics {
    Envelope(Box<Envelope>),
    /// The bare details, from a source that writes no envelope.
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

/// One run of one stage, in an outer shape that is the same for every source.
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
    /// The keys of the files that the run wrote.
    pub artifacts: Vec<String>,
    /// Whatever else the stage reports, in a shape of its own.
    pub details: Value,
}

/// The batch that an envelope is about.
pub struct Subject {
    pub company_id: CompanyId,
    pub tenant_id: TenantId,
    pub business_date: Date,
    pub batch_id: BatchId,
    /// The batch that this one corrects.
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

/// What a stage knows of its own run. The registry record that stores the run supplies the rest of the envelope.
#[derive(Debug, Clone)]
pub struct Run {
    pub stage: Stage,
    pub status: StageStatus,
    pub started_at: Timestamp,
    pub artifacts: Vec<String>,
    pub details: Value,
}

impl Run {
    /// Starts a run. Its status is `Succeeded` until [`Run::ended`] gives it another.
    pub fn begin(stage: Stage, started_at: Timestamp) -> Self {
        Self {
            stage,
            status: StageStatus::Succeeded,
            started_at,
            artifacts: Vec::new(),
            details: Value::Object(Map::new()),
        }
    }

    /// A copy of the run with this status and these details.
    pub fn ended(&self, status: StageStatus, details: Value) -> Self {
        Self { status, details, ..self.clone() }
    }

    /// A copy of the run with these artifacts and details.
    pub fn with_results(&self, artifacts: Vec<String>, details: Value) -> Self {
        Self { artifacts, details, ..self.clone() }
    }

    /// Completes the run into the diagnostics that are stored.
    pub fn envelope(
        self,
        source: SourceDescriptor,
        subject: Subject,
        completed_at: Timestamp,
    ) -> Diagnostics {
        let envelope = Envelope {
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
        };
        Diagnostics::Envelope(Box::new(envelope))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::stage::{IngestionMode, IngestionSourceType};

    #[test]
    fn details_are_read_with_or_without_an_envelope() {
        let key = "raw/company_id=c/tenant_id=t/source_type=s/dataset=d/schema_version=1.0/\
                   dt=2026-01-02/batch_id=b/";
        let (batch, _) = Batch::parse(key).unwrap();
        let source = SourceDescriptor {
            source_type: batch.source_type.clone(),
            ingestion_source_type: IngestionSourceType::Api,
            default_ingestion_mode: IngestionMode::Pull,
        };
        let details = json!({"rows": 3, "share": 0.5});
        let now = Timestamp::UNIX_EPOCH;
        let run = Run::begin(Stage::Profile, now).with_results(vec![], details.clone());
        let wrapped = run.envelope(source, Subject::of(&batch, None), now);
        let plain = Diagnostics::Plain(details.clone());

        for written in [wrapped, plain] {
            let read: Diagnostics = serde_json::from_slice(&crate::to_json(&written)).unwrap();
            assert_eq!(read.details(), &details);
            assert_eq!(read, written);
        }
    }
}
