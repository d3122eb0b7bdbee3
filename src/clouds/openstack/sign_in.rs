//! Signs in to Keystone. The `openstack` crate's own sign-in takes no id for a user's domain and no `v3password`, and
//! fails on a catalog entry without a region, so its session is given this one.

use std::fmt;
use std::time::Duration;

use openstack::auth::AuthType;
use openstack::{EndpointFilters, Error, ErrorKind};
use reqwest::header::HeaderValue;
use reqwest::{Client, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::Value;

use super::catalog::{Catalog, ListedService};
use super::clouds_yaml::CloudEntry;
use super::clouds_yaml::settings::{Auth, Settings};
use super::credentials::sign_in_body;
use crate::net::http;
use crate::net::retry::{Failure, retry};
use crate::yaml::credentials::{remember, remember_user_info};

/// What to do about a certificate that is not trusted.
pub const TRUST_HELP: &str = "set `cacert` in clouds.yaml to your cloud's CA file";

pub struct Token {
    secret: HeaderValue,
    pub catalog: Catalog,
}

pub async fn sign_in(entry: &CloudEntry, client: &Client, timeout: Duration) -> Result<Token, String> {
    let settings = &entry.settings;
    remember_secrets(&settings.auth);
    let incomplete = |what: &str| format!("no credentials: cloud {:?} in clouds.yaml has {what}", entry.name);
    let url = tokens_url(&settings.auth).map_err(incomplete)?;
    let body = sign_in_body(settings).map_err(incomplete)?;
    let call = format!("signing in to cloud {:?} ({})", entry.name, http::call("POST", &url));
    let reply = retry(&call, timeout, || post_credentials(client, &url, &body)).await?;
    read_token(&reply, settings).ok_or_else(|| {
        format!("{call}: the reply has no token for a project; set auth.project_name or auth.project_id")
    })
}

fn remember_secrets(auth: &Auth) {
    if let Some(url) = &auth.auth_url {
        remember_user_info(url);
    }
    for secret in [&auth.password, &auth.token, &auth.application_credential_secret].into_iter().flatten() {
        remember(secret);
    }
}

/// The error completes "the cloud has …".
fn tokens_url(auth: &Auth) -> Result<Url, &'static str> {
    let base = auth.auth_url.as_deref().ok_or("no auth.auth_url")?.trim_end_matches('/');
    if base.ends_with("/v2.0") {
        return Err("an Identity v2 auth_url; shiftvet needs v3");
    }
    match Url::parse(&format!("{}/v3/auth/tokens", base.trim_end_matches("/v3"))) {
        Ok(url) if url.has_host() => Ok(url),
        _ => Err("an auth_url that is no URL"),
    }
}

async fn post_credentials(client: &Client, url: &Url, body: &Value) -> Result<http::Reply, Failure> {
    let mut reply = http::send(client.post(url.clone()).json(body), TRUST_HELP).await?;
    if reply.status == 401 {
        let why = "the credentials were refused (HTTP 401); check the entry in clouds.yaml";
        return Err(Failure::Permanent(why.into()));
    }
    // A refusal may quote the request, password and all.
    if reply.status >= 300 {
        reply.body = Value::Null;
    }
    reply.accepted()
}

fn read_token(reply: &http::Reply, settings: &Settings) -> Option<Token> {
    let mut secret = reply.headers.get("x-subject-token")?.clone();
    secret.set_sensitive(true);
    remember(&String::from_utf8_lossy(secret.as_bytes()));

    let token = &reply.body["token"];
    let project_id = token["project"]["id"].as_str()?;
    let services = Vec::<ListedService>::deserialize(&token["catalog"]).ok()?;
    for endpoint in services.iter().flat_map(|service| &service.endpoints) {
        remember_user_info(&endpoint.url);
    }
    Some(Token { secret, catalog: Catalog::new(services, project_id, settings) })
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Token").finish_non_exhaustive()
    }
}

#[async_trait::async_trait]
impl AuthType for Token {
    async fn authenticate(&self, _: &Client, request: RequestBuilder) -> Result<RequestBuilder, Error> {
        Ok(request.header("x-auth-token", self.secret.clone()))
    }

    async fn get_endpoint(&self, _: &Client, service: &str, _: &EndpointFilters) -> Result<Url, Error> {
        self.catalog.url(service).map_err(|why| Error::new(ErrorKind::EndpointNotFound, why))
    }

    async fn refresh(&self, _: &Client) -> Result<(), Error> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url_for(auth_url: &str) -> Result<String, &'static str> {
        tokens_url(&Auth { auth_url: Some(auth_url.to_owned()), ..Auth::default() }).map(String::from)
    }

    #[test]
    fn an_auth_url_may_leave_out_the_version() {
        for auth_url in ["https://id.test/identity", "https://id.test/identity/v3", "https://id.test/identity/v3/"] {
            assert_eq!(url_for(auth_url).unwrap(), "https://id.test/identity/v3/auth/tokens");
        }
    }

    #[test]
    fn identity_v2_and_a_bare_host_are_refused() {
        assert_eq!(url_for("https://id.test/v2.0/"), Err("an Identity v2 auth_url; shiftvet needs v3"));
        assert_eq!(url_for("id.test:5000"), Err("an auth_url that is no URL"));
    }
}
