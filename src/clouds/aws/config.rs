//! AWS's part of install-config. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::completions;
use super::defaults;
use super::provider_spec::{CpuOptions, MetadataService};
use crate::facts::Scope;
use crate::openshift::Release;
use crate::openshift::install_config::{IpFamily, Toggle};
use crate::provider::PlatformBlock;
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct PlatformConfig {
    /// Such as `us-east-1`.
    #[schemars(extend("examples" = completions::regions()))]
    pub region: Text,
    /// An existing VPC to install into, from 4.19. Default: the installer creates one.
    pub vpc: Field<Vpc>,
    /// Ids of existing subnets. Deprecated from 4.19; use `vpc.subnets`.
    pub subnets: List<String>,
    /// Deprecated; use `defaultMachinePlatform.amiID`.
    #[serde(rename = "amiID")]
    pub ami_id: Text,
    /// An existing private Route 53 zone.
    pub hosted_zone: Text,
    /// A role to assume for that zone.
    pub hosted_zone_role: Text,
    /// Tags for everything that is created.
    pub user_tags: StringMap,
    /// Have the cluster's operators apply the tags too.
    pub propagate_user_tags: Flag,
    /// Older name of `propagateUserTags`, up to 4.19.
    pub experimental_propagate_user_tags: Flag,
    /// Addresses to use in place of AWS's usual ones.
    pub service_endpoints: List<ServiceEndpoint>,
    /// Settings for every pool, which a pool's own override.
    pub default_machine_platform: Field<PoolConfig>,
    /// `Classic` or `NLB`, for ingress.
    #[schemars(extend("examples" = ["Classic", "NLB"]))]
    pub lb_type: Text,
    /// Carry on if the bootstrap's Ignition object cannot be deleted.
    pub best_effort_delete_ignition: Flag,
    /// Older name of `bestEffortDeleteIgnition`.
    preserve_bootstrap_ignition: Flag,
    /// Your own pool of public addresses.
    pub public_ipv4_pool: Text,
    /// `Enabled` if you provide DNS yourself.
    #[serde(rename = "userProvisionedDNS")]
    pub user_provisioned_dns: Field<Toggle>,
    /// Whether the cluster has IPv6 too, from 4.22.
    pub ip_family: Field<IpFamily>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Vpc {
    /// Existing subnets, all in one VPC.
    pub subnets: List<Subnet>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Subnet {
    /// Such as `subnet-0123456789abcdef0`.
    pub id: Text,
    /// What it is for. Give roles to all subnets, or to none.
    pub roles: List<SubnetRole>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct SubnetRole {
    /// The role.
    #[serde(rename = "type")]
    pub kind: Field<Use>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Use {
    #[default]
    ClusterNode,
    EdgeNode,
    BootstrapNode,
    IngressControllerLB,
    ControlPlaneExternalLB,
    ControlPlaneInternalLB,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct ServiceEndpoint {
    /// The service, such as `ec2`.
    pub name: Text,
    /// An https URL without a path.
    pub url: Text,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolConfig {
    /// The instance type. Default: the first of the installer's that every zone offers.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::types()))]
    pub instance_type: Text,
    /// Default: those of the subnets, else all of the region that offer the type.
    pub zones: List<String>,
    /// The boot image. Default: the release's.
    #[serde(rename = "amiID")]
    pub ami_id: Text,
    /// The root disk, which is always encrypted.
    pub root_volume: Field<RootVolume>,
    /// Whether IMDSv2 is required.
    pub metadata_service: Field<MetadataService>,
    /// An existing role for the machines.
    pub iam_role: Text,
    /// An existing instance profile, instead of `iamRole`.
    pub iam_profile: Text,
    /// Up to 10 further groups, in the VPC of the existing subnets.
    #[serde(rename = "additionalSecurityGroupIDs")]
    pub additional_security_group_ids: List<String>,
    /// Confidential computing.
    pub cpu_options: Field<CpuOptions>,
    /// Dedicated hosts, for workers.
    pub host_placement: Field<HostPlacement>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct RootVolume {
    /// GiB. Default: 120.
    pub size: Int,
    /// Default: gp3, or gp2 in the edge pool.
    #[serde(rename = "type")]
    #[schemars(extend("examples" = completions::DISK_TYPES))]
    pub kind: Text,
    /// For gp3, io1 and io2.
    pub iops: Int,
    /// MiB/s, for gp3.
    pub throughput: Int,
    /// Default: the account's key for EBS.
    #[serde(rename = "kmsKeyARN")]
    pub kms_key_arn: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HostPlacement {
    /// `AnyAvailable` or `DedicatedHost`.
    pub affinity: Text,
    /// At most one in each zone.
    pub dedicated_host: List<Host>,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct Host {
    /// Such as `h-0123456789abcdef0`.
    pub id: Text,
    /// Ignored.
    zone: Text,
}

impl PlatformConfig {
    /// The endpoints that are safe to use, by service name in lower case without spaces.
    pub fn endpoints(&self) -> Vec<(String, String)> {
        let mut endpoints = Vec::new();
        for endpoint in self.service_endpoints.iter() {
            let Some(url) = endpoint.parse() else { continue };
            if url.scheme() == "https" || is_loopback(&url) {
                let service = endpoint.name.to_lowercase().replace(' ', "");
                endpoints.push((service, url.origin().ascii_serialization()));
            }
        }
        endpoints
    }

    pub fn is_dual_stack(&self) -> bool {
        self.ip_family.is_dual_stack()
    }
}

impl ServiceEndpoint {
    /// `None` unless it has a host, and no path or query. The scheme defaults to https.
    pub fn parse(&self) -> Option<Url> {
        let text =
            if self.url.contains("://") { self.url.value.clone() } else { format!("https://{}", self.url.value) };
        Url::parse(&text).ok().filter(|url| url.has_host() && url.path() == "/" && url.query().is_none())
    }
}

pub fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"))
}

impl Subnet {
    pub fn has(&self, role: Use) -> bool {
        self.roles.iter().any(|listed| listed.kind.is_present() && listed.kind.value == role)
    }
}

impl PoolConfig {
    /// The pool over `defaultMachinePlatform`. An empty value cannot clear an inherited one.
    pub fn merged(mut self, defaults: &Self) -> Self {
        self.instance_type.inherit(&defaults.instance_type);
        self.zones.inherit(&defaults.zones);
        self.ami_id.inherit(&defaults.ami_id);
        let volume = &mut self.root_volume;
        let inherited = &defaults.root_volume;
        volume.size.inherit(&inherited.size);
        volume.kind.inherit(&inherited.kind);
        volume.iops.inherit(&inherited.iops);
        volume.throughput.inherit(&inherited.throughput);
        volume.kms_key_arn.inherit(&inherited.kms_key_arn);
        self.metadata_service.authentication.inherit_if_absent(&defaults.metadata_service.authentication);
        self.iam_role.inherit(&defaults.iam_role);
        self.iam_profile.inherit(&defaults.iam_profile);
        self.additional_security_group_ids.inherit(&defaults.additional_security_group_ids);
        self.cpu_options.inherit_if_absent(&defaults.cpu_options);
        self.host_placement.inherit_if_absent(&defaults.host_placement);
        self
    }

    /// The installer builds without the fields that it does not know.
    pub fn drop_newer_than(&mut self, release: Release) {
        if release < defaults::INSTANCE_PROFILES {
            self.iam_profile = Text::default();
        }
        if release < defaults::THROUGHPUT_AND_CPU_OPTIONS {
            self.root_volume.throughput = Int::default();
            self.cpu_options = Field::default();
        }
        if release < defaults::DEDICATED_HOSTS_AND_DUAL_STACK {
            self.host_placement = Field::default();
        }
    }
}

impl PlatformBlock for PlatformConfig {
    fn has_unknown_scope(&self) -> bool {
        self.region.is_unknown()
    }

    fn scope(&self, _: &str) -> Scope {
        Scope { region: self.region.value.clone(), endpoints: self.endpoints(), ..Scope::default() }
    }
}
