//! What the functions share: the runtime's loop, logs, metrics and a clean `/tmp`.

mod metrics;
mod stage;

use std::path::Path;
use std::sync::Arc;

use fleet_aws::Deployment;
use fleet_pipeline::Pipeline;
use fleet_store::{Error, Key, Result};
use lambda_runtime::{Diagnostic, LambdaEvent, service_fn};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing_subscriber::EnvFilter;

pub use metrics::{Metrics, Unit};
pub use stage::serve_stage;

pub type Exit = std::result::Result<(), lambda_runtime::Error>;

pub struct Function {
    pub deployment: Deployment,
    pub pipeline: Pipeline,
    pub metrics: Metrics,
}

/// Sets up the logs, and finds the stack.
pub fn start() -> Result<Function> {
    // The SDKs' and the runtime's own lines could hold payloads.
    let filter = EnvFilter::new("error,fleet=info,trigger=info,sweep=info,notify=info,record_failure=info");
    tracing_subscriber::fmt().json().flatten_event(true).with_span_list(false).with_env_filter(filter).init();
    // A panic's message may quote the text that caused it.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!(at = panic.location().map(ToString::to_string), "panic")
    }));
    let deployment = Deployment::from_environment();
    Ok(Function { pipeline: deployment.pipeline()?, metrics: Metrics::new(deployment.stack()?), deployment })
}

/// The keys in a batch of the table's stream whose partition starts with `kind`.
pub fn keys_in<'a>(batch: &'a Value, kind: &'a str) -> impl Iterator<Item = Key> + 'a {
    let key = |record: &Value| {
        let part = |name: &str| record["dynamodb"]["Keys"][name]["S"].as_str().unwrap_or_default();
        Key::new(part("pk"), part("sk"))
    };
    batch["Records"]
        .as_array()
        .into_iter()
        .flatten()
        .map(key)
        .filter(move |key| key.partition.starts_with(kind))
}

/// Calls `handle` for each invocation, on a thread where it may block.
pub fn serve<Request, Response>(
    handle: impl Fn(&Function, Request) -> Result<Response> + Send + Sync + 'static,
) -> Exit
where
    Request: DeserializeOwned + Send + 'static,
    Response: Serialize + Send + 'static,
{
    let shared = Arc::new((start()?, handle));
    fleet_aws::block_on(lambda_runtime::run(service_fn(|event: LambdaEvent<Request>| {
        let shared = shared.clone();
        let work = move || {
            clear_scratch(&std::env::temp_dir());
            (shared.1)(&shared.0, event.payload)
        };
        async move {
            let result = tokio::task::spawn_blocking(work).await;
            let result = result
                .unwrap_or_else(|_| Err(Error::Fault("the function panicked; its log says where".into())));
            result.map_err(|error| Diagnostic {
                error_type: error.name().into(),
                error_message: error.to_string(),
            })
        }
    })))
}

/// `/tmp` outlives an invocation, and the next may be another tenant's. Fleet's scratch files have no
/// name, so this finds only one whose process died in the moment before the name was removed.
fn clear_scratch(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(".tmp") {
            std::fs::remove_file(entry.path()).ok();
        }
    }
}
