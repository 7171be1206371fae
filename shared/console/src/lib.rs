//! The customer's API and page, and the operator's console: one application, for Lambda and for `fleet serve`.

mod api;
mod body;
mod call;
pub mod credentials;
mod direct;
mod downloads;
mod listener;
mod oidc;
mod pages;
mod problem;
mod rehearsal;
mod routes;
mod secrecy;
mod server;

use std::sync::Arc;

use fleet_pipeline::Pipeline;
use fleet_store::transfers::Transfers;

pub use direct::Direct;
pub use listener::serve;
pub use oidc::Issuer;
pub use rehearsal::rehearse;
pub use server::router;

pub const REQUESTS_PER_MINUTE: u32 = 600;

pub struct Console {
    pub pipeline: Pipeline,
    pub transfers: Arc<dyn Transfers>,
    /// Set where the server takes files itself. It is then `transfers` too.
    pub direct: Option<Arc<Direct>>,
    /// Where people reach it, without a closing slash.
    pub url: String,
    /// Without one, an operator gets in only by a link that `fleet serve` prints.
    pub issuer: Option<Issuer>,
    /// For each tenant.
    pub requests_per_minute: u32,
}
