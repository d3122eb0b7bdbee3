//! Stand-ins for the clouds, on loopback. Each serves what its sandbox's `examples/<cloud>/facts.json` holds,
//! with every list in two pages.

mod aws;
mod azure;
mod gcp;
mod openstack;
mod server;

use std::sync::{Arc, RwLock};

use serde_json::{Value, json};
pub use server::{Delivery, Reply, Request, Server, certified, self_signed};

use super::{Run, Sandbox};

/// Part of every password and token, so that one search finds any of them.
pub const SECRET: &str = "hunter2-planted";
pub const PASSWORD: &str = "password-hunter2-planted";
pub const TOKEN: &str = "token-hunter2-planted";
pub const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";

type Interceptor = Arc<dyn Fn(&Request, Reply) -> Reply + Send + Sync>;

/// A server, and a sandbox that has credentials for it.
pub struct Mock {
    pub cloud: &'static str,
    pub server: Server,
    pub sandbox: Sandbox,
    interceptor: Arc<RwLock<Interceptor>>,
}

impl Mock {
    pub fn new(cloud: &'static str) -> Self {
        Self::start(cloud, None)
    }

    /// Over TLS, with a certificate for `host` from the authority in `ca.pem`, which nothing trusts yet.
    pub fn with_tls(cloud: &'static str, host: &str) -> Self {
        Self::with_certificate(cloud, certified(host))
    }

    pub fn with_certificate(cloud: &'static str, (authority, tls): (String, rustls::ServerConfig)) -> Self {
        let mock = Self::start(cloud, Some(tls));
        mock.sandbox.write("ca.pem", authority);
        mock
    }

    fn start(cloud: &'static str, tls: Option<rustls::ServerConfig>) -> Self {
        let sandbox = Sandbox::new();
        let path = sandbox.path(format!("examples/{cloud}/facts.json"));
        let mut mock = Self::in_front_of(cloud, sandbox, tls, move |request| {
            let file: Value = serde_json::from_slice(&std::fs::read(&path).unwrap_or_default()).unwrap_or_default();
            let facts = &file["accounts"][0]["facts"];
            match cloud {
                "aws" => aws::answer(request, facts),
                "azure" => azure::answer(request, facts),
                "gcp" => gcp::answer(request, facts),
                _ => openstack::answer(request, facts),
            }
        });
        mock.give_credentials();
        mock
    }

    /// A server whose replies come from `upstream`. The sandbox is not pointed at it.
    pub fn in_front_of(
        cloud: &'static str,
        sandbox: Sandbox,
        tls: Option<rustls::ServerConfig>,
        upstream: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        let interceptor: Arc<RwLock<Interceptor>> = Arc::new(RwLock::new(Arc::new(|_, reply| reply)));
        let current = interceptor.clone();
        let server = Server::start(tls, move |request| {
            let intercept = current.read().unwrap().clone();
            intercept(request, upstream(request))
        });
        Self { cloud, server, sandbox, interceptor }
    }

    fn give_credentials(&mut self) {
        let (sandbox, url) = (&mut self.sandbox, &self.server.url);
        // One root is much quicker to read than the system's.
        sandbox.write("roots.pem", certified("unused.test").0);
        sandbox.env("SSL_CERT_FILE", "roots.pem");
        match self.cloud {
            "aws" => {
                sandbox
                    .env("AWS_ENDPOINT_URL", url)
                    .env("AWS_SECRET_ACCESS_KEY", PASSWORD)
                    .env("AWS_SESSION_TOKEN", TOKEN);
            }
            "azure" => {
                let principal = json!({"subscriptionId": SUBSCRIPTION, "tenantId": "tenant", "clientId": "client", "clientSecret": PASSWORD});
                sandbox.write("osServicePrincipal.json", principal.to_string());
                sandbox.env("AZURE_AUTHORITY_HOST", url).env("SHIFTVET_AZURE_ENDPOINT", url);
            }
            "gcp" => {
                let user = json!({"type": "authorized_user", "client_id": "client", "client_secret": PASSWORD, "refresh_token": PASSWORD});
                sandbox.write("gcp.json", user.to_string());
                sandbox.env("SHIFTVET_GCP_ENDPOINT", url);
            }
            _ => {
                sandbox.env("OS_CLOUD", "example");
                self.write_clouds(
                    "clouds.yaml",
                    &format!("username: me, password: {PASSWORD}, project_name: ours"),
                    "",
                );
            }
        }
    }

    /// A clouds.yaml for this server. `auth` and `settings` are the insides of YAML flow mappings.
    pub fn write_clouds(&self, path: &str, auth: &str, settings: &str) {
        let entry = format!("{{auth: {{auth_url: '{}/identity', {auth}}}, {settings}}}", self.server.url);
        self.sandbox.write(path, format!("clouds:\n  example: {entry}\n"));
    }

    /// From now on every reply passes through `change`.
    pub fn intercept(&self, change: impl Fn(&Request, Reply) -> Reply + Send + Sync + 'static) {
        *self.interceptor.write().unwrap() = Arc::new(change);
    }

    /// Runs shiftvet. It may show no secret.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Run {
        let run = self.sandbox.run(arguments);
        assert!(!run.output().contains(SECRET), "{}", run.output());
        run
    }

    /// `check`, as JSON, of one of the cloud's examples. Flags may follow its name.
    #[track_caller]
    pub fn check(&self, example: &str) -> Run {
        let (name, flags) = example.split_once(' ').unwrap_or((example, ""));
        self.run(&format!("check examples/{}/{name}.yaml --format json {flags}", self.cloud))
    }
}

/// A refusal in the dialect of the request's service. Like a careless gateway, it quotes the request.
pub fn refusal(request: &Request, status: u16) -> Reply {
    let tokens = ["x-amz-security-token", "x-auth-token", "authorization"].map(|name| request.header(name));
    let said = format!("refused {} {}", tokens.join(" "), if request.is_sign_in() { &request.body } else { "" });
    if !request.header("authorization").starts_with("AWS4") {
        return Reply::new(status, json!({"error": {"code": "Refused", "message": said}}));
    }
    match status {
        401 => aws::error(request, 401, "AuthFailure", &said),
        403 => aws::error(request, 403, "UnauthorizedOperation", &said),
        429 => aws::error(request, 503, "RequestLimitExceeded", &said),
        _ => aws::error(request, status, "InternalError", &said),
    }
}

/// The half of a list that a request asks for, and whether another follows.
fn page<T>(request: &Request, items: impl IntoIterator<Item = T>) -> (Vec<T>, bool) {
    let mut first: Vec<T> = items.into_iter().collect();
    let second = first.split_off(first.len().div_ceil(2));
    if request.is_later_page() { (second, false) } else { (first, !second.is_empty()) }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}
