//! Reads, profiles, validates and converts tables. Everything streams, and nothing here knows of AWS.

pub mod ambiguity;
mod batch;
mod error;
mod fit;
mod input;
mod issue;
mod label;
pub mod parquet;
pub mod profile;
pub mod proposal;
pub mod read;
mod relay;
pub mod validate;
mod value;
pub mod workbook;

pub use batch::{Batch, Kind, Place, Row};
pub use error::{Error, Result};
pub use fit::misfits;
pub use input::{Input, spool};
pub use issue::Issue;
pub use value::contract_faults;

/// Shown in place of a sensitive value.
pub const MASK: &str = "***";
