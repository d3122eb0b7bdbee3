//! Gets a token for Resource Manager: from osServicePrincipal.json as the installer reads it, from workload identity,
//! or from `az login`. No instance metadata service is probed.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use reqwest::{Client, Url};
use serde_json::Value;

use super::client::{Session, TRUST};
use super::defaults::Environment;
use crate::facts::{Access, secret_key};
use crate::files::read_input;
use crate::net::http::{self, Reply};
use crate::net::jwt::signed_assertion;
use crate::net::retry::{Failure, retry};
use crate::openshift::Platform;
use crate::yaml::SourceFile;
use crate::yaml::credentials::{remember, remember_user_info, shown_path};

const NO_CREDENTIALS: &str = "no credentials: there is no client secret or certificate in \
    ~/.azure/osServicePrincipal.json (or AZURE_AUTH_LOCATION), no workload identity and no `az login`; add one, or use \
    --facts. A host's managed identity works after `az login --identity`";
const UNUSABLE_CERTIFICATE: &str = "no credentials: clientCertificate must be a PEM file with a certificate and an \
    unencrypted RSA key; convert PKCS#12 with `openssl pkcs12 -nodes`";

/// The members of osServicePrincipal.json. Any may be empty.
struct Principal {
    subscription: String,
    tenant: String,
    client: String,
    secret: String,
    certificate: String,
    token_file: String,
}

/// How a client proves who it is.
enum Proof {
    Secret(String),
    /// A JWT: signed with the client's certificate, or issued to a workload.
    Assertion(String),
}

struct Grant {
    subscription: String,
    token: String,
}

impl Principal {
    /// The keys of azure-cloud-credentials.
    fn from_secret(folder: &Path) -> Result<Self, String> {
        let optional = |key| secret_key(folder, key).unwrap_or_default();
        let required =
            |key| secret_key(folder, key).ok_or_else(|| format!("no credentials: {} has no {key}", folder.display()));
        let token_file = optional("azure_federated_token_file");
        Ok(Self {
            subscription: required("azure_subscription_id")?,
            tenant: required("azure_tenant_id")?,
            client: required("azure_client_id")?,
            secret: if token_file.is_empty() {
                required("azure_client_secret")?
            } else {
                optional("azure_client_secret")
            },
            certificate: String::new(),
            token_file,
        })
    }

    /// Nothing is taken from the environment but a workload's token, since the rest may be another account's.
    fn from_account_file(path: &str) -> Result<Self, String> {
        let file = parse_principal_file(Path::new(path), "`azureAuthLocation`")?;
        let required = |key| member(&file, key).ok_or_else(|| format!("no credentials: {path} has no {key}"));
        Ok(Self {
            subscription: required("subscriptionId")?,
            tenant: member(&file, "tenantId").unwrap_or_default(),
            client: member(&file, "clientId").unwrap_or_default(),
            secret: member(&file, "clientSecret").unwrap_or_default(),
            certificate: member(&file, "clientCertificate").unwrap_or_default(),
            token_file: variable("AZURE_FEDERATED_TOKEN_FILE").unwrap_or_default(),
        })
    }

    /// The file, with its gaps filled from the variables that workload identity sets.
    fn load() -> Result<Self, String> {
        let file = read_principal_file()?;
        let setting = |key: &str, fallback: &str| member(&file, key).or_else(|| variable(fallback)).unwrap_or_default();
        // A variable's certificate must not displace the file's secret: it may be another client's.
        let certificate = if member(&file, "clientSecret").is_some() {
            member(&file, "clientCertificate").unwrap_or_default()
        } else {
            setting("clientCertificate", "AZURE_CLIENT_CERTIFICATE_PATH")
        };
        Ok(Self {
            subscription: setting("subscriptionId", "AZURE_SUBSCRIPTION_ID"),
            tenant: setting("tenantId", "AZURE_TENANT_ID"),
            client: setting("clientId", "AZURE_CLIENT_ID"),
            secret: setting("clientSecret", "AZURE_CLIENT_SECRET"),
            certificate,
            token_file: variable("AZURE_FEDERATED_TOKEN_FILE").unwrap_or_default(),
        })
    }

    /// `None` if it has no certificate, secret or token file.
    fn proof(&self, token_url: &Url) -> Result<Option<Proof>, String> {
        let read = |path: &str| {
            read_input(path).map_err(|cause| format!("no credentials: cannot read {}: {cause}", shown_path(path)))
        };
        let assertion = if !self.certificate.is_empty() {
            signed_assertion(&read(&self.certificate)?, &self.client, token_url).ok_or(UNUSABLE_CERTIFICATE)?
        } else if !self.secret.is_empty() {
            return Ok(Some(Proof::Secret(self.secret.clone())));
        } else if !self.token_file.is_empty() {
            String::from_utf8_lossy(&read(&self.token_file)?).trim().to_owned()
        } else {
            return Ok(None);
        };
        remember(&assertion);
        Ok(Some(Proof::Assertion(assertion)))
    }

    fn require_ids(&self) -> Result<(), String> {
        let ids = [("subscriptionId", &self.subscription), ("tenantId", &self.tenant), ("clientId", &self.client)];
        match ids.iter().find(|(_, id)| id.is_empty()) {
            Some((key, _)) => Err(format!(
                "no credentials: {key} is missing from osServicePrincipal.json and from the AZURE_ variables"
            )),
            None => Ok(()),
        }
    }

    fn token_form(&self, proof: Proof, environment: &Environment) -> Vec<(&'static str, String)> {
        let mut form = match proof {
            Proof::Secret(secret) => vec![("client_secret", secret)],
            Proof::Assertion(jwt) => vec![
                ("client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer".to_owned()),
                ("client_assertion", jwt),
            ],
        };
        form.extend([
            ("grant_type", "client_credentials".into()),
            ("client_id", self.client.clone()),
            ("scope", format!("{}/.default", environment.resource_manager)),
        ]);
        form
    }
}

/// `Null` if there is no such file.
fn read_principal_file() -> Result<Value, String> {
    let named = variable("AZURE_AUTH_LOCATION").map(PathBuf::from);
    let usual = env::home_dir().map(|home| home.join(".azure/osServicePrincipal.json")).filter(|path| path.exists());
    named.or(usual).map_or(Ok(Value::Null), |path| parse_principal_file(&path, "AZURE_AUTH_LOCATION"))
}

fn parse_principal_file(path: &Path, named_by: &str) -> Result<Value, String> {
    let source = SourceFile::read(path).map_err(|error| format!("no credentials: {error}; check {named_by}"))?;
    serde_json::from_str(source.content())
        .map_err(|error| format!("no credentials: {} is not JSON (line {})", source.name, error.line()))
}

/// The installer ignores the letter case of keys.
fn member(file: &Value, key: &str) -> Option<String> {
    let (_, value) = file.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    value.as_str().filter(|value| !value.is_empty()).map(str::to_owned)
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn url_from_variable(name: &str, usual: &str) -> Result<Url, String> {
    let url = Url::parse(variable(name).as_deref().unwrap_or(usual)).map_err(|_| format!("{name} is not a URL"))?;
    remember_user_info(url.as_str());
    Ok(url)
}

fn token_url(mut authority: Url, tenant: &str) -> Result<Url, String> {
    let mut path = authority.path_segments_mut().map_err(|()| "AZURE_AUTHORITY_HOST is not a URL")?;
    path.pop_if_empty().extend([tenant, "oauth2", "v2.0", "token"]);
    drop(path);
    Ok(authority)
}

pub async fn sign_in(access: &Access, environment: &Environment) -> Result<Session, String> {
    let principal = match (&access.secret, access.logins.get(&Platform::Azure)) {
        (Some(folder), _) => Principal::from_secret(folder)?,
        (None, Some(file)) => Principal::from_account_file(file)?,
        (None, None) => Principal::load()?,
    };
    let endpoint = url_from_variable("SHIFTVET_AZURE_ENDPOINT", environment.resource_manager)?;
    let authority = url_from_variable("AZURE_AUTHORITY_HOST", environment.login)?;
    remember(&principal.secret);
    let client = http::client().build().map_err(|cause| format!("cannot set up TLS: {cause}"))?;
    let token_url = token_url(authority, &principal.tenant)?;
    let timeout = access.timeout;
    let Grant { subscription, token } = match principal.proof(&token_url)? {
        Some(proof) => {
            principal.require_ids()?;
            let form = principal.token_form(proof, environment);
            let token = request_token(&client, &token_url, &form, timeout).await?;
            Grant { subscription: principal.subscription, token }
        }
        None => from_cli(&principal.subscription, environment, timeout).await?,
    };
    remember(&token);
    Ok(Session { client, endpoint, subscription, token, timeout })
}

async fn request_token(
    client: &Client,
    url: &Url,
    form: &[(&'static str, String)],
    timeout: Duration,
) -> Result<String, String> {
    let call = format!("signing in to Azure ({})", http::call("POST", url));
    let attempt = || async { accept_token_reply(http::send(client.post(url.clone()).form(form), TRUST).await?) };
    let reply = retry(&call, timeout, attempt).await?;
    let token = reply.body["access_token"].as_str().ok_or_else(|| format!("{call}: the reply has no token"))?;
    Ok(token.to_owned())
}

/// Only the code of a refusal is told, since the rest may quote the request.
fn accept_token_reply(mut reply: Reply) -> Result<Reply, Failure> {
    if let status @ (400 | 401) = reply.status {
        let code = reply.body["error_description"].as_str().and_then(refusal_code).unwrap_or_default();
        return Err(Failure::Permanent(format!(
            "the credentials were refused (HTTP {status} {code}); check the tenant, the client id and its secret or \
             certificate"
        )));
    }
    if reply.status >= 300 {
        reply.body = Value::Null;
    }
    reply.accepted()
}

/// The code, such as AADSTS7000215, with which a refusal's description starts.
fn refusal_code(description: &str) -> Option<&str> {
    const MOST_DIGITS: usize = 10;
    let code = description.split(|character: char| !character.is_ascii_alphanumeric()).next()?;
    let digits = code.strip_prefix("AADSTS")?;
    (digits.len() <= MOST_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit())).then_some(code)
}

/// From whoever ran `az login`. An empty `subscription` leaves the choice to `az`.
async fn from_cli(subscription: &str, environment: &Environment, timeout: Duration) -> Result<Grant, String> {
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
    let finished =
        tokio::time::timeout(timeout, command.output()).await.map_err(|_| "`az account get-access-token` timed out")?;
    let output = finished.map_err(|_| NO_CREDENTIALS)?;
    let reply: Value = serde_json::from_slice(&output.stdout).map_err(|_| NO_CREDENTIALS)?;
    let token = reply["accessToken"].as_str().ok_or(NO_CREDENTIALS)?;
    let subscription = match reply["subscription"].as_str() {
        Some(reported) => reported,
        None if subscription.is_empty() => return Err(NO_CREDENTIALS.into()),
        None => subscription,
    };
    Ok(Grant { subscription: subscription.to_owned(), token: token.to_owned() })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_is_told_by_its_code_alone() {
        assert_eq!(refusal_code("AADSTS7000215: Invalid client secret hunter2."), Some("AADSTS7000215"));
    }

    #[test]
    fn what_could_be_a_secret_is_no_refusal_code() {
        for description in ["", "hunter2 AADSTS7000215", "AADSTS700hunter2: no", "AADSTS12345678901: no"] {
            assert_eq!(refusal_code(description), None, "{description}");
        }
    }

    #[test]
    fn the_files_keys_have_any_letter_case_and_an_empty_value_is_none() {
        let file = json!({"ClientID": "client", "clientSecret": ""});
        assert_eq!(member(&file, "clientId").unwrap(), "client");
        assert_eq!(member(&file, "clientSecret"), None);
    }

    #[test]
    fn a_tenant_stays_one_part_of_the_token_url() {
        let url = token_url(Url::parse("https://login.example/base/").unwrap(), "a/b").unwrap();
        assert_eq!(url.as_str(), "https://login.example/base/a%2Fb/oauth2/v2.0/token");
    }
}
