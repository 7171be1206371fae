//! The tests that every adapter of a port must pass.
//!
//! Each backend's own tests call these functions, with a `scope` that nothing else uses. A broken rule panics.

mod metadata;
mod objects;
mod race;
mod registry;

pub use metadata::metadata;
pub use objects::objects;
pub use registry::registry;
