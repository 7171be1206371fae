//! Says where an upload, a refused package or another source's batch stands.

pub(crate) mod at_rest;
mod details;
mod outcomes;
mod summarize;
mod summary;

pub use details::{Details, details, stage_facts};
pub use outcomes::{PackageState, of_package, outcomes, refused_reruns};
pub use summarize::{summaries, summary};
pub use summary::{Facts, Summary};
