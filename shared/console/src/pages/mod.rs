//! The pages. `maud` escapes all that is put into them, and nothing here switches that off.

pub mod assets;
mod badges;
mod charts;
pub mod dataset;
mod findings;
pub mod inbox;
mod layout;
mod links;
pub mod notice;
mod parts;
pub mod portal;
pub mod review;
pub mod session;
pub mod upload;
pub mod upload_list;
