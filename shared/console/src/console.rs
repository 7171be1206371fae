//! What the application is set up with.

use std::sync::Arc;

use fleet_service::Fleet;
use fleet_service::transfers::Transfers;

use crate::issuer::Issuer;
use crate::local_transfers::LocalTransfers;

pub const REQUESTS_PER_MINUTE: u32 = 600;

pub struct Console {
    pub fleet: Fleet,
    pub transfers: Arc<dyn Transfers>,
    /// This is set where the server takes files itself, and is then `transfers` too.
    pub direct: Option<Arc<LocalTransfers>>,
    /// Where people reach the console, without a closing slash.
    pub url: String,
    /// Without an issuer, an operator gets in only by a link that `fleet serve` prints.
    pub issuer: Option<Issuer>,
    /// The limit for each tenant's keys and links together.
    pub requests_per_minute: u32,
    /// A stack gives its console no rights in the warehouse unless its settings say so.
    pub may_query_warehouse: bool,
}

/// The address at which a browser is signed in with this token.
pub fn sign_in_link(console_url: &str, token: &str) -> String {
    format!("{}/enter?token={token}", console_url.trim_end_matches('/'))
}
