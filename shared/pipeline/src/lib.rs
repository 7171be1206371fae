//! Takes a package from landing to the warehouse. Lambda and the embedded runner call the same functions here.
//!
//! A new object goes to `trigger`, which starts an execution. The execution follows `routing`, and calls
//! `run_stage` for each stage. A stage that has failed for good is handed to `record_failure`.

mod admission;
mod diagnostics;
mod failure;
mod ids;
pub mod inbox;
mod job;
pub mod landing;
mod pipeline;
pub mod quarantine;
pub mod recovery;
pub mod routing;
mod run;
mod source;
mod stages;
mod trigger;
mod triggered;

pub use failure::record_failure;
pub use ids::Ids;
pub use pipeline::Pipeline;
pub use run::run_stage;
pub use trigger::{is_trigger_in_raw, trigger};
pub use triggered::Triggered;
