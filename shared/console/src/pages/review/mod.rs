//! The review of a schema version: what is left to decide, the rows that the contract gives, and the contract itself.
//!
//! The page is one form. It carries the contract as it has been edited so far, and the hash of the version's contract
//! that those edits started from. Whatever is sent is applied to the first, and merged with what others have stored
//! since the second. So the server keeps nothing of a review until it is saved, and no request can undo another's work.

mod changes;
mod column;
mod concerns;
mod confirmation;
mod decide;
mod decision_bar;
mod dry_run;
mod edit;
mod editing;
mod expressions;
mod form;
mod mapping;
mod model;
mod notices;
mod outcome;
mod page;
mod questions;
mod reading;
mod rows;
mod state;
mod view;

pub use confirmation::{confirm, confirmation};
pub use decide::decide;
pub use outcome::outcome;
pub use page::page;
