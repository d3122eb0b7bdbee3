//! The VPC that the installer creates, and the subnets that it cuts from the first machine network.

use std::collections::BTreeSet;

use crate::clouds::aws::defaults;
use crate::clouds::aws::placement::Placer;
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::Publish;
use crate::openshift::{Release, Role};
use crate::yaml::List;

rules! {
    RANGE = Error "aws-vpc-range" {
        finds: "A machine network that is too small to cut into subnets for all zones, or too wide for a VPC.",
        breaks: "AWS refuses a subnet under /28, and a VPC over /16.",
        fix: "Use the size that the message gives, or list fewer zones in every pool.",
    }
    ADDRESS_POOL = Error "aws-address-pool" {
        finds: "A `publicIpv4Pool` that does not exist, or has fewer free addresses than one, and three for each zone of the region.",
        breaks: "The installer refuses it.",
        fix: "Use a pool from `aws ec2 describe-public-ipv4-pools`, or free some of its addresses.",
    }
}

const WIDEST_VPC: u32 = 16;
const NARROWEST_SUBNET: u32 = 28;

/// The zones that the pools ask subnets for.
#[derive(Default)]
pub struct NewVpc {
    listed_zones: BTreeSet<String>,
    /// A pool lists none.
    takes_whole_region: bool,
    has_edge_zones: bool,
}

impl NewVpc {
    pub fn add_pool(&mut self, role: Role, zones: &List<String>) {
        if role == Role::Edge {
            self.has_edge_zones |= zones.is_non_empty();
        } else {
            self.takes_whole_region |= zones.is_blank();
            self.listed_zones.extend(zones.iter().filter(|zone| zone.is_non_empty()).map(|zone| zone.value.clone()));
        }
    }

    /// Those that get subnets and a NAT gateway, as far as they are known.
    pub fn zones<'z>(&'z self, placer: &Placer<'z>) -> BTreeSet<&'z str> {
        let mut zones: BTreeSet<&str> = self.listed_zones.iter().map(String::as_str).collect();
        if self.takes_whole_region {
            zones.extend(placer.zones_for_new_subnets(placer.facts.zones.peek().map_or(&[], Vec::as_slice)));
        }
        zones
    }

    /// With zones that are not known, it goes by the least that there can be.
    pub fn check_range(&self, placer: &Placer, report: &mut Report) {
        let install = placer.install;
        let networks = install.config.machine_networks();
        let Some(range) = networks.iter().find(|network| network.addr().is_ipv4()) else { return };
        let prefix = u32::from(range.prefix_len());
        if prefix < WIDEST_VPC {
            let text = format!("{} is too wide for the VPC that the installer creates from it", range.value);
            report.add(&RANGE, range, text).help(format!("use a /{WIDEST_VPC} or less"));
            return;
        }
        let zone_count = self.zones(placer).len().max(1);
        let publish = &install.config.publish;
        let is_external = publish.value == Publish::External && !publish.is_unread();
        let bits = self.subnet_bits(install.release, zone_count, is_external);
        if prefix + bits > NARROWEST_SUBNET {
            let text = format!(
                "{} is cut into subnets as small as /{} for {}, and AWS refuses one under /{NARROWEST_SUBNET}",
                range.value,
                prefix + bits,
                suggest::count(zone_count, "zone")
            );
            let widened = NARROWEST_SUBNET.saturating_sub(bits);
            report
                .add(&RANGE, range, text)
                .help(format!("use a /{widened} or more, or list fewer zones in every pool"));
        }
    }

    /// How much longer the prefix of the smallest subnet is than the VPC's.
    fn subnet_bits(&self, release: Release, zone_count: usize, is_external: bool) -> u32 {
        if release < defaults::VPC_BY_CLUSTER_API {
            // One half is private, and one public.
            return 1 + bits_for(zone_count);
        }
        // A block for each private subnet, a spare one, one for all public subnets, and one for the edge.
        let blocks = zone_count + 1 + usize::from(is_external) + usize::from(self.has_edge_zones);
        bits_for(blocks) + if is_external { bits_for(zone_count) } else { 0 }
    }
}

/// The bootstrap takes one address, and each zone one for NAT, for the API and for ingress.
pub fn check_address_pool(placer: &Placer, report: &mut Report) {
    let Placer { install, facts, .. } = placer;
    let Some(id) = install
        .platform
        .public_ipv4_pool
        .if_non_empty()
        .filter(|_| install.config.is_external() && install.release >= defaults::OWN_ADDRESS_POOL)
    else {
        return;
    };
    let Some(pools) = report.optional_fact(facts.address_pools.get(), format_args!("address pool {id}")) else {
        return;
    };
    let Some(&free) = pools.get(id.as_str()) else {
        report.not_found(&ADDRESS_POOL, "address pool", id, pools.keys().map(String::as_str));
        return;
    };
    let Some(zones) = report.optional_fact(facts.zones.get(), format_args!("the size of address pool {id}")) else {
        return;
    };
    let needed = 1 + 3 * placer.zones_for_new_subnets(zones).len() as i64;
    if free < needed {
        let text = format!("address pool {id} has {free} free addresses, and the installer asks for {needed}");
        report.add(&ADDRESS_POOL, id, text).may_be_own();
    }
}

fn bits_for(count: usize) -> u32 {
    count.next_power_of_two().ilog2()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn public_subnets_share_one_block_from_4_16() {
        let (plain, with_edge) = (NewVpc::default(), NewVpc { has_edge_zones: true, ..NewVpc::default() });
        assert_eq!(plain.subnet_bits(Release(4, 15), 3, true), 3);
        assert_eq!([1, 2, 3, 5, 7].map(|zones| plain.subnet_bits(Release(4, 16), zones, true)), [2, 3, 5, 6, 7]);
        assert_eq!(plain.subnet_bits(Release(4, 16), 3, false), 2);
        assert_eq!(with_edge.subnet_bits(Release(4, 16), 3, false), 3);
    }
}
