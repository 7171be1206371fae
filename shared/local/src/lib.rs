//! The embedded backend, which runs all of Fleet in one folder, called a home.
//!
//! | On AWS | In a home |
//! |---|---|
//! | S3 | `folder` |
//! | DynamoDB | `database` |
//! | Redshift | `warehouse` |
//! | S3's events | `new_objects` and `watcher` |
//! | Step Functions | `queue`, `scheduler`, `lanes` and `turn` |
//! | EventBridge and SES | `notice_files` |
//! | The bucket's lifecycle rules | `retention` |
//!
//! `runner` drives these for one command, and `server` for `fleet serve`. Several processes may share a home,
//! under the rules in `locks`.

mod backup;
mod database;
mod disk;
mod dry_runs;
mod execution;
mod folder;
mod home;
mod lanes;
mod layout;
mod locks;
mod new_objects;
mod notice_files;
mod outbox;
#[cfg(test)]
mod power_loss_tests;
mod previews;
mod progress;
mod purge;
mod queue;
mod rebuild;
mod recover;
mod retention;
mod runner;
mod scheduler;
mod server;
mod sqlite;
mod sweep;
mod turn;
mod warehouse;
mod watcher;

pub use backup::{Backup, Restored, back_up, restore};
pub use database::Database;
pub use dry_runs::run_requested_dry_runs;
pub use folder::Folder;
pub use home::{Home, WarehouseMode};
pub use outbox::deliver_all_notifications;
pub use previews::serve_previews;
pub use progress::{OnProgress, Progress};
pub use purge::purge;
pub use rebuild::rebuild;
pub use recover::recover;
pub use retention::expire;
pub use runner::{RunReport, finish_started, run, run_and_sweep, run_for_tenant};
pub use server::serve;
pub use warehouse::{PostgresWarehouse, SqliteWarehouse, query_all_tenants};
