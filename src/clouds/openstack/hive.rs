//! Hive on OpenStack: its blocks, and the machines that it makes of a pool. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::OpenStack;
use super::config::PlatformConfig;
use super::facts::Facts;
use super::provider_spec::{Filter, Network, RootVolume, SecurityGroup, Spec, Subnet};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::hive::Link;
use crate::openshift::hive::rules::{POOL_FAILS, REFUSED};
use crate::provider::hive::{HiveCluster, HivePlatform, HivePool, PlannedCluster};
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["cloud", "credentialsSecretRef"]))]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Platform {
    /// An entry of the clouds.yaml in `credentialsSecretRef`.
    cloud: Text,
    /// The Secret with the credentials, in the same namespace.
    credentials_secret_ref: Field<Link>,
    certificates_secret_ref: Field<Link>,
    trunk_support: Flag,
}

/// It has no zones, networks or image.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["flavor"]))]
pub struct Pool {
    /// The flavor's name.
    flavor: Text,
    /// Default: the flavor's own disk.
    root_volume: Field<PoolVolume>,
    /// Besides the cluster's own.
    #[serde(rename = "additionalSecurityGroupIDs")]
    additional_security_group_ids: List<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(extend("x-required" = ["size", "type"]))]
struct PoolVolume {
    /// GiB.
    size: Int,
    /// The Cinder volume type.
    #[serde(rename = "type")]
    kind: Text,
}

impl HivePlatform<OpenStack> for Platform {
    fn check(&self, manages_dns: &Flag, report: &mut Report) {
        report.require(&self.cloud);
        report.require(&self.credentials_secret_ref.name);
        if manages_dns.value {
            report.add(&REFUSED, manages_dns, "is not available on OpenStack");
        }
    }

    fn regions<'a>(&'a self, _: &'a PlatformConfig) -> Option<[&'a Text; 2]> {
        None
    }

    fn scope(&self, _: Option<&PlatformConfig>, account_name: &str) -> Option<Scope> {
        let name = self.cloud.if_non_empty().map_or(account_name, |name| name.as_str());
        (!self.cloud.is_unread()).then(|| Scope { name: name.to_owned(), ..Scope::default() })
    }

    fn default_install_pool() -> Option<Value> {
        None
    }

    fn default_machine_pool() -> Option<Value> {
        None
    }
}

impl HivePool<OpenStack> for Pool {
    fn check(&self, _: &StringMap, report: &mut Report) {
        report.require(&self.flavor);
        if let Some(volume) = self.root_volume.if_present() {
            report.require_present(&volume.size);
            report.require_present(&volume.kind);
        }
    }

    fn zones(&self) -> Option<&List<String>> {
        None
    }

    fn has_own_image(&self, _: &StringMap) -> bool {
        false
    }

    fn implied_platform(&self) -> Option<Platform> {
        Some(Platform::default())
    }

    fn expand(&self, cluster: &mut HiveCluster<OpenStack>, _: &Facts, _: &mut Report) -> Vec<Spec> {
        let image = cluster.copied("rhcos");
        let volume = RootVolume {
            source: image.clone(),
            disk_size: self.root_volume.size.clone(),
            volume_type: self.root_volume.kind.clone(),
            ..RootVolume::default()
        };
        let tag = cluster.made_by_installer(format!("openshiftClusterID={}", cluster.infra_id));
        let subnet = Subnet {
            filter: Field::derived(Filter { tags: Text::derived(tag), ..Filter::default() }),
            ..Subnet::default()
        };
        let own_group = SecurityGroup { name: Text::derived(cluster.name("worker")), ..SecurityGroup::default() };
        let by_id = |id: &Text| SecurityGroup { uuid: id.clone(), ..SecurityGroup::default() };
        vec![Spec {
            flavor: self.flavor.clone(),
            image: if self.root_volume.is_absent() { image } else { Text::default() },
            root_volume: self.root_volume.with(volume),
            networks: List::of([Network { subnets: List::of([subnet]), ..Network::default() }]),
            security_groups: List::of(
                std::iter::once(own_group).chain(self.additional_security_group_ids.iter().map(by_id)),
            ),
            ..Spec::default()
        }]
    }

    fn check_against(&self, _: &Spec, install: &PlannedCluster<OpenStack>, _: &Facts, report: &mut Report) {
        let config = install.config;
        let port = config.control_plane_port.if_present().map(|port| port.origin);
        let own_network = port.or(config.machines_subnet.if_non_empty().map(|subnet| subnet.origin));
        if let Some(own_network) = own_network.filter(|_| !install.is_done) {
            let text = "a new set looks for a subnet that the installer has made and tagged, and the cluster uses an existing one";
            report
                .add(&POOL_FAILS, report.subject, text)
                .related(own_network, "named here")
                .help("use a MachineSet, in a SyncSet");
        }
    }
}
