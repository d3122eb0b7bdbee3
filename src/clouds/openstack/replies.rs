//! Objects as the services list them, and the facts that they become.

use std::collections::BTreeMap;
use std::net::IpAddr;

use serde::Deserialize;
use serde_json::Value;

use super::facts::{self, QuotaFigures, Quotas};

#[derive(Deserialize)]
pub struct Flavor {
    id: String,
    name: String,
    vcpus: Value,
    ram: i32,
    disk: Value,
    extra_specs: Option<Value>,
}

impl From<Flavor> for facts::Flavor {
    fn from(flavor: Flavor) -> Self {
        let specs = flavor.extra_specs.clone().unwrap_or_default();
        let takes_no_vcpus = specs["hw:cpu_policy"] == "dedicated" || specs["resources:VCPU"] == "0";
        let uncounted = [("cores", takes_no_vcpus), ("ram", specs["resources:MEMORY_MB"] == "0")];
        Self {
            uncounted: uncounted.iter().filter(|(_, holds)| *holds).map(|(quota, _)| quota.to_string()).collect(),
            gpus: flavor.extra_specs.as_ref().map(gpus),
            name: flavor.name,
            id: flavor.id,
            vcpus: number(&flavor.vcpus).unwrap_or(0),
            ram_mib: flavor.ram,
            disk_gib: number(&flavor.disk).unwrap_or(0),
            bare_metal: flavor.extra_specs.map(|specs| specs["baremetal"] == "true"),
        }
    }
}

/// An alias reads `NAME:COUNT`, and several have commas between them.
fn gpus(specs: &Value) -> i64 {
    let aliases = specs["pci_passthrough:alias"].as_str().into_iter().flat_map(|aliases| aliases.split(','));
    let counts = aliases.filter_map(|alias| alias.rsplit(':').next()).chain(specs["resources:VGPU"].as_str());
    counts.filter_map(|count| count.trim().parse().ok()).fold(0, i64::saturating_add)
}

/// Some clouds send a flavor's numbers as text.
fn number(value: &Value) -> Option<i32> {
    match value {
        Value::String(text) => text.parse().ok(),
        other => other.as_i64()?.try_into().ok(),
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Zone {
    zone_name: String,
    zone_state: Value,
}

impl From<Zone> for facts::Zone {
    fn from(zone: Zone) -> Self {
        Self { name: zone.zone_name, available: zone.zone_state["available"] == true }
    }
}

#[derive(Deserialize)]
pub struct ServerGroup {
    id: String,
    name: String,
    members: Option<Vec<String>>,
}

impl From<ServerGroup> for facts::ServerGroup {
    fn from(group: ServerGroup) -> Self {
        Self { name: group.name, id: group.id, members: group.members.map(|members| members.len() as i64) }
    }
}

#[derive(Deserialize)]
pub struct Port {
    pub fixed_ips: Vec<FixedIp>,
}

#[derive(Deserialize)]
pub struct FixedIp {
    pub subnet_id: String,
    pub ip_address: IpAddr,
}

#[derive(Deserialize)]
pub struct VolumeType {
    id: String,
    name: String,
    #[serde(default)]
    extra_specs: Value,
}

impl From<VolumeType> for facts::VolumeType {
    fn from(volume_type: VolumeType) -> Self {
        let zone_list = volume_type.extra_specs["RESKEY:availability_zones"].as_str().unwrap_or_default();
        let zones = zone_list.split(',').map(str::trim).filter(|zone| !zone.is_empty());
        Self { name: volume_type.name, id: volume_type.id, zones: zones.map(str::to_owned).collect() }
    }
}

#[derive(Deserialize)]
pub struct Image {
    id: String,
    name: Option<String>,
    status: String,
    min_disk: Option<i32>,
    min_ram: Option<i32>,
    architecture: Option<String>,
}

impl From<Image> for facts::Image {
    fn from(image: Image) -> Self {
        Self {
            name: image.name.unwrap_or_default(),
            id: image.id,
            status: image.status,
            min_disk_gib: image.min_disk.unwrap_or(0),
            min_ram_mib: image.min_ram.unwrap_or(0),
            architecture: image.architecture,
        }
    }
}

/// What every Neutron object has.
#[derive(Deserialize)]
pub struct Tagged {
    id: String,
    name: Option<String>,
    project_id: Option<String>,
    description: Option<String>,
    tags: Option<Vec<String>>,
}

impl From<Tagged> for facts::Tagged {
    fn from(object: Tagged) -> Self {
        let mut tags = object.tags.unwrap_or_default();
        tags.sort();
        Self {
            name: object.name.unwrap_or_default(),
            id: object.id,
            project: object.project_id.unwrap_or_default(),
            description: object.description.unwrap_or_default(),
            tags,
        }
    }
}

#[derive(Deserialize)]
pub struct Network {
    #[serde(flatten)]
    tagged: Tagged,
    #[serde(rename = "router:external", default)]
    external: bool,
}

impl From<Network> for facts::Network {
    fn from(network: Network) -> Self {
        Self { tagged: network.tagged.into(), external: network.external }
    }
}

#[derive(Deserialize)]
pub struct Subnet {
    #[serde(flatten)]
    tagged: Tagged,
    network_id: String,
    cidr: ipnet::IpNet,
    gateway_ip: Option<String>,
    #[serde(default)]
    allocation_pools: Vec<AllocationPool>,
    ipv6_address_mode: Option<String>,
    ipv6_ra_mode: Option<String>,
}

#[derive(Deserialize)]
struct AllocationPool {
    start: IpAddr,
    end: IpAddr,
}

impl From<Subnet> for facts::Subnet {
    fn from(subnet: Subnet) -> Self {
        Self {
            tagged: subnet.tagged.into(),
            network: subnet.network_id,
            cidr: subnet.cidr,
            gateway: subnet.gateway_ip.and_then(|address| address.parse().ok()),
            pools: subnet.allocation_pools.iter().map(|pool| (pool.start, pool.end)).collect(),
            ipv6_address_mode: subnet.ipv6_address_mode,
            ipv6_ra_mode: subnet.ipv6_ra_mode,
        }
    }
}

#[derive(Deserialize)]
pub struct Extension {
    pub alias: String,
}

#[derive(Deserialize)]
pub struct FloatingIp {
    floating_ip_address: IpAddr,
    floating_network_id: String,
    port_id: Option<String>,
}

impl From<FloatingIp> for facts::FloatingIp {
    fn from(listed: FloatingIp) -> Self {
        Self {
            address: listed.floating_ip_address,
            network: listed.floating_network_id,
            in_use: listed.port_id.is_some(),
        }
    }
}

/// Leaves out what is no quota, such as the project's `id`.
pub fn quotas(rows: BTreeMap<String, Value>) -> Quotas {
    let mut quotas = Quotas::new();
    for (name, row) in rows {
        let Some(limit) = row["limit"].as_i64() else { continue };
        // Neutron says `used` where Nova and Cinder say `in_use`.
        let amounts = ["in_use", "used", "reserved"].iter().filter_map(|key| row[key].as_i64());
        quotas.insert(name, QuotaFigures { limit, used: amounts.fold(0, i64::saturating_add) });
    }
    quotas
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn what_is_reserved_counts_as_used() {
        let rows = json!({
            "id": "p1",
            "cores": {"limit": 20, "in_use": 4, "reserved": 2},
            "port": {"limit": -1, "used": 7, "reserved": 0},
        });
        let quotas = quotas(serde_json::from_value(rows).unwrap());
        assert_eq!(json!(quotas), json!({"cores": {"limit": 20, "used": 6}, "port": {"limit": -1, "used": 7}}));
    }
}
