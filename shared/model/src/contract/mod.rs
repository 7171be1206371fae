//! Defines the contract, which says how one schema version is read, checked and loaded, and finds its faults.

mod check;
mod column;
mod document;
mod load_strategy;
mod options;
mod read;
mod source;
mod types;
mod warnings;

pub use check::is_system_name;
pub use column::{AmbiguousTime, Case, Column, Negative, Rounding};
pub use document::{Contract, Duplicates, NormalizedFormat};
pub use load_strategy::LoadStrategy;
pub use options::{ContractOption, Control, FormField, LoadRulePart, Topic, variant_names};
pub use read::{has_partial_source, read, read_for};
pub use types::{DataType, Field, Type};
