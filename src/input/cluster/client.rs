//! Reads machine objects from the API server.

use std::time::Duration;

use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind, ListParams, TypeMeta};
use kube::{Client, Config};
use tokio::runtime::Runtime;

use super::description::{get_config, list_secrets};
use super::sign_in::{self, BAD_USER};
use super::{Snapshot, Target, gap};
use crate::error::{Error, Result, refuse};
use crate::net;
use crate::net::retry::MAX_PAGES;
use crate::openshift::Kind;
use crate::openshift::cluster::{CLUSTER_VERSION, CONFIG_GROUP, INFRASTRUCTURE};
use crate::openshift::machine_api::NAMESPACE;
use crate::yaml::{SourceFile, credentials, to_text};

pub const NOT_FOUND: u16 = 404;
pub const CONFLICT: u16 = 409;
const PAGE_SIZE: u32 = 250;
/// A longer one may not fit a URL, on which the `kube` crate panics.
const MAX_CONTINUE_TOKEN: usize = 16 << 10;

/// One file for each object of these kinds, named like `MachineSet/name`. `timeout` bounds each request.
pub fn read(target: &Target, kinds: &[Kind], timeout: Duration) -> Result<Vec<SourceFile>> {
    let mut files = Vec::new();
    for object in Cluster::connect(target, timeout)?.list_as_sent(kinds)? {
        // This one is printed and applied. A hidden value in it would replace every machine.
        if is_cpms(&object) && holds_credential(&object) {
            refuse!("the ControlPlaneMachineSet holds the credential with which it was read; remove it from there");
        }
        files.push(source(&without_credentials(object)?)?);
    }
    Ok(files)
}

pub fn snapshot(target: &Target, timeout: Duration) -> Result<Snapshot> {
    Ok(Cluster::connect(target, timeout)?.snapshot()?.0)
}

pub fn is_cpms(object: &DynamicObject) -> bool {
    object.types.as_ref().is_some_and(|types| types.kind == Kind::Cpms.name())
}

fn holds_credential(object: &DynamicObject) -> bool {
    let mut copy = serde_json::to_value(object).unwrap_or_default();
    credentials::hide_in_json(&mut copy)
}

fn without_credentials(object: DynamicObject) -> Result<DynamicObject> {
    credentials::hide_in_answer(object).map_err(Error::Refused)
}

/// The name by which findings refer to an object.
pub fn name(object: &DynamicObject) -> String {
    let kind = object.types.as_ref().map_or("", |types| &types.kind);
    let name = object.metadata.name.as_deref().unwrap_or_default();
    match &object.metadata.namespace {
        Some(namespace) if Kind::HIVE.iter().any(|of_hive| of_hive.name() == kind) => {
            format!("{kind}/{namespace}/{name}")
        }
        _ => format!("{kind}/{name}"),
    }
}

pub(super) fn resource_of(kind: Kind) -> ApiResource {
    let version = kind.api_version().rsplit('/').next().unwrap_or_default();
    ApiResource::from_gvk(&GroupVersionKind::gvk(kind.group(), version, kind.name()))
}

/// The objects of the kinds that not every cluster serves, or lets an audit read.
#[derive(Default)]
struct FurtherObjects {
    objects: Vec<DynamicObject>,
    /// Kinds of which some may be missing, and why, unless they were not asked for.
    unread: Vec<(Kind, Option<String>)>,
}

/// The object as `oc get -o yaml` shows it.
pub fn source(object: &DynamicObject) -> Result<SourceFile> {
    let mut value = serde_json::to_value(object).unwrap_or_default();
    value.sort_all_objects();
    Ok(SourceFile::new(&name(object), to_text(&value)? + "\n"))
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
        let runtime = net::runtime()?;
        let config = runtime.block_on(sign_in::configure(target, timeout))?;
        let server = host_and_port(&config).to_owned();
        // Making a client starts a task, which needs the runtime.
        let client =
            runtime.block_on(async { Client::try_from(config).map_err(|error| sign_in::unusable(&cause(&error))) })?;
        Ok(Self { client, namespace, runtime, server, timeout })
    }

    /// With the objects that its files stand for.
    pub fn snapshot(&self) -> Result<(Snapshot, Vec<DynamicObject>)> {
        let mut objects = self.list(&Kind::OBJECTS)?;
        let further = self.list_further()?;
        objects.extend(further.objects);
        let mut snapshot =
            Snapshot { files: objects.iter().map(source).collect::<Result<_>>()?, ..Snapshot::default() };
        for (kind, why) in further.unread {
            snapshot.unread_kinds.push(kind);
            snapshot.gaps.extend(why.map(|why| gap(&format!("the {}s", kind.name()), why)));
        }
        self.describe(&mut snapshot);
        Ok((snapshot, objects))
    }

    fn describe(&self, snapshot: &mut Snapshot) {
        let get = async |object @ (kind, _): (&'static str, &str)| {
            let resource = format!("{}s.{CONFIG_GROUP}", kind.to_lowercase());
            (kind, self.call("get", &resource, None, NOT_FOUND, get_config(self.client.clone(), object)).await)
        };
        let secrets = self.call(
            "list",
            "secrets",
            Some(&self.namespace),
            NOT_FOUND,
            list_secrets(self.client.clone(), &self.namespace),
        );
        let (infrastructure, version, secrets) =
            self.runtime.block_on(futures::future::join3(get(INFRASTRUCTURE), get(CLUSTER_VERSION), secrets));
        for (kind, answer) in [infrastructure, version] {
            match answer {
                Ok(object) => object.iter().for_each(|object| snapshot.cluster.learn(object)),
                Err(why) => snapshot.gaps.push(gap(&format!("the sets against the cluster's {kind}"), why)),
            }
        }
        const SECRETS: &str = "that the Secrets which the machines name exist";
        match secrets {
            Ok(Some(Some(secrets))) => snapshot.cluster.learn_secrets(secrets),
            Ok(Some(None)) => snapshot.gaps.push(gap(SECRETS, "the namespace has too many to list".into())),
            Ok(None) => {}
            Err(why) => snapshot.gaps.push(gap(SECRETS, why)),
        }
    }

    /// The objects, in the order of `kinds` and then of name.
    fn list(&self, kinds: &[Kind]) -> Result<Vec<DynamicObject>> {
        self.list_as_sent(kinds)?.into_iter().map(without_credentials).collect()
    }

    fn list_as_sent(&self, kinds: &[Kind]) -> Result<Vec<DynamicObject>> {
        let lists = self
            .runtime
            .block_on(futures::future::join_all(kinds.iter().map(|kind| self.list_kind(*kind, Some(&self.namespace)))));
        let mut objects = Vec::new();
        let mut problems = Vec::new();
        for list in lists {
            match list {
                Ok(list) => objects.extend(list),
                Err(problem) if problems.contains(&problem) => {}
                Err(problem) => problems.push(problem),
            }
        }
        if problems.is_empty() { Ok(objects) } else { Err(Error::Refused(problems.join("\n"))) }
    }

    /// The autoscalers and Hive's objects. From the usual namespace, that is those of the whole cluster.
    fn list_further(&self) -> Result<FurtherObjects> {
        let is_whole_cluster = self.namespace == NAMESPACE;
        let list = async |kind: Kind| {
            if kind.is_cluster_scoped() && !is_whole_cluster {
                return (kind, Err(None));
            }
            let namespace = (kind.lives_with_machines() || !is_whole_cluster).then_some(self.namespace.as_str());
            match self.list_kind(kind, namespace).await {
                // A role is asked before the API is, so it forbids even a kind that is not served.
                Err(_) if self.lacks_api_of(kind).await => (kind, Ok(Vec::new())),
                listed => (kind, listed.map_err(Some)),
            }
        };
        let mut further = FurtherObjects::default();
        for (kind, listed) in
            self.runtime.block_on(futures::future::join_all(Kind::AUTOSCALERS.into_iter().chain(Kind::HIVE).map(list)))
        {
            match listed {
                Ok(objects) => {
                    further.objects.extend(objects.into_iter().map(without_credentials).collect::<Result<Vec<_>>>()?)
                }
                Err(why) => further.unread.push((kind, why)),
            }
        }
        Ok(further)
    }

    /// What may tell why a Machine is stuck, each under its name: the namespace's events, and certificate requests.
    pub fn list_evidence(&self) -> [(&'static str, Result<Vec<SourceFile>, String>); 2] {
        let list = async |group, kind, namespace| {
            let objects =
                self.list_resource(ApiResource::from_gvk(&GroupVersionKind::gvk(group, "v1", kind)), namespace).await?;
            Ok(objects.into_iter().filter_map(|object| source(&without_credentials(object).ok()?).ok()).collect())
        };
        let both = futures::future::join(
            list("", "Event", Some(&*self.namespace)),
            list("certificates.k8s.io", "CertificateSigningRequest", None),
        );
        let (events, requests) = self.runtime.block_on(both);
        [("the events", events), ("the certificate requests", requests)]
    }

    async fn lacks_api_of(&self, kind: Kind) -> bool {
        let discovery = self.client.list_api_group_resources(kind.api_version());
        matches!(self.call("get", kind.api_version(), None, NOT_FOUND, discovery).await, Ok(None))
    }

    /// Without a `namespace`, those of all.
    async fn list_kind(&self, kind: Kind, namespace: Option<&str>) -> Result<Vec<DynamicObject>, String> {
        self.list_resource(resource_of(kind), namespace).await
    }

    async fn list_resource(
        &self,
        resource: ApiResource,
        namespace: Option<&str>,
    ) -> Result<Vec<DynamicObject>, String> {
        let api: Api<DynamicObject> = match namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &resource),
            None => Api::all_with(self.client.clone(), &resource),
        };
        let plural = format!("{}.{}", resource.plural, resource.group).trim_end_matches('.').to_owned();
        let types = TypeMeta { api_version: resource.api_version.clone(), kind: resource.kind.clone() };
        let mut objects = Vec::new();
        let mut params = ListParams::default().limit(PAGE_SIZE);
        for _ in 0..MAX_PAGES {
            // A cluster from before this kind existed has none of it.
            let Some(page) = self.call("list", &plural, namespace, NOT_FOUND, api.list(&params)).await? else {
                return Ok(objects);
            };
            for mut object in page.items {
                object.types = Some(types.clone());
                object.metadata.managed_fields = None;
                objects.push(object);
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            match &params.continue_token {
                None => return Ok(objects),
                Some(token) if token.len() > MAX_CONTINUE_TOKEN => break,
                Some(_) => {}
            }
        }
        Err(format!("the list of {plural} does not end"))
    }

    /// Makes one request, which needs the permission `verb` on `resource`. `None` for the `tolerated_status`.
    pub async fn call<T>(
        &self,
        verb: &str,
        resource: &str,
        namespace: Option<&str>,
        tolerated_status: u16,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<Option<T>, String> {
        let Self { server, timeout, .. } = self;
        let namespace = namespace.unwrap_or("the whole cluster");
        let timed_out = |_| format!("the API server at {server} timed out after {timeout:?}; --timeout allows more");
        match tokio::time::timeout(*timeout, request).await.map_err(timed_out)? {
            Ok(reply) => Ok(Some(reply)),
            Err(kube::Error::Api(status)) => match status.code {
                code if code == tolerated_status => Ok(None),
                401 => Err(format!("the API server at {server} refused the credentials; run `oc login`")),
                403 => Err(format!("forbidden: this needs the permission `{verb}` on {resource} in {namespace}")),
                code => {
                    let reason = credentials::hide_in_complaint(&status.reason);
                    Err(format!("cannot {verb} {resource}: HTTP {code} {reason}"))
                }
            },
            Err(error) => Err(format!("cannot reach the API server at {server}: {}", cause(&error))),
        }
    }
}

/// The server without the user and password that its URL may hold.
fn host_and_port(config: &Config) -> &str {
    let authority = config.cluster_url.authority().map_or("", |authority| authority.as_str());
    authority.rsplit('@').next().unwrap_or_default()
}

/// The innermost cause, unless it could quote a credential or the output of a plugin that prints one.
fn cause(error: &kube::Error) -> String {
    let chain = || std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    if chain().any(|error| error.is::<kube::client::AuthError>()) {
        return BAD_USER.into();
    }
    match error {
        kube::Error::ProxyProtocolUnsupported { .. } | kube::Error::ProxyProtocolDisabled { .. } => {
            "the proxy's URL must start with http:// or https://".into()
        }
        kube::Error::RustlsTls(kube::client::RustlsTlsError::InvalidIdentityPem(_)) => {
            "its client-certificate or client-key is not PEM".into()
        }
        kube::Error::InferKubeconfig(error) => sign_in::describe(error),
        _ => credentials::hide_in_complaint(&chain().last().map(ToString::to_string).unwrap_or_default()),
    }
}
