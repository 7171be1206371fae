//! Drafts the contract for a new version from three things: the file's profile, the previous contract and the
//! customer's schema file. What was decided before is kept wherever the values allow.

mod draft;
mod following;
mod name_likeness;
mod previous;
mod previous_source;
mod readings;
mod renames;
mod schema_file;
mod sheets;
mod sketch;

pub use draft::{ModelMatch, Proposal, draft};
pub(crate) use following::{Leader, follow};
pub use previous::Previous;
pub(crate) use previous::drop_rules_of_absent_columns;
pub use previous_source::parsing_after;
pub use readings::VALUES_PER_MISTAKE;
pub(crate) use readings::read_as;
pub use renames::Rename;
pub(crate) use sheets::alike_sheets;
pub use sketch::Sketch;
