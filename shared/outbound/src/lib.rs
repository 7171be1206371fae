//! HTTP calls to addresses that others chose.

pub mod address;
pub mod webhook;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use ureq::config::{Config, ConfigBuilder};
use ureq::http::Uri;
use ureq::tls::{Certificate, TlsConfig};
use ureq::typestate::AgentScope;
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};

/// Judges the very addresses that are connected to, so a name cannot change its answer in between.
#[derive(Debug, Default)]
struct PublicOnly(DefaultResolver);

impl Resolver for PublicOnly {
    fn resolve(
        &self,
        uri: &Uri,
        config: &Config,
        timeout: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        let found = self.0.resolve(uri, config, timeout)?;
        match found.iter().all(|socket| address::is_public(socket.ip())) {
            true => Ok(found),
            false => Err(std::io::Error::other(address::NOT_PUBLIC).into()),
        }
    }
}

/// Trusts what the system trusts, follows no redirect, and leaves statuses to the caller.
pub fn config() -> ConfigBuilder<AgentScope> {
    static TLS: LazyLock<TlsConfig> = LazyLock::new(|| {
        let roots = rustls_native_certs::load_native_certs().certs;
        #[allow(
            deprecated,
            reason = "the AWS clients use ring too, and a second library needs a C toolchain of its own"
        )]
        let provider = rustls::crypto::ring::default_provider();
        TlsConfig::builder()
            .root_certs(roots.iter().map(|root| Certificate::from_der(root).to_owned()).into())
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .build()
    });
    Config::builder().tls_config(TLS.clone()).max_redirects(0).http_status_as_error(false).user_agent("fleet")
}

/// For a short call from a server. It uses no proxy, which would hide the address from the check.
pub fn agent(allows_private: bool) -> ureq::Agent {
    let config = config().proxy(None).timeout_global(Some(Duration::from_secs(10))).build();
    match allows_private {
        true => config.into(),
        false => ureq::Agent::with_parts(config, DefaultConnector::new(), PublicOnly::default()),
    }
}

/// Bytes that nobody can guess.
pub fn random_bytes() -> [u8; 32] {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
