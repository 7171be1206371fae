//! All that the command needs of AWS. A build without the `aws` feature has `without_aws.rs` in its place.

use anyhow::{Context, Result};
use fleet_aws::{Bucket, Deployment};
use fleet_service::Fleet;
use fleet_service::sending::Destination;

pub fn open_stack(name: &str) -> Result<Fleet> {
    Ok(Deployment::of_stack(name)?.fleet()?)
}

pub fn console_url(stack: &str) -> Result<String> {
    let deployment = Deployment::of_stack(stack)?;
    let url = deployment.optional("FLEET_CONSOLE_URL").context("The stack has no console.")?;
    Ok(url.to_owned())
}

/// The ARN of whoever runs the command, for audit records.
pub fn caller() -> Result<String> {
    Ok(fleet_aws::caller()?)
}

pub fn bucket(name: &str) -> Result<Destination> {
    Ok(Destination::bucket(Bucket::new(name)))
}
