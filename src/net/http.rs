//! JSON over HTTP, for the clouds that speak it.

use std::collections::HashSet;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{ClientBuilder, RequestBuilder, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::retry::{Failure, MAX_PAGES};
use crate::yaml::credentials::hide_in_complaint;

const MAX_REPLY_BYTES: usize = 128 << 20;

/// Redirects are not followed: they could carry a token to another host.
pub fn client() -> ClientBuilder {
    let agent = concat!("shiftvet/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).redirect(reqwest::redirect::Policy::none())
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Value,
}

impl Reply {
    /// The reply if it is a success with a JSON object in it.
    pub fn accepted(self) -> Result<Self, Failure> {
        if !(200..300).contains(&self.status) {
            let retry_after = self.headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok());
            Err(Failure::from_status(self.status, self.explanation(), retry_after))
        } else if self.body.is_object() || self.body.is_array() {
            Ok(self)
        } else {
            Err(Failure::Transient("the reply is not JSON; is a proxy or login page in the way?".into(), None))
        }
    }

    /// Services wrap their message in an object whose name varies.
    fn explanation(&self) -> &str {
        let mut members = self.body.as_object().into_iter().flat_map(|body| body.values());
        members.find_map(|member| member["message"].as_str()).unwrap_or_default()
    }
}

/// Sends once. `trust` says how to add a certificate authority.
pub async fn send(request: RequestBuilder, trust: &str) -> Result<Reply, Failure> {
    let failed = |error: reqwest::Error| Failure::from_transport(&error.without_url(), trust);
    let (client, request) = request.build_split();
    let request = request.map_err(|error| Failure::Permanent(error.without_url().to_string()))?;
    let mut response = client.execute(request).await.map_err(failed)?;
    let mut bytes = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > MAX_REPLY_BYTES {
            return Err(Failure::Permanent(format!("the reply is over {} MiB", MAX_REPLY_BYTES >> 20)));
        }
    }
    let body = serde_json::from_slice(&bytes).unwrap_or_default();
    Ok(Reply { status: response.status().as_u16(), headers: response.headers().clone(), body })
}

/// Names a request in a message, without the parts of a URL that may hold credentials.
pub fn call(method: &str, url: &Url) -> String {
    format!("{method} {}{}", url.origin().ascii_serialization(), url.path())
}

pub fn decode<T: DeserializeOwned>(url: &Url, value: Value) -> Result<T, String> {
    serde_json::from_value(value).map_err(|cause| {
        // The cause quotes the value that does not fit, however long it is.
        let cause: String = hide_in_complaint(&cause.to_string()).chars().take(300).collect();
        format!("{}: the reply has an unexpected shape ({cause})", call("GET", url))
    })
}

/// Reads a whole list. `page` returns the items at a URL, and the URL of the next page.
pub async fn list<T, F>(first: Url, page: impl Fn(Url) -> F) -> Result<Vec<T>, String>
where
    T: DeserializeOwned,
    F: Future<Output = Result<(Value, Option<Url>), String>>,
{
    let (mut visited, mut seen, mut items) = (HashSet::new(), HashSet::new(), Vec::new());
    let mut next = Some(first.clone());
    while let Some(url) = next {
        if url.origin() != first.origin() {
            return Err(format!("{}: the next page is on another host, and was not followed", call("GET", &first)));
        }
        if !visited.insert(url.clone()) || visited.len() > MAX_PAGES {
            return Err(format!("{}: the page links go round in a loop", call("GET", &first)));
        }
        let (found, following) = page(url).await?;
        // Pages overlap when the list changes meanwhile, and a repeat would look like two objects of one name.
        for item in decode::<Vec<Value>>(&first, found)? {
            if seen.insert(item.to_string()) {
                items.push(decode(&first, item)?);
            }
        }
        next = following;
    }
    Ok(items)
}
