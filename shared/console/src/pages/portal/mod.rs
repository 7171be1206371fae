//! The customer's pages: choose a file, look at it before it counts, fix its cells, and see what became of it.
//!
//! They speak of files, sheets, rows and layouts, and never of versions, manifests or reason codes.

mod actions;
mod advice;
mod cell_grid;
mod home;
mod preview;
mod reading;
mod send_form;
mod upload;
mod verdict;

pub use actions::act;
pub use home::home;
pub use upload::upload;
