//! What a cloud has to provide for Hive: its blocks of a ClusterDeployment and a MachinePool, and the machines that
//! Hive makes of a pool. The rules about those machines are the cloud's usual ones.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde_json::Value;

use super::{Cloud, Plan};
use crate::decode::Decode;
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::hive::IMAGE_ANNOTATION;
use crate::openshift::install_config::rules::distinct_zones;
use crate::yaml::{Flag, List, Node, StringMap, Text};

/// `spec.platform.<cloud>` of a ClusterDeployment or a ClusterPool.
pub trait HivePlatform<C: Cloud>: Decode {
    /// The keys that Hive copies into the install-config of a ClusterPool without a template.
    const COPIED_KEYS: &'static [&'static str] = &["region"];
    /// Those that it takes from the credentials instead.
    const KEYS_FROM_CREDENTIALS: &'static [&'static str] = &[];

    fn check(&self, manages_dns: &Flag, report: &mut Report);

    /// Its own region and the install-config's, on a cloud where Hive compares them.
    fn regions<'a>(&'a self, config: &'a C::Config) -> Option<[&'a Text; 2]>;

    /// The account that the cluster lives in. `None` if that is not known.
    fn scope(&self, config: Option<&C::Config>, account_name: &str) -> Option<Scope>;

    /// The blocks of the pools in the install-config of a ClusterPool without a template. `None` if that cannot work.
    fn default_install_pool() -> Option<Value>;

    /// The block of the `worker` MachinePool that a ClusterPool gives each cluster. `None` if Hive refuses its own.
    fn default_machine_pool() -> Option<Value>;
}

/// `spec.platform.<cloud>` of a MachinePool.
pub trait HivePool<C: Cloud>: Decode {
    /// Reports what Hive refuses in it.
    fn check(&self, annotations: &StringMap, report: &mut Report);

    /// `None` on a cloud where a pool is one set without a zone.
    fn zones(&self) -> Option<&List<String>>;

    fn has_own_image(&self, annotations: &StringMap) -> bool;

    /// What the pool alone tells of its cluster, if that is enough to ask the cloud.
    fn implied_platform(&self) -> Option<C::HivePlatform> {
        None
    }

    /// The providerSpec of each set, in the order in which Hive spreads the replicas.
    fn expand(&self, cluster: &mut HiveCluster<C>, facts: &C::Facts, report: &mut Report) -> Vec<C::Spec>;

    /// Reports what a new set of this pool names, and the install-config shows that the cluster will not have.
    fn check_against(&self, set: &C::Spec, install: &PlannedCluster<C>, facts: &C::Facts, report: &mut Report);
}

/// The install from which a pool's cluster comes.
pub struct PlannedCluster<'a, C: Cloud> {
    pub config: &'a C::Config,
    pub plan: &'a Plan<C>,
    /// The cloud then knows better than the config what the cluster has.
    pub is_done: bool,
}

/// The cluster that a pool is expanded for.
pub struct HiveCluster<'a, C: Cloud> {
    pub platform: &'a C::HivePlatform,
    pub config: Option<&'a C::Config>,
    /// `clusterMetadata.platform.<cloud>`.
    pub metadata: Option<Node<'a>>,
    /// The pool's.
    pub annotations: &'a StringMap,
    pub infra_id: &'a str,
    /// Whether what the installer has named after the cluster can be looked up.
    pub exists: bool,
    /// Names that are not looked up.
    pub assumed: BTreeSet<String>,
}

impl<C: Cloud> HiveCluster<'_, C> {
    /// The name of something that the installer makes.
    pub fn name(&mut self, suffix: impl Display) -> String {
        self.made_by_installer(format!("{}-{suffix}", self.infra_id))
    }

    pub fn made_by_installer(&mut self, name: String) -> String {
        if !self.exists {
            self.assumed.insert(name.clone());
        }
        name
    }

    /// Stands for something that Hive copies from a machine of the running cluster.
    pub fn copied(&mut self, suffix: &str) -> Text {
        let name = format!("{}-{suffix}", self.infra_id);
        self.assumed.insert(name.clone());
        Text::derived(name)
    }
}

pub fn image_override(annotations: &StringMap) -> Text {
    annotations.get(IMAGE_ANNOTATION).cloned().unwrap_or_default()
}

/// The zones that the pool lists, or else `defaults`. While there is none, there is one without a name.
pub fn zones_or<'z>(listed: &List<String>, defaults: impl IntoIterator<Item = &'z str>) -> Vec<Text> {
    let mut seen = BTreeSet::new();
    let mut zones: Vec<Text> =
        listed.iter().filter(|zone| zone.is_unknown() || seen.insert(zone.as_str())).cloned().collect();
    if listed.is_blank() {
        zones = defaults.into_iter().map(|zone| listed.with_default(zone)).collect();
    }
    if zones.is_empty() { vec![listed.with(String::new()).or_absent()] } else { zones }
}

pub fn check_listed_zones(zones: &List<String>, report: &mut Report) {
    for zone in distinct_zones(zones, crate::finding::Severity::Error, report) {
        report.require(&zone);
    }
}

/// A field of another definition. Only a place that exists means anything in this definition's report.
pub fn borrowed(field: &Text) -> Text {
    if field.is_absent() { Text::default() } else { field.clone() }
}
