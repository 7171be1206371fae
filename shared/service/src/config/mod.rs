//! Keeps a deployment's tenants, policies, models, templates and approved contracts as files.
//!
//! Invariants:
//! - A plan is an apply in a [sandbox](crate::Fleet::sandbox). So each step sees the steps before it, and is held to the
//!   very rules that will hold it in earnest.
//! - Each step is one that an operator could take with another command, and has that command's audit record.
//! - Only what differs is a step, so an apply that has been interrupted is finished by running it again.
//! - Nothing is removed.

mod configuration;
mod files;
mod pull;
mod steps;
mod subject;

pub use configuration::Configuration;
pub use files::{FOLDERS, SCHEMAS_FOLDER, from_files, to_files};
pub use pull::pull;
pub use steps::{Change, Options, Outcome, Verb, apply, plan};
pub use subject::Subject;
