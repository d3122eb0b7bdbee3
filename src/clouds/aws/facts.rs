//! What one AWS account has in one region. The field names are the facts file's format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Table};
use crate::finding::Lookup;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub account: Fact<String>,
    /// Each region of the partition, and whether the account has it enabled. Asked only when this one does not answer.
    pub regions: Fact<BTreeMap<String, bool>>,
    pub zones: Fact<Vec<Zone>>,
    /// The whole list is long and slow, so it is fetched only for suggestions and recordings.
    pub all_types: Fact<BTreeMap<String, InstanceType>>,
    pub types: Table<InstanceType>,
    pub images: Table<Image>,
    pub vpcs: Fact<BTreeMap<String, Tags>>,
    pub subnets: Fact<Vec<Subnet>>,
    pub route_tables: Fact<Vec<RouteTable>>,
    pub security_groups: Fact<Vec<SecurityGroup>>,
    /// Ids that match filters which only EC2 can evaluate, by the filters as JSON.
    pub filtered_subnets: Table<Vec<String>>,
    pub filtered_security_groups: Table<Vec<String>>,
    pub network_load_balancers: Fact<Vec<String>>,
    pub classic_load_balancers: Fact<Vec<String>>,
    pub key_pairs: Fact<Vec<String>>,
    pub placement_groups: Fact<Vec<String>>,
    pub capacity_reservations: Fact<Vec<String>>,
    /// The zone of each dedicated host.
    pub hosts: Fact<BTreeMap<String, String>>,
    /// The state of each KMS key.
    pub keys: Table<String>,
    /// The roles in each instance profile.
    pub profiles: Table<Vec<String>>,
    /// The ARN of each role.
    pub roles: Table<String>,
    /// Limits, by quota code.
    pub quotas: Table<i64>,
    /// How many on-demand instances of each type are running.
    pub running: Fact<BTreeMap<String, i32>>,
}

impl Facts {
    pub fn instance_type(&self, name: &str) -> Lookup<Option<&InstanceType>> {
        self.all_types.peek().map_or_else(|| self.types.get(name), |all| Ok(all.get(name)))
    }
}

pub type Tags = BTreeMap<String, String>;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Zone {
    pub name: String,
    /// `availability-zone`, `local-zone` or `wavelength-zone`.
    pub kind: String,
    pub available: bool,
    pub opted_in: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub group: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub parent: String,
}

impl Zone {
    pub fn is_edge(&self) -> bool {
        self.kind != "availability-zone"
    }

    pub fn is_usable(&self) -> bool {
        self.available && self.opted_in
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InstanceType {
    pub vcpus: i32,
    pub memory_mib: i64,
    pub architectures: Vec<String>,
    /// The zones that offer it to this account.
    pub zones: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sev_snp: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub state: String,
    pub architecture: String,
    pub root_gib: i32,
    pub boot_mode: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Subnet {
    pub id: String,
    pub vpc: String,
    pub zone: String,
    pub cidr: Option<ipnet::IpNet>,
    pub ipv6: bool,
    pub free_addresses: Option<i32>,
    pub tags: Tags,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RouteTable {
    pub vpc: String,
    pub main: bool,
    pub subnets: Vec<String>,
    /// It has a route to an internet or carrier gateway.
    pub public: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SecurityGroup {
    pub id: String,
    pub name: String,
    pub vpc: String,
    pub tags: Tags,
}
