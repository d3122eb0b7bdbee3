//! JSON over HTTP, for the clouds that speak it.

use std::collections::HashSet;

use reqwest::header::{HeaderMap, RETRY_AFTER};
use reqwest::{ClientBuilder, RequestBuilder, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::retry::{Failure, MAX_PAGES};
use crate::yaml::credentials::hide_in_complaint;

const MAX_REPLY_MIB: usize = 128;
/// How many characters of a decoding error are shown. It quotes the value that does not fit, however long that is.
const MAX_CAUSE_LENGTH: usize = 300;

/// Redirects are not followed: they could carry a token to another host.
pub fn client() -> ClientBuilder {
    let agent = concat!("shiftvet/", env!("CARGO_PKG_VERSION"));
    reqwest::Client::builder().user_agent(agent).redirect(reqwest::redirect::Policy::none())
}

pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// `Null` if it is not JSON.
    pub body: Value,
}

impl Reply {
    /// The reply if it is a success with a JSON object or array in it.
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
        let Some(body) = self.body.as_object() else { return "" };
        body.values().find_map(|member| member["message"].as_str()).unwrap_or_default()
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
        if bytes.len() > MAX_REPLY_MIB * 1024 * 1024 {
            return Err(Failure::Permanent(format!("the reply is over {MAX_REPLY_MIB} MiB")));
        }
    }
    let (status, body) = (response.status().as_u16(), serde_json::from_slice::<Value>(&bytes));
    // Only its body tells whether a 404 means that something is absent.
    if status == 404 && bytes.starts_with(b"{") && body.as_ref().is_err_and(serde_json::Error::is_eof) {
        return Err(Failure::Transient("the reply is cut short".into(), None));
    }
    Ok(Reply { status, headers: response.headers().clone(), body: body.unwrap_or_default() })
}

/// Names a request in a message, without the parts of a URL that may hold credentials.
pub fn call(method: &str, url: &Url) -> String {
    format!("{method} {}{}", url.origin().ascii_serialization(), url.path())
}

pub fn decode<T: DeserializeOwned>(url: &Url, value: Value) -> Result<T, String> {
    serde_json::from_value(value).map_err(|cause| unexpected_shape(url, &cause.to_string()))
}

pub fn unexpected_shape(url: &Url, cause: &str) -> String {
    let cause: String = hide_in_complaint(cause).chars().take(MAX_CAUSE_LENGTH).collect();
    format!("{}: the reply has an unexpected shape ({cause})", call("GET", url))
}

/// Reads a whole list. `page` returns the items at a URL, and the URL of the next page.
pub async fn list<T, F>(first: Url, page: impl Fn(Url) -> F) -> Result<Vec<T>, String>
where
    T: DeserializeOwned,
    F: Future<Output = Result<(Value, Option<Url>), String>>,
{
    let mut visited_pages = HashSet::new();
    let mut seen_items = HashSet::new();
    let mut items = Vec::new();
    let mut next = Some(first.clone());
    while let Some(url) = next {
        if url.origin() != first.origin() {
            return Err(format!("{}: the next page is on another host, and was not followed", call("GET", &first)));
        }
        if !visited_pages.insert(url.clone()) || visited_pages.len() > MAX_PAGES {
            return Err(format!("{}: the page links go round in a loop", call("GET", &first)));
        }
        let (found, following) = page(url).await?;
        // Pages overlap when the list changes meanwhile, and a repeat would look like two objects of one name.
        for item in decode::<Vec<Value>>(&first, found)? {
            if seen_items.insert(item.to_string()) {
                items.push(decode(&first, item)?);
            }
        }
        next = following;
    }
    Ok(items)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use serde_json::json;

    use super::*;

    const FIRST: &str = "https://me:secret@cloud.example/sizes?page=1";

    /// Reads a first page of `[1, 2]` that links to `link`; any other page is the last, and has `[2, 3]`.
    fn list_linking_to(link: &str) -> Result<Vec<u8>, String> {
        let page = |url: Url| async move {
            if url.as_str() == FIRST { Ok((json!([1, 2]), url.join(link).ok())) } else { Ok((json!([2, 3]), None)) }
        };
        list(Url::parse(FIRST).unwrap(), page).now_or_never().unwrap()
    }

    #[test]
    fn an_item_on_two_pages_is_listed_once() {
        assert_eq!(list_linking_to("?page=2").unwrap(), [1, 2, 3]);
    }

    #[test]
    fn a_link_to_another_origin_is_not_followed() {
        for link in ["https://other.example/sizes", "http://cloud.example/sizes", "https://cloud.example:8443/sizes"] {
            assert_eq!(
                list_linking_to(link).unwrap_err(),
                "GET https://cloud.example/sizes: the next page is on another host, and was not followed"
            );
        }
    }

    #[test]
    fn a_link_back_ends_the_list_with_an_error() {
        let error = list_linking_to("?page=1").unwrap_err();
        assert_eq!(error, "GET https://cloud.example/sizes: the page links go round in a loop");
    }
}
