//! `platform.openstack`: the external network, floating IPs, the control-plane port and the VIPs.

use std::net::IpAddr;

use ipnet::IpNet;

use super::compute::only;
use super::network::{SUBNET_MISMATCH, Selection, on_network};
use super::pool::require_uuid;
use crate::clouds::openstack::config::{ControlPlanePort, FixedIp, IdOrName, LoadBalancerKind};
use crate::clouds::openstack::facts::{Facts, Network, Subnet};
use crate::clouds::openstack::plan::filter;
use crate::clouds::openstack::provider_spec::Filter;
use crate::clouds::openstack::{OpenStack, PlatformConfig};
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::finding::{Report, rules, suggest};
use crate::openshift::Release;
use crate::openshift::install_config::rules::{CONFLICT, address};
use crate::openshift::install_config::{InstallConfig, rules as neutral};
use crate::provider::Install;
use crate::yaml::{Field, List, Text};

rules! {
    NOT_EXTERNAL = Error "openstack-network-not-external" {
        finds: "An `externalNetwork` that is an ordinary network.",
        breaks: "The router and the bootstrap's floating IP cannot be created.",
        fix: "Use one from `openstack network list --external`.",
    }
    FLOATING_IP = Error "openstack-floating-ip" {
        finds: "A floating IP that the project does not hold, that is in use, or that is on another network.",
        breaks: "It cannot be attached, and the API or ingress is unreachable.",
        fix: "Create one with `openstack floating ip create`.",
    }
    VIP = Error "openstack-vip" {
        finds: "A VIP outside the machine network, used twice, on the gateway, or inside the subnet's allocation pool.",
        breaks: "The installer refuses it, since a machine could be given the same address.",
        fix: "Set `apiVIPs` and `ingressVIPs` to free addresses outside the pool.",
    }
}

/// The platform with its deprecated fields turned into the ones that replace them.
pub fn upconvert(written: &PlatformConfig, report: &mut Report) -> PlatformConfig {
    let mut platform = written.clone();
    neutral::upconvert(&mut platform.default_machine_platform.flavor, &written.compute_flavor, report);
    neutral::upconvert(&mut platform.api_floating_ip, &written.lb_floating_ip, report);
    for (list, old) in [(&mut platform.api_vips, &written.api_vip), (&mut platform.ingress_vips, &written.ingress_vip)]
    {
        if old.is_non_empty() && list.is_non_empty() && !list.contains(old) {
            report.add(&CONFLICT, old, format!("{old} is not in `{}`, which replaces it", report.path(&*list)));
        } else if !old.is_blank() {
            list.inherit(&old.with(vec![old.clone()]));
        }
    }
    let (old, port) = (&written.machines_subnet, &mut platform.control_plane_port);
    if !old.is_blank() && port.is_absent() {
        let subnet = old.with(IdOrName { id: old.clone(), ..IdOrName::default() });
        *port = old.with(ControlPlanePort {
            fixed_ips: old.with(vec![old.with(FixedIp { subnet })]),
            ..ControlPlanePort::default()
        });
    } else if old.is_non_empty() && !matches!(port.fixed_ips.as_slice(), [only] if only.subnet.id == *old) {
        report
            .add(&CONFLICT, old, "differs from `controlPlanePort`, which replaces it")
            .related(&*port, "the newer field");
    }
    let ControlPlanePort { network, fixed_ips } = &mut port.value;
    for reference in
        fixed_ips.iter_mut().map(|fixed| &mut fixed.subnet).chain([network]).filter(|it| it.id.is_non_empty())
    {
        require_uuid(&mut reference.id, report);
    }
    platform
}

/// Returns the network of the control-plane port's first subnet.
pub fn check(
    install: &Install<OpenStack>,
    platform: &PlatformConfig,
    facts: &Facts,
    report: &mut Report,
) -> Option<String> {
    let config = install.config;
    let external = check_external_network(&platform.external_network, facts, report);
    check_floating_ips(platform, external, facts, report);
    platform.external_dns.iter().for_each(|server| _ = address(server, report));
    let image = &platform.cluster_os_image;
    if let Some(url) = url::Url::parse(image)
        .ok()
        .filter(|url| !url.cannot_be_a_base() && !["http", "https", "file"].contains(&url.scheme()))
    {
        report.add(
            &NOT_ALLOWED,
            image,
            format!("a {} URL is not allowed; it must be http, https or file", url.scheme()),
        );
    }
    let subnets = check_port(config, platform, facts, report);
    let ipv6_only = matches!(config.machine_networks().as_slice(), [only] if only.addr().is_ipv6());
    if ipv6_only && platform.external_network.is_non_empty() && install.release >= Release(4, 18) {
        report.add(&CONFLICT, &platform.external_network, "cannot be set in an IPv6-only cluster");
    }
    check_vips(config, platform, &subnets, report);
    subnets.first().map(|subnet| subnet.network.clone())
}

fn check_external_network<'f>(name: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Network> {
    let network = Selection::new(None, Some(name), &Filter::default()).find_one::<Network>(facts, report)?;
    if !network.external {
        let external = facts.networks.peek().into_iter().flatten().filter(|it| it.external).map(|it| &it.tagged.name);
        let draft = report.add(&NOT_EXTERNAL, name, format!("network {name} is not an external network"));
        draft.help(format!("the external networks are: {}", suggest::list(external)));
    }
    Some(network)
}

fn check_floating_ips(platform: &PlatformConfig, external: Option<&Network>, facts: &Facts, report: &mut Report) {
    let (api, ingress) = (&platform.api_floating_ip, &platform.ingress_floating_ip);
    if api.is_non_empty() && api == ingress {
        report.add(&FLOATING_IP, ingress, format!("{ingress} is also the API's floating IP")).related(api, "used here");
    }
    for field in [api, ingress] {
        if field.parse::<IpAddr>().is_ok() {
            report.require_as(&REQUIRED, &platform.external_network, "with a floating IP");
        }
        check_floating_ip(field, true, external, facts, report);
    }
}

/// A running Machine's own floating IP is rightly in use.
pub fn check_floating_ip(
    field: &Text,
    must_be_free: bool,
    external: Option<&Network>,
    facts: &Facts,
    report: &mut Report,
) {
    let Some(wanted) = address(field, report) else { return };
    let Some(held) = report.require_fact(facts.floating_ips.get(), "floating IP", field) else { return };
    let found = held.iter().find(|held| held.address == wanted);
    let fault = match found {
        None => "does not exist in this project",
        Some(found) if found.in_use && must_be_free => "is already in use",
        Some(found) if external.is_some_and(|network| network.tagged.id != found.network) => {
            "is not on the external network"
        }
        Some(_) => return,
    };
    let free = suggest::list(held.iter().filter(|it| !it.in_use).map(|it| it.address));
    let draft = report.add(&FLOATING_IP, field, format!("floating IP {field} {fault}"));
    draft.help(format!("unused floating IPs: {free}"));
    if found.is_none() {
        draft.nonexistent();
    }
}

/// Returns the port's subnets that were found.
fn check_port<'f>(
    config: &InstallConfig,
    platform: &PlatformConfig,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<&'f Subnet> {
    let Some(port) = platform.control_plane_port.if_present() else { return Vec::new() };
    if platform.external_dns.is_non_empty() {
        report
            .add(&CONFLICT, &platform.external_dns, "cannot be set on an existing subnet")
            .related(port, "the subnet");
    }
    if report.require(&port.fixed_ips) && port.fixed_ips.len() > 2 {
        report.add(&NOT_ALLOWED, &port.fixed_ips, "takes one subnet, or one for each IP family");
    }
    let machine_networks = config.machine_networks();
    let mut subnets: Vec<&Subnet> = Vec::new();
    let network = Selection::new(None, None, &filter(&port.network)).find_one::<Network>(facts, report);
    for fixed in port.fixed_ips.iter() {
        if fixed.subnet.id.is_blank() && fixed.subnet.name.is_blank() {
            report.missing(&REQUIRED, fixed.subnet.origin, "to have an `id` or a `name`");
        }
        let filter = filter(&fixed.subnet);
        let selection = Selection::new(None, None, &filter);
        let Some(name) = selection.lead() else { continue };
        let found = on_network(selection.find::<Subnet>(facts, report), network, name, report);
        // The network, once it is known, may settle which subnet is meant.
        if found.len() > 1 && network.is_none() && !port.network.is_blank() {
            continue;
        }
        let Some(subnet) = only("subnet", name, &found, |it| &it.tagged.id, report) else { continue };
        if let Some(first) = subnets.first() {
            if first.network != subnet.network && port.network.is_blank() {
                report.add(&SUBNET_MISMATCH, name, format!("subnet {name} is on another network than the first"));
            } else if first.cidr.addr().is_ipv4() == subnet.cidr.addr().is_ipv4() {
                report.add(&SUBNET_MISMATCH, name, format!("subnet {name} is of the same IP family as the first"));
            }
        }
        let is_listed = machine_networks.iter().any(|network| network.value == subnet.cidr);
        if let Some(first) = machine_networks.first().filter(|_| !is_listed) {
            let text = format!("subnet {name} has the range {}, which is not an entry of machineNetwork", subnet.cidr);
            let help = format!("set `networking.machineNetwork` to `- cidr: {}`", subnet.cidr);
            report.add(&SUBNET_MISMATCH, name, text).related(first, "the machine network").help(help);
        }
        subnets.push(subnet);
    }
    subnets
}

fn check_vips(config: &InstallConfig, platform: &PlatformConfig, subnets: &[&Subnet], report: &mut Report) {
    let managed = platform.load_balancer.kind.value != LoadBalancerKind::UserManaged;
    let networks = config.machine_networks();
    // Beside a subnet that was not found, the machine network may be what is wrong.
    let settled = !networks.is_empty() && !report.is_unresolved_at(&platform.control_plane_port);
    let mut taken: Vec<Field<IpAddr>> = Vec::new();
    for (list, host) in [(&platform.api_vips, 5), (&platform.ingress_vips, 7)] {
        let vips =
            vips(list, networks.first().filter(|_| managed).and_then(|network| nth_address(network, host)), report);
        for vip in vips.iter().filter(|_| managed) {
            let shown = if vip.is_written() { vip.to_string() } else { format!("the default, {},", vip.value) };
            // The installer minds the pool of a single IPv4 subnet only.
            let pools = subnets
                .iter()
                .filter(|subnet| platform.control_plane_port.fixed_ips.len() == 1 && subnet.cidr.addr().is_ipv4())
                .flat_map(|subnet| &subnet.pools);
            if let Some(other) = taken.iter().find(|other| *other == vip) {
                report.add(&VIP, vip, format!("{shown} is also the API's VIP")).related(other, "used here");
            } else if settled && !networks.iter().any(|network| network.contains(&vip.value)) {
                report.add(
                    &VIP,
                    vip,
                    format!(
                        "{shown} is outside machineNetwork ({})",
                        suggest::list(networks.iter().map(|it| it.value))
                    ),
                );
            } else if let Some(subnet) = subnets.iter().find(|subnet| subnet.gateway == Some(vip.value)) {
                report.add(&VIP, vip, format!("{shown} is the subnet's gateway")).help(outside_pools(subnet));
            } else if let Some((first, last)) =
                pools.into_iter().find(|(first, last)| (first..=last).contains(&&vip.value))
            {
                report
                    .add(&VIP, vip, format!("{shown} lies in the subnet's allocation pool, {first} to {last}"))
                    .help(outside_pools(subnets[0]));
            }
        }
        taken.extend(vips);
    }
}

fn vips(list: &List<String>, default: Option<IpAddr>, report: &mut Report) -> Vec<Field<IpAddr>> {
    if list.is_blank() {
        return default.map(|address| list.with_default(address)).into_iter().collect();
    }
    let vips: Vec<_> = list.iter().filter_map(|text| Some(text.with(address(text, report)?))).collect();
    if vips.len() > 2 || matches!(vips.as_slice(), [a, b] if a.is_ipv4() == b.is_ipv4()) {
        report.add(&VIP, list, "takes one address, or one for each IP family").unresolved();
        return Vec::new();
    }
    vips
}

fn nth_address(network: &IpNet, index: usize) -> Option<IpAddr> {
    // An IPv4 range's hosts start after the network address; an IPv6 range's start with it.
    network.hosts().nth(index - usize::from(network.addr().is_ipv4()))
}

fn outside_pools(subnet: &Subnet) -> String {
    use ipnet::IpAdd;
    let after = |address: IpAddr| match address {
        IpAddr::V4(address) => IpAddr::V4(address.saturating_add(1)),
        IpAddr::V6(address) => IpAddr::V6(address.saturating_add(1)),
    };
    let starts = subnet.pools.iter().map(|(_, last)| after(*last));
    let candidates = (2..10)
        .filter_map(|index| nth_address(&subnet.cidr, index))
        .chain(starts.flat_map(|start| [start, after(start)]));
    let pooled = |address: &IpAddr| subnet.pools.iter().any(|(first, last)| (first..=last).contains(&address));
    let usable = |address: &IpAddr| {
        subnet.cidr.contains(address) && *address != subnet.cidr.broadcast() && Some(*address) != subnet.gateway
    };
    match candidates.filter(|address| usable(address) && !pooled(address)).take(2).collect::<Vec<_>>().as_slice() {
        [first, second] => format!("set `apiVIPs` and `ingressVIPs` outside the pool, such as to {first} and {second}"),
        _ => "the pool covers the whole subnet; shrink it with `openstack subnet set --allocation-pool`".to_owned(),
    }
}
