//! What the webhook knows of the cluster that it serves. What it cannot read goes in the log, and in no answer.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tracing::info;

use super::cache::lock;
use crate::input::cluster::links::Links;
use crate::openshift::cluster::RunningCluster;
use crate::openshift::machine_api::NAMESPACE;

/// Only an upgrade or a new role changes the answers.
const READ_EVERY: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct OwnCluster {
    pub links: Links,
    /// `None` until the first try.
    known: Mutex<Option<Known>>,
}

#[derive(Clone, Default, PartialEq)]
struct Known {
    cluster: RunningCluster,
    may_list_secrets: bool,
}

impl OwnCluster {
    /// What fails to be read stays as it was.
    pub async fn read(&self) {
        let before = lock(&self.known).clone();
        let mut cluster = before.clone().unwrap_or_default().cluster;
        let ((), secrets) = tokio::join!(self.links.describe(&mut cluster), self.links.secrets(NAMESPACE));
        let known = Known { cluster, may_list_secrets: secrets.is_some() };
        if before.as_ref() != Some(&known) {
            let RunningCluster { infra_id, version, .. } = &known.cluster;
            let said = match (infra_id, version) {
                (Some(_), Some(_)) => "read the cluster",
                (None, Some(_)) => "cannot read the Infrastructure, so no set is held against it",
                (Some(_), None) => "cannot read the ClusterVersion, so the release is assumed unless it was named",
                (None, None) => {
                    "cannot read the Infrastructure or the ClusterVersion, so the release is assumed unless it was named"
                }
            };
            info!(infra_id, version, checks_secrets = known.may_list_secrets, "{said}");
        }
        *lock(&self.known) = Some(known);
    }

    pub async fn keep_reading(self: Arc<Self>) {
        loop {
            tokio::time::sleep(READ_EVERY).await;
            self.read().await;
        }
    }

    pub fn described(&self) -> RunningCluster {
        lock(&self.known).as_ref().map(|known| known.cluster.clone()).unwrap_or_default()
    }

    /// They are listed anew each time, since one may have been applied a moment ago.
    pub async fn with_secrets_of(&self, namespace: &str) -> RunningCluster {
        let Known { mut cluster, may_list_secrets } = lock(&self.known).clone().unwrap_or_default();
        if may_list_secrets && let Some(secrets) = self.links.secrets(namespace).await {
            cluster.learn_secrets(secrets);
        }
        cluster
    }
}
