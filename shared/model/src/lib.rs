//! Defines the data that Fleet's crates share: ids, paths, manifests, contracts, statuses and artifacts.
//!
//! Nothing in this crate opens a file, calls a service or reads a clock.

pub mod artifacts;
mod compression;
pub mod contract;
mod date_range;
mod digest;
pub mod edits;
mod encoding;
pub mod entity;
mod file_type;
mod id;
mod json;
pub mod limits;
mod live;
pub mod manifest;
pub mod models;
pub mod names;
mod order;
pub mod parsing;
pub mod paths;
mod period;
mod refusal;
pub mod report;
pub mod stage;
mod status;
mod stored_name;
pub mod structure;

pub use compression::Compression;
pub use date_range::DateRange;
pub use digest::{Digest, Hasher};
pub use encoding::encoding_named;
pub use file_type::FileType;
pub use id::{
    BadId, BatchId, CompanyId, Dataset, ModelName, SourceType, TemplateName, TenantId, UploadId, Version,
};
pub use json::{SCHEMA_FIELD, allow_schema_field, json_schema, read_written_object, to_json};
pub use live::{BatchFacts, live_batch};
pub use order::{Order, Position};
pub use parsing::{Parsing, delimiter_named};
pub use period::Period;
pub use refusal::Refusal;
pub use status::{CustomerStatus, ReasonCode, Status};
