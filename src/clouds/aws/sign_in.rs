//! Credentials, TLS and proxies for the AWS SDK.

use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use aws_config::profile::ProfileFileCredentialsProvider;
use aws_config::provider_config::ProviderConfig;
use aws_config::retry::RetryConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, Region, SdkConfig};
use aws_credential_types::provider::error::CredentialsError;
use aws_credential_types::provider::{ProvideCredentials, SharedCredentialsProvider};
use aws_sdk_ec2::config::{RuntimeComponents, SharedHttpClient};
use aws_sdk_ec2::error::ConnectorError;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_smithy_runtime_api::client::http::{HttpClient, http_client_fn};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::facts::Access;
use crate::files::{self, FileId};
use crate::net::retry::{Failure, retry};
use crate::openshift::Platform;
use crate::yaml::credentials::{fits_a_header, remember, remember_user_info};

pub const TRUST: &str = "set AWS_CA_BUNDLE to your CA file";
const NO_CREDENTIALS: &str =
    "no credentials were found; set AWS_PROFILE or AWS_ACCESS_KEY_ID, run `aws sso login`, or use --facts";
const BAD_PROFILE: &str = "no credentials: the AWS profile is missing or malformed; check AWS_PROFILE or `awsProfile`, and the files in ~/.aws";
const PROVIDER_FAILED: &str = "no credentials: the profile's SSO session, role or credential_process gave none; run \
    `aws sso login`, or see what `aws sts get-caller-identity` says";

/// Runs the usual credential chain once. An empty `region` means the environment's.
pub async fn sign_in(region: &str, access: &Access) -> Result<SdkConfig, String> {
    let Access { secret, timeout, logins } = access;
    // The chain may sign a request with these, to assume a role.
    if secret.is_none() {
        for variable in ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN"] {
            require_header_text(&env::var(variable).unwrap_or_default())?;
        }
    }
    note_profile_files();
    let mut loader = aws_config::defaults(BehaviorVersion::latest()).http_client(http_client()?);
    if !region.is_empty() {
        loader = loader.region(Region::new(region.to_owned()));
    }
    if let Some(folder) = secret {
        loader = loader.credentials_provider(from_secret(folder, region)?);
    } else if let Some(profile) = logins.get(&Platform::Aws) {
        // The usual chain would take the keys in the environment first, and so ask another account.
        let provider = ProfileFileCredentialsProvider::builder().configure(&provider_config(region)?);
        loader = loader.profile_name(profile).credentials_provider(provider.profile_name(profile).build());
    } else if let Some(profile) = older_profile_variable() {
        loader = loader.profile_name(profile);
    }
    let config = loader.retry_config(RetryConfig::disabled()).timeout_config(TimeoutConfig::disabled()).load().await;
    let provider = config.credentials_provider().ok_or(NO_CREDENTIALS)?;
    let attempt = || async { provider.provide_credentials().await.map_err(|error| failure_of(&error)) };
    let credentials = retry("signing in to AWS", *timeout, attempt).await?;
    remember(credentials.secret_access_key());
    for sent in [credentials.access_key_id(), credentials.session_token().unwrap_or_default()] {
        remember(sent);
        require_header_text(sent)?;
    }
    Ok(config.into_builder().credentials_provider(SharedCredentialsProvider::new(credentials)).build())
}

/// The installer and the AWS CLI read this name too, and the SDK does not.
fn older_profile_variable() -> Option<String> {
    let value = |name| env::var(name).ok().filter(|value| !value.is_empty());
    value("AWS_DEFAULT_PROFILE").filter(|_| value("AWS_PROFILE").is_none())
}

/// Remembers the credentials that the SDK takes from the environment by itself.
pub fn remember_environment() {
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy().to_ascii_uppercase();
        match name.as_str() {
            "AWS_SECRET_ACCESS_KEY" | "AWS_SESSION_TOKEN" | "AWS_CONTAINER_AUTHORIZATION_TOKEN" => {
                remember(&value.to_string_lossy());
            }
            "AWS_WEB_IDENTITY_TOKEN_FILE" => {
                let token = files::read_input(value).unwrap_or_default();
                remember(&String::from_utf8_lossy(&token));
            }
            _ if name.starts_with("AWS_ENDPOINT_URL") => remember_user_info(&value.to_string_lossy()),
            _ => {}
        }
    }
}

/// The SDK opens these by itself, and `--out` must not replace them.
fn note_profile_files() {
    for (variable, usual) in [("AWS_CONFIG_FILE", ".aws/config"), ("AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials")] {
        let path = env::var_os(variable).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)));
        files::note_input(path.as_deref().and_then(FileId::at));
    }
}

/// The SDK panics when it signs with a credential that fits no header.
fn require_header_text(credential: &str) -> Result<(), String> {
    if fits_a_header(credential) {
        return Ok(());
    }
    Err("no credentials: the AWS access key id or session token holds a line break or another odd character".into())
}

/// aws-cloud-credentials holds a pair of keys, or a credentials file that may name a role and a token.
#[expect(deprecated, reason = "the new name of `ProfileFiles` is in a crate that the SDK does not export")]
fn from_secret(folder: &Path, region: &str) -> Result<SharedCredentialsProvider, String> {
    use aws_config::profile::profile_file::{ProfileFileKind, ProfileFiles};

    let key = |name| crate::facts::secret_key(folder, name);
    if let (Some(id), Some(secret)) = (key("aws_access_key_id"), key("aws_secret_access_key")) {
        let keys = aws_credential_types::Credentials::new(id, secret, None, None, "Secret");
        return Ok(SharedCredentialsProvider::new(keys));
    }
    let Some(credentials_file) = key("credentials") else {
        return Err(format!("no credentials: {} has neither aws_access_key_id nor credentials", folder.display()));
    };
    let files = ProfileFiles::builder().with_contents(ProfileFileKind::Credentials, credentials_file);
    let config = provider_config(region)?;
    let provider = ProfileFileCredentialsProvider::builder().configure(&config).profile_files(files.build());
    Ok(SharedCredentialsProvider::new(provider.profile_name("default").build()))
}

fn provider_config(region: &str) -> Result<ProviderConfig, String> {
    let region = if region.is_empty() { None } else { Some(Region::new(region.to_owned())) };
    Ok(ProviderConfig::without_region().with_http_client(http_client()?).with_region(region))
}

/// The SDK's own words are kept back: they may quote the credentials file, or what a `credential_process` printed.
fn failure_of(error: &CredentialsError) -> Failure {
    match error {
        CredentialsError::CredentialsNotLoaded(_) => Failure::Permanent(NO_CREDENTIALS.into()),
        CredentialsError::InvalidConfiguration(_) => Failure::Permanent(BAD_PROFILE.into()),
        _ => {
            let mut causes = std::iter::successors(Some(error as &dyn Error), |error| (*error).source());
            match causes.find(|cause| cause.is::<ConnectorError>()) {
                Some(cause) => Failure::from_transport(cause, TRUST),
                None => Failure::Permanent(PROVIDER_FAILED.into()),
            }
        }
    }
}

/// The SDK reads neither `AWS_CA_BUNDLE` nor the proxy variables by itself.
fn http_client() -> Result<SharedHttpClient, String> {
    let tls = TlsContext::builder().with_trust_store(trust_store()?);
    let tls = tls.build().map_err(|cause| format!("cannot set up TLS: {cause}"))?;
    let pooled = Builder::new().build_with_connector_fn(move |settings, components| {
        let mut builder = Connector::builder().proxy_config(ProxyConfig::from_env());
        builder.set_connector_settings(settings.cloned());
        builder.set_sleep_impl(components.and_then(RuntimeComponents::sleep_impl));
        builder.tls_provider(Provider::Rustls(CryptoMode::Ring)).tls_context(tls.clone()).build()
    });
    // Unwrapped, it would parse the trusted roots again for every service client, and throw the result away.
    Ok(http_client_fn(move |settings, components| pooled.http_connector(settings, components)))
}

/// As in the installer, `AWS_CA_BUNDLE` replaces the system's roots.
fn trust_store() -> Result<TrustStore, String> {
    let path = env::var("AWS_CA_BUNDLE").unwrap_or_default();
    if path.is_empty() {
        return Ok(TrustStore::default());
    }
    let pem = files::read_input(&path).map_err(|cause| format!("cannot read AWS_CA_BUNDLE {path}: {cause}"))?;
    // The SDK panics on a certificate that it cannot parse.
    if !is_certificate_bundle(&pem) {
        return Err(format!("AWS_CA_BUNDLE {path} is not a file of PEM certificates"));
    }
    Ok(TrustStore::empty().with_pem_certificate(pem))
}

fn is_certificate_bundle(pem: &[u8]) -> bool {
    let mut roots = rustls::RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(pem) {
        let Ok(certificate) = certificate else { return false };
        if roots.add(certificate).is_err() {
            return false;
        }
    }
    !roots.is_empty()
}
