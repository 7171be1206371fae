//! Describes a source of batches, so that shared code can report on a source without naming any.

use serde::{Deserialize, Serialize};

use crate::SourceType;

/// Says which source a batch is from, and how that source's data arrives.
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
    /// The source sends its data.
    Push,
    /// The data is fetched from the source.
    Pull,
}
