//! From a kubeconfig to a client's settings.
//!
//! The `kube` crate panics on a token that fits no header, and does not tell which token it sends. So a token file and a
//! credential plugin are turned into a plain token here, where it can be vetted and remembered.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use kube::Config;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode, KubeConfigOptions, Kubeconfig, KubeconfigError};
use serde::Deserialize;
use serde_json::json;

use super::Target;
use crate::error::{Error, Result, refuse};
use crate::files::{self, FileId};
use crate::yaml::credentials;

pub const BAD_USER: &str = "the user's token or credential plugin does not work; try `oc whoami`";
const MAX_SERVER_LENGTH: usize = 2048;

pub async fn configure(target: &Target, timeout: Duration) -> Result<Config> {
    credentials::remember_proxies();
    let mut config = load(target).await?;
    note_files(target, &config.auth_info);
    vet_addresses(&mut config)?;
    fetch_token(&mut config.auth_info, timeout).await?;
    vet_user(&config.auth_info)?;
    Ok(config)
}

/// The library opens these by itself, and `--out` must not replace them.
fn note_files(target: &Target, user: &AuthInfo) {
    let mut paths = Vec::from_iter(target.kubeconfig.clone());
    paths.extend(env::split_paths(&env::var_os("KUBECONFIG").unwrap_or_default()));
    paths.extend(env::home_dir().map(|home| home.join(".kube/config")));
    paths.extend(user.client_certificate.iter().chain(&user.client_key).map(PathBuf::from));
    for path in paths {
        files::note_input(FileId::at(&path));
    }
}

pub fn unusable(why: &str) -> Error {
    Error::Refused(format!("cannot use the kubeconfig: {why}"))
}

/// As `oc` does, this uses the pod's service account only where there is no kubeconfig.
async fn load(target: &Target) -> Result<Config> {
    let options = KubeConfigOptions { context: target.context.clone(), ..KubeConfigOptions::default() };
    let file = match &target.kubeconfig {
        Some(path) => Kubeconfig::read_from(path),
        None => Kubeconfig::read(),
    };
    let loaded = match file {
        Ok(file) => Config::from_custom_kubeconfig(file, &options).await,
        Err(error) => Err(error),
    };
    let user_chose = target.kubeconfig.is_some() || target.context.is_some();
    match loaded {
        Ok(config) => Ok(config),
        Err(error @ (KubeconfigError::FindPath | KubeconfigError::ReadConfig(..))) if !user_chose => {
            Config::incluster().map_err(|_| {
                Error::Refused(format!("no cluster to read: {error}; run `oc login`, or give --kubeconfig"))
            })
        }
        // The library's own words may quote a token, or a key that was pasted where its path belongs.
        Err(KubeconfigError::Parse(_)) => refuse!("the kubeconfig is malformed; `oc config view` says where"),
        Err(KubeconfigError::LoadCertificateAuthority(_) | KubeconfigError::ParseCertificates(_)) => {
            Err(unusable("its certificate-authority cannot be read, or is not PEM"))
        }
        Err(error) => Err(unusable(&describe(&error))),
    }
}

pub fn describe(error: &KubeconfigError) -> String {
    match error {
        KubeconfigError::LoadClientCertificate(_) => "its client-certificate cannot be read".into(),
        KubeconfigError::LoadClientKey(_) => "its client-key cannot be read".into(),
        other => other.to_string(),
    }
}

fn vet_addresses(config: &mut Config) -> Result<()> {
    let malformed = || unusable("its server is not a URL such as https://api.example.com:6443");
    let server = config.cluster_url.to_string();
    credentials::remember_user_info(&server);
    if let Some(proxy) = &config.proxy_url {
        credentials::remember_user_info(&proxy.to_string());
    }
    // `oc` takes a bare host and port too.
    if config.cluster_url.scheme().is_none() {
        config.cluster_url = format!("https://{server}").parse().map_err(|_| malformed())?;
    }
    // A `/`, `?` or `#` in a password ends the host early, so that a part of the password would be shown as its port.
    let is_url = url::Url::parse(&config.cluster_url.to_string()).is_ok_and(|url| !url.path().contains('@'));
    if !is_url || server.len() > MAX_SERVER_LENGTH {
        return Err(malformed());
    }
    Ok(())
}

/// Follows the `kube` crate's order: an auth provider, a password, a token, a token file, a plugin.
async fn fetch_token(user: &mut AuthInfo, timeout: Duration) -> Result<()> {
    let token_file = user.token_file.take();
    let plugin = user.exec.take();
    let has_password = user.username.is_some() && user.password.is_some();
    if user.auth_provider.is_some() || has_password || user.token.is_some() {
        return Ok(());
    }
    if let Some(path) = token_file {
        let token = files::read_input(path);
        let token = token.map_err(|cause| unusable(&format!("its tokenFile cannot be read: {cause}")))?;
        user.token = Some(String::from_utf8_lossy(&token).trim().into());
    } else if let Some(plugin) = plugin {
        let issued = run_plugin(&plugin, timeout).await.ok_or_else(|| unusable(BAD_USER))?;
        user.token = issued.token.map(Into::into);
        if let Some(certificate) = issued.client_certificate_data
            && let Some(key) = issued.client_key_data
        {
            user.client_certificate_data = Some(BASE64.encode(certificate));
            user.client_key_data = Some(BASE64.encode(key).into());
        }
    }
    Ok(())
}

fn vet_user(user: &AuthInfo) -> Result<()> {
    let provider = user.auth_provider.as_ref().map(|provider| provider.config.clone()).unwrap_or_default();
    if provider.contains_key("cmd-path") {
        return Err(unusable("an auth-provider that runs a command is not supported; use an `exec` plugin"));
    }
    // The crate shows its secret fields only by writing them out.
    let fields = serde_json::to_value(user).unwrap_or_default();
    let provided = |key: &str| provider.get(key).map(String::as_str);
    let tokens = [fields["token"].as_str(), provided("id-token"), provided("access-token")];
    let others = [fields["password"].as_str(), provided("refresh-token"), provided("client-secret")];
    for secret in tokens.into_iter().chain(others).flatten() {
        credentials::remember(secret);
    }
    if !tokens.into_iter().flatten().all(credentials::fits_a_header) {
        return Err(unusable("the user's token holds a line break or another odd character; run `oc login`"));
    }
    Ok(())
}

#[derive(Deserialize)]
struct ExecCredential {
    status: IssuedCredentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct IssuedCredentials {
    token: Option<String>,
    client_certificate_data: Option<String>,
    client_key_data: Option<String>,
}

/// A plugin may talk to a person at a terminal. It may not write to a log, since it could say anything.
async fn run_plugin(plugin: &ExecConfig, timeout: Duration) -> Option<IssuedCredentials> {
    let at_terminal = io::stderr().is_terminal();
    let interactive =
        at_terminal && io::stdin().is_terminal() && plugin.interactive_mode != Some(ExecInteractiveMode::Never);
    let mut request =
        json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": {"interactive": interactive}});
    if plugin.provide_cluster_info {
        request["spec"]["cluster"] = serde_json::to_value(&plugin.cluster).ok()?;
    }
    let variables = plugin.env.iter().flatten().filter_map(|entry| Some((entry.get("name")?, entry.get("value")?)));
    let child = tokio::process::Command::new(plugin.command.as_ref()?)
        .args(plugin.args.iter().flatten())
        .envs(variables)
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        .stdin(if interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(if at_terminal { Stdio::inherit() } else { Stdio::null() })
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .ok()?;
    // A person may take any time to sign in.
    let time_limit = if at_terminal { Duration::MAX } else { timeout };
    let Ok(Ok(output)) = tokio::time::timeout(time_limit, child.wait_with_output()).await else { return None };
    if !output.status.success() {
        return None;
    }
    let reply: ExecCredential = serde_saphyr::from_slice(&output.stdout).ok()?;
    Some(reply.status)
}
