//! Makes HTTP calls to addresses that others chose, such as a tenant's webhook.

pub mod address;
mod client;
mod random;
pub mod webhook;

pub use client::{agent, config};
pub use random::random_bytes;
