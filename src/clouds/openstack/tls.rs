//! The TLS settings of clouds.yaml.

use std::sync::Arc;

use reqwest::Client;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use super::clouds_yaml::settings::Settings;
use crate::files::read_input;
use crate::net::http;
use crate::yaml::Scalar;
use crate::yaml::credentials::shown_path;

const BAD_IDENTITY: &str = "`cert` and `key` are not a PEM certificate and key";

pub fn http_client(settings: &Settings) -> Result<Client, String> {
    let skips_verification = settings.verify.as_deref().map(Scalar::resolve) == Some(Scalar::Bool(false));
    let identity = settings.cert.as_deref().map(|path| identity_pem(path, settings.key.as_deref())).transpose()?;
    let trusted = settings.cacert.as_deref().map(read_certificates).transpose()?;
    let mut builder = http::client().danger_accept_invalid_certs(skips_verification);
    if let Some(trusted) = trusted.filter(|_| !skips_verification) {
        builder = builder.use_preconfigured_tls(trusting(trusted, identity.as_deref())?);
    } else if let Some(pem) = identity {
        builder = builder.identity(reqwest::Identity::from_pem(&pem).map_err(|_| BAD_IDENTITY)?);
    }
    builder.build().map_err(cannot_set_up)
}

fn cannot_set_up(cause: impl std::fmt::Display) -> String {
    format!("cannot set up TLS from clouds.yaml: {cause}")
}

/// Without a file of its own, the key is in the certificate's.
fn identity_pem(certificate_path: &str, key_path: Option<&str>) -> Result<Vec<u8>, String> {
    let key = key_path.map(read_pem).transpose()?.unwrap_or_default();
    Ok([read_pem(certificate_path)?, key].join(&b'\n'))
}

fn read_pem(path: &str) -> Result<Vec<u8>, String> {
    read_input(path).map_err(|cause| format!("cannot read {}, named in clouds.yaml: {cause}", shown_path(path)))
}

fn certificates_in(pem: &[u8]) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>().unwrap_or_default()
}

fn read_certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let certificates = certificates_in(&read_pem(path)?);
    if certificates.is_empty() { Err(format!("`cacert` {path} holds no PEM certificate")) } else { Ok(certificates) }
}

/// The system's roots, and those of `cacert`.
fn trusting(own: Vec<CertificateDer<'static>>, identity: Option<&[u8]>) -> Result<ClientConfig, String> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    for certificate in &own {
        roots.add(certificate.clone()).map_err(cannot_set_up)?;
    }
    #[expect(deprecated, reason = "ring is the one provider that the project builds")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone()).build();
    let verifier = Arc::new(Verifier { usual: usual.map_err(cannot_set_up)?, own });
    let builder = ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions();
    let builder = builder.map_err(cannot_set_up)?.dangerous().with_custom_certificate_verifier(verifier);
    let Some(pem) = identity else { return Ok(builder.with_no_client_auth()) };
    let key = PrivateKeyDer::from_pem_slice(pem).map_err(|_| BAD_IDENTITY)?;
    builder.with_client_auth_cert(certificates_in(pem), key).map_err(|_| BAD_IDENTITY.into())
}

/// Like Go and OpenSSL, it also takes a server whose own certificate is in `cacert`. `openssl req -x509` makes one that
/// is marked as a CA too, which rustls refuses in a server.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    own: Vec<CertificateDer<'static>>,
}

/// The dates are checked before either of these is found.
fn is_about_the_issuer(fault: &CertificateError) -> bool {
    match fault {
        CertificateError::UnknownIssuer => true,
        CertificateError::Other(cause) => cause.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity),
        _ => false,
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(certificate, chain, name, ocsp, now) {
            Err(Error::InvalidCertificate(fault)) if is_about_the_issuer(&fault) && self.own.contains(certificate) => {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
