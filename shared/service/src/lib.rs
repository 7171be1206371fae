//! What people do with Fleet. The command line and the console call this crate, and reach neither the registry nor
//! the bucket themselves, so each rule has one home.
//!
//! Every operation is a function that takes a [`Fleet`], in a module named for its subject.

pub mod api_uploads;
pub mod attention;
pub mod bad_cells;
pub mod cell_edits;
pub mod config;
pub mod contacts;
pub mod credentials;
pub mod customer;
pub mod datasets;
pub mod downloads;
pub mod dry_run_jobs;
pub mod dry_runs;
pub mod export;
mod filter;
mod first_rows;
mod fleet;
pub mod holds;
pub mod listing;
pub mod masking;
pub mod models;
pub mod notify;
pub mod orphans;
mod overdue;
mod parallel;
pub mod policies;
pub mod previews;
pub mod purge;
pub mod random;
pub mod rate_limit;
pub mod reassign;
mod recent_refusals;
pub mod recovery;
pub mod replay;
pub mod report;
mod request_error;
pub mod retention;
pub mod review;
pub mod sending;
mod setting;
pub mod status;
pub mod sweep;
pub mod targets;
pub mod templates;
pub mod tenants;
pub mod trace;
pub mod verify;
pub mod versions;
pub mod warehouse;
pub mod widening;
pub mod withdrawals;

pub use filter::{Filter, Mark, has_part};
pub use first_rows::ShownRow;
pub use fleet::Fleet;
pub use fleet_store::{Error, Object, Page, Result, records, transfers};
pub use request_error::{RequestError, RequestResult};
pub use setting::Setting;
pub use targets::Target;
