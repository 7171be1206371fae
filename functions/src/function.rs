//! Sets a function up, and runs the runtime's loop.

use std::path::Path;
use std::sync::Arc;

use fleet_aws::Deployment;
use fleet_pipeline::Pipeline;
use fleet_service::Fleet;
use fleet_store::{Error, Result};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tracing_subscriber::EnvFilter;

use crate::metrics::Metrics;

/// Only Fleet's own lines are logged below the level of errors, since the SDKs' and the runtime's could hold payloads.
const LOG_FILTER: &str = "error,fleet=info,trigger=info,sweep=info,notify=info,record_failure=info";

/// What a function's `main` returns.
pub type Exit = std::result::Result<(), lambda_runtime::Error>;

pub struct Function {
    pub deployment: Deployment,
    pub pipeline: Pipeline,
    pub fleet: Fleet,
    pub metrics: Metrics,
}

/// Sets up the logs, and finds the stack.
pub fn start() -> Result<Function> {
    let filter = EnvFilter::new(LOG_FILTER);
    tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false).with_env_filter(filter).init();
    // A panic's message may quote the text that caused it, so only its place is logged.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panic")
    }));

    let deployment = Deployment::from_environment();
    let pipeline = deployment.pipeline()?;
    let fleet = Fleet::new(pipeline.clone());
    let metrics = Metrics::new(deployment.stack()?);
    Ok(Function { deployment, pipeline, fleet, metrics })
}

/// Calls `handle` for each invocation, on a thread where it may block.
pub fn serve<Request, Response>(
    handle: impl Fn(&Function, Request) -> Result<Response> + Send + Sync + 'static,
) -> Exit
where
    Request: DeserializeOwned + Send + 'static,
    Response: Serialize + Send + 'static,
{
    let function = start()?;
    let invoke = Arc::new(move |request: Request| {
        clear_scratch(&std::env::temp_dir());
        handle(&function, request)
    });
    fleet_aws::block_on(lambda_runtime::run(service_fn(|event: LambdaEvent<Request>| {
        let invoke = invoke.clone();
        async move {
            match tokio::task::spawn_blocking(move || invoke(event.payload)).await {
                Ok(result) => result.map_err(diagnostic),
                Err(_) => Err(diagnostic(Error::Fault("the function panicked; its log says where".into()))),
            }
        }
    })))
}

/// The error's type is what the state machine's retries match.
fn diagnostic(error: Error) -> Diagnostic {
    Diagnostic { error_type: error.name().into(), error_message: error.to_string() }
}

/// `/tmp` outlives an invocation, and the next may be another tenant's. Fleet's scratch files have no name, so this
/// finds only one whose process died in the moment before the name was removed.
fn clear_scratch(folder: &Path) {
    let Ok(entries) = std::fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        if entry.file_name().to_string_lossy().starts_with(".tmp") {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}
