//! Turns the SDKs' errors into Fleet's, and decides which of them a retry may cure.

use std::fmt::Display;

// Every SDK re-exports the same error types, so those of S3 serve for all the services.
use aws_sdk_s3::error::{BuildError, ProvideErrorMetadata, SdkError};
use fleet_store::Error;

pub const FORBIDDEN: u16 = 403;
pub const NOT_FOUND: u16 = 404;
pub const PRECONDITION_FAILED: u16 = 412;

/// These codes say that the request or the deployment is wrong. Any other code counts as an outage.
const PERMANENT_CODES: [&str; 10] = [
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

/// Describes a failed request as a fault or an outage. The message starts with `action`, such as "sending
/// mail".
pub fn request_error<E>(action: impl Display, error: SdkError<E>) -> Error
where
    E: ProvideErrorMetadata + std::error::Error + 'static,
{
    let code = error.code();
    let status = http_status(&error);
    let cause = match (code, status) {
        (Some(code), _) => format!("{code}: {}", error.message().unwrap_or_default()),
        (None, Some(status)) => format!("HTTP {status}"),
        (None, None) => describe_with_causes(&error),
    };

    let message = format!("{action}: {cause}");
    if is_permanent(code, status) { Error::Fault(message) } else { Error::Outage(message) }
}

/// An SDK's builder fails only when a required field is missing, which is a bug in this crate.
pub fn builder_error(error: BuildError) -> Error {
    Error::Fault(error.to_string())
}

/// Returns the status of the response, or `None` if no response came.
pub fn http_status<E>(error: &SdkError<E>) -> Option<u16> {
    error.raw_response().map(|response| response.status().as_u16())
}

/// Joins an error's message with those of its causes, because an SDK's own message says very little.
pub fn describe_with_causes(error: &dyn std::error::Error) -> String {
    let mut messages = vec![error.to_string()];
    let mut next = error.source();
    while let Some(cause) = next {
        messages.push(cause.to_string());
        next = cause.source();
    }
    messages.join(": ")
}

fn is_permanent(code: Option<&str>, status: Option<u16>) -> bool {
    match code {
        Some(code) => PERMANENT_CODES.contains(&code),
        // The response to a HEAD request has no body, and therefore no code.
        None => status == Some(FORBIDDEN),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_code_decides_whether_an_error_is_permanent_and_the_status_only_without_one() {
        let cases = [
            (Some("AccessDenied"), Some(403), true),
            (Some("ValidationException"), Some(400), true),
            (Some("SlowDown"), Some(503), false),
            (Some("ExpiredToken"), Some(403), false),
            (None, Some(403), true),
            (None, Some(500), false),
            (None, None, false),
        ];
        for (code, status, expected) in cases {
            assert_eq!(is_permanent(code, status), expected, "{code:?} {status:?}");
        }
    }
}
