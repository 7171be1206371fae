//! Takes the place of `aws.rs` in a build without the `aws` feature, and refuses whatever needs AWS.

use anyhow::{Result, bail};
use fleet_service::Fleet;
use fleet_service::sending::Destination;

fn unavailable<T>() -> Result<T> {
    bail!(
        "This fleet was built without AWS, as `make demo` builds it. `cargo install --locked --path cli` gives one with it."
    )
}

pub fn open_stack(_name: &str) -> Result<Fleet> {
    unavailable()
}

pub fn console_url(_stack: &str) -> Result<String> {
    unavailable()
}

pub fn caller() -> Result<String> {
    unavailable()
}

pub fn bucket(_name: &str) -> Result<Destination> {
    unavailable()
}
