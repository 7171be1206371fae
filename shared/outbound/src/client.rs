//! Sets up the HTTP client, and keeps it from being pointed at a private network.
//!
//! # Invariants
//!
//! - Unless private addresses are allowed, an [`agent`] connects only if every address of the host is public. The
//!   check is made on the very addresses that are then used, so a name cannot change its answer in between.
//! - An [`agent`] uses no proxy, which would hide the address from that check.
//! - No client follows a redirect.

use std::io;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ureq::Agent;
use ureq::config::{Config, ConfigBuilder};
use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

use crate::address;

/// The time allowed for the whole of an agent's call.
const CALL_TIMEOUT: Duration = Duration::from_secs(10);

/// The system's certificates are read once for each process.
static TLS_CONFIG: LazyLock<TlsConfig> = LazyLock::new(load_tls_config);

/// Returns the settings that all of Fleet's clients share. They trust the certificates that the system trusts,
/// follow no redirect, and leave it to the caller to judge a response's status.
pub fn config() -> ConfigBuilder<AgentScope> {
    Config::builder()
        .tls_config(TLS_CONFIG.clone())
        .max_redirects(0)
        .http_status_as_error(false)
        .user_agent("fleet")
}

/// Returns a client for a short call from a server. Unless `allows_private`, it connects only to public addresses.
pub fn agent(allows_private: bool) -> Agent {
    let config = config().proxy(None).timeout_global(Some(CALL_TIMEOUT)).build();
    if allows_private {
        return Agent::from(config);
    }
    Agent::with_parts(config, DefaultConnector::new(), PublicOnlyResolver::default())
}

fn load_tls_config() -> TlsConfig {
    let system_roots = rustls_native_certs::load_native_certs().certs;
    let roots = system_roots.iter().map(|root| Certificate::from_der(root).to_owned());
    #[allow(
        deprecated,
        reason = "the AWS clients use ring too, and a second library needs a C toolchain of its own"
    )]
    let provider = rustls::crypto::ring::default_provider();
    TlsConfig::builder()
        .root_certs(roots.into())
        .unversioned_rustls_crypto_provider(Arc::new(provider))
        .build()
}

/// Resolves a host as usual, but fails if any of its addresses is not public.
#[derive(Debug, Default)]
struct PublicOnlyResolver(DefaultResolver);

impl Resolver for PublicOnlyResolver {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let sockets = self.0.resolve(uri, config, timeout)?;
        let are_all_public = sockets.iter().all(|socket| address::is_public(socket.ip()));
        if !are_all_public {
            return Err(io::Error::other(address::NOT_PUBLIC).into());
        }
        Ok(sockets)
    }
}
