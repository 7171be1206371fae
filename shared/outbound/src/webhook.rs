//! Sends one message as the Standard Webhooks specification describes.

use base64::prelude::{BASE64_STANDARD, Engine};
use ring::hmac::{HMAC_SHA256, Key, sign};

const PREFIX: &str = "whsec_";

pub struct Message<'a> {
    /// The same in each attempt.
    pub id: &'a str,
    /// Of this attempt, in seconds since 1970.
    pub timestamp: i64,
    pub body: &'a str,
}

pub fn new_secret() -> String {
    format!("{PREFIX}{}", BASE64_STANDARD.encode(crate::random_bytes()))
}

fn signature(secret: &str, Message { id, timestamp, body }: &Message) -> Option<String> {
    let key = Key::new(HMAC_SHA256, &BASE64_STANDARD.decode(secret.strip_prefix(PREFIX)?).ok()?);
    Some(format!("v1,{}", BASE64_STANDARD.encode(sign(&key, format!("{id}.{timestamp}.{body}").as_bytes()))))
}

/// The error says why the receiver did not take it.
pub fn post(url: &str, secret: &str, message: &Message, allows_private: bool) -> Result<(), String> {
    let response = crate::agent(allows_private)
        .post(crate::address::check(url, allows_private)?)
        .content_type("application/json")
        .header("webhook-id", message.id)
        .header("webhook-timestamp", message.timestamp)
        .header("webhook-signature", signature(secret, message).ok_or("its secret is damaged")?)
        .send(message.body)
        .map_err(|error| error.to_string())?;
    if response.status().is_success() { Ok(()) } else { Err(format!("it answered {}", response.status())) }
}
