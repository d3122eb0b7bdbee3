//! OpenStack's part of install-config. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use super::provider_spec::Filter;
use crate::facts::Scope;
use crate::provider::PlatformBlock;
use crate::yaml::{Field, Int, List, StringMap, Text};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct PlatformConfig {
    /// The entry of clouds.yaml. Default: $OS_CLOUD, else `openstack`.
    pub cloud: Text,
    /// The name of the network that gives floating IPs and a route out.
    pub external_network: Text,
    /// An unused floating IP for the API.
    #[serde(rename = "apiFloatingIP")]
    pub api_floating_ip: Text,
    /// An unused floating IP for ingress.
    #[serde(rename = "ingressFloatingIP")]
    pub ingress_floating_ip: Text,
    /// The API's addresses in the machine network, one for each IP family. Default: host 5.
    #[serde(rename = "apiVIPs")]
    pub api_vips: List<String>,
    /// Ingress's addresses in the machine network, one for each IP family. Default: host 7.
    #[serde(rename = "ingressVIPs")]
    pub ingress_vips: List<String>,
    /// Name servers for the subnet that the installer creates.
    #[serde(rename = "externalDNS")]
    pub external_dns: List<String>,
    /// An existing network to install into. Default: the installer creates one.
    pub control_plane_port: Field<ControlPlanePort>,
    /// The name of a Glance image, or a URL to upload one from. Default: the release's.
    #[serde(rename = "clusterOSImage")]
    pub cluster_os_image: Text,
    /// Properties for the uploaded image.
    #[serde(rename = "clusterOSImageProperties")]
    cluster_os_image_properties: StringMap,
    /// Who balances the API and ingress.
    pub load_balancer: Field<LoadBalancer>,
    /// `Internal`, or `External` with a user-managed load balancer.
    pub dns_records_type: Field<DnsRecords>,
    /// Settings for every pool, which a pool's own override.
    pub default_machine_platform: Field<PoolConfig>,
    /// Deprecated; use `defaultMachinePlatform.type`. It sizes the control plane too.
    pub compute_flavor: Text,
    /// Deprecated; use `apiFloatingIP`.
    #[serde(rename = "lbFloatingIP")]
    pub lb_floating_ip: Text,
    /// Deprecated; use `apiVIPs`.
    #[serde(rename = "apiVIP")]
    pub api_vip: Text,
    /// Deprecated; use `ingressVIPs`.
    #[serde(rename = "ingressVIP")]
    pub ingress_vip: Text,
    /// Deprecated; use `controlPlanePort`.
    pub machines_subnet: Text,
    /// Ignored; the region comes from clouds.yaml.
    region: Text,
    /// Ignored.
    trunk_support: Text,
    /// Ignored.
    octavia_support: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ControlPlanePort {
    /// The network that owns the subnets.
    pub network: Field<IdOrName>,
    /// One subnet, or one for each IP family.
    #[serde(rename = "fixedIPs")]
    pub fixed_ips: List<FixedIp>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct FixedIp {
    /// A subnet whose range equals an entry of `machineNetwork`.
    pub subnet: Field<IdOrName>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct IdOrName {
    /// Its UUID.
    pub id: Text,
    /// Its name.
    pub name: Text,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum DnsRecords {
    #[default]
    Internal,
    External,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct LoadBalancer {
    /// `UserManaged` means that you run the load balancer.
    #[serde(rename = "type")]
    pub kind: Field<LoadBalancerKind>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
pub enum LoadBalancerKind {
    #[default]
    OpenShiftManagedDefault,
    UserManaged,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolConfig {
    /// The flavor's name. There is no default.
    #[serde(rename = "type")]
    pub flavor: Text,
    /// Compute zones. Default: the scheduler chooses.
    pub zones: List<String>,
    /// Boot from a Cinder volume instead of the flavor's disk.
    pub root_volume: Field<RootVolume>,
    /// Further networks to attach, by UUID.
    #[serde(rename = "additionalNetworkIDs")]
    pub additional_network_ids: List<String>,
    /// Further security groups, by UUID.
    #[serde(rename = "additionalSecurityGroupIDs")]
    pub additional_security_group_ids: List<String>,
    /// How the machines share hosts. Default: soft-anti-affinity.
    #[expect(dead_code, reason = "it appears in no manifest")]
    server_group_policy: Field<ServerGroupPolicy>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RootVolume {
    /// GiB; at least 25, and 100 is advised.
    pub size: Int,
    /// Volume types: one, or one for each zone.
    pub types: List<String>,
    /// Volume zones: one, or one for each compute zone.
    pub zones: List<String>,
    /// Deprecated; use `types`.
    #[serde(rename = "type")]
    pub single_type: Text,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum ServerGroupPolicy {
    #[default]
    SoftAntiAffinity,
    SoftAffinity,
    AntiAffinity,
    Affinity,
}

impl Field<IdOrName> {
    pub(super) fn to_filter(&self) -> Field<Filter> {
        self.with(Filter { id: self.id.or_absent(), name: self.name.or_absent(), ..Filter::default() })
    }
}

impl PoolConfig {
    /// The pool over `defaultMachinePlatform`.
    pub fn merged(mut self, defaults: &Self) -> Self {
        self.flavor.inherit(&defaults.flavor);
        self.zones.inherit(&defaults.zones);
        // A pool's own volume never inherits a size, and `[]` clears an inherited list of ids.
        self.root_volume.inherit_if_absent(&defaults.root_volume);
        self.root_volume.types.inherit(&defaults.root_volume.types);
        self.root_volume.zones.inherit(&defaults.root_volume.zones);
        self.additional_network_ids.inherit_if_absent(&defaults.additional_network_ids);
        self.additional_security_group_ids.inherit_if_absent(&defaults.additional_security_group_ids);
        self
    }
}

impl PlatformBlock for PlatformConfig {
    fn has_unknown_scope(&self) -> bool {
        self.cloud.is_unknown()
    }

    fn scope(&self, account_name: &str) -> Scope {
        let name = self.cloud.if_non_empty().map_or(account_name, |name| name.as_str());
        Scope { name: name.to_owned(), ..Scope::default() }
    }
}
