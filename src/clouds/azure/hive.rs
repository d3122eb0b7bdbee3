//! Hive on Azure: its blocks, and the machines that it makes of a pool. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Azure;
use super::completions;
use super::config::{EncryptionSet, Networking, OsImage, Outbound, PlatformConfig};
use super::defaults::{self, CloudName};
use super::facts::Facts;
use super::plan::{accelerated_networking, encryption_set, own_image};
use super::provider_spec::{Image, ManagedDisk, OsDisk, Spec};
use crate::facts::Scope;
use crate::finding::Report;
use crate::openshift::hive::Link;
use crate::openshift::hive::rules::{POOL_FAILS, REFUSED};
use crate::provider::hive::{
    HiveCluster, HivePlatform, HivePool, PlannedCluster, borrowed, check_listed_zones, zones_or,
};
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

const OWN_ROUTING: &str = "UserDefinedRouting";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["region", "credentialsSecretRef"]))]
pub struct Platform {
    /// The same as the install-config's.
    #[schemars(extend("examples" = completions::regions()))]
    region: Text,
    /// The Secret with the credentials, in the same namespace.
    credentials_secret_ref: Field<Link>,
    /// Default: `AzurePublicCloud`.
    cloud_name: Text,
    /// Required with `manageDNS`.
    base_domain_resource_group_name: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["type", "osDisk"]))]
pub struct Pool {
    /// The VM size.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    size: Text,
    /// The root disk.
    os_disk: Field<PoolDisk>,
    /// Default: all the size's zones, restricted ones too.
    zones: List<String>,
    /// An existing network has to be repeated here, with its group and subnet.
    virtual_network: Text,
    /// The resource group of an existing virtual network.
    network_resource_group_name: Text,
    /// A subnet of that network.
    compute_subnet: Text,
    /// `UserDefinedRouting` has to be repeated here.
    outbound_type: Text,
    vm_networking_type: Field<Networking>,
    /// A marketplace image to boot.
    os_image: Field<OsImage>,
    #[serde(rename = "osImageID")]
    os_image_id: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["diskSizeGB"]))]
struct PoolDisk {
    /// In GiB.
    #[serde(rename = "diskSizeGB")]
    size: Int,
    /// Default: `Premium_LRS`.
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    disk_type: Text,
    disk_encryption_set: Field<EncryptionSet>,
}

impl Platform {
    /// `None` if it names none, or one that does not exist.
    fn cloud(&self) -> Option<CloudName> {
        serde_json::from_value(self.cloud_name.as_str().into()).ok()
    }
}

impl HivePlatform<Azure> for Platform {
    const COPIED_KEYS: &'static [&'static str] = &["region", "cloudName", "baseDomainResourceGroupName"];

    fn check(&self, manages_dns: &Flag, report: &mut Report) {
        report.require(&self.region);
        report.require(&self.credentials_secret_ref.name);
        report.allow(
            &self.cloud_name,
            self.cloud_name.is_empty() || self.cloud().is_some(),
            "a cloud such as AzurePublicCloud",
        );
        if manages_dns.value {
            report.require_as(&REFUSED, &self.base_domain_resource_group_name, "with `manageDNS`");
        }
    }

    fn regions<'a>(&'a self, config: &'a PlatformConfig) -> Option<[&'a Text; 2]> {
        Some([&self.region, &config.region])
    }

    fn scope(&self, _: Option<&PlatformConfig>, _: &str) -> Option<Scope> {
        let region = self.region.if_non_empty().filter(|_| !self.cloud_name.is_unread())?;
        Some(defaults::scope(self.cloud(), region))
    }

    fn default_install_pool() -> Option<Value> {
        Some(json!({}))
    }

    fn default_machine_pool() -> Option<Value> {
        Some(json!({"type": "Standard_D4s_v3", "osDisk": {"diskSizeGB": 128}}))
    }
}

impl HivePool<Azure> for Pool {
    fn check(&self, _: &StringMap, report: &mut Report) {
        report.require(&self.size);
        if report.require_present(&self.os_disk) && report.require_present(&self.os_disk.size) {
            report.within(&REFUSED, &self.os_disk.size, 1, i64::MAX);
        }
        let disk_type = &self.os_disk.disk_type;
        let is_known = ["Standard_LRS", "Premium_LRS", "StandardSSD_LRS"].contains(&disk_type.as_str());
        report.allow(disk_type, is_known, "Premium_LRS, StandardSSD_LRS or Standard_LRS");
        check_listed_zones(&self.zones, report);
        if let Some(image) = self.os_image.if_present() {
            for part in [&image.publisher, &image.offer, &image.sku, &image.version] {
                report.require(part);
            }
        }
    }

    fn zones(&self) -> Option<&List<String>> {
        Some(&self.zones)
    }

    fn has_own_image(&self, _: &StringMap) -> bool {
        !self.os_image_id.is_blank() || !self.os_image.is_absent()
    }

    fn expand(&self, cluster: &mut HiveCluster<Azure>, facts: &Facts, report: &mut Report) -> Vec<Spec> {
        let size = facts.size(&self.size);
        let location = borrowed(&cluster.platform.region);
        let recorded_group = cluster.metadata.and_then(|metadata| metadata.get("resourceGroupName"));
        let group = match recorded_group.filter(|group| !group.is_unknown()) {
            Some(group) => Text::derived(cluster.made_by_installer(group.text().to_owned())),
            None => {
                let own = cluster.config.and_then(|config| config.resource_group_name.if_non_empty().cloned());
                own.unwrap_or_else(|| Text::derived(cluster.name("rg")))
            }
        };
        let mut own_or = |own: &Text, suffix: &str| {
            if own.is_blank() { own.with_default(cluster.name(suffix)) } else { own.clone() }
        };
        let (vnet, subnet) = (own_or(&self.virtual_network, "vnet"), own_or(&self.compute_subnet, "worker-subnet"));
        let mut network_resource_group = self.network_resource_group_name.clone();
        network_resource_group.default_to(group.as_str());
        let has_balancer = self.outbound_type.as_str() != OWN_ROUTING && !self.outbound_type.is_unread();
        let balancer = has_balancer
            .then(|| self.outbound_type.with_default(cluster.made_by_installer(cluster.infra_id.to_owned())));
        let template = Spec {
            vm_size: self.size.clone(),
            image: self.image(&location, facts),
            os_disk: Field::derived(self.disk(facts, report)),
            accelerated_networking: accelerated_networking(&self.vm_networking_type, size).or_absent(),
            public_load_balancer: balancer.unwrap_or_default(),
            resource_group: group,
            network_resource_group,
            vnet,
            subnet,
            location,
            ..Spec::default()
        };
        let mut zones = zones_or(&self.zones, size.into_iter().flat_map(|size| &size.zones).map(String::as_str));
        zones.sort_by(|a, b| a.value.cmp(&b.value));
        zones.into_iter().map(|zone| Spec { zone, ..template.clone() }).collect()
    }

    fn check_against(&self, _: &Spec, install: &PlannedCluster<Azure>, _: &Facts, report: &mut Report) {
        if install.is_done {
            return;
        }
        let config = install.config;
        let clusters = &config.virtual_network;
        let fields = [&self.virtual_network, &self.network_resource_group_name, &self.compute_subnet];
        if clusters.is_non_empty()
            && let Some(left_out) = fields.into_iter().find(|field| field.is_blank())
        {
            report
                .add(
                    &POOL_FAILS,
                    left_out,
                    format!("is not set, but the cluster uses the existing virtual network {clusters}"),
                )
                .related(clusters, "named here")
                .help("repeat `virtualNetwork`, `networkResourceGroupName` and `computeSubnet` in the pool");
        } else if self.virtual_network.is_non_empty()
            && !clusters.is_unread()
            && !self.virtual_network.eq_ignore_ascii_case(clusters)
        {
            let draft = report.add(
                &POOL_FAILS,
                &self.virtual_network,
                format!("{} is not the cluster's virtual network", self.virtual_network),
            );
            draft.related(clusters, "the cluster's");
        } else if clusters.is_blank() {
            self.check_against_new_network(config, report);
        }
        let outbound = &self.outbound_type;
        if config.outbound_type.value == Outbound::UserDefinedRouting
            && outbound.as_str() != OWN_ROUTING
            && !outbound.is_unread()
        {
            report
                .add(
                    &POOL_FAILS,
                    outbound,
                    format!("must be {OWN_ROUTING}, or the sets name a load balancer that does not exist"),
                )
                .related(&config.outbound_type, "as in the install-config");
        }
    }
}

impl Pool {
    /// The installer names its network after an infra ID that nobody knows yet.
    fn check_against_new_network(&self, config: &PlatformConfig, report: &mut Report) {
        let (group, clusters_group) = (&self.network_resource_group_name, &config.resource_group_name);
        let is_own_group = clusters_group.is_unread() || group.eq_ignore_ascii_case(clusters_group);
        for field in [Some(&self.compute_subnet), Some(group).filter(|_| !is_own_group)].into_iter().flatten() {
            if field.is_non_empty() {
                let text = format!("{field} cannot be of the cluster's network, which the installer is yet to create");
                report
                    .add(&POOL_FAILS, field, text)
                    .help("remove it, or name an existing network in the install-config");
            }
        }
    }

    /// Without one, the cluster's webhook fills it in.
    fn image(&self, region: &str, facts: &Facts) -> Field<Image> {
        if !self.os_image_id.is_blank() {
            self.os_image_id.with(Image { resource_id: self.os_image_id.clone(), ..Image::default() })
        } else if self.os_image.is_present() {
            self.os_image.with(own_image(&self.os_image, region, facts))
        } else {
            Field::default()
        }
    }

    fn disk(&self, facts: &Facts, report: &mut Report) -> OsDisk {
        let mut storage_account_type = self.os_disk.disk_type.clone();
        storage_account_type.default_to("Premium_LRS");
        let disk_encryption_set = encryption_set(&self.os_disk.disk_encryption_set, facts, report);
        let managed = ManagedDisk { storage_account_type, disk_encryption_set, ..ManagedDisk::default() };
        OsDisk { size: self.os_disk.size.clone(), managed_disk: Field::derived(managed), ..OsDisk::default() }
    }
}
