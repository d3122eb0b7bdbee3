//! Signed assertions, with which a client proves that it holds a certificate's key.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use ring::signature::{RSA_PSS_SHA256, RsaKeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::json;
use url::Url;

const LIFETIME_SECONDS: i64 = 600;

/// A JWT that proves possession of the certificate. The Azure SDK can make one only through OpenSSL.
/// `None` unless `pem` holds both a certificate and an unencrypted RSA key.
pub fn signed_assertion(pem: &[u8], client: &str, audience: &Url) -> Option<String> {
    let key = rsa_key(pem)?;
    let certificate = CertificateDer::from_pem_slice(pem).ok()?;
    let thumbprint = BASE64.encode(ring::digest::digest(&ring::digest::SHA256, &certificate));
    let header = json!({"alg": "PS256", "typ": "JWT", "x5t#S256": thumbprint});
    let now = jiff::Timestamp::now().as_second();
    let claims = json!({
        "aud": audience.as_str(),
        "iss": client,
        "sub": client,
        "jti": uuid::Uuid::new_v4().to_string(),
        "nbf": now,
        "exp": now + LIFETIME_SECONDS,
    });
    let message = format!("{}.{}", BASE64.encode(header.to_string()), BASE64.encode(claims.to_string()));
    let mut signature = vec![0; key.public().modulus_len()];
    key.sign(&RSA_PSS_SHA256, &ring::rand::SystemRandom::new(), message.as_bytes(), &mut signature).ok()?;
    Some(format!("{message}.{}", BASE64.encode(signature)))
}

fn rsa_key(pem: &[u8]) -> Option<RsaKeyPair> {
    match PrivateKeyDer::from_pem_slice(pem).ok()? {
        PrivateKeyDer::Pkcs1(key) => RsaKeyPair::from_der(key.secret_pkcs1_der()).ok(),
        other => RsaKeyPair::from_pkcs8(other.secret_der()).ok(),
    }
}
