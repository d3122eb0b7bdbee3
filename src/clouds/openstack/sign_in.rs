//! Signs in to Keystone. The `openstack` crate's own sign-in takes no domain ids and no `v3password`, and fails on a
//! catalog entry without a region, so its session is given this one.

use std::fmt;
use std::time::Duration;

use openstack::auth::AuthType;
use openstack::{EndpointFilters, Error, ErrorKind};
use reqwest::header::HeaderValue;
use reqwest::{Certificate, Client, Identity, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::{Value, json};

use super::clouds_yaml::CloudEntry;
use crate::files::read_input;
use crate::net::http;
use crate::net::retry::{Failure, retry};
use crate::yaml::Scalar;
use crate::yaml::credentials::{remember, remember_user_info, shown_path};

pub const TRUST: &str = "set `cacert` in clouds.yaml to your cloud's CA file";

pub struct Token {
    secret: HeaderValue,
    pub project: String,
    pub region: String,
    interface: String,
    catalog: Vec<Service>,
}

#[derive(Deserialize)]
struct Service {
    #[serde(rename = "type")]
    kind: String,
    endpoints: Vec<Endpoint>,
}

#[derive(Deserialize)]
struct Endpoint {
    interface: String,
    region: Option<String>,
    region_id: Option<String>,
    url: String,
}

pub fn client(entry: &CloudEntry) -> Result<Client, String> {
    let read = |path: &str| {
        read_input(path).map_err(|cause| format!("cannot read {}, named in clouds.yaml: {cause}", shown_path(path)))
    };
    let unverified = entry.get("/verify").is_some_and(|text| Scalar::resolve(text) == Scalar::Bool(false));
    let mut builder = http::client().danger_accept_invalid_certs(unverified);
    if let Some(path) = entry.get("/cacert") {
        let certificates = Certificate::from_pem_bundle(&read(path)?).ok().filter(|found| !found.is_empty());
        let certificates = certificates.ok_or_else(|| format!("`cacert` {path} holds no PEM certificate"))?;
        builder = certificates.into_iter().fold(builder, reqwest::ClientBuilder::add_root_certificate);
    }
    if let Some(path) = entry.get("/cert") {
        let key = entry.get("/key").map(read).transpose()?;
        let pem = [read(path)?, b"\n".to_vec(), key.unwrap_or_default()].concat();
        builder = builder
            .identity(Identity::from_pem(&pem).map_err(|_| "`cert` and `key` are not a PEM certificate and key")?);
    }
    builder.build().map_err(|cause| format!("cannot set up TLS from clouds.yaml: {cause}"))
}

pub async fn sign_in(entry: &CloudEntry, client: &Client, timeout: Duration) -> Result<Token, String> {
    let incomplete = |what: &str| format!("no credentials: cloud {:?} in clouds.yaml has {what}", entry.name);
    let base = entry.get("/auth/auth_url").ok_or_else(|| incomplete("no auth.auth_url"))?.trim_end_matches('/');
    remember_user_info(base);
    let secrets = ["/auth/password", "/auth/token", "/auth/application_credential_secret"];
    secrets.into_iter().filter_map(|setting| entry.get(setting)).for_each(remember);
    if base.ends_with("/v2.0") {
        return Err(incomplete("an Identity v2 auth_url; shiftvet needs v3"));
    }
    let url = Url::parse(&format!("{}/v3/auth/tokens", base.trim_end_matches("/v3"))).ok().filter(Url::has_host);
    let url = url.ok_or_else(|| incomplete("an auth_url that is no URL"))?;
    let body = json!({"auth": credentials(entry).map_err(incomplete)?});
    let call = format!("signing in to cloud {:?} ({})", entry.name, http::call("POST", &url));
    let reply = retry(&call, timeout, || async {
        let mut reply = http::send(client.post(url.clone()).json(&body), TRUST).await?;
        // A refusal may quote the request, password and all.
        if reply.status >= 300 {
            reply.body = Value::Null;
        }
        match reply.status {
            401 => Err(Failure::Permanent(
                "the credentials were refused (HTTP 401); check the entry in clouds.yaml".into(),
            )),
            _ => reply.accepted(),
        }
    })
    .await?;

    let token = &reply.body["token"];
    let (Some(mut secret), Some(project), Ok(catalog)) = (
        reply.headers.get("x-subject-token").cloned(),
        token["project"]["id"].as_str(),
        Vec::<Service>::deserialize(&token["catalog"]),
    ) else {
        return Err(format!("{call}: the reply has no token for a project; set auth.project_name or auth.project_id"));
    };
    secret.set_sensitive(true);
    remember(&String::from_utf8_lossy(secret.as_bytes()));
    catalog.iter().flat_map(|service| &service.endpoints).for_each(|endpoint| remember_user_info(&endpoint.url));
    let interface =
        entry.get("/interface").or(entry.get("/endpoint_type")).unwrap_or("public").trim_end_matches("URL").to_owned();
    let compute = catalog.iter().filter(|service| service.kind == "compute").flat_map(|service| &service.endpoints);
    let first_region = compute.filter(|endpoint| endpoint.interface == interface).find_map(Endpoint::region);
    let region = entry.get("/region_name").or(first_region).unwrap_or_default().to_owned();
    Ok(Token { secret, project: project.to_owned(), region, interface, catalog })
}

/// The method is chosen from the fields that are present.
fn credentials(entry: &CloudEntry) -> Result<Value, &'static str> {
    let auth = |key: &str| entry.get(&format!("/auth/{key}"));
    let domain = |owner: &str| {
        let by_id = |id: &str| json!({"id": id});
        let named = |prefix: &str| {
            auth(&format!("{prefix}_id"))
                .map(by_id)
                .or(auth(&format!("{prefix}_name")).map(|name| json!({"name": name})))
        };
        named(&format!("{owner}_domain"))
            .or_else(|| named("domain"))
            .unwrap_or_else(|| by_id(auth("default_domain").unwrap_or("default")))
    };
    let identify = |id: Option<&str>, name: Option<&str>, owner: &str| {
        id.map(|id| json!({"id": id})).or_else(|| Some(json!({"name": name?, "domain": domain(owner)})))
    };
    let user = identify(auth("user_id"), auth("username"), "user");
    let identity = |method: &str, details: Value| json!({"methods": [method], method: details});

    if let Some(secret) = auth("application_credential_secret") {
        let details = match (auth("application_credential_id"), auth("application_credential_name"), user) {
            (Some(id), ..) => json!({"id": id, "secret": secret}),
            (None, Some(name), Some(user)) => json!({"name": name, "user": user, "secret": secret}),
            _ => return Err("an application credential without an id, or a name and a user"),
        };
        // It is bound to its project, and Keystone refuses a scope beside it.
        return Ok(json!({"identity": identity("application_credential", details)}));
    }
    let identity = match (auth("token"), auth("password"), user) {
        (Some(token), ..) => identity("token", json!({"id": token})),
        _ if entry.get("/auth_type").is_some_and(|kind| !kind.contains("password") || kind.contains("oidc")) => {
            return Err(
                "an auth_type that lacks its secret or is not supported; use a password, token or application credential",
            );
        }
        (None, Some(password), Some(mut user)) => {
            user["password"] = password.into();
            identity("password", json!({"user": user}))
        }
        _ => return Err("no user and password, token or application credential (secure.yaml is read too)"),
    };
    let project =
        identify(auth("project_id").or(auth("tenant_id")), auth("project_name").or(auth("tenant_name")), "project");
    Ok(project
        .map_or(json!({"identity": identity}), |project| json!({"identity": identity, "scope": {"project": project}})))
}

impl Endpoint {
    fn region(&self) -> Option<&str> {
        self.region.as_deref().or(self.region_id.as_deref())
    }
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

    /// The service's URL with its API version, which catalogs give or leave out as they please.
    async fn get_endpoint(&self, _: &Client, service: &str, _: &EndpointFilters) -> Result<Url, Error> {
        let (kinds, version): (&[&str], _) = match service {
            "compute" => (&["compute"], "v2.1".to_owned()),
            "network" => (&["network"], "v2.0".to_owned()),
            "image" => (&["image"], "v2".to_owned()),
            _ => (&["volumev3", "block-storage", "block-store", "volume"], format!("v3/{}", self.project)),
        };
        let services = kinds.iter().flat_map(|kind| self.catalog.iter().filter(move |service| service.kind == *kind));
        let mut usable = services.flat_map(|service| &service.endpoints).filter(|endpoint| {
            endpoint.interface == self.interface
                && endpoint.region().is_none_or(|region| self.region.is_empty() || region == self.region)
        });
        let url = usable.find_map(|endpoint| {
            let base = Url::parse(&endpoint.url).ok()?;
            let versioned = base
                .path_segments()?
                .any(|part| part.strip_prefix('v').is_some_and(|rest| rest.starts_with(char::is_numeric)));
            let base = base.as_str().trim_end_matches('/');
            Url::parse(&if versioned { base.to_owned() } else { format!("{base}/{version}") }).ok()
        });
        url.ok_or_else(|| {
            let text =
                format!("the catalog has no {} endpoint for {service} in region {:?}", self.interface, self.region);
            Error::new(ErrorKind::EndpointNotFound, text)
        })
    }

    async fn refresh(&self, _: &Client) -> Result<(), Error> {
        Ok(())
    }
}
