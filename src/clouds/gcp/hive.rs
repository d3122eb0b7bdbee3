//! Hive on GCP: its blocks, and the machines that it makes of a pool. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::completions;
use super::config::{OsDisk, PlatformConfig};
use super::facts::Facts;
use super::names::{self, regional_name};
use super::provider_spec::{Disk, Interface, Maintenance, ServiceAccount, Shielding, Spec, Tag};
use super::{Gcp, defaults};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::hive::Link;
use crate::openshift::hive::rules::{POOL_FAILS, REFUSED};
use crate::openshift::install_config::Toggle;
use crate::provider::hive::{
    HiveCluster, HivePlatform, HivePool, PlannedCluster, borrowed, check_listed_zones, image_override, zones_or,
};
use crate::yaml::{Field, Flag, List, Opaque, StringMap, Text};

/// It has no project, which is that of the credentials.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["region", "credentialsSecretRef"]))]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Platform {
    /// The same as the install-config's.
    #[schemars(extend("examples" = completions::regions()))]
    region: Text,
    /// The Secret with the credentials, in the same namespace.
    credentials_secret_ref: Field<Link>,
    discard_local_ssd_on_hibernate: Flag,
    private_service_connect: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["type"]))]
pub struct Pool {
    /// The machine type.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    machine_type: Text,
    /// Default: every zone that is up, whether or not it offers the type.
    zones: List<String>,
    /// Default: 128 GB of `pd-ssd`, for every series.
    os_disk: Field<OsDisk>,
    /// The host project of a shared VPC has to be repeated here.
    #[serde(rename = "networkProjectID")]
    network_project: Text,
    /// Default: the one that the installer makes for the workers.
    service_account: Text,
    secure_boot: Field<Toggle>,
    /// A type with GPUs needs `Terminate`.
    on_host_maintenance: Field<Maintenance>,
    user_tags: List<Tag>,
    /// Network tags.
    tags: List<String>,
}

impl HivePlatform<Gcp> for Platform {
    const KEYS_FROM_CREDENTIALS: &'static [&'static str] = &["projectID"];

    fn check(&self, _: &Flag, report: &mut Report) {
        report.require(&self.region);
        report.require(&self.credentials_secret_ref.name);
    }

    fn regions<'a>(&'a self, config: &'a PlatformConfig) -> Option<[&'a Text; 2]> {
        Some([&self.region, &config.region])
    }

    fn scope(&self, config: Option<&PlatformConfig>, _: &str) -> Option<Scope> {
        let project = config.map(|config| config.project.clone()).unwrap_or_default();
        Some(names::scope(&project, self.region.if_non_empty().filter(|_| !project.is_unknown())?))
    }

    fn default_install_pool() -> Option<Value> {
        Self::default_machine_pool()
    }

    fn default_machine_pool() -> Option<Value> {
        Some(json!({"type": "n1-standard-4"}))
    }
}

impl HivePool<Gcp> for Pool {
    fn check(&self, _: &StringMap, report: &mut Report) {
        report.require(&self.machine_type);
        report.within(&REFUSED, &self.os_disk.size, 16, 65_536);
        check_listed_zones(&self.zones, report);
    }

    fn zones(&self) -> Option<&List<String>> {
        Some(&self.zones)
    }

    fn has_own_image(&self, annotations: &StringMap) -> bool {
        !image_override(annotations).is_blank()
    }

    fn expand(&self, cluster: &mut HiveCluster<Gcp>, facts: &Facts, _: &mut Report) -> Vec<Spec> {
        let project = cluster.config.map(|config| borrowed(&config.project)).unwrap_or_default();
        let mut email = self.service_account.clone();
        // Without the project its address is not known.
        if email.is_blank() && project.is_non_empty() {
            email.default_to(cluster.name(format_args!("w@{}.iam.gserviceaccount.com", project.value)));
        }
        let template = Spec {
            project,
            region: borrowed(&cluster.platform.region),
            machine_type: self.machine_type.clone(),
            disks: List::of([self.boot_disk(cluster.annotations)]),
            network_interfaces: List::of([self.interface(cluster)]),
            service_accounts: List::of([ServiceAccount { email, scopes: List::of([defaults::SCOPE.to_owned()]) }]),
            tags: self.tags.clone(),
            resource_manager_tags: self.user_tags.clone(),
            on_host_maintenance: self.on_host_maintenance.clone(),
            shielded_instance_config: Field::derived(Shielding {
                secure_boot: self.secure_boot.clone(),
                ..Shielding::default()
            }),
            ..Spec::default()
        };
        let up = facts.locations.peek().into_iter().flat_map(|locations| locations.zones_up());
        let mut zones = zones_or(&self.zones, up);
        // Hive always gives a set a zone. That the region's are not known is listed where they are looked up.
        zones.iter_mut().filter(|zone| zone.is_absent()).for_each(Text::invalidate);
        zones.into_iter().map(|zone| template.in_zone(zone)).collect()
    }

    fn check_against(&self, _: &Spec, install: &PlannedCluster<Gcp>, _: &Facts, report: &mut Report) {
        let accounts = install.plan.sets.iter().flat_map(|set| set.spec.service_accounts.iter());
        let own_account = accounts.map(|account| &account.email).find(|email| email.is_written() && !install.is_done);
        let host_project = install.config.network_project.if_non_empty();
        for (field, clusters) in [(&self.service_account, own_account), (&self.network_project, host_project)] {
            if let Some(clusters) = clusters.filter(|_| field.is_blank()) {
                let text =
                    format!("is not set, so the sets name a default that does not exist; the cluster uses {clusters}");
                report.add(&POOL_FAILS, field, text).related(clusters, "named here").help("repeat it in the pool");
            }
        }
    }
}

impl Pool {
    fn boot_disk(&self, annotations: &StringMap) -> Disk {
        let OsDisk { mut disk_type, mut size, encryption_key } = self.os_disk.value.clone();
        disk_type.default_to("pd-ssd");
        size.default_to(128);
        Disk {
            boot: Field::derived(true),
            size,
            disk_type,
            encryption_key,
            image: image_override(annotations),
            ..Disk::default()
        }
    }

    /// Hive copies the network of the cluster's first MachineSet, but not that network's project.
    fn interface(&self, cluster: &mut HiveCluster<Gcp>) -> Interface {
        let project = self.network_project.clone();
        let names =
            cluster.config.filter(|_| project.is_non_empty()).map(|config| (&config.network, &config.compute_subnet));
        if let Some((network, subnet)) =
            names.filter(|(network, subnet)| network.is_non_empty() && subnet.is_non_empty())
        {
            let as_the_pools = |name: &Text| project.with_default(name.as_str());
            return Interface {
                network: as_the_pools(network),
                subnetwork: as_the_pools(subnet),
                project,
                ..Interface::default()
            };
        }
        let (network, subnetwork) = (cluster.copied("network"), cluster.copied("worker-subnet"));
        cluster.assumed.insert(regional_name(&cluster.platform.region, &subnetwork));
        Interface { network, subnetwork, project, ..Interface::default() }
    }
}
