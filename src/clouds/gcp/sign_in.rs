//! Gets one token for all of Google's APIs, through Google's own library.

use std::error::Error;
use std::{env, iter};

use google_cloud_auth::credentials::{external_account, impersonated, service_account, user_account};
use reqwest::Url;
use serde_json::Value;

use super::client::{Session, TRUST};
use super::credentials::{Credentials, Kind};
use crate::facts::Access;
use crate::net::http;
use crate::net::retry::{Failure, retry};
use crate::yaml::credentials::{fits_a_header, remember, remember_user_info};

const ENDPOINT_VARIABLE: &str = "SHIFTVET_GCP_ENDPOINT";
const GOOGLE: &str = "googleapis.com";
const USUAL_TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

pub async fn sign_in(access: &Access) -> Result<Session, String> {
    let mut credentials = Credentials::find(access)?;
    if !["", GOOGLE].contains(&credentials.member("universe_domain")) {
        return Err("the credentials are for a sovereign cloud, which shiftvet cannot ask".into());
    }
    let endpoint = endpoint()?;
    if let Some(endpoint) = &endpoint {
        redirect(&mut credentials.file, endpoint);
    }
    #[expect(deprecated, reason = "ring is the one provider that the project builds")]
    let provider = rustls::crypto::ring::default_provider();
    // The library takes the process's provider. This fails only where that is set already.
    provider.install_default().ok();
    let call = describe(&credentials);
    let token = retry(&call, access.timeout, || request_token(credentials.clone())).await?;
    remember(&token);
    if !fits_a_header(&token) {
        return Err(format!("{call}: the reply has no usable token"));
    }
    Ok(Session {
        client: http::client().build().map_err(|cause| format!("cannot set up TLS: {cause}"))?,
        endpoint,
        token,
        own_project: credentials.member("project_id").to_owned(),
        quota_project: credentials.member("quota_project_id").to_owned(),
        timeout: access.timeout,
        in_flight: Default::default(),
    })
}

/// Names the sign-in in a message. A service account signs its own token, and so asks nobody.
fn describe(credentials: &Credentials) -> String {
    let url = match credentials.kind {
        Kind::ServiceAccount => None,
        Kind::AuthorizedUser => Some(credentials.file["token_uri"].as_str().unwrap_or(USUAL_TOKEN_URL)),
        Kind::ExternalAccount => Some(credentials.member("token_url")),
        Kind::ImpersonatedServiceAccount => Some(credentials.member("service_account_impersonation_url")),
    };
    match url.and_then(|url| Url::parse(url).ok()) {
        Some(url) => format!("signing in to GCP ({})", http::call("POST", &url).replace('@', "%40")),
        None => "signing in to GCP".to_owned(),
    }
}

fn endpoint() -> Result<Option<Url>, String> {
    let Some(setting) = env::var(ENDPOINT_VARIABLE).ok().filter(|setting| !setting.is_empty()) else { return Ok(None) };
    let url = Url::parse(&setting).ok().filter(Url::has_host).ok_or(format!("{ENDPOINT_VARIABLE} is not a URL"))?;
    remember_user_info(url.as_str());
    Ok(Some(url))
}

/// Sends to `endpoint` what the file would send to Google.
fn redirect(file: &mut Value, endpoint: &Url) {
    let Some(members) = file.as_object_mut() else { return };
    if members.contains_key("refresh_token") {
        members.entry("token_uri").or_insert(USUAL_TOKEN_URL.into());
    }
    for name in ["token_uri", "token_url", "service_account_impersonation_url"] {
        if let Some(member) = members.get_mut(name)
            && let Some(url) = member.as_str().and_then(|url| Url::parse(url).ok())
            && url.host_str().is_some_and(|host| host.ends_with(GOOGLE))
        {
            *member = format!("{}{}", endpoint.as_str().trim_end_matches('/'), url.path()).into();
        }
    }
    if let Some(source) = members.get_mut("source_credentials") {
        redirect(source, endpoint);
    }
}

/// The library keeps its first failure, so each attempt starts from the file. The default builder is not used, since
/// it falls back on the metadata server.
async fn request_token(Credentials { kind, file }: Credentials) -> Result<String, Failure> {
    let built = match kind {
        Kind::ServiceAccount => service_account::Builder::new(file).build_access_token_credentials(),
        Kind::AuthorizedUser => user_account::Builder::new(file).build_access_token_credentials(),
        Kind::ExternalAccount => external_account::Builder::new(file).build_access_token_credentials(),
        Kind::ImpersonatedServiceAccount => impersonated::Builder::new(file).build_access_token_credentials(),
    };
    let source =
        built.map_err(|_| Failure::Permanent("the credentials file lacks a member that its type needs".into()))?;
    source.access_token().await.map(|granted| granted.token).map_err(|error| failure(&error))
}

/// The library's messages quote whole replies, which may quote the request. So only their kind is told.
fn failure(error: &(dyn Error + 'static)) -> Failure {
    let causes: Vec<&(dyn Error + 'static)> = iter::successors(Some(error), |&cause| cause.source()).collect();
    let messages: Vec<String> = causes.iter().map(ToString::to_string).collect();
    let says = |words: &str| messages.iter().any(|message| message.starts_with(words));
    if let Some(status) = messages.iter().rev().find_map(|message| status_in(message)) {
        return match status {
            400 | 401 | 403 => Failure::Permanent(format!(
                "the credentials were refused (HTTP {status}); they may have expired or been revoked"
            )),
            _ => Failure::from_status(status, "", None),
        };
    }
    if says("error sending request") {
        return Failure::from_transport(error, TRUST);
    }
    let lacks_token = causes.iter().any(|cause| cause.downcast_ref().is_some_and(serde_json::Error::is_data));
    if lacks_token {
        Failure::Permanent("the reply has no token".into())
    } else if says("error decoding response body") {
        Failure::Transient("the reply is not JSON; is a proxy or login page in the way?".into(), None)
    } else {
        Failure::Permanent("the credentials file's private key or token source cannot be used".into())
    }
}

/// The library has an HTTP client of its own, whose errors are known by their words.
fn status_in(message: &str) -> Option<u16> {
    let before_reply = message.split("body=<").next()?;
    let (_, from_status) = match before_reply.strip_prefix("HTTP status ") {
        Some(rest) => rest.split_once('(')?,
        None => before_reply.split_once("status=")?,
    };
    from_status.get(..3)?.parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_status_is_read_from_the_librarys_words_and_never_from_a_reply() {
        assert_eq!(status_in("HTTP status client error (400 Bad Request) for url (http://a/)"), Some(400));
        assert_eq!(status_in("failed, status=302 Found, body=<>"), Some(302));
        assert_eq!(status_in("failed, body=<status=404>"), None);
    }

    #[test]
    fn only_googles_addresses_follow_the_endpoint() {
        let mut file = json!({
            "service_account_impersonation_url": "https://iamcredentials.googleapis.com/v1/a:b",
            "token_url": "https://sts.example.com/token",
            "source_credentials": {"refresh_token": "r"},
        });
        redirect(&mut file, &Url::parse("http://127.0.0.1:9/").unwrap());
        assert_eq!(file["service_account_impersonation_url"], "http://127.0.0.1:9/v1/a:b");
        assert_eq!(file["token_url"], "https://sts.example.com/token");
        assert_eq!(file["source_credentials"]["token_uri"], "http://127.0.0.1:9/token");
    }
}
