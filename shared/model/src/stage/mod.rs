//! Defines the pipeline's stages, what passes between them, and the diagnostics that each leaves.

mod diagnostics;
mod failure;
mod message;
mod name;
mod source;

pub use diagnostics::{Diagnostics, Envelope, Run, StageStatus, Subject};
pub use failure::{CaughtError, Failure};
pub use message::{Entry, Message, Outcome};
pub use name::Stage;
pub use source::{IngestionMode, IngestionSourceType, SourceDescriptor};
