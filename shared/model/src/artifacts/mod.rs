//! Defines the JSON files that describe ready, raw, quarantined and failed packages.
//!
//! These files outlive the release that wrote them, so the names of their fields and variants must not change.

mod audit;
mod fault;
mod mapping;
mod raw;
mod ready;
mod reason;

pub use audit::{Action, Actor, Audit};
pub use fault::Fault;
pub use mapping::mapping;
pub use raw::{
    AmendedRule, ContractFile, Corrected, MANIFEST_VERSION, OriginalFile, Processing, RawManifest,
    RecordsFile, ReportFile, SchemaRef, first_revision,
};
pub use ready::{LandedFile, PublishManifest};
pub use reason::{Ending, Reason, ReasonStatus};
