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
    pull_secret: Text,
    /// Public keys for the `core` user.
    ssh_key: Text,
    /// Use FIPS-validated cryptography.
    fips: Flag,
    /// The proxy that the cluster uses.
    proxy: Field<Proxy>,
    /// Further certificate authorities, as PEM.
    additional_trust_bundle: Text,
    /// `Proxyonly` or `Always`.
    additional_trust_bundle_policy: Text,
    /// Mirrors of the release images.
    image_digest_sources: List<Opaque>,
    /// Deprecated name of `imageDigestSources`.
    image_content_sources: List<Opaque>,
    /// `None` or `AllNodes`.
    cpu_partitioning_mode: Text,
    /// For a single node without a bootstrap machine.
    bootstrap_in_place: Field<Opaque>,
    /// Turns on features that are not yet supported.
    pub feature_set: Text,
    /// `Name=true` or `Name=false`, with `featureSet: CustomNoUpgrade`.
    pub feature_gates: List<String>,
    /// The operating system stream, such as `rhel-10`.
    pub os_image_stream: Text,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Pool {
    /// `master`, `worker` or `edge`.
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
    disk_setup: List<Opaque>,
    /// Bare metal only.
    fencing: Field<Opaque>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
pub struct Networking {
    /// The ranges that the machines' addresses lie in. Default: 10.0.0.0/16.
    pub machine_network: List<MachineNetwork>,
    /// The ranges for pods. Default: 10.128.0.0/14.
    pub cluster_network: List<ClusterNetwork>,
    /// The ranges for services. Default: 172.30.0.0/16.
    pub service_network: List<String>,
    /// The network plugin. Default: OVNKubernetes.
    network_type: Text,
    /// The MTU of the pod network.
    #[serde(rename = "clusterNetworkMTU")]
    cluster_network_mtu: Int,
    /// Settings of the OVNKubernetes plugin.
    ovn_kubernetes_config: Field<Opaque>,
    /// Deprecated; use `machineNetwork`.
    #[serde(rename = "machineCIDR")]
    pub machine_cidr: Text,
    /// Deprecated; use `serviceNetwork`.
    #[serde(rename = "serviceCIDR")]
    pub service_cidr: Text,
    /// Deprecated; use `clusterNetwork`.
    pub cluster_networks: List<ClusterNetwork>,
    /// Deprecated; use `networkType`.
    r#type: Text,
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
    host_prefix: Int,
    /// Deprecated; use `hostPrefix`.
    host_subnet_length: Int,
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
    pub baseline_capability_set: Text,
    /// Capabilities on top of the baseline.
    pub additional_enabled_capabilities: List<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(dead_code, reason = "keys that do not affect machines are listed so that they count as known")]
struct Proxy {
    /// The proxy's URL for HTTP.
    http_proxy: Text,
    /// The proxy's URL for HTTPS.
    https_proxy: Text,
    /// Domains and ranges to reach directly, separated by commas.
    no_proxy: Text,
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
