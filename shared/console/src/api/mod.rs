//! The customer's API.

mod declare;
pub mod openapi;
pub mod read;
pub mod send;
