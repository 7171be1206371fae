//! The embedded backend: a folder for the bucket, and SQLite for the registry and the warehouse.

mod database;
mod erase;
mod execution;
mod folder;
mod home;
mod lanes;
mod locks;
mod new_objects;
mod queue;
mod runner;
mod scheduler;
mod server;
mod warehouse;
mod watcher;

pub use database::Database;
pub use folder::Folder;
pub use home::Home;
pub use runner::Ran;
pub use scheduler::Progress;
pub use warehouse::SqliteWarehouse;
