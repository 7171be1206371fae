//! The customer's API and the console, behind API Gateway.

use std::sync::Arc;

use fleet_console::{Console, Issuer, REQUESTS_PER_MINUTE};
use fleet_functions::{Exit, start};

fn main() -> Exit {
    let function = start()?;
    let deployment = &function.deployment;
    let console = Console {
        transfers: Arc::new(deployment.bucket()?),
        direct: None,
        url: deployment.required("FLEET_CONSOLE_URL")?.trim_end_matches('/').into(),
        issuer: Issuer::from_environment(),
        requests_per_minute: deployment.number("FLEET_REQUESTS_PER_MINUTE")?.unwrap_or(REQUESTS_PER_MINUTE),
        may_query_warehouse: deployment.optional("FLEET_CONSOLE_QUERIES_WAREHOUSE") == Some("1"),
        fleet: function.fleet,
    };
    fleet_aws::block_on(lambda_http::run(fleet_console::router(console)?))
}
