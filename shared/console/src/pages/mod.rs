//! The pages. `maud` escapes all that is put into them, and nothing here switches that off.

mod charts;
pub mod dataset;
pub mod decide;
pub mod entry;
mod findings;
mod form;
pub mod inbox;
pub mod layout;
pub mod portal;
pub mod review;
pub mod upload;
