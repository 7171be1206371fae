//! The embedded backend: a folder for the bucket, and SQLite for the registry and the warehouse.

mod database;
mod erase;
mod folder;
mod home;
mod queue;
mod runner;
mod warehouse;

pub use database::Database;
pub use folder::Folder;
pub use home::Home;
pub use runner::{Progress, Ran};
pub use warehouse::SqliteWarehouse;
