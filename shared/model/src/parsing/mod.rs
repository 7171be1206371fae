//! Says how a file is read: how its bytes are decoded, where its table lies, and how its rows are reshaped.

mod layout;
mod rules;
mod stated;

pub use layout::{Guess, NamedFields, RecordForm, SkipRule, SuspectRows, TotalRow, Unpivot, XSI_TYPE};
pub use rules::{MAX_HEADER_ROWS, Parsing, delimiter_named};
pub use stated::Stated;
