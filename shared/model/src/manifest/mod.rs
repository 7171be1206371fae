//! Defines the sender's `upload-manifest.json`, and checks it.

mod check;
mod data_file;
mod declared_version;
mod document;
mod field_reader;
mod fields;
mod outline;
mod salvage;
mod syntax;

pub use check::{Checked, check};
pub use data_file::DataFile;
pub use declared_version::DeclaredVersion;
pub use document::{Correction, DeclaredSchema, EditsFile, Manifest, SchemaFile};
pub use salvage::{may_be_correction, named_target};
pub use syntax::parse;
