//! The life of a schema version: its proposal, its review, and what follows from a decision on it.
//!
//! The pure rules are in `proposal`, `questions`, `diff`, `merge`, `resolve`, `resends::rule` and `follow_up::terms`.
//! The other modules read the registry and the bucket, call those rules, and write the result.

pub mod amend;
pub mod announce;
pub mod approval;
pub mod auto_approve;
mod catch_up;
pub mod contracts;
pub mod decide;
pub mod declared;
pub mod diff;
pub mod draft;
pub mod dry_run;
pub mod export;
pub mod follow_up;
mod loadable;
pub mod matching;
pub mod merge;
pub mod models;
pub mod proposal;
pub mod proposing;
pub mod questions;
pub mod recovery;
pub mod resends;
pub mod resolve;
pub mod templates;
pub mod versions;

#[cfg(test)]
mod samples;
