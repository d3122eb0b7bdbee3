//! `controlPlanePort`: the existing network and subnets to install into.

use ipnet::IpNet;

use super::network::find_subnet;
use super::pool::require_uuid;
use super::selection::{SUBNET_MISMATCH, Selection};
use crate::clouds::openstack::PlatformConfig;
use crate::clouds::openstack::config::ControlPlanePort;
use crate::clouds::openstack::facts::{Facts, Network, Subnet};
use crate::finding::Report;
use crate::finding::schema_rules::{NOT_ALLOWED, REQUIRED};
use crate::openshift::install_config::InstallConfig;
use crate::openshift::install_config::rules::CONFLICT;
use crate::yaml::{Field, Text};

pub fn require_uuids(port: &mut ControlPlanePort, report: &mut Report) {
    let subnets = port.fixed_ips.iter_mut().map(|fixed_ip| &mut fixed_ip.subnet);
    for reference in subnets.chain([&mut port.network]) {
        if reference.id.is_non_empty() {
            require_uuid(&mut reference.id, report);
        }
    }
}

/// Returns the port's subnets that were found.
pub fn check<'f>(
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
    let network = Selection::new(&port.network.to_filter()).find_one::<Network>(facts, report);
    for fixed_ip in port.fixed_ips.iter() {
        let reference = &fixed_ip.subnet;
        if reference.id.is_blank() && reference.name.is_blank() {
            report.missing(&REQUIRED, reference.origin, "to have an `id` or a `name`");
        }
        let filter = reference.to_filter();
        let selection = Selection::new(&filter);
        let Some(name) = selection.main_term() else { continue };
        let Some(subnet) = find_on_port(&selection, port, network, facts, report) else { continue };
        if let Some(first) = subnets.first() {
            check_against_first(name, subnet, first, port, report);
        }
        check_is_machine_network(name, subnet, &machine_networks, report);
        subnets.push(subnet);
    }
    subnets
}

fn find_on_port<'f>(
    selection: &Selection,
    port: &ControlPlanePort,
    network: Option<&Network>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f Subnet> {
    if network.is_some() || port.network.is_blank() {
        return find_subnet(selection, network, facts, report);
    }
    // The network that was not found might have told several matches apart, so they are no finding.
    match selection.find::<Subnet>(facts, report).as_slice() {
        [only] => Some(only),
        _ => None,
    }
}

fn check_against_first(name: &Text, subnet: &Subnet, first: &Subnet, port: &ControlPlanePort, report: &mut Report) {
    if first.network != subnet.network && port.network.is_blank() {
        report.add(&SUBNET_MISMATCH, name, format!("subnet {name} is on another network than the first"));
    } else if first.cidr.addr().is_ipv4() == subnet.cidr.addr().is_ipv4() {
        report.add(&SUBNET_MISMATCH, name, format!("subnet {name} is of the same IP family as the first"));
    }
}

fn check_is_machine_network(name: &Text, subnet: &Subnet, machine_networks: &[Field<IpNet>], report: &mut Report) {
    let Some(first) = machine_networks.first() else { return };
    if !machine_networks.iter().any(|network| network.value == subnet.cidr) {
        let text = format!("subnet {name} has the range {}, which is not an entry of machineNetwork", subnet.cidr);
        let help = format!("set `networking.machineNetwork` to `- cidr: {}`", subnet.cidr);
        report.add(&SUBNET_MISMATCH, name, text).related(first, "the machine network").help(help);
    }
}
