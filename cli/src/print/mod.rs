//! Prints the things that several commands show.

pub mod columns;
pub mod diff;
pub mod dry_run;
pub mod model;
pub mod notes;
pub mod remote_status;
pub mod rows;
pub mod status;
