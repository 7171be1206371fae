//! What all the adapters share: the runtime, the SDKs' settings, and how their errors are told apart.

use std::sync::LazyLock;
use std::time::Duration;

use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_sdk_s3::error::{ProvideErrorMetadata, SdkError};
use aws_smithy_http_client::tls::{Provider, rustls_provider::CryptoMode};
use fleet_store::{Error, Result};
use tokio::runtime::{Builder, Runtime};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().expect("threads can be started")
});

pub static CONFIG: LazyLock<SdkConfig> = LazyLock::new(|| {
    let http =
        aws_smithy_http_client::Builder::new().tls_provider(Provider::Rustls(CryptoMode::Ring)).build_https();
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(5))
        .read_timeout(Duration::from_secs(240));
    let loader =
        aws_config::defaults(BehaviorVersion::latest()).http_client(http).timeout_config(timeouts.build());
    block_on(loader.retry_config(RetryConfig::standard().with_max_attempts(5)).load())
});

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// Codes that say that the request or the deployment is wrong. Anything else may pass.
const LASTING: [&str; 10] = [
    "AccessDenied",
    "AccessDeniedException",
    "AuthorizationError",
    "InvalidArgument",
    "InvalidInputException",
    "NoSuchBucket",
    "ResourceNotFoundException",
    "StateMachineDoesNotExist",
    "ValidationError",
    "ValidationException",
];

pub fn status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

/// An SDK's error says little without the errors behind it.
pub fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |cause| cause.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub fn failed<E: ProvideErrorMetadata + std::error::Error + 'static>(
    what: impl std::fmt::Display,
    error: SdkError<E>,
) -> Error {
    let cause = match (error.code(), status(&error)) {
        (Some(code), _) => format!("{code}: {}", error.message().unwrap_or_default()),
        (None, Some(status)) => format!("HTTP {status}"),
        (None, None) => causes(&error),
    };
    let is_lasting = error.code().map_or(status(&error) == Some(403), |code| LASTING.contains(&code));
    if is_lasting {
        Error::Fault(format!("{what}: {cause}"))
    } else {
        Error::Outage(format!("{what}: {cause}"))
    }
}

/// For a builder that lacks a required field, which is a bug here.
pub fn malformed(error: aws_sdk_s3::error::BuildError) -> Error {
    Error::Fault(error.to_string())
}

/// Whose credentials these are, for audit records.
pub fn caller() -> Result<String> {
    let identity = block_on(aws_sdk_sts::Client::new(&CONFIG).get_caller_identity().send());
    Ok(identity.map_err(|error| failed("asking who you are", error))?.arn.unwrap_or_default())
}
