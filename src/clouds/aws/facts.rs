//! What one AWS account has in one region. The field names are the facts file's format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::facts::{Fact, Table};
use crate::finding::Lookup;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Facts {
    pub account: Fact<String>,
    /// The ARN of whoever signed in.
    pub caller: Fact<String>,
    /// What the simulator refuses of an installer's actions, by `PRINCIPAL INSTANCE-TYPE`.
    pub refusals: Table<BTreeMap<String, Refuser>>,
    /// Each region of the partition, and whether the account has it enabled. Asked only when this one does not answer.
    pub regions: Fact<BTreeMap<String, bool>>,
    pub zones: Fact<Vec<Zone>>,
    /// The whole list is long and slow, so it is fetched only for suggestions and recordings.
    pub all_types: Fact<BTreeMap<String, InstanceType>>,
    pub types: Table<InstanceType>,
    pub images: Table<Image>,
    /// The state of Allowed AMIs.
    pub allowed_images: Fact<String>,
    pub vpcs: Fact<BTreeMap<String, Tags>>,
    /// The account that owns each VPC, since a shared one is another's.
    pub vpc_owners: Fact<BTreeMap<String, String>>,
    /// By `VPC/ATTRIBUTE`.
    pub vpc_attributes: Table<bool>,
    /// The account that owns each internet gateway.
    pub gateway_owners: Fact<BTreeMap<String, String>>,
    /// The subnet of each NAT gateway that counts against the quota.
    pub nat_gateways: Fact<Vec<String>>,
    /// How many count against the quota.
    pub elastic_ips: Fact<i64>,
    /// The free addresses of each of the account's own pools.
    pub address_pools: Fact<BTreeMap<String, i64>>,
    pub subnets: Fact<Vec<Subnet>>,
    pub route_tables: Fact<Vec<RouteTable>>,
    pub security_groups: Fact<Vec<SecurityGroup>>,
    /// Ids that match filters which only EC2 can evaluate, by the filters as JSON.
    pub filtered_subnets: Table<Vec<String>>,
    pub filtered_security_groups: Table<Vec<String>>,
    /// The further VPCs that each security group is lent to.
    pub group_associations: Table<Vec<String>>,
    pub network_load_balancers: Fact<Vec<String>>,
    pub network_balancer_zones: Fact<BalancerZones>,
    pub classic_load_balancers: Fact<Vec<String>>,
    pub classic_balancer_zones: Fact<BalancerZones>,
    pub key_pairs: Fact<Vec<String>>,
    pub placement_groups: Fact<Vec<String>>,
    /// How many each placement group has; 0 unless its strategy is `partition`.
    pub partitions: Fact<BTreeMap<String, i32>>,
    pub capacity_reservations: Fact<Vec<String>>,
    pub reservation_terms: Fact<BTreeMap<String, Reservation>>,
    /// The zone of each dedicated host.
    pub hosts: Fact<BTreeMap<String, String>>,
    /// The instance type, or the family, that each dedicated host serves.
    pub host_types: Fact<BTreeMap<String, String>>,
    /// The state of each KMS key.
    pub keys: Table<String>,
    pub key_specs: Table<String>,
    /// The KMS key of a volume that names none.
    pub default_key: Fact<String>,
    /// The ids of the public hosted zones of each domain.
    pub public_zones: Table<Vec<String>>,
    pub hosted_zones: Table<HostedZone>,
    /// The names of the records below a domain, by `ZONE/DOMAIN`.
    pub records: Table<Vec<String>>,
    /// The roles in each instance profile.
    pub profiles: Table<Vec<String>>,
    /// The ARN of each role.
    pub roles: Table<String>,
    /// Limits, by quota code.
    pub quotas: Table<i64>,
    /// How many on-demand instances of each type are running.
    pub running: Fact<BTreeMap<String, i32>>,
    /// The same of spot instances.
    pub running_spot: Fact<BTreeMap<String, i32>>,
}

impl Facts {
    pub fn instance_type(&self, name: &str) -> Lookup<Option<&InstanceType>> {
        match self.all_types.peek() {
            Some(all) => Ok(all.get(name)),
            None => self.types.get(name),
        }
    }

    /// The zones that offer a type, which are none if there is no such type. `None` while that is not known.
    pub fn offered_zones(&self, type_name: &str) -> Option<&[String]> {
        // An unreadable type has no name to ask about.
        if type_name.is_empty() {
            return None;
        }
        match self.instance_type(type_name).ok()? {
            Some(found) => found.why_no_zones.is_none().then_some(&found.zones),
            None => Some(&[]),
        }
    }

    /// The zone if it is at hand, without asking for it.
    pub fn peek_zone(&self, name: &str) -> Option<&Zone> {
        self.zones.peek()?.iter().find(|zone| zone.name == name)
    }

    /// The zone of a dedicated host if it is at hand, without asking for it.
    pub fn peek_host_zone(&self, host_id: &str) -> Option<&str> {
        self.hosts.peek()?.get(host_id).map(String::as_str)
    }
}

pub type Tags = BTreeMap<String, String>;
pub type BalancerZones = BTreeMap<String, Vec<String>>;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Refuser {
    /// The principal's own policies, or its permissions boundary.
    Principal,
    Organization,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reservation {
    pub state: String,
    pub instance_type: String,
    pub zone: String,
    pub tenancy: String,
    pub places: i32,
    pub free_places: i32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct HostedZone {
    pub domain: String,
    /// None for a public zone.
    pub vpcs: Vec<String>,
}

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
    /// Why `zones` says nothing, if the offerings could not be read.
    pub why_no_zones: Option<String>,
    pub gpus: Option<i32>,
    pub gpu_model: Option<String>,
    pub efa: Option<bool>,
    pub ipv6: Option<bool>,
    /// Of `on-demand`, `spot` and `capacity-block`.
    pub usage_classes: Option<Vec<String>>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub state: String,
    pub architecture: String,
    pub root_gib: i32,
    pub boot_mode: Option<String>,
    /// Whether it meets the criteria of Allowed AMIs, where the account has any.
    pub allowed: Option<bool>,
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
    /// To a machine that does not say whether it wants one.
    pub gives_public_ips: Option<bool>,
    pub tags: Tags,
}

impl Subnet {
    /// AWS keeps five addresses of each for itself.
    pub fn usable_addresses(&self) -> Option<i64> {
        Some((1_i64 << 32_u8.checked_sub(self.cidr?.prefix_len())?) - 5)
    }

    /// A subnet without a route table of its own uses its VPC's main one.
    pub fn is_public(&self, tables: &[RouteTable]) -> bool {
        let own = tables.iter().find(|table| table.subnets.contains(&self.id));
        let main = || tables.iter().find(|table| table.main && table.vpc == self.vpc);
        own.or_else(main).is_some_and(|table| table.public)
    }

    #[cfg(test)]
    pub fn example(id: &str, zone: &str, tags: &[(&str, &str)]) -> Self {
        Self {
            id: id.into(),
            vpc: "vpc-1".into(),
            zone: zone.into(),
            cidr: None,
            ipv6: false,
            free_addresses: None,
            gives_public_ips: None,
            tags: tags.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect(),
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subnets_own_route_table_wins_over_the_main_one() {
        let tables = [
            RouteTable { vpc: "vpc-0".into(), main: true, subnets: Vec::new(), public: false },
            RouteTable { vpc: "vpc-1".into(), main: true, subnets: Vec::new(), public: true },
            RouteTable { vpc: "vpc-1".into(), main: false, subnets: vec!["subnet-a".into()], public: false },
        ];
        assert!(!Subnet::example("subnet-a", "us-east-1a", &[]).is_public(&tables));
        assert!(Subnet::example("subnet-b", "us-east-1a", &[]).is_public(&tables));
    }
}
