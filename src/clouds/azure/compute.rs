//! What azure_mgmt_compute asks and reads: usages, disk encryption sets and managed images.
//!
//! Its types do not fit the other compute calls, which `collect` makes itself:
//!
//! - SKUs: they lose the zones of `zoneDetails`, and refuse a whole page for one unknown `reasonCode`.
//! - A marketplace image: they lose `osDiskImage.sizeInGb`.
//! - A marketplace image's versions, and a gallery's images and versions: they refuse a reply without `location` or
//!   `identifier`, which no rule reads.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use async_trait::async_trait;
use azure_core::auth::{AccessToken, TokenCredential};
use azure_core::error::ErrorKind;
use azure_core::headers::Headers;
use azure_core::{
    BytesStream, ClientOptions, HttpClient, Request, Response, RetryOptions, StatusCode, TransportOptions, Url,
};
use azure_mgmt_compute::{Client, DEFAULT_ENDPOINT, models};
use futures::TryStreamExt;
use serde::Serialize;
use serde_json::{Value, json};

use super::client::{Session, can_exist, unexpected_shape};
use super::defaults::short_name;
use super::facts::{Image, Resource, Usage, escaped};
use super::replies::{cluster_tags, text};
use crate::net::http;

/// A compute resource's address, taken apart. The parts stay escaped, since the crate escapes nothing.
#[derive(Debug, PartialEq)]
pub struct Address<'a> {
    /// `None` for the session's own.
    subscription: Option<&'a str>,
    group: &'a str,
    /// Kinds and names in turn, such as `["images", "rhcos"]`.
    pub resource: Vec<&'a str>,
}

impl<'a> Address<'a> {
    pub fn parse(address: &'a str) -> Option<Self> {
        if !can_exist(address) {
            return None;
        }
        let parts: Vec<&str> = address.split('/').skip(1).collect();
        let (subscription, rest) = match parts.as_slice() {
            ["subscriptions", subscription, rest @ ..] => (Some(*subscription), rest),
            rest => (None, rest),
        };
        let ["resourcegroups", group, "providers", "microsoft.compute", resource @ ..] = rest else { return None };
        Some(Self { subscription, group, resource: resource.to_vec() })
    }

    fn subscription(&self, session: &Session) -> String {
        self.subscription.map_or_else(|| escaped(&session.subscription), str::to_owned)
    }
}

pub async fn usages(session: &Session, region: &str) -> Result<BTreeMap<String, Usage>, String> {
    let call = Call::new(session, Wanted::WholeList);
    let request = call.client().usage_client().list(escaped(region), escaped(&session.subscription));
    let pages: Vec<models::ListUsagesResult> =
        request.into_stream().try_collect().await.map_err(|error| call.explain(&error))?;
    let mut usages = BTreeMap::new();
    for row in pages.into_iter().flat_map(|page| page.value) {
        let Some(name) = row.name.value else { continue };
        let label = row.name.localized_value.unwrap_or_default();
        let key = name.to_ascii_lowercase();
        usages.insert(key, Usage { name, label, limit: row.limit, used: row.current_value.into() });
    }
    Ok(usages)
}

pub async fn encryption_set(session: &Session, at: &Address<'_>, name: &str) -> Result<Option<Resource>, String> {
    let call = Call::new(session, Wanted::OneResource);
    let request = call.client().disk_encryption_sets_client().get(at.subscription(session), at.group, name);
    let Some(set) = call.found(request.await)? else { return Ok(None) };
    Ok(Some(Resource {
        location: short_name(&set.resource.location),
        kind: set.properties.and_then(|properties| properties.encryption_type).and_then(azure_spelling),
        cluster_tags: cluster_tags(&set.resource.tags.unwrap_or_default()),
    }))
}

pub async fn managed_image(session: &Session, at: &Address<'_>, name: &str) -> Result<Option<Image>, String> {
    let call = Call::new(session, Wanted::OneResource);
    let request = call.client().images_client().get(at.group, name, at.subscription(session));
    let Some(image) = call.found(request.await)? else { return Ok(None) };
    let properties = image.properties.unwrap_or_default();
    let os_disk = properties.storage_profile.and_then(|storage| storage.os_disk);
    Ok(Some(Image {
        generation: properties.hyper_v_generation.and_then(azure_spelling),
        regions: Some(vec![short_name(&image.resource.location)]),
        specialized: os_disk
            .as_ref()
            .and_then(|disk| azure_spelling(&disk.os_state))
            .is_some_and(|state| state == "Specialized"),
        disk_gib: os_disk.and_then(|disk| disk.image_disk.disk_size_gb).map(i64::from),
        ..Image::default()
    }))
}

/// The crate's enums have no `Display`.
fn azure_spelling(variant: impl Serialize) -> Option<String> {
    text(&serde_json::to_value(variant).ok()?)
}

#[derive(Clone, Copy, Debug)]
enum Wanted {
    OneResource,
    /// The session reads all pages and hands the crate one: left to itself, it would follow a link to any host.
    WholeList,
}

/// The transport of one call. It takes only the path from the crate's request; the session supplies the host, the API
/// version, the token and the retries, as it does for every other call.
struct Call {
    session: Session,
    wanted: Wanted,
    /// For messages, since the crate's errors name no request.
    url: OnceLock<Url>,
}

impl Call {
    fn new(session: &Session, wanted: Wanted) -> Arc<Self> {
        Arc::new(Self { session: session.clone(), wanted, url: OnceLock::new() })
    }

    fn client(self: &Arc<Self>) -> Client {
        // `Client::builder` would first set up an HTTP client of its own, and panics if it cannot.
        let options = ClientOptions::new(TransportOptions::new(self.clone())).retry(RetryOptions::none());
        Client::new(DEFAULT_ENDPOINT.clone(), Arc::new(NoToken), Vec::new(), options)
    }

    async fn fetch(&self, url: &Url) -> Result<Option<Value>, String> {
        match self.wanted {
            Wanted::OneResource => self.session.find(url).await,
            Wanted::WholeList => {
                let items: Vec<Value> = self.session.list(url.clone()).await?;
                Ok(Some(json!({"value": items})))
            }
        }
    }

    fn found<T>(&self, reply: azure_core::Result<T>) -> Result<Option<T>, String> {
        match reply {
            Ok(resource) => Ok(Some(resource)),
            Err(error) if *error.kind() == ABSENT => Ok(None),
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn explain(&self, error: &azure_core::Error) -> String {
        let said = error.to_string();
        // Any other error is the session's own message.
        let (ErrorKind::DataConversion, Some(url)) = (error.kind(), self.url.get()) else { return said };
        match self.wanted {
            Wanted::OneResource => unexpected_shape(url),
            Wanted::WholeList => {
                // The position is one in the joined pages, which nobody sees.
                let cause = said.rsplit_once(" at line ").map_or(said.as_str(), |(cause, _)| cause);
                http::unexpected_shape(url, cause)
            }
        }
    }
}

const ABSENT: ErrorKind = ErrorKind::HttpResponse { status: StatusCode::NotFound, error_code: None };

#[async_trait]
impl HttpClient for Call {
    async fn execute_request(&self, request: &Request) -> azure_core::Result<Response> {
        let address = request.url().path().to_ascii_lowercase();
        let url = self.url.get_or_init(|| self.session.url(&address, &[]));
        match self.fetch(url).await {
            Ok(Some(body)) => {
                Ok(Response::new(StatusCode::Ok, Headers::new(), Box::pin(BytesStream::new(body.to_string()))))
            }
            Ok(None) => Err(ABSENT.into_error()),
            Err(why) => Err(azure_core::Error::message(ErrorKind::Other, why)),
        }
    }
}

/// `HttpClient` requires it. The session is left out, since it holds the token.
impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Call").field("wanted", &self.wanted).finish_non_exhaustive()
    }
}

/// The crate requires a credential, but the token is the session's to add.
#[derive(Debug)]
struct NoToken;

#[async_trait]
impl TokenCredential for NoToken {
    async fn get_token(&self, _scopes: &[&str]) -> azure_core::Result<AccessToken> {
        Ok(AccessToken::new("", SystemTime::UNIX_EPOCH.into()))
    }

    async fn clear_cache(&self) -> azure_core::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_may_name_its_subscription_and_stays_escaped() {
        let own = "/resourcegroups/a%2fb/providers/microsoft.compute/images/rhcos";
        let expected = Address { subscription: None, group: "a%2fb", resource: vec!["images", "rhcos"] };
        assert_eq!(Address::parse(own).unwrap(), expected);
        let foreign = format!("/subscriptions/other{own}");
        assert_eq!(Address::parse(&foreign).unwrap(), Address { subscription: Some("other"), ..expected });
    }

    #[test]
    fn other_providers_and_names_that_a_url_would_drop_are_not_for_the_crate() {
        assert_eq!(Address::parse("/resourcegroups/g/providers/microsoft.network/loadbalancers/a"), None);
        assert_eq!(Address::parse("/resourcegroups/g/providers/microsoft.compute/images/.."), None);
    }

    #[test]
    fn an_enum_keeps_azures_spelling_even_of_a_value_that_the_crate_lacks() {
        for name in ["ConfidentialVmEncryptedWithCustomerKey", "Novel"] {
            let kind: models::DiskEncryptionSetType = serde_json::from_str(&json!(name).to_string()).unwrap();
            assert_eq!(azure_spelling(kind).unwrap(), name);
        }
    }
}
