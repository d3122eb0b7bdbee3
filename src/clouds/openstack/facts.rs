//! What one OpenStack project can see. The field names are the facts file's format.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Table};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub flavors: Fact<Vec<Flavor>>,
    /// By flavor id, on clouds whose flavor list has no extra specs.
    pub bare_metal: Table<bool>,
    pub compute_zones: Fact<Vec<Zone>>,
    pub server_groups: Fact<Vec<ServerGroup>>,
    pub volume_zones: Fact<Vec<Zone>>,
    pub volume_types: Fact<Vec<VolumeType>>,
    pub images: Fact<Vec<Image>>,
    pub networks: Fact<Vec<Network>>,
    pub subnets: Fact<Vec<Subnet>>,
    /// The addresses of the project's ports, by subnet id.
    pub port_addresses: Table<Vec<IpAddr>>,
    pub security_groups: Fact<Vec<Tagged>>,
    pub floating_ips: Fact<Vec<FloatingIp>>,
    /// Whether Neutron has the extension for trunks.
    pub trunks: Fact<bool>,
    pub compute_quota: Fact<Quotas>,
    pub volume_quota: Fact<Quotas>,
    pub network_quota: Fact<Quotas>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Flavor {
    pub name: String,
    pub id: String,
    pub vcpus: i32,
    pub ram_mib: i32,
    pub disk_gib: i32,
    /// `None` when the list did not say.
    pub bare_metal: Option<bool>,
    /// The devices that are passed through to it. `None` when the list did not say.
    pub gpus: Option<i64>,
    /// The quotas that it does not draw on where the cloud has unified limits.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncounted: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Zone {
    pub name: String,
    pub available: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ServerGroup {
    pub name: String,
    pub id: String,
    pub members: Option<i64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct VolumeType {
    pub name: String,
    pub id: String,
    /// The zones that it is limited to, where the cloud tells.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub zones: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub name: String,
    pub id: String,
    pub status: String,
    pub min_disk_gib: i32,
    pub min_ram_mib: i32,
    pub architecture: Option<String>,
}

/// What a filter can ask of any Neutron object.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tagged {
    pub name: String,
    pub id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub project: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Network {
    #[serde(flatten)]
    pub tagged: Tagged,
    pub external: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    #[serde(flatten)]
    pub tagged: Tagged,
    pub network: String,
    pub cidr: ipnet::IpNet,
    pub gateway: Option<IpAddr>,
    /// First and last address of each allocation pool.
    pub pools: Vec<(IpAddr, IpAddr)>,
    pub ipv6_address_mode: Option<String>,
    pub ipv6_ra_mode: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FloatingIp {
    pub address: IpAddr,
    pub network: String,
    pub in_use: bool,
}

pub type Quotas = BTreeMap<String, QuotaFigures>;

#[derive(Clone, Serialize, Deserialize)]
pub struct QuotaFigures {
    pub limit: i64,
    /// In use or reserved.
    pub used: i64,
}
