//! Signs and sends one message, as the Standard Webhooks specification describes.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac;

use crate::{address, agent, random_bytes};

/// A secret is this prefix, followed by the signing key in Base64.
const SECRET_PREFIX: &str = "whsec_";

pub struct Message<'a> {
    /// The id is the same in each attempt to deliver the message, so that the receiver can drop a repeat.
    pub id: &'a str,
    /// The time of this attempt, in seconds since 1970.
    pub timestamp: i64,
    /// The payload, as JSON.
    pub body: &'a str,
}

/// Makes the secret with which a new webhook's messages are signed.
pub fn new_secret() -> String {
    let encoded_key = BASE64_STANDARD.encode(random_bytes());
    format!("{SECRET_PREFIX}{encoded_key}")
}

/// Makes one attempt to deliver the message. The error says why the receiver did not take it.
///
/// `allows_private` is as for [`address::check`].
pub fn post(url: &str, secret: &str, message: &Message, allows_private: bool) -> Result<(), String> {
    let url = address::check(url, allows_private)?;
    let Some(key) = signing_key(secret) else {
        return Err("its secret is damaged".into());
    };

    let response = agent(allows_private)
        .post(url)
        .content_type("application/json")
        .header("webhook-id", message.id)
        .header("webhook-timestamp", message.timestamp)
        .header("webhook-signature", signature(&key, message))
        .send(message.body)
        .map_err(|error| error.to_string())?;

    if !response.status().is_success() {
        return Err(format!("it answered {}", response.status()));
    }
    Ok(())
}

/// Returns `None` if the secret is not in the form that [`new_secret`] gives.
fn signing_key(secret: &str) -> Option<hmac::Key> {
    let encoded_key = secret.strip_prefix(SECRET_PREFIX)?;
    let key_bytes = BASE64_STANDARD.decode(encoded_key).ok()?;
    Some(hmac::Key::new(hmac::HMAC_SHA256, &key_bytes))
}

fn signature(key: &hmac::Key, message: &Message) -> String {
    let signed_content = format!("{}.{}.{}", message.id, message.timestamp, message.body);
    let tag = hmac::sign(key, signed_content.as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(tag))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_signature_covers_the_id_the_time_and_the_body() {
        let key = signing_key("whsec_YSB0ZXN0IGtleQ==").unwrap();
        let message = Message { id: "event-1", timestamp: 1_700_000_000, body: "{}" };
        assert_eq!(signature(&key, &message), "v1,zRn3ooEDDDchk+vqZL0urHjcfdCATl81hYKk1Y7sCMQ=");
    }

    #[test]
    fn a_secret_needs_its_prefix_and_a_key_in_base64() {
        assert!(signing_key(&new_secret()).is_some());
        assert!(signing_key("YSB0ZXN0IGtleQ==").is_none());
        assert!(signing_key("whsec_not base64").is_none());
    }
}
