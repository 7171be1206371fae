//! The AWS backend. The ports are synchronous, so each call blocks on one shared runtime, where
//! transfers go on beside the work.

mod deployment;
mod dynamodb;
mod glue;
mod notices;
mod redshift;
mod s3;
mod sdk;
mod step_functions;

pub use deployment::Deployment;
pub use dynamodb::Table;
pub use redshift::Address;
pub use s3::Bucket;
pub use sdk::{block_on, caller};
