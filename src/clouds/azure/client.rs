//! How Resource Manager is asked: addresses, API versions and paging. Every request is a GET.

use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::defaults::Environment;
use super::facts::path;
use super::sign_in::{Principal, Session, TRUST, sign_in};
use crate::facts::{Access, Scope};
use crate::net::http;
use crate::net::retry::retry;

/// By a part of the path; the first that it contains applies.
const API_VERSIONS: [(&str, &str); 9] = [
    ("/microsoft.compute/skus", "2021-07-01"),
    ("/diskencryptionsets/", "2022-07-02"),
    ("/galleries/", "2022-03-03"),
    ("/microsoft.compute/", "2022-08-01"),
    ("/microsoft.network/", "2022-07-01"),
    ("/microsoft.managedidentity/", "2023-01-31"),
    ("/microsoft.storage/", "2022-09-01"),
    ("/microsoft.marketplaceordering/", "2021-01-01"),
    ("", "2021-04-01"),
];

pub type SignIn = OnceCell<Result<Session, String>>;

pub struct Regional<'a> {
    pub scope: &'a Scope,
    pub access: &'a Access,
    pub session: &'a SignIn,
}

impl Regional<'_> {
    pub async fn session(&self) -> Result<&Session, String> {
        let environment = Environment::find(|it| format!("{:?}", it.name) == self.scope.name);
        let open = || async {
            let principal = self.access.secret.as_deref().map_or_else(Principal::load, Principal::from_secret)?;
            sign_in(&principal, environment, self.access.timeout).await
        };
        self.session.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    pub async fn url(&self, address: &str, query: &[(&str, &str)]) -> Result<Url, String> {
        let session = self.session().await?;
        let own = if address.starts_with("/subscriptions/") {
            String::new()
        } else {
            path(["subscriptions", &session.subscription])
        };
        let mut url = session.endpoint.clone();
        url.set_path(&format!("{}{own}{address}", session.endpoint.path().trim_end_matches('/')));
        let version = API_VERSIONS.iter().find(|(part, _)| address.contains(part)).map_or("", |(_, version)| version);
        url.query_pairs_mut().append_pair("api-version", version).extend_pairs(query);
        Ok(url)
    }

    /// `None` only when Resource Manager itself says that there is no such resource.
    async fn get(&self, url: &Url, may_be_absent: bool) -> Result<Option<Value>, String> {
        let session = self.session().await?;
        let attempt = || async {
            let reply = http::send(session.client.get(url.clone()).bearer_auth(&session.token), TRUST).await?;
            let code = reply.body["error"]["code"].as_str().unwrap_or_default();
            let absent =
                may_be_absent && reply.status == 404 && code.ends_with("NotFound") && code != "SubscriptionNotFound";
            if absent { Ok(None) } else { Ok(Some(reply.accepted()?.body)) }
        };
        retry(&http::call("GET", url), self.access.timeout, attempt).await
    }

    pub async fn find(&self, address: &str, query: &[(&str, &str)]) -> Result<Option<Value>, String> {
        // A URL would drop such a part, and so ask about something else.
        if address.split('/').skip(1).any(|part| matches!(part, "" | "." | "..")) {
            return Ok(None);
        }
        self.get(&self.url(address, query).await?, true).await
    }

    pub async fn list<T: DeserializeOwned>(&self, address: &str, query: &[(&str, &str)]) -> Result<Vec<T>, String> {
        http::list(self.url(address, query).await?, |url| async move {
            let mut body = self.get(&url, false).await?.unwrap_or_default();
            let next = body["nextLink"].as_str().filter(|link| !link.is_empty()).map(|link| url.join(link)).transpose();
            let next = next.map_err(|_| format!("{}: the link to the next page is no URL", http::call("GET", &url)))?;
            Ok((body.get_mut("value").map(Value::take).unwrap_or_default(), next))
        })
        .await
    }
}
