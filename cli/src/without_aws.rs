//! Takes the place of `aws.rs` in a build without the `aws` feature, and refuses whatever needs AWS.

use anyhow::{Result, bail};
use fleet_model::{CompanyId, Dataset, TenantId};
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

pub fn customer_policy(
    _stack: &str,
    _company: &CompanyId,
    _tenant: &TenantId,
    _datasets: &[Dataset],
    _is_inbox: bool,
) -> Result<String> {
    unavailable()
}

pub fn customer_credentials(
    _stack: &str,
    _company: &CompanyId,
    _tenant: &TenantId,
    _datasets: &[Dataset],
    _is_inbox: bool,
    _hours: u8,
) -> Result<Vec<(&'static str, String)>> {
    unavailable()
}

type SetupStep = (&'static str, Vec<String>);

pub fn warehouse_setup(
    _stack: &str,
    _warehouse: Option<&str>,
    _readers: Vec<String>,
    _operators: Vec<String>,
) -> Result<(String, Vec<SetupStep>)> {
    unavailable()
}

pub fn check_copy_role_is_closed(_stack: &str) -> Result<()> {
    unavailable()
}

pub fn check_long_transaction(_stack: &str) -> Result<()> {
    unavailable()
}
