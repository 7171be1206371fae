//! Fleet's vocabulary: ids, paths, manifests, contracts, statuses and artifacts. No I/O and no clock.

pub mod artifacts;
pub mod contract;
mod digest;
mod display;
pub mod entity;
mod id;
pub mod limits;
pub mod manifest;
pub mod names;
mod order;
mod parsing;
pub mod paths;
mod period;
pub mod report;
pub mod stage;
mod status;
pub mod structure;

pub use digest::{Digest, Hasher};
pub use id::{BadId, BatchId, CompanyId, Dataset, SourceType, TemplateName, TenantId, UploadId, Version};
pub use order::{Order, Position, Standing, live_batch};
pub use parsing::{FileType, Parsing, delimiter_named, encoding_named};
pub use period::Period;
pub use status::{CustomerStatus, ReasonCode, Refusal, Status};

/// The JSON Schema of a manifest or a contract, generated from its type.
pub fn json_schema<T: schemars::JsonSchema>() -> serde_json::Value {
    schemars::schema_for!(T).to_value()
}

/// The bytes of an artifact: indented JSON and a final newline.
pub fn to_json(value: &impl serde::Serialize) -> Vec<u8> {
    let mut bytes = serde_json::to_vec_pretty(value).expect("artifacts have only string keys");
    bytes.push(b'\n');
    bytes
}
