//! What the webhook reads of its cluster: the one object that an object under review names, and what describes it.

use std::time::Duration;

use kube::Client;
use kube::api::{Api, DynamicObject};
use serde_json::Value;
use tokio::sync::OnceCell;

use super::client::{NOT_FOUND, resource_of};
use super::description::{get_config, list_secrets};
use super::{Target, sign_in};
use crate::openshift::Kind;
use crate::openshift::cluster::{CLUSTER_VERSION, INFRASTRUCTURE, RunningCluster, Secrets};
use crate::openshift::machine_api::names::is_subdomain;
use crate::yaml::credentials;

/// The cloud needs the rest of a review's time.
const TIME_LIMIT: Duration = Duration::from_secs(2);

/// It signs in to the API server when it first can.
#[derive(Default)]
pub struct Links(OnceCell<Client>);

pub enum Linked {
    Found(Value),
    Missing,
    /// There is no API server, no permission or no time.
    Unread,
}

/// The kind and the name of what `object` names, if anything.
pub fn link_of(kind: Kind, object: &Value) -> Option<(Kind, &str)> {
    let (linked, pointer) = match kind {
        Kind::MachinePool => (Kind::ClusterDeployment, "/spec/clusterDeploymentRef/name"),
        Kind::ClusterDeployment => (Kind::ClusterImageSet, "/spec/provisioning/imageSetRef/name"),
        Kind::ClusterPool => (Kind::ClusterImageSet, "/spec/imageSetRef/name"),
        Kind::MachineAutoscaler => (Kind::MachineSet, "/spec/scaleTargetRef/name"),
        _ => return None,
    };
    Some((linked, object.pointer(pointer)?.as_str()?))
}

impl Links {
    pub async fn get(&self, kind: Kind, namespace: &str, name: &str) -> Linked {
        // Both become part of a URL.
        if !is_subdomain(name) || !(kind.is_cluster_scoped() || is_subdomain(namespace)) {
            return Linked::Unread;
        }
        let read = async {
            let client = self.0.get_or_try_init(connect).await.ok()?.clone();
            let api: Api<DynamicObject> = match kind.is_cluster_scoped() {
                true => Api::all_with(client, &resource_of(kind)),
                false => Api::namespaced_with(client, namespace, &resource_of(kind)),
            };
            match api.get(name).await {
                Ok(object) => {
                    Some(Linked::Found(serde_json::to_value(credentials::hide_in_answer(object).ok()?).ok()?))
                }
                Err(kube::Error::Api(status)) if status.code == NOT_FOUND => Some(Linked::Missing),
                Err(_) => None,
            }
        };
        tokio::time::timeout(TIME_LIMIT, read).await.ok().flatten().unwrap_or(Linked::Unread)
    }

    /// Adds to `cluster` what it says of itself now.
    pub async fn describe(&self, cluster: &mut RunningCluster) {
        let get = |object| self.ask(move |client| get_config(client, object));
        let (infrastructure, version) = tokio::join!(get(INFRASTRUCTURE), get(CLUSTER_VERSION));
        infrastructure.iter().chain(&version).for_each(|object| cluster.learn(object));
    }

    pub async fn secrets(&self, namespace: &str) -> Option<Secrets> {
        let namespace = Some(namespace).filter(|name| is_subdomain(name))?;
        self.ask(|client| list_secrets(client, namespace)).await.flatten()
    }

    async fn ask<T, F: Future<Output = kube::Result<T>>>(&self, request: impl FnOnce(Client) -> F) -> Option<T> {
        let read = async { request(self.0.get_or_try_init(connect).await.ok()?.clone()).await.ok() };
        tokio::time::timeout(TIME_LIMIT, read).await.ok().flatten()
    }
}

async fn connect() -> Result<Client, ()> {
    let usual = Target { namespace: String::new(), context: None, kubeconfig: None };
    Client::try_from(sign_in::configure(&usual, TIME_LIMIT).await.map_err(drop)?).map_err(drop)
}
