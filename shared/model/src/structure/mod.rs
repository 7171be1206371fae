//! Describes a file's structure: the fingerprint that it has, and which contract column each name belongs to.

mod binding;
mod fingerprint;

pub use binding::Binding;
pub use fingerprint::{Structure, StructureColumn, rules};
