//! Gives `sslmode` and `sslrootcert` in the server's address the meanings that they have for `psql`.

use std::borrow::Cow;
use std::sync::Arc;

use postgres::config::SslMode;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

/// What the server's certificate must prove.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
enum Proof {
    Nothing,
    Issuer,
    IssuerAndName,
}

pub struct TlsSettings {
    pub mode: SslMode,
    proof: Proof,
    /// The file of the trusted certificates. With `None`, the system's are trusted.
    roots_file: Option<String>,
}

impl TlsSettings {
    /// Whether an option, written `NAME=VALUE`, is one of these settings.
    pub fn takes(option: &str) -> bool {
        option.starts_with("sslmode=") || option.starts_with("sslrootcert=")
    }

    /// The error is worded to follow the name of the address.
    pub fn from_options<'a>(
        options: impl Iterator<Item = (Cow<'a, str>, Cow<'a, str>)>,
    ) -> Result<Self, String> {
        let mut mode = None;
        let mut roots = None;
        for (name, value) in options {
            match &*name {
                "sslmode" => mode = Some(value),
                "sslrootcert" => roots = Some(value.into_owned()),
                _ => {}
            }
        }
        let trusts_system = roots.as_deref() == Some("system");
        let unless_given = if trusts_system { "verify-full" } else { "prefer" };
        let (mode, proof) = match mode.as_deref().unwrap_or(unless_given) {
            "disable" => (SslMode::Disable, Proof::Nothing),
            "allow" | "prefer" => (SslMode::Prefer, Proof::Nothing),
            "require" if roots.is_none() => (SslMode::Require, Proof::Nothing),
            "require" | "verify-ca" => (SslMode::Require, Proof::Issuer),
            "verify-full" => (SslMode::Require, Proof::IssuerAndName),
            _ => {
                return Err(
                    "has an sslmode that is not disable, prefer, require, verify-ca or verify-full".into()
                );
            }
        };
        Ok(Self { mode, proof, roots_file: roots.filter(|_| !trusts_system) })
    }

    pub fn connector(&self) -> Result<MakeRustlsConnect, String> {
        #[allow(deprecated, reason = "Fleet's other clients use ring too")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let trusted = self.trusted_certificates()?;
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let algorithms = provider.signature_verification_algorithms;

        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| error.to_string())?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier {
                proof: self.proof,
                trusted,
                roots,
                algorithms,
            }))
            .with_no_client_auth();
        Ok(MakeRustlsConnect::new(config))
    }

    fn trusted_certificates(&self) -> Result<Vec<CertificateDer<'static>>, String> {
        match &self.roots_file {
            _ if self.proof == Proof::Nothing => Ok(Vec::new()),
            None => Ok(rustls_native_certs::load_native_certs().certs),
            Some(path) => CertificateDer::pem_file_iter(path)
                .and_then(Iterator::collect)
                .map_err(|error| format!("The sslrootcert {path} cannot be read: {error}")),
        }
    }
}

#[derive(Debug)]
struct Verifier {
    proof: Proof,
    trusted: Vec<CertificateDer<'static>>,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        // A server's own self-signed certificate may be the one that is trusted.
        if self.proof >= Proof::Issuer && !self.trusted.contains(certificate) {
            let parsed = ParsedCertificate::try_from(certificate)?;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &self.roots,
                intermediates,
                now,
                self.algorithms.all,
            )?;
        }
        if self.proof == Proof::IssuerAndName {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
