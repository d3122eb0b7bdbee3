//! Reads machine objects from the API server.

use std::time::Duration;

use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, TypeMeta};
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tokio::runtime::Runtime;

use super::Target;
use crate::error::{Error, Result, refuse};
use crate::facts::retry::MAX_PAGES;
use crate::machine_api::{GROUP, ObjectKind};
use crate::render::yaml;
use crate::source::SourceFile;

const PAGE: u32 = 250;

/// One file for each object of these kinds, named like `MachineSet/name`. `timeout` bounds each request.
pub fn read(target: &Target, kinds: &[ObjectKind], timeout: Duration) -> Result<Vec<SourceFile>> {
    Cluster::connect(target, timeout)?.list(kinds)?.iter().map(source).collect()
}

/// The name by which findings refer to an object.
pub fn name(object: &DynamicObject) -> String {
    let kind = object.types.as_ref().map_or("", |types| &types.kind);
    format!("{kind}/{}", object.metadata.name.as_deref().unwrap_or_default())
}

/// The object as `oc get -o yaml` shows it.
pub fn source(object: &DynamicObject) -> Result<SourceFile> {
    let mut value = serde_json::to_value(object).unwrap_or_default();
    value.sort_all_objects();
    Ok(SourceFile::new(&name(object), yaml::to_text(&value)? + "\n"))
}

pub struct Cluster {
    pub client: Client,
    pub namespace: String,
    pub runtime: Runtime,
    server: String,
    timeout: Duration,
}

impl Cluster {
    pub fn connect(target: &Target, timeout: Duration) -> Result<Self> {
        let namespace = target.namespace.clone();
        // It becomes part of a URL.
        if namespace.is_empty() || !namespace.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
            refuse!("{namespace:?} is not the name of a namespace");
        }
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| Error::Refused(format!("cannot start the network client: {cause}")))?;
        let (server, client) = runtime.block_on(async {
            let config = configure(target).await?;
            let server = config.cluster_url.authority().map_or("", |it| it.as_str().rsplit('@').next().unwrap_or(""));
            let server = server.to_owned();
            let unusable = |error| Error::Refused(format!("cannot use the kubeconfig: {}", cause(&error)));
            Ok::<_, Error>((server, Client::try_from(config).map_err(unusable)?))
        })?;
        Ok(Self { client, namespace, runtime, server, timeout })
    }

    /// The objects, in the order of `kinds` and then of name.
    pub fn list(&self, kinds: &[ObjectKind]) -> Result<Vec<DynamicObject>> {
        let lists = self.runtime.block_on(futures::future::join_all(kinds.iter().map(|kind| self.list_kind(*kind))));
        let (mut objects, mut problems) = (Vec::new(), Vec::new());
        for list in lists {
            match list {
                Ok(list) => objects.extend(list),
                Err(problem) if problems.contains(&problem) => {}
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() { Ok(objects) } else { Err(Error::Refused(problems.join("\n"))) }
    }

    async fn list_kind(&self, kind: ObjectKind) -> Result<Vec<DynamicObject>, String> {
        let version = kind.api_version().rsplit('/').next().unwrap_or_default();
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(GROUP, version, kind.name()));
        let api = Api::<DynamicObject>::namespaced_with(self.client.clone(), &self.namespace, &resource);
        let plural = format!("{}.{GROUP}", resource.plural);
        let types = TypeMeta { api_version: kind.api_version().into(), kind: kind.name().into() };
        let (mut objects, mut params) = (Vec::new(), ListParams::default().limit(PAGE));
        for _ in 0..MAX_PAGES {
            // A cluster from before this kind existed has none of it.
            let Some(page) = self.call("list", &plural, 404, api.list(&params)).await? else { return Ok(objects) };
            objects.extend(page.items.into_iter().map(|mut object| {
                (object.types, object.metadata.managed_fields) = (Some(types.clone()), None);
                object
            }));
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(objects);
            }
        }
        Err(format!("the list of {plural} does not end"))
    }

    /// Makes one request, which needs the permission `verb` on `resource`. `None` for the status `expected`.
    pub async fn call<T>(
        &self,
        verb: &str,
        resource: &str,
        expected: u16,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<Option<T>, String> {
        let Self { server, namespace, timeout, .. } = self;
        let late = |_| format!("the API server at {server} timed out after {timeout:?}; --timeout allows more");
        match tokio::time::timeout(*timeout, request).await.map_err(late)? {
            Ok(reply) => Ok(Some(reply)),
            Err(kube::Error::Api(status)) => match status.code {
                code if code == expected => Ok(None),
                401 => Err(format!("the API server at {server} refused the credentials; run `oc login`")),
                403 => Err(format!("forbidden: this needs the permission `{verb}` on {resource} in {namespace}")),
                code => Err(format!("cannot {verb} {resource}: HTTP {code} {}", status.reason)),
            },
            Err(error) => Err(format!("cannot reach the API server at {server}: {}", cause(&error))),
        }
    }
}

/// As `oc` does, this uses the pod's service account only where there is no kubeconfig.
async fn configure(target: &Target) -> Result<Config> {
    let options = KubeConfigOptions { context: target.context.clone(), ..KubeConfigOptions::default() };
    let loaded = match target.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
        Ok(file) => Config::from_custom_kubeconfig(file, &options).await,
        Err(error) => Err(error),
    };
    let chosen = target.kubeconfig.is_some() || target.context.is_some();
    match loaded {
        Ok(config) => Ok(config),
        Err(error @ (KubeconfigError::FindPath | KubeconfigError::ReadConfig(..))) if !chosen => Config::incluster()
            .map_err(|_| Error::Refused(format!("no cluster to read: {error}; run `oc login`, or give --kubeconfig"))),
        // The parser's own words may quote a token.
        Err(KubeconfigError::Parse(_)) => refuse!("the kubeconfig is malformed; `oc config view` says where"),
        Err(error) => refuse!("cannot use the kubeconfig: {error}"),
    }
}

/// The innermost cause, unless it could quote a credential or the output of a plugin that prints one.
fn cause(error: &kube::Error) -> String {
    let chain = || std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    if chain().any(|error| error.is::<kube::client::AuthError>()) {
        return "the user's token or credential plugin does not work; try `oc whoami`".into();
    }
    chain().last().map(ToString::to_string).unwrap_or_default()
}
