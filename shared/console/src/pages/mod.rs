//! The pages. `maud` escapes all that is put into them, and nothing here switches that off.

pub mod assets;
mod badges;
mod charts;
pub mod dataset;
mod entries;
mod findings;
pub mod inbox;
mod layout;
mod links;
pub mod models;
pub mod notice;
mod parts;
mod policies;
pub mod portal;
pub mod report;
pub mod review;
pub mod session;
pub mod tenants;
pub mod trace;
pub mod upload;
pub mod upload_list;
