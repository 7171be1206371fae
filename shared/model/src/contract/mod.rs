//! Defines the contract, which says how one schema version is read, checked and loaded, and finds its faults.

mod check;
mod column;
mod differences;
mod document;
mod expressions;
mod fault;
pub(crate) mod fields;
mod load_strategy;
mod options;
mod part;
mod periods;
mod read;
mod source;
mod types;
pub(crate) mod value_column;
mod warnings;

pub use check::is_system_name;
pub use column::{AmbiguousTime, Case, Column, Negative, Rounding};
pub use differences::{describe_checks, describe_differences};
pub use document::{Contract, Duplicates, NormalizedFormat};
pub use expressions::{Check, Derived, Severity};
pub use fault::Fault;
pub use load_strategy::LoadStrategy;
pub(crate) use options::is_default;
pub use options::{
    ContractOption, Control, FormField, LoadRulePart, Topic, variant_names, variant_names_or_none,
};
pub use part::Part;
pub use read::{has_partial_source, read, read_for};
pub use types::{DELETED, DataType, Field, Type};
