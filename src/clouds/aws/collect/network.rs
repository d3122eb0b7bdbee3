//! What is asked about VPCs, their addresses and gateways, and load balancers.

use std::collections::BTreeMap;

use aws_sdk_ec2::types::{Filter, NatGateway, NatGatewayState, PublicIpv4Pool, SecurityGroupVpcAssociationState};

use super::{empty_reply, filter, pages, with_names};
use crate::clouds::aws::client::Regional;
use crate::clouds::aws::facts::{BalancerZones, RouteTable, SecurityGroup, Subnet, Tags};
use crate::clouds::aws::replies::{self, distinct};

type Owners = BTreeMap<String, String>;

impl Regional {
    pub(super) async fn vpcs(&self) -> Result<(BTreeMap<String, Tags>, Owners), String> {
        let request = self.ec2().await?.describe_vpcs().max_results(1000);
        let listed = pages!(self, "ec2:DescribeVpcs", request, vpcs)?;
        let owners = listed.iter().filter_map(|vpc| Some((vpc.vpc_id.clone()?, vpc.owner_id.clone()?))).collect();
        Ok((listed.into_iter().filter_map(|vpc| Some((vpc.vpc_id?, replies::tags(vpc.tags)))).collect(), owners))
    }

    pub(super) async fn vpc_attribute(&self, key: String) -> Result<Option<bool>, String> {
        let (vpc, attribute) = key.split_once('/').unwrap_or_default();
        let request = self.ec2().await?.describe_vpc_attribute().vpc_id(vpc).attribute(attribute.into());
        let call = "ec2:DescribeVpcAttribute";
        let reply = self.find(call, None, || request.clone().send()).await?;
        let is_on = reply.and_then(|reply| reply.enable_dns_support.or(reply.enable_dns_hostnames)?.value);
        is_on.map(Some).ok_or_else(|| empty_reply(call))
    }

    pub(super) async fn gateway_owners(&self) -> Result<Owners, String> {
        let request = self.ec2().await?.describe_internet_gateways().max_results(1000);
        let listed = pages!(self, "ec2:DescribeInternetGateways", request, internet_gateways)?;
        Ok(listed.into_iter().filter_map(|gateway| Some((gateway.internet_gateway_id?, gateway.owner_id?))).collect())
    }

    pub(super) async fn nat_gateways(&self) -> Result<Vec<String>, String> {
        use NatGatewayState::{Available, Deleting, Pending};

        let request = self.ec2().await?.describe_nat_gateways().max_results(1000);
        let listed = pages!(self, "ec2:DescribeNatGateways", request, nat_gateways)?;
        let counted = listed.into_iter().filter(|one| matches!(one.state, Some(Pending | Available | Deleting)));
        let with_subnet = |gateway: NatGateway| Some((gateway.nat_gateway_id?, gateway.subnet_id?));
        Ok(counted.filter_map(with_subnet).collect::<BTreeMap<_, _>>().into_values().collect())
    }

    pub(super) async fn elastic_ips(&self) -> Result<i64, String> {
        let ec2 = self.ec2().await?;
        let send = |_| ec2.describe_addresses().send();
        let listed = self.list("ec2:DescribeAddresses", send, |page| (page.addresses, None)).await?;
        Ok(listed.iter().filter(|address| replies::counts_as_elastic_ip(address)).count() as i64)
    }

    pub(super) async fn address_pools(&self) -> Result<BTreeMap<String, i64>, String> {
        let request = self.ec2().await?.describe_public_ipv4_pools();
        let listed = pages!(self, "ec2:DescribePublicIpv4Pools", request, public_ipv4_pools)?;
        let free = |pool: PublicIpv4Pool| Some((pool.pool_id?, pool.total_available_address_count.unwrap_or(0).into()));
        Ok(listed.into_iter().filter_map(free).collect())
    }

    pub(super) async fn subnets(&self, filters: Option<Vec<Filter>>) -> Result<Vec<Subnet>, String> {
        let request = self.ec2().await?.describe_subnets().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSubnets", request, subnets)?;
        Ok(distinct(listed.into_iter().map(replies::subnet), |subnet| &subnet.id))
    }

    pub(super) async fn subnet_ids(&self, filters_json: String) -> Result<Option<Vec<String>>, String> {
        let subnets = self.subnets(parse_filters(&filters_json)).await?;
        Ok(Some(subnets.into_iter().map(|subnet| subnet.id).collect()))
    }

    pub(super) async fn route_tables(&self) -> Result<Vec<RouteTable>, String> {
        let request = self.ec2().await?.describe_route_tables().max_results(100);
        let listed = pages!(self, "ec2:DescribeRouteTables", request, route_tables)?;
        let mut tables: Vec<RouteTable> = listed.iter().map(replies::route_table).collect();
        tables.retain(|table| table.main || !table.subnets.is_empty());
        tables.sort_by(|a, b| (&a.vpc, &a.subnets).cmp(&(&b.vpc, &b.subnets)));
        Ok(tables)
    }

    pub(super) async fn security_groups(&self, filters: Option<Vec<Filter>>) -> Result<Vec<SecurityGroup>, String> {
        let request = self.ec2().await?.describe_security_groups().set_filters(filters).max_results(1000);
        let listed = pages!(self, "ec2:DescribeSecurityGroups", request, security_groups)?;
        Ok(distinct(listed.into_iter().map(replies::security_group), |group| &group.id))
    }

    pub(super) async fn security_group_ids(&self, filters_json: String) -> Result<Option<Vec<String>>, String> {
        let groups = self.security_groups(parse_filters(&filters_json)).await?;
        Ok(Some(groups.into_iter().map(|group| group.id).collect()))
    }

    pub(super) async fn group_associations(&self, id: String) -> Result<Option<Vec<String>>, String> {
        let request =
            self.ec2().await?.describe_security_group_vpc_associations().filters(filter("group-id", vec![id]));
        let mut listed =
            pages!(self, "ec2:DescribeSecurityGroupVpcAssociations", request, security_group_vpc_associations)?;
        listed.retain(|association| association.state == Some(SecurityGroupVpcAssociationState::Associated));
        Ok(Some(replies::names(listed.into_iter().filter_map(|association| association.vpc_id).collect())))
    }

    pub(super) async fn network_load_balancers(&self) -> Result<(Vec<String>, BalancerZones), String> {
        let elb = self.elb_v2().await?;
        let call = "elasticloadbalancing:DescribeLoadBalancers";
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let mut balancers = BalancerZones::new();
        for balancer in self.list(call, send, |page| (page.load_balancers, page.next_marker)).await? {
            let zones = balancer.availability_zones.into_iter().flatten().filter_map(|zone| zone.zone_name);
            balancers.extend(balancer.load_balancer_name.map(|name| (name, replies::names(zones.collect()))));
        }
        Ok(with_names(balancers))
    }

    pub(super) async fn classic_load_balancers(&self) -> Result<(Vec<String>, BalancerZones), String> {
        let elb = self.elb().await?;
        let call = "elasticloadbalancing:DescribeLoadBalancers";
        let send = |marker| elb.describe_load_balancers().set_marker(marker).send();
        let mut balancers = BalancerZones::new();
        for balancer in self.list(call, send, |page| (page.load_balancer_descriptions, page.next_marker)).await? {
            let zones = replies::names(balancer.availability_zones.unwrap_or_default());
            balancers.extend(balancer.load_balancer_name.map(|name| (name, zones)));
        }
        Ok(with_names(balancers))
    }
}

/// Reads a key of `Facts::filtered_subnets` or `Facts::filtered_security_groups`.
fn parse_filters(json: &str) -> Option<Vec<Filter>> {
    let filters: Vec<(String, Vec<String>)> = serde_json::from_str(json).ok()?;
    Some(filters.into_iter().map(|(name, values)| filter(&name, values)).collect())
}
