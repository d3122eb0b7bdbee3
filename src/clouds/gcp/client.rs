//! How Google's APIs are asked: addresses, errors and paging. Every request only reads.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use reqwest::{Client, RequestBuilder, Url};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::net::http::{self, Reply};
use crate::net::retry::{Failure, retry};

pub const TRUST: &str = "set SSL_CERT_FILE to a bundle that holds your CA";

#[derive(Clone, Copy)]
pub enum Api {
    Compute,
    Dns,
    Iam,
    Kms,
    ResourceManager,
    ServiceUsage,
}

impl Api {
    fn root(self) -> &'static str {
        match self {
            Self::Compute => "https://compute.googleapis.com/compute/v1",
            Self::Dns => "https://dns.googleapis.com/dns/v1",
            Self::Iam => "https://iam.googleapis.com/v1",
            Self::Kms => "https://cloudkms.googleapis.com/v1",
            Self::ResourceManager => "https://cloudresourcemanager.googleapis.com/v3",
            Self::ServiceUsage => "https://serviceusage.googleapis.com/v1beta1",
        }
    }
}

/// What Google itself has said. Anything else, such as a proxy's 404, is a failure.
#[derive(Clone)]
pub enum Response {
    Found(Value),
    /// With the message, which names what is missing.
    NotFound(String),
    /// Compute Engine finds a value in the request invalid, and says why.
    Invalid(String),
}

type Request = OnceCell<Result<Response, String>>;

/// It has no `Debug`, since it holds a token.
pub struct Session {
    pub client: Client,
    /// It stands in for the hosts of all services.
    pub endpoint: Option<Url>,
    pub token: String,
    /// That of the credentials, or empty.
    pub own_project: String,
    /// The one that a user's requests are counted against, or empty.
    pub quota_project: String,
    pub timeout: Duration,
    /// Regions of one project have many questions in common, and ask them at the same time.
    pub in_flight: Mutex<HashMap<Url, Weak<Request>>>,
}

impl Session {
    /// Each part of the `path` is escaped, and so stays one part.
    pub fn url(&self, api: Api, path: &[&str], query: &[(&str, &str)]) -> Result<Url, String> {
        let root = Url::parse(api.root()).map_err(|cause| cause.to_string())?;
        let mut url = self.endpoint.clone().unwrap_or_else(|| root.clone());
        let mut parts = url.path_segments_mut().map_err(|()| "SHIFTVET_GCP_ENDPOINT is not a URL")?;
        if self.endpoint.is_some() {
            parts.pop_if_empty().extend(root.path_segments().into_iter().flatten());
        }
        parts.extend(path);
        drop(parts);
        // In a message, all before an `@` would be hidden as a password.
        url.set_path(&url.path().replace('@', "%40"));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    pub async fn get(&self, url: &Url) -> Result<Response, String> {
        let attempt = || self.send(self.client.get(url.clone()));
        let call = http::call("GET", url);
        self.shared_request(url).get_or_init(|| retry(&call, self.timeout, attempt)).await.clone()
    }

    /// A question that is too large for an address, and is always the same there. It changes nothing.
    pub async fn ask(&self, url: &Url, question: &Value) -> Result<Response, String> {
        let attempt = || self.send(self.client.post(url.clone()).json(question));
        let call = http::call("POST", url);
        self.shared_request(url).get_or_init(|| retry(&call, self.timeout, attempt)).await.clone()
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Response, Failure> {
        if !self.quota_project.is_empty() {
            request = request.header("x-goog-user-project", &self.quota_project);
        }
        interpret(http::send(request.bearer_auth(&self.token), TRUST).await?)
    }

    fn shared_request(&self, url: &Url) -> Arc<Request> {
        let mut in_flight = self.in_flight.lock().unwrap_or_else(PoisonError::into_inner);
        in_flight.retain(|_, request| request.strong_count() > 0);
        let request = in_flight.get(url).and_then(Weak::upgrade).unwrap_or_default();
        in_flight.insert(url.clone(), Arc::downgrade(&request));
        request
    }

    /// One resource. `None` only when Google says that there is no such resource.
    pub async fn find(&self, url: &Url) -> Result<Option<Value>, String> {
        match self.get(url).await? {
            Response::NotFound(_) => Ok(None),
            response => response.body(url).map(Some),
        }
    }

    /// A whole list, whose `first_page` is at hand. `items` takes them out of a page, if it is one.
    pub async fn rest_of_list(
        &self,
        first: &Url,
        first_page: Value,
        items: fn(Value) -> Option<Vec<Value>>,
    ) -> Result<Vec<Value>, String> {
        let first_page = &first_page;
        let page = |url: Url| async move {
            let body = if url == *first { first_page.clone() } else { self.get(&url).await?.body(&url)? };
            let next = body["nextPageToken"].as_str().filter(|token| !token.is_empty()).map(|token| {
                let mut next = first.clone();
                next.query_pairs_mut().append_pair("pageToken", token);
                next
            });
            Ok((items(body).ok_or_else(|| unexpected_shape(&url))?.into(), next))
        };
        http::list(first.clone(), page).await
    }
}

impl Response {
    pub fn body(self, url: &Url) -> Result<Value, String> {
        let (status, message) = match self {
            Self::Found(body) => return Ok(body),
            Self::NotFound(message) => (404, message),
            Self::Invalid(message) => (400, message),
        };
        Err(format!("{}: HTTP {status}: {message}", http::call("GET", url)))
    }
}

pub fn unexpected_shape(url: &Url) -> String {
    format!("{}: the reply has an unexpected shape", http::call("GET", url))
}

/// A 403 can mean denied, switched off, rate-limited or, outside Compute Engine, absent.
fn interpret(mut reply: Reply) -> Result<Response, Failure> {
    let error = &reply.body["error"];
    let has_reason = |reason: &str| {
        let mut entries = [&error["errors"], &error["details"]].into_iter().filter_map(Value::as_array).flatten();
        entries.any(|entry| entry["reason"] == reason)
    };
    let message = Failure::detail(error["message"].as_str().unwrap_or_default());
    match reply.status {
        404 if has_reason("notFound") || error["status"] == "NOT_FOUND" => return Ok(Response::NotFound(message)),
        400 if has_reason("invalid") || has_reason("invalidResourceUsage") => return Ok(Response::Invalid(message)),
        403 if has_reason("SERVICE_DISABLED") || has_reason("accessNotConfigured") => {
            return Err(Failure::Permanent(format!("the API is switched off (HTTP 403: {message}); enable it")));
        }
        403 if has_reason("rateLimitExceeded") || has_reason("userRateLimitExceeded") => reply.status = 429,
        _ => {}
    }
    Ok(Response::Found(reply.accepted()?.body))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn interpreted(status: u16, body: Value) -> Result<Response, Failure> {
        interpret(Reply { status, headers: Default::default(), body })
    }

    #[test]
    fn a_403_is_never_absent_and_a_rate_limit_is_waited_out() {
        let with_reason = |reason| interpreted(403, json!({"error": {"errors": [{"reason": reason}]}}));
        assert!(matches!(with_reason("rateLimitExceeded"), Err(Failure::Throttled(..))));
        assert!(matches!(with_reason("forbidden"), Err(Failure::Permanent(why)) if why.contains("denied")));
        assert!(matches!(with_reason("accessNotConfigured"), Err(Failure::Permanent(why)) if why.contains("off")));
    }

    #[test]
    fn only_googles_own_404_means_absent() {
        assert!(matches!(interpreted(404, json!({"error": {"status": "NOT_FOUND"}})), Ok(Response::NotFound(_))));
        assert!(interpreted(404, json!({"error": {"message": "no route"}})).is_err());
        assert!(interpreted(404, Value::Null).is_err());
    }
}
