//! OpenstackProviderSpec, and OpenStack's failure domains. Doc comments become the schemas' descriptions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::facts::Facts;
use crate::facts::Scope;
use crate::openshift::machine_api::{ObjectMeta, SecretReference};
use crate::provider::compare::Comparison;
use crate::provider::rollout::{domain_key, key_members};
use crate::provider::{ProviderSpec, Shape};
use crate::yaml::{Field, Flag, Int, List, StringMap, Text};

const COMPARISON: Comparison = Comparison {
    presence_matters: &[
        "cloudsSecret",
        "configDrive",
        "rootVolume",
        "userDataSecret",
        "additionalBlockDevices.storage.volume",
        "networks.portSecurity",
        "networks.filter.adminStateUp",
        "networks.filter.shared",
        "networks.subnets.portSecurity",
        "networks.subnets.filter.enableDhcp",
        "ports.adminStateUp",
        "ports.portSecurity",
        "ports.securityGroups",
        "ports.trunk",
    ],
    maps: &["serverMetadata", "networks.profile", "ports.profile", "metadata.labels", "metadata.annotations"],
    boot_image: None,
};

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    /// `machine.openshift.io/v1alpha1`, or an older group.
    pub api_version: Text,
    /// `OpenstackProviderSpec`, with a lower-case s.
    pub kind: Text,
    pub metadata: Field<ObjectMeta>,
    /// The Secret that holds the cluster's clouds.yaml.
    pub clouds_secret: Field<SecretReference>,
    /// The entry in that clouds.yaml.
    pub cloud_name: Text,
    /// A flavor's name; an id is not resolved.
    pub flavor: Text,
    /// An image's name. Unused with `rootVolume`.
    pub image: Text,
    /// The compute zone.
    pub availability_zone: Text,
    /// Boot from a Cinder volume.
    pub root_volume: Field<RootVolume>,
    /// Further disks.
    pub additional_block_devices: List<BlockDevice>,
    /// Networks and subnets to attach.
    pub networks: List<Network>,
    /// Further ports, after those of `networks`.
    pub ports: List<Port>,
    /// The id of the subnet that the Node's address comes from.
    pub primary_subnet: Text,
    /// Security groups for the ports.
    pub security_groups: List<SecurityGroup>,
    /// An existing server group.
    #[serde(rename = "serverGroupID")]
    pub server_group_id: Text,
    /// A server group, created if it is missing.
    pub server_group_name: Text,
    /// A key pair of the cluster's own user.
    pub key_name: Text,
    /// Deprecated.
    #[serde(rename = "floatingIP")]
    pub floating_ip: Text,
    /// Make the ports trunks.
    pub trunk: Flag,
    /// Pass metadata on a disk instead of over the network.
    pub config_drive: Flag,
    /// Tags for the server and its ports.
    pub tags: List<String>,
    /// Metadata for the server.
    pub server_metadata: StringMap,
    /// The Secret that holds the Ignition config.
    pub user_data_secret: Field<SecretReference>,
    /// Ignored.
    pub ssh_user_name: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RootVolume {
    /// The image's name, despite the key.
    #[serde(rename = "sourceUUID")]
    pub source: Text,
    /// GiB.
    pub disk_size: Int,
    /// A Cinder volume type. Default: the cloud's.
    pub volume_type: Text,
    /// The volume zone.
    pub availability_zone: Text,
    /// Ignored.
    pub source_type: Text,
    /// Ignored.
    pub device_type: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct BlockDevice {
    /// Unique on the machine.
    pub name: Text,
    /// GiB.
    #[serde(rename = "sizeGiB")]
    pub size: Int,
    /// Where the disk lives.
    pub storage: Field<Storage>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct Storage {
    /// `Local` or `Volume`.
    #[serde(rename = "type")]
    pub kind: Text,
    /// With type `Volume`.
    pub volume: Field<Volume>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// A Cinder volume type.
    #[serde(rename = "type")]
    pub volume_type: Text,
    /// The volume zone. Default: the name of the compute zone.
    pub availability_zone: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    /// The network's id. It wins over the filter's.
    pub uuid: Text,
    /// Selects the network.
    pub filter: Field<Filter>,
    /// With a network, one port with an address in each; without, one port for each.
    pub subnets: List<Subnet>,
    /// Do not allow the API and ingress VIPs on the port.
    pub no_allowed_address_pairs: Flag,
    pub port_tags: List<String>,
    pub vnic_type: Text,
    pub profile: StringMap,
    pub port_security: Flag,
    /// Ignored.
    pub fixed_ip: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    /// The subnet's id. It wins over the filter's.
    pub uuid: Text,
    /// Selects the subnet.
    pub filter: Field<Filter>,
    pub port_tags: List<String>,
    pub port_security: Flag,
}

/// Selects networks, subnets or security groups. Every member that is set must match.
#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Filter {
    /// Matches the one with this id.
    pub id: Text,
    /// Matches those with this name.
    pub name: Text,
    pub description: Text,
    pub project_id: Text,
    pub tenant_id: Text,
    /// Has all of these, separated by commas.
    pub tags: Text,
    /// Has any of these.
    pub tags_any: Text,
    /// Lacks at least one of these.
    pub not_tags: Text,
    /// Has none of these.
    pub not_tags_any: Text,
    /// Subnets only.
    pub ip_version: Int,
    /// Subnets only.
    #[serde(rename = "gateway_ip")]
    pub gateway_ip: Text,
    /// Subnets only.
    pub cidr: Text,
    /// Subnets only.
    pub ipv6_address_mode: Text,
    /// Subnets only.
    pub ipv6_ra_mode: Text,
    // The provider knows the rest, and ignores them.
    pub limit: Int,
    pub marker: Text,
    pub sort_key: Text,
    pub sort_dir: Text,
    pub status: Text,
    pub admin_state_up: Flag,
    pub shared: Flag,
    pub network_id: Text,
    pub subnetpool_id: Text,
    pub enable_dhcp: Flag,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    /// The network's id.
    #[serde(rename = "networkID")]
    pub network_id: Text,
    /// Subnets to take addresses from.
    #[serde(rename = "fixedIPs")]
    pub fixed_ips: List<FixedIp>,
    /// Ids. They replace the machine's groups on this port.
    pub security_groups: List<String>,
    pub allowed_address_pairs: List<AddressPair>,
    /// Follows the machine's name in the port's.
    pub name_suffix: Text,
    pub description: Text,
    pub mac_address: Text,
    /// Such as `normal`, or `direct` for SR-IOV.
    pub vnic_type: Text,
    pub admin_state_up: Flag,
    /// Whether security groups apply to the port.
    pub port_security: Flag,
    pub trunk: Flag,
    pub tags: List<String>,
    pub profile: StringMap,
    #[serde(rename = "tenantID")]
    pub tenant_id: Text,
    #[serde(rename = "projectID")]
    pub project_id: Text,
    #[serde(rename = "hostID")]
    pub host_id: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FixedIp {
    /// A subnet of the port's network.
    #[serde(rename = "subnetID")]
    pub subnet_id: Text,
    /// An address in that subnet.
    pub ip_address: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AddressPair {
    pub ip_address: Text,
    pub mac_address: Text,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
pub struct SecurityGroup {
    /// The group's id. It wins over the filter's.
    pub uuid: Text,
    /// The group's name. It wins over the filter's.
    pub name: Text,
    /// Selects groups.
    pub filter: Field<Filter>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("minProperties" = 1))]
pub struct FailureDomain {
    /// The compute zone.
    pub availability_zone: Text,
    /// Takes effect only if the template has a `rootVolume`.
    pub root_volume: Field<DomainVolume>,
}

#[derive(Clone, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(extend("x-required" = ["volumeType"]))]
pub struct DomainVolume {
    /// The volume zone. Required when the domain has a compute zone.
    pub availability_zone: Text,
    /// A Cinder volume type.
    pub volume_type: Text,
}

impl Spec {
    /// The further disks that are Cinder volumes.
    pub(super) fn volume_devices(&self) -> impl Iterator<Item = &Field<BlockDevice>> {
        self.additional_block_devices.iter().filter(|device| device.storage.kind.as_str() == "Volume")
    }
}

impl ProviderSpec for Spec {
    const KIND: &'static str = "OpenstackProviderSpec";
    const SIZE_KEY: &'static str = "flavor";
    const DOMAIN_FIELDS: &'static [&'static str] =
        &["availabilityZone", "rootVolume.availabilityZone", "rootVolume.volumeType"];
    const COMPARISON: Comparison = COMPARISON;

    type FailureDomain = FailureDomain;
    type Facts = Facts;

    /// A manifest's `cloudName` is the cluster's own alias, which means nothing outside it.
    fn has_unknown_scope(&self) -> bool {
        false
    }

    fn scope(&self, account_name: &str) -> Scope {
        Scope { name: account_name.to_owned(), ..Scope::default() }
    }

    fn shape(&self) -> Shape {
        let disk = match self.root_volume.if_present() {
            Some(volume) => {
                let mut description = format!("{} GiB {}", volume.disk_size, volume.volume_type.value);
                if let Some(zone) = volume.availability_zone.if_non_empty() {
                    description.push_str(&format!(" in {}", zone.value));
                }
                volume.with(description)
            }
            None => self.flavor.with("from the flavor".into()),
        };
        Shape { size: self.flavor.clone(), zone: self.availability_zone.clone(), disk }
    }

    fn user_data(&self) -> &Text {
        &self.user_data_secret.name
    }

    fn set_size(&mut self, size: Text) {
        self.flavor = size;
    }

    fn in_domain(&self, domain: &FailureDomain) -> Self {
        let mut spec = self.clone();
        spec.availability_zone.overlay(&domain.availability_zone);
        if spec.root_volume.is_present() {
            spec.root_volume.availability_zone.overlay(&domain.root_volume.availability_zone);
            spec.root_volume.volume_type.overlay(&domain.root_volume.volume_type);
            // The API server refuses such a domain, so no volume would come of it.
            if domain.root_volume.is_written() && domain.root_volume.volume_type.is_blank() {
                spec.root_volume.source.invalidate();
            }
        }
        spec
    }

    fn domain_key(&self) -> String {
        let RootVolume { availability_zone, volume_type, .. } = &self.root_volume.value;
        let volume = key_members(&[("AvailabilityZone", availability_zone), ("VolumeType", volume_type)]);
        domain_key("OpenStack", &[("AvailabilityZone", &self.availability_zone), ("RootVolume", &volume)])
    }
}
