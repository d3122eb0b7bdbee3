//! How Resource Manager is asked: addresses, API versions and paging. Every request only reads.

use std::time::Duration;

use reqwest::{Client, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::facts::path;
use crate::net::http::{self, Reply};
use crate::net::retry::retry;

pub const TRUST: &str = "set SSL_CERT_FILE to a bundle that holds your CA";

/// By a part of the address; the first that it contains applies.
const API_VERSIONS: [(&str, &str); 11] = [
    ("/microsoft.features/", "2021-07-01"),
    ("/microsoft.policyinsights/", "2022-03-01"),
    ("/microsoft.network/dnszones", "2018-05-01"),
    ("/microsoft.compute/skus", "2021-07-01"),
    ("/diskencryptionsets/", "2022-07-02"),
    ("/galleries/", "2022-03-03"),
    ("/microsoft.compute/", "2022-08-01"),
    ("/microsoft.network/", "2022-07-01"),
    ("/microsoft.managedidentity/", "2023-01-31"),
    ("/microsoft.storage/", "2022-09-01"),
    ("/microsoft.marketplaceordering/", "2021-01-01"),
];
/// For subscriptions and resource groups.
const DEFAULT_API_VERSION: &str = "2021-04-01";

/// It has no `Debug`, since it holds a token.
#[derive(Clone)]
pub struct Session {
    pub client: Client,
    pub endpoint: Url,
    pub subscription: String,
    pub token: String,
    pub timeout: Duration,
}

impl Session {
    /// `address` is one that [`path`] has made.
    pub fn url(&self, address: &str, query: &[(&str, &str)]) -> Url {
        let mut full_path = self.endpoint.path().trim_end_matches('/').to_owned();
        if !address.starts_with("/subscriptions/") {
            full_path.push_str(&path(["subscriptions", &self.subscription]));
        }
        full_path.push_str(address);
        let mut url = self.endpoint.clone();
        url.set_path(&full_path);
        url.query_pairs_mut().append_pair("api-version", api_version(address)).extend_pairs(query);
        url
    }

    /// One resource. `None` only when Resource Manager itself says that there is no such resource.
    pub async fn find(&self, url: &Url) -> Result<Option<Value>, String> {
        let attempt = || async {
            let reply = http::send(self.client.get(url.clone()).bearer_auth(&self.token), TRUST).await?;
            if says_absent(&reply) { Ok(None) } else { Ok(Some(reply.accepted()?.body)) }
        };
        retry(&http::call("GET", url), self.timeout, attempt).await
    }

    /// A question that is too large for an address. It changes nothing.
    pub async fn ask(&self, url: &Url, question: &Value) -> Result<Value, String> {
        let request = || self.client.post(url.clone()).bearer_auth(&self.token).json(question);
        let attempt = || async { http::send(request(), TRUST).await?.accepted() };
        Ok(retry(&http::call("POST", url), self.timeout, attempt).await?.body)
    }

    pub async fn list<T: DeserializeOwned>(&self, first: Url) -> Result<Vec<T>, String> {
        http::list(first, |url| self.page(url)).await
    }

    /// The items at `url`, and the URL of the next page.
    async fn page(&self, url: Url) -> Result<(Value, Option<Url>), String> {
        let call = http::call("GET", &url);
        let attempt =
            || async { http::send(self.client.get(url.clone()).bearer_auth(&self.token), TRUST).await?.accepted() };
        let mut body = retry(&call, self.timeout, attempt).await?.body;
        let next = match body["nextLink"].as_str() {
            None | Some("") => None,
            Some(link) => Some(url.join(link).map_err(|_| format!("{call}: the link to the next page is no URL"))?),
        };
        let items = body.get_mut("value").map(Value::take).unwrap_or_default();
        Ok((items, next))
    }
}

/// No resource has an empty name, `.` or `..`. A URL would drop such a part, and so ask about something else.
pub fn can_exist(address: &str) -> bool {
    !address.split('/').skip(1).any(|part| matches!(part, "" | "." | ".."))
}

pub fn unexpected_shape(url: &Url) -> String {
    format!("{}: the reply has an unexpected shape", http::call("GET", url))
}

fn api_version(address: &str) -> &'static str {
    let listed = API_VERSIONS.iter().find(|(part, _)| address.contains(part));
    listed.map_or(DEFAULT_API_VERSION, |(_, version)| version)
}

/// A proxy's 404, or one for the whole subscription, says nothing about the resource.
fn says_absent(reply: &Reply) -> bool {
    let code = reply.body["error"]["code"].as_str().unwrap_or_default();
    reply.status == 404 && code.ends_with("NotFound") && code != "SubscriptionNotFound"
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_resource_managers_own_404_means_absent() {
        let absent = |status, body| says_absent(&Reply { status, headers: Default::default(), body });
        assert!(absent(404, json!({"error": {"code": "ResourceGroupNotFound"}})));
        assert!(!absent(404, json!({"error": {"code": "SubscriptionNotFound"}})));
        assert!(!absent(404, Value::Null));
        assert!(!absent(400, json!({"error": {"code": "ResourceNotFound"}})));
    }

    #[test]
    fn a_name_that_a_url_would_drop_cannot_exist() {
        for name in ["", ".", ".."] {
            assert!(!can_exist(&path(["resourceGroups", name])), "{name:?}");
        }
        assert!(can_exist(&path(["resourceGroups", "../other"])));
    }

    #[test]
    fn the_narrowest_api_version_applies() {
        assert_eq!(api_version("/providers/microsoft.compute/skus"), "2021-07-01");
        assert_eq!(api_version("/resourcegroups/g/providers/microsoft.compute/galleries/a/images/b"), "2022-03-03");
        assert_eq!(api_version("/resourcegroups/g/providers/microsoft.compute/images/b"), "2022-08-01");
        assert_eq!(api_version("/resourcegroups/g"), "2021-04-01");
    }
}
