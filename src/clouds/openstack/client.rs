//! How the services of one project are asked: endpoints, versions and paging. Every request is a GET.

use openstack::session::{ServiceType, Session};
use reqwest::Url;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;

use super::clouds_yaml::CloudEntry;
use super::sign_in::{self, TRUST};
use crate::facts::{Access, AccountInfo};
use crate::net::http;
use crate::net::retry::{Failure, retry};

#[derive(Clone, Copy)]
pub struct Service(&'static str);

pub const NOVA: Service = Service("compute");
pub const CINDER: Service = Service("block-storage");
pub const GLANCE: Service = Service("image");
pub const NEUTRON: Service = Service("network");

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
    name: String,
    access: Access,
    session: OnceCell<Result<(Session, AccountInfo), String>>,
}

pub type Query<'a> = &'a [(&'a str, &'a str)];

impl Project {
    pub fn new(name: &str, access: Access) -> Self {
        Self { name: name.to_owned(), access, session: OnceCell::new() }
    }

    /// `None` until a sign-in has worked.
    pub fn info(&self) -> Option<&AccountInfo> {
        Some(&self.session.get()?.as_ref().ok()?.1)
    }

    async fn session(&self) -> Result<&(Session, AccountInfo), String> {
        let open = || async {
            let entry = match &self.access.secret {
                Some(folder) => CloudEntry::from_secret(folder, &self.name)?,
                None => CloudEntry::load(&self.name)?,
            };
            let client = sign_in::client(&entry)?;
            let token = sign_in::sign_in(&entry, &client, self.access.timeout).await?;
            let info = AccountInfo {
                name: entry.name,
                region: token.region.clone(),
                project: token.project.clone(),
                ..AccountInfo::default()
            };
            Ok((Session::new_with_client(client, token).await.map_err(|error| error.to_string())?, info))
        };
        self.session.get_or_init(open).await.as_ref().map_err(String::clone)
    }

    /// `{}` in `path` stands for the project's id.
    pub async fn url(&self, service: Service, path: &[&str], query: Query<'_>) -> Result<Url, String> {
        let (session, info) = self.session().await?;
        let segments: Vec<&str> =
            path.iter().map(|part| if *part == "{}" { info.project.as_str() } else { part }).collect();
        let mut url = session.get_endpoint(service, segments).await.map_err(|error| error.to_string())?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    pub async fn get(&self, url: &Url) -> Result<Value, String> {
        let (session, _) = self.session().await?;
        let client = session.client().inner();
        let send = |newer_api: bool| async move {
            let request = client.get(url.clone());
            let request = if newer_api { request.header("X-OpenStack-Nova-API-Version", "2.61") } else { request };
            let request = session.auth_type().authenticate(client, request).await;
            http::send(request.map_err(|error| Failure::Permanent(error.to_string()))?, TRUST).await
        };
        let attempt = || async {
            // From 2.61 on, Nova lists each flavor's extra specs. An older one refuses that version.
            let reply = send(url.path().ends_with("/flavors/detail")).await?;
            if reply.status == 406 { send(false).await? } else { reply }.accepted()
        };
        Ok(retry(&http::call("GET", url), self.access.timeout, attempt).await?.body)
    }

    pub async fn list<T: DeserializeOwned>(
        &self,
        service: Service,
        path: &str,
        query: Query<'_>,
        key: &str,
    ) -> Result<Vec<T>, String> {
        let first = self.url(service, &path.split('/').collect::<Vec<_>>(), query).await?;
        http::list(first, |url| async move {
            let mut body = self.get(&url).await?;
            let links = body.as_object().into_iter().flatten().filter(|(name, _)| name.ends_with("_links"));
            let linked = links.filter_map(|(_, links)| links.as_array()).flatten().find(|link| link["rel"] == "next");
            // Only the link's query is used. Its host is often an internal one, and must not get the token.
            let next = linked.map_or(&body["next"], |link| &link["href"]).as_str().map(|link| {
                let mut next = url.clone();
                next.set_query(link.split_once('?').map(|(_, query)| query));
                next
            });
            Ok((body.get_mut(key).map(Value::take).unwrap_or_default(), next))
        })
        .await
    }
}
