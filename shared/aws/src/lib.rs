//! The AWS backend: an adapter for each port, and the wiring of the adapters to one stack.
//!
//! The ports are synchronous and the SDKs are not, so each call blocks on one shared Tokio runtime.
//! Downloads and uploads run as tasks of that runtime, and so overlap with the caller's work.

mod customer_credentials;
mod deployment;
mod dynamodb;
mod errors;
mod glue;
mod identity;
mod notices;
mod redshift;
mod s3;
mod sdk;
mod step_functions;

pub use customer_credentials::CustomerScope;
pub use deployment::Deployment;
pub use dynamodb::Table;
pub use identity::caller;
pub use redshift::{Members, Redshift, SetupStep, database_user};
pub use s3::Bucket;
pub use sdk::block_on;
