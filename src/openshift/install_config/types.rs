//! The fields of install-config.yaml. Doc comments become the schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::openshift::machine_api::ObjectMeta;
use crate::openshift::platform::{Platforms, PoolPlatforms};
use crate::yaml::{Field, Flag, Int, List, Opaque, Text};

/// The input of openshift-install.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["apiVersion", "metadata", "baseDomain", "platform"]))]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct InstallConfig {
    /// `v1`.
    #[schemars(extend("examples" = ["v1"]))]
    pub api_version: Text,
    /// Accepted and unused.
    kind: Text,
    /// `name` is the cluster's name.
    pub metadata: Field<ObjectMeta>,
    /// The DNS domain that the cluster's name is put under.
    pub base_domain: Text,
    /// The cloud to install on; exactly one.
    pub platform: Field<Platforms>,
    /// The control-plane pool. The bootstrap machine takes its size and disk from it.
    pub control_plane: Field<Pool>,
    /// The `worker` pool and, on AWS, the `edge` pool.
    pub compute: List<Pool>,
    /// Bare metal only.
    pub arbiter: Field<Opaque>,
    /// The cluster's address ranges and network plugin.
    pub networking: Field<Networking>,
    /// Whether the API and ingress are reachable from the internet.
    pub publish: Field<Publish>,
    /// With `publish: Mixed`, which of the two is internal.
    pub operator_publishing_strategy: Field<PublishingStrategy>,
    /// How operators get cloud credentials.
    pub credentials_mode: Field<CredentialsMode>,
    /// Optional components to install.
    pub capabilities: Field<Capabilities>,
    /// Registry credentials, as JSON text. Never printed.
    pub pull_secret: Text,
    /// Public keys for the `core` user.
    pub ssh_key: Text,
    /// Use FIPS-validated cryptography.
    pub fips: Flag,
    /// The proxy that the cluster uses.
    pub proxy: Field<Proxy>,
    /// Further certificate authorities, as PEM.
    pub additional_trust_bundle: Text,
    /// `Proxyonly` or `Always`.
    #[schemars(extend("examples" = ["Proxyonly", "Always"]))]
    pub additional_trust_bundle_policy: Text,
    /// Mirrors of the release images.
    pub image_digest_sources: List<Mirror>,
    /// Deprecated name of `imageDigestSources`.
    pub image_content_sources: List<Mirror>,
    /// `None` or `AllNodes`.
    cpu_partitioning_mode: Text,
    /// For a single node without a bootstrap machine.
    pub bootstrap_in_place: Field<BootstrapInPlace>,
    /// Turns on features that are not yet supported.
    #[schemars(extend("examples" = ["TechPreviewNoUpgrade", "DevPreviewNoUpgrade", "CustomNoUpgrade"]))]
    pub feature_set: Text,
    /// `Name=true` or `Name=false`, with `featureSet: CustomNoUpgrade`.
    pub feature_gates: List<String>,
    /// `rhel-9` or `rhel-10`, from 4.22.
    pub os_image_stream: Text,
    /// The keys of the cluster's own certificates, from 5.0.
    pub pki: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Pool {
    /// `master`, `worker` or `edge`.
    #[schemars(extend("examples" = ["master", "worker", "edge"]))]
    pub name: Text,
    /// How many machines. Default: 3, or 0 in the edge pool.
    pub replicas: Int,
    /// The machines' CPU architecture. Default: the installer's.
    pub architecture: Field<Architecture>,
    /// Simultaneous multithreading.
    hyperthreading: Field<Toggle>,
    /// Size, zones and disk, under the name of the cluster's cloud.
    pub platform: Field<PoolPlatforms>,
    /// `ClusterAPI` is a preview that shiftvet does not support.
    pub management: Text,
    /// Extra disks to format and mount.
    pub disk_setup: List<DiskSetup>,
    /// Bare metal only.
    pub fencing: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Networking {
    /// The ranges that the machines' addresses lie in. Default: 10.0.0.0/16.
    pub machine_network: List<MachineNetwork>,
    /// The ranges for pods. Default: 10.128.0.0/14.
    pub cluster_network: List<ClusterNetwork>,
    /// The ranges for services. Default: 172.30.0.0/16.
    pub service_network: List<String>,
    /// The network plugin. Default: OVNKubernetes.
    #[schemars(extend("examples" = ["OVNKubernetes"]))]
    pub network_type: Text,
    /// The MTU of the pod network.
    #[serde(rename = "clusterNetworkMTU")]
    pub cluster_network_mtu: Int,
    /// Settings of the OVNKubernetes plugin.
    pub ovn_kubernetes_config: Field<OvnConfig>,
    /// Deprecated; use `machineNetwork`.
    #[serde(rename = "machineCIDR")]
    pub machine_cidr: Text,
    /// Deprecated; use `serviceNetwork`.
    #[serde(rename = "serviceCIDR")]
    pub service_cidr: Text,
    /// Deprecated; use `clusterNetwork`.
    pub cluster_networks: List<ClusterNetwork>,
    /// Deprecated; use `networkType`.
    pub r#type: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
pub struct MachineNetwork {
    /// An address range, such as 10.0.0.0/16.
    pub cidr: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClusterNetwork {
    /// An address range, such as 10.128.0.0/14.
    pub cidr: Text,
    /// The prefix length of each node's share.
    pub host_prefix: Int,
    /// Deprecated; use `hostPrefix`.
    pub host_subnet_length: Int,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct PublishingStrategy {
    /// `External` or `Internal`.
    pub apiserver: Text,
    /// `External` or `Internal`.
    pub ingress: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Capabilities {
    /// `None`, `vCurrent`, or a release such as `v4.18`.
    #[schemars(extend("examples" = ["None", "vCurrent"]))]
    pub baseline_capability_set: Text,
    /// Capabilities on top of the baseline.
    pub additional_enabled_capabilities: List<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Proxy {
    /// The proxy's URL for HTTP.
    pub http_proxy: Text,
    /// The proxy's URL for HTTPS.
    pub https_proxy: Text,
    /// Domains and ranges to reach directly, separated by commas.
    pub no_proxy: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Mirror {
    /// The repository that is mirrored, without a tag.
    pub source: Text,
    /// The repositories that hold its images.
    pub mirrors: List<String>,
    /// `NeverContactSource` or `AllowContactingSource`.
    source_policy: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct BootstrapInPlace {
    /// The disk to install on.
    installation_disk: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
pub struct OvnConfig {
    /// Settings for IPv4.
    pub ipv4: Field<OvnIpv4Config>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OvnIpv4Config {
    /// A range that the plugin uses inside, from 4.18. Default: 100.64.0.0/16.
    pub internal_join_subnet: Text,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiskSetup {
    /// What the disk is for.
    #[serde(rename = "type")]
    pub kind: Field<DiskUse>,
    /// With type `etcd`.
    pub etcd: Field<SetupDisk>,
    /// With type `swap`.
    pub swap: Field<SetupDisk>,
    /// With type `user-defined`.
    pub user_defined: Field<SetupDisk>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DiskUse {
    #[default]
    UserDefined,
    Etcd,
    Swap,
}

#[derive(Clone, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SetupDisk {
    /// The name of one of the pool's data disks.
    #[serde(rename = "platformDiskID")]
    pub platform_disk_id: Text,
    /// Where a `user-defined` disk is mounted.
    mount_path: Text,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum IpFamily {
    #[default]
    IPv4,
    DualStackIPv4Primary,
    DualStackIPv6Primary,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Architecture {
    #[default]
    Amd64,
    Arm64,
    Ppc64le,
    S390x,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum Publish {
    #[default]
    External,
    Internal,
    Mixed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
pub enum CredentialsMode {
    #[default]
    Mint,
    Passthrough,
    Manual,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, serde::Serialize, JsonSchema)]
pub enum Toggle {
    #[default]
    Disabled,
    Enabled,
}
