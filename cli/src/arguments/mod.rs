//! The groups of arguments that several commands take.

mod filters;
mod reading;
mod subject;
mod version;

pub use filters::Filters;
pub use reading::ReadingOptions;
pub use subject::Subject;
pub use version::{DraftArguments, VersionArguments};
