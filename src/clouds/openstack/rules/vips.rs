//! The virtual IPs of the API and of ingress.

use std::net::IpAddr;

use ipnet::{IpAdd, IpNet};

use crate::clouds::openstack::config::LoadBalancerKind;
use crate::clouds::openstack::facts::Subnet;
use crate::clouds::openstack::{OpenStack, PlatformConfig, defaults};
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::InstallConfig;
use crate::openshift::install_config::ip_families::Family;
use crate::openshift::install_config::rules::address;
use crate::provider::Install;
use crate::yaml::{Field, List};

rules! {
    VIP = Error "openstack-vip" {
        finds: "A VIP outside the machine network, used twice, on the gateway, or inside the subnet's allocation pool; VIPs in another order of IP families than the ranges; or none for a user-managed load balancer.",
        breaks: "The installer refuses it, since a machine could be given the same address.",
        fix: "Set `apiVIPs` and `ingressVIPs` to free addresses outside the pool.",
    }
}

/// The hosts of the first machine network that the installer takes by default.
const DEFAULT_API_HOST: usize = 5;
const DEFAULT_INGRESS_HOST: usize = 7;

pub fn check(install: &Install<OpenStack>, platform: &PlatformConfig, subnets: &[&Subnet], report: &mut Report) {
    let Install { config, release, .. } = *install;
    let balancer = &platform.load_balancer.kind;
    let is_own = balancer.value == LoadBalancerKind::UserManaged;
    let machine_networks = config.machine_networks();
    let mut read = |list: &List<String>, default_host: usize| {
        if is_own && release >= defaults::OWN_BALANCER_NEEDS_VIPS {
            report.require_as(&VIP, list, "with a UserManaged load balancer, which has no default VIPs");
        }
        let default = machine_networks.first().and_then(|network| nth_address(network, default_host));
        let vips = read_vips(list, default.filter(|_| !is_own && !balancer.is_unread()), report);
        if release >= defaults::VIPS_IN_RANGES_ORDER {
            check_order(config, &vips, report);
        }
        vips
    };
    let api_vips = read(&platform.api_vips, DEFAULT_API_HOST);
    let ingress_vips = read(&platform.ingress_vips, DEFAULT_INGRESS_HOST);

    let port = &platform.control_plane_port;
    let placement = Placement {
        // Beside a subnet that was not found, the machine network may be what is wrong.
        machine_networks: if report.is_unresolved_at(port) { &[] } else { &machine_networks },
        subnets: if is_own { &[] } else { subnets },
        // The installer minds the pool of a single IPv4 subnet only.
        pooled_subnet: match subnets {
            [only] if port.fixed_ips.len() == 1 && only.cidr.addr().is_ipv4() => Some(only),
            _ => None,
        },
        pool_is_advice: is_own,
    };
    // They are the addresses of the user's load balancer, and may be anywhere.
    if balancer.is_unread() || (is_own && release >= defaults::OWN_BALANCER_ANYWHERE) {
        if is_own && defaults::OWN_BALANCER_OUTSIDE_POOL.contains(release) {
            api_vips.iter().chain(&ingress_vips).for_each(|vip| placement.check_pool(vip, report));
        }
        return;
    }
    for vip in &api_vips {
        placement.check(vip, report);
    }
    for vip in &ingress_vips {
        if let Some(api_vip) = api_vips.iter().find(|api_vip| *api_vip == vip) {
            report.add(&VIP, vip, format!("{} is also the API's VIP", describe(vip))).related(api_vip, "used here");
        } else {
            placement.check(vip, report);
        }
    }
}

fn check_order(config: &InstallConfig, vips: &[Field<IpAddr>], report: &mut Report) {
    let Some(first) = vips.first().filter(|_| config.is_dual_stack()) else { return };
    let family = Family::of(first.value);
    if let Some(ranges) = config.all_ranges().iter().find(|ranges| ranges.primary().is_some_and(|own| own != family)) {
        let list = report.path(ranges.origin);
        let text = format!("the first VIP, {}, is {family}, but `{list}` starts with the other IP family", first.value);
        let draft = report.add(&VIP, first, text);
        draft.about("order").related(ranges.origin, "the ranges").help("start every list with the same family");
    }
}

/// Where a VIP may lie.
struct Placement<'a> {
    /// It must be in one of these, if there are any.
    machine_networks: &'a [Field<IpNet>],
    /// It must not be the gateway of one of these.
    subnets: &'a [&'a Subnet],
    /// It must be outside this one's allocation pools.
    pooled_subnet: Option<&'a Subnet>,
    pool_is_advice: bool,
}

impl Placement<'_> {
    fn check(&self, vip: &Field<IpAddr>, report: &mut Report) {
        let shown = describe(vip);
        let networks = self.machine_networks;
        if !networks.is_empty() && !networks.iter().any(|network| network.contains(&vip.value)) {
            let ranges = suggest::list(networks.iter().map(|network| network.value));
            report.add(&VIP, vip, format!("{shown} is outside machineNetwork ({ranges})"));
        } else if let Some(subnet) = self.subnets.iter().find(|subnet| subnet.gateway == Some(vip.value)) {
            report.add(&VIP, vip, format!("{shown} is the subnet's gateway")).help(suggest_addresses(subnet));
        } else {
            self.check_pool(vip, report);
        }
    }

    fn check_pool(&self, vip: &Field<IpAddr>, report: &mut Report) {
        let shown = describe(vip);
        if let Some(subnet) = self.pooled_subnet
            && let Some((first, last)) = pool_holding(subnet, vip.value)
        {
            report
                .add(&VIP, vip, format!("{shown} lies in the subnet's allocation pool, {first} to {last}"))
                .help(suggest_addresses(subnet))
                .warning_if(self.pool_is_advice);
        }
    }
}

fn read_vips(list: &List<String>, default: Option<IpAddr>, report: &mut Report) -> Vec<Field<IpAddr>> {
    if list.is_blank() {
        return default.map(|address| list.with_default(address)).into_iter().collect();
    }
    let mut vips = Vec::new();
    for text in list.iter() {
        if let Some(address) = address(text, report) {
            vips.push(text.with(address));
        }
    }
    let is_one_per_family = match vips.as_slice() {
        [] | [_] => true,
        [first, second] => first.is_ipv4() != second.is_ipv4(),
        _ => false,
    };
    if !is_one_per_family {
        report.add(&VIP, list, "takes one address, or one for each IP family").unresolved();
        return Vec::new();
    }
    vips
}

fn describe(vip: &Field<IpAddr>) -> String {
    if vip.is_written() { vip.value.to_string() } else { format!("the default, {},", vip.value) }
}

fn suggest_addresses(subnet: &Subnet) -> String {
    match addresses_outside_pools(subnet).as_slice() {
        [first, second, ..] => {
            format!("set `apiVIPs` and `ingressVIPs` outside the pool, such as to {first} and {second}")
        }
        _ => "the pool covers the whole subnet; shrink it with `openstack subnet set --allocation-pool`".to_owned(),
    }
}

/// Some addresses that a VIP could have: at the start of the subnet, or just after a pool.
fn addresses_outside_pools(subnet: &Subnet) -> Vec<IpAddr> {
    let at_start = (2..10).filter_map(|host| nth_address(&subnet.cidr, host));
    let after_pools = subnet.pools.iter().flat_map(|&(_, last)| [add(last, 1), add(last, 2)]);
    let is_free = |address: &IpAddr| {
        subnet.cidr.contains(address)
            && *address != subnet.cidr.broadcast()
            && Some(*address) != subnet.gateway
            && pool_holding(subnet, *address).is_none()
    };
    at_start.chain(after_pools).filter(is_free).take(2).collect()
}

/// The first and last address of that pool.
fn pool_holding(subnet: &Subnet, address: IpAddr) -> Option<(IpAddr, IpAddr)> {
    subnet.pools.iter().copied().find(|&(first, last)| (first..=last).contains(&address))
}

/// `host` counts from 1.
fn nth_address(network: &IpNet, host: usize) -> Option<IpAddr> {
    // An IPv4 range's hosts start after the network address; an IPv6 range's start with it.
    let skipped = if network.addr().is_ipv4() { host - 1 } else { host };
    network.hosts().nth(skipped)
}

fn add(address: IpAddr, count: u8) -> IpAddr {
    match address {
        IpAddr::V4(address) => IpAddr::V4(address.saturating_add(u32::from(count))),
        IpAddr::V6(address) => IpAddr::V6(address.saturating_add(u128::from(count))),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outside(gateway: &str, first: &str, last: &str) -> Vec<String> {
        let subnet = json!({
            "name": "nodes", "id": "1", "network": "n", "cidr": "10.0.0.0/24", "gateway": gateway, "pools": [[first, last]],
        });
        addresses_outside_pools(&serde_json::from_value(subnet).unwrap()).iter().map(IpAddr::to_string).collect()
    }

    #[test]
    fn addresses_before_the_pool_are_suggested_first_and_never_the_gateway() {
        assert_eq!(outside("10.0.0.1", "10.0.0.10", "10.0.0.200"), ["10.0.0.2", "10.0.0.3"]);
        assert_eq!(outside("10.0.0.2", "10.0.0.10", "10.0.0.200"), ["10.0.0.3", "10.0.0.4"]);
    }

    #[test]
    fn addresses_after_the_pool_are_suggested_up_to_the_broadcast_address() {
        assert_eq!(outside("10.0.0.1", "10.0.0.2", "10.0.0.200"), ["10.0.0.201", "10.0.0.202"]);
        assert_eq!(outside("10.0.0.1", "10.0.0.2", "10.0.0.253"), ["10.0.0.254"]);
        assert_eq!(outside("10.0.0.1", "10.0.0.2", "10.0.0.254"), [""; 0]);
    }

    #[test]
    fn the_fifth_host_ends_in_five_in_either_family() {
        let fifth = |network: &str| nth_address(&network.parse().unwrap(), 5).map(|address| address.to_string());
        assert_eq!(fifth("10.0.0.0/16").unwrap(), "10.0.0.5");
        assert_eq!(fifth("fd00::/64").unwrap(), "fd00::5");
        assert_eq!(fifth("10.0.0.0/30"), None);
    }
}
