//! Asks STS whose credentials the process is using.

use fleet_store::Result;

use crate::errors::request_error;
use crate::sdk::{CONFIG, block_on};

/// Returns the ARN of the current credentials, which audit records give as the actor.
pub fn caller() -> Result<String> {
    let request = aws_sdk_sts::Client::new(&CONFIG).get_caller_identity();
    let identity = block_on(request.send()).map_err(|error| request_error("asking who you are", error))?;
    Ok(identity.arn.unwrap_or_default())
}
