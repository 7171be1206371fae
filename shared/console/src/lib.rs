//! The customer's API and page, and the operator's console: one application, for Lambda and for `fleet serve`.
//!
//! `routes` lists every address, and `server` lets a request reach a handler only through that table. The one
//! exception is the PUT of a file to `fleet serve`, which its signed URL alone admits. A handler decodes its request,
//! calls `fleet_service`, and encodes the answer.

mod access;
mod api;
mod body;
mod call;
mod console;
mod cookies;
mod downloads;
mod fields;
mod issuer;
mod listener;
mod local_transfers;
mod oidc;
mod pages;
mod problem;
mod response;
mod route;
mod routes;
mod server;

pub use console::{Console, REQUESTS_PER_MINUTE, sign_in_link};
pub use issuer::Issuer;
pub use listener::serve;
pub use local_transfers::LocalTransfers;
pub use server::router;
