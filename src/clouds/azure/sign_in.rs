//! Gets a token for Resource Manager: from osServicePrincipal.json as the installer reads it, from workload identity,
//! or from `az login`. No instance metadata service is probed.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use reqwest::{Client, Url};
use serde_json::Value;

use super::defaults::Environment;
use crate::files::read_input;
use crate::net::http;
use crate::net::jwt::signed_assertion;
use crate::net::retry::{Failure, retry};
use crate::yaml::SourceFile;
use crate::yaml::credentials::{remember, remember_user_info, shown_path};

pub const TRUST: &str = "set SSL_CERT_FILE to a bundle that holds your CA";
const NO_CREDENTIALS: &str = "no credentials: there is no client secret or certificate in \
    ~/.azure/osServicePrincipal.json (or AZURE_AUTH_LOCATION), no workload identity and no `az login`; add one, or use \
    --facts. A host's managed identity works after `az login --identity`";

/// It has no `Debug`, since it holds a token.
pub struct Session {
    pub client: Client,
    pub endpoint: Url,
    pub subscription: String,
    pub token: String,
}

/// The members of osServicePrincipal.json. Any may be empty.
#[derive(Clone, Default)]
pub struct Principal {
    pub subscription: String,
    pub tenant: String,
    pub client: String,
    pub secret: String,
    pub certificate: String,
    pub token_file: String,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl Principal {
    /// The keys of azure-cloud-credentials.
    pub fn from_secret(folder: &std::path::Path) -> Result<Self, String> {
        let key = |name| crate::facts::secret_key(folder, name);
        let missing = |name| format!("no credentials: {} has no {name}", folder.display());
        let needed = |name| key(name).ok_or_else(|| missing(name));
        let token_file = key("azure_federated_token_file");
        Ok(Self {
            subscription: needed("azure_subscription_id")?,
            tenant: needed("azure_tenant_id")?,
            client: needed("azure_client_id")?,
            secret: if token_file.is_some() {
                key("azure_client_secret").unwrap_or_default()
            } else {
                needed("azure_client_secret")?
            },
            token_file: token_file.unwrap_or_default(),
            ..Self::default()
        })
    }

    /// The file, with its gaps filled from the variables that workload identity sets.
    pub fn load() -> Result<Self, String> {
        let named = variable("AZURE_AUTH_LOCATION").map(PathBuf::from);
        let usual =
            env::home_dir().map(|home| home.join(".azure/osServicePrincipal.json")).filter(|path| path.exists());
        let file = match named.or(usual) {
            Some(path) => {
                let source = SourceFile::read(&path)
                    .map_err(|error| format!("no credentials: {error}; check AZURE_AUTH_LOCATION"))?;
                serde_json::from_str(source.content())
                    .map_err(|error| format!("no credentials: {} is not JSON (line {})", source.name, error.line()))?
            }
            None => Value::Null,
        };
        let in_file = |key: &str| {
            let found = file.as_object().into_iter().flatten().find(|(name, _)| name.eq_ignore_ascii_case(key));
            found.and_then(|(_, value)| value.as_str()).filter(|it| !it.is_empty()).map(str::to_owned)
        };
        let member = |key: &str, fallback: &str| in_file(key).or_else(|| variable(fallback)).unwrap_or_default();
        // A variable's certificate must not displace the file's secret: it may be another client's.
        let complete = in_file("clientSecret").is_some();
        Ok(Self {
            subscription: member("subscriptionId", "AZURE_SUBSCRIPTION_ID"),
            tenant: member("tenantId", "AZURE_TENANT_ID"),
            client: member("clientId", "AZURE_CLIENT_ID"),
            secret: member("clientSecret", "AZURE_CLIENT_SECRET"),
            certificate: in_file("clientCertificate")
                .or_else(|| variable("AZURE_CLIENT_CERTIFICATE_PATH").filter(|_| !complete))
                .unwrap_or_default(),
            token_file: variable("AZURE_FEDERATED_TOKEN_FILE").unwrap_or_default(),
        })
    }
}

pub async fn sign_in(principal: &Principal, environment: &Environment, timeout: Duration) -> Result<Session, String> {
    let address = |name: &str, usual: &str| {
        Url::parse(&variable(name).unwrap_or_else(|| usual.into())).map_err(|_| format!("{name} is not a URL"))
    };
    let (endpoint, mut url) = (
        address("SHIFTVET_AZURE_ENDPOINT", environment.resource_manager)?,
        address("AZURE_AUTHORITY_HOST", environment.login)?,
    );
    remember_user_info(endpoint.as_str());
    remember_user_info(url.as_str());
    remember(&principal.secret);
    let client = http::client().build().map_err(|cause| format!("cannot set up TLS: {cause}"))?;
    url.path_segments_mut().map_err(|()| "AZURE_AUTHORITY_HOST is not a URL")?.pop_if_empty().extend([
        &principal.tenant,
        "oauth2",
        "v2.0",
        "token",
    ]);

    let assertion = |jwt: String| {
        remember(&jwt);
        vec![
            ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".to_owned()),
            ("client_assertion", jwt),
        ]
    };
    let read = |path: &str| {
        read_input(path).map_err(|cause| format!("no credentials: cannot read {}: {cause}", shown_path(path)))
    };
    let mut form = if !principal.certificate.is_empty() {
        let unusable = "no credentials: clientCertificate must be a PEM file with a certificate and an unencrypted RSA key; convert PKCS#12 with `openssl pkcs12 -nodes`";
        assertion(signed_assertion(&read(&principal.certificate)?, &principal.client, &url).ok_or(unusable)?)
    } else if !principal.secret.is_empty() {
        vec![("client_secret", principal.secret.clone())]
    } else if !principal.token_file.is_empty() {
        assertion(String::from_utf8_lossy(&read(&principal.token_file)?).trim().to_owned())
    } else {
        let (subscription, token) = from_cli(&principal.subscription, environment, timeout).await?;
        remember(&token);
        return Ok(Session { client, endpoint, subscription, token });
    };
    for (value, key) in
        [(&principal.subscription, "subscriptionId"), (&principal.tenant, "tenantId"), (&principal.client, "clientId")]
    {
        if value.is_empty() {
            return Err(format!(
                "no credentials: {key} is missing from osServicePrincipal.json and from the AZURE_ variables"
            ));
        }
    }
    let scope = format!("{}/.default", environment.resource_manager);
    form.extend([
        ("grant_type", "client_credentials".into()),
        ("client_id", principal.client.clone()),
        ("scope", scope),
    ]);
    let call = format!("signing in to Azure ({})", http::call("POST", &url));
    let reply = retry(&call, timeout, || async {
        let mut reply = http::send(client.post(url.clone()).form(&form), TRUST).await?;
        // Only the code of a refusal is told, since the rest may quote the request.
        let code = reply.body["error_description"].as_str().and_then(refusal_code);
        if let 400 | 401 = reply.status {
            return Err(Failure::Permanent(format!(
                "the credentials were refused (HTTP {} {}); check the tenant, the client id and its secret or certificate",
                reply.status,
                code.unwrap_or_default()
            )));
        }
        if reply.status >= 300 {
            reply.body = Value::Null;
        }
        reply.accepted()
    })
    .await?;
    let token =
        reply.body["access_token"].as_str().ok_or_else(|| format!("{call}: the reply has no token"))?.to_owned();
    remember(&token);
    Ok(Session { client, endpoint, subscription: principal.subscription.clone(), token })
}

/// The code, such as AADSTS7000215, with which a refusal's description starts.
fn refusal_code(description: &str) -> Option<&str> {
    const MOST_DIGITS: usize = 10;
    let code = description.split(|character: char| !character.is_ascii_alphanumeric()).next()?;
    let digits = code.strip_prefix("AADSTS")?;
    (digits.len() <= MOST_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(code)
}

/// The subscription and a token, from whoever ran `az login`.
async fn from_cli(
    subscription: &str,
    environment: &Environment,
    timeout: Duration,
) -> Result<(String, String), String> {
    let mut command = tokio::process::Command::new("az");
    command
        .args(["account", "get-access-token", "--output", "json"])
        // Otherwise the token is for whichever cloud `az` is set to.
        .arg(format!("--resource={}/", environment.resource_manager))
        .stdin(std::process::Stdio::null())
        .kill_on_drop(true);
    if !subscription.is_empty() {
        command.arg(format!("--subscription={subscription}"));
    }
    let output =
        tokio::time::timeout(timeout, command.output()).await.map_err(|_| "`az account get-access-token` timed out")?;
    let reply: Value = output.ok().and_then(|output| serde_json::from_slice(&output.stdout).ok()).unwrap_or_default();
    let found = reply["subscription"]
        .as_str()
        .or(Some(subscription).filter(|it| !it.is_empty()))
        .zip(reply["accessToken"].as_str());
    found.map(|(subscription, token)| (subscription.to_owned(), token.to_owned())).ok_or_else(|| NO_CREDENTIALS.into())
}
