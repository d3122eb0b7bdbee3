//! How the services of one project are asked: URLs, versions and paging. Every request is a GET.
//!
//! The `openstack` crate's `Session` holds the sign-in and builds each URL. Requests go through `net`, since the
//! crate's errors drop their cause and its paging has no guard against loops.

use openstack::session::{ServiceType, Session};
use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::catalog;
use super::clouds_yaml::CloudEntry;
use super::sign_in::{TRUST_HELP, sign_in};
use super::tls::http_client;
use crate::facts::{Access, AccountInfo};
use crate::net::http;
use crate::net::retry::{Failure, retry};

#[derive(Clone, Copy)]
pub struct Service(&'static str);

pub const NOVA: Service = Service(catalog::COMPUTE);
pub const CINDER: Service = Service(catalog::BLOCK_STORAGE);
pub const GLANCE: Service = Service(catalog::IMAGE);
pub const NEUTRON: Service = Service(catalog::NETWORK);

/// From this version on, Nova lists each flavor's extra specs.
const NOVA_WITH_EXTRA_SPECS: &str = "2.61";
const NOT_ACCEPTABLE: u16 = 406;

impl ServiceType for Service {
    fn catalog_type(&self) -> &'static str {
        self.0
    }

    /// Discovery costs a round trip, and drops the project from Cinder's URL.
    fn version_discovery_supported(&self) -> bool {
        false
    }
}

pub struct Project {
    /// The entry of clouds.yaml.
    cloud_name: String,
    access: Access,
    signed_in: OnceCell<Result<SignedIn, String>>,
}

struct SignedIn {
    session: Session,
    info: AccountInfo,
}

pub type Query<'a> = &'a [(&'a str, &'a str)];

impl Project {
    pub fn new(cloud_name: &str, access: Access) -> Self {
        Self { cloud_name: cloud_name.to_owned(), access, signed_in: OnceCell::new() }
    }

    /// `None` until a sign-in has worked.
    pub fn info(&self) -> Option<&AccountInfo> {
        let signed_in = self.signed_in.get()?.as_ref().ok()?;
        Some(&signed_in.info)
    }

    /// Signs in once. A failure is kept too, so that a wrong password is not sent again.
    async fn signed_in(&self) -> Result<&SignedIn, String> {
        self.signed_in.get_or_init(|| self.open_session()).await.as_ref().map_err(String::clone)
    }

    async fn open_session(&self) -> Result<SignedIn, String> {
        let entry = match &self.access.secret {
            Some(folder) => CloudEntry::from_secret(folder, &self.cloud_name)?,
            None => CloudEntry::load(&self.cloud_name)?,
        };
        let client = http_client(&entry.settings)?;
        let token = sign_in(&entry, &client, self.access.timeout).await?;
        let info = AccountInfo {
            name: entry.name,
            region: token.catalog.region.clone(),
            project: token.catalog.project_id.clone(),
            ..AccountInfo::default()
        };
        let session = Session::new_with_client(client, token).await.map_err(|error| error.to_string())?;
        Ok(SignedIn { session, info })
    }

    pub async fn id(&self) -> Result<&str, String> {
        Ok(&self.signed_in().await?.info.project)
    }

    pub async fn url(&self, service: Service, path: &[&str], query: Query<'_>) -> Result<Url, String> {
        let session = &self.signed_in().await?.session;
        let mut url = session.get_endpoint(service, path.to_vec()).await.map_err(|error| error.to_string())?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    pub async fn get(&self, url: &Url) -> Result<Value, String> {
        let session = &self.signed_in().await?.session;
        let nova_version = url.path().ends_with("/flavors/detail").then_some(NOVA_WITH_EXTRA_SPECS);
        let attempt = || async {
            let mut reply = send_get(session, url, nova_version).await?;
            // An older Nova refuses that version.
            if reply.status == NOT_ACCEPTABLE {
                reply = send_get(session, url, None).await?;
            }
            reply.accepted()
        };
        Ok(retry(&http::call("GET", url), self.access.timeout, attempt).await?.body)
    }

    /// The items under `key`, from every page.
    pub async fn list<T: DeserializeOwned>(
        &self,
        service: Service,
        path: &[&str],
        query: Query<'_>,
        key: &str,
    ) -> Result<Vec<T>, String> {
        let first_page = self.url(service, path, query).await?;
        http::list(first_page, |url| async move {
            let mut body = self.get(&url).await?;
            let next = next_page(&url, &body);
            let items = body.get_mut(key).map(Value::take).unwrap_or_default();
            Ok((items, next))
        })
        .await
    }
}

async fn send_get(session: &Session, url: &Url, nova_version: Option<&str>) -> Result<http::Reply, Failure> {
    let client = session.client().inner();
    let mut request = client.get(url.clone());
    if let Some(version) = nova_version {
        request = request.header("X-OpenStack-Nova-API-Version", version);
    }
    let with_token = session.auth_type().authenticate(client, request).await;
    http::send(with_token.map_err(|error| Failure::Permanent(error.to_string()))?, TRUST_HELP).await
}

/// Only the link's query is used. Its host is often an internal one, and must not get the token.
fn next_page(url: &Url, body: &Value) -> Option<Url> {
    let query = next_link(body)?.split_once('?').map(|(_, query)| query);
    let mut next = url.clone();
    next.set_query(query);
    Some(next)
}

/// Glance has a `next` key. The others have a list such as `networks_links`.
fn next_link(body: &Value) -> Option<&str> {
    for (key, value) in body.as_object()? {
        if key.ends_with("_links")
            && let Some(links) = value.as_array()
            && let Some(next) = links.iter().find(|link| link["rel"] == "next")
        {
            return next["href"].as_str();
        }
    }
    body["next"].as_str()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn after(body: Value) -> Option<String> {
        next_page(&Url::parse("https://cloud.test/v2/things?limit=2").unwrap(), &body).map(String::from)
    }

    #[test]
    fn the_next_page_is_asked_of_the_same_host() {
        let links = json!([
            {"rel": "previous", "href": "http://inside.test/things?marker=a"},
            {"rel": "next", "href": "http://inside.test/things?marker=b"},
        ]);
        assert_eq!(after(json!({"things_links": links})).unwrap(), "https://cloud.test/v2/things?marker=b");
        assert_eq!(after(json!({"next": "/v2/things?marker=c"})).unwrap(), "https://cloud.test/v2/things?marker=c");
    }

    #[test]
    fn a_page_without_a_next_link_is_the_last() {
        assert_eq!(after(json!({"things_links": [{"rel": "previous", "href": "/things?marker=a"}]})), None);
    }
}
