//! A machine's networks, ports and security groups.

use super::compute::only_match;
use super::floating_ip;
use super::selection::{SUBNET_MISMATCH, Selection, on_network};
use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::{Facts, Network, Subnet, Tagged};
use crate::clouds::openstack::provider_spec::{self as spec, Filter};
use crate::finding::Report;
use crate::openshift::install_config::rules::address;
use crate::openshift::machine_api::rules::machine::INEFFECTIVE;
use crate::provider::MachineRequest;
use crate::yaml::{Field, Text};

/// The id of the network that a port is on. `None` if that could not be told.
type PortNetwork<'f> = Option<&'f str>;

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let mut port_networks = Vec::new();
    for network in spec.networks.iter() {
        port_networks.extend(check_network(machine, network, facts, report));
    }
    for port in spec.ports.iter() {
        port_networks.push(check_port(port, facts, report));
    }
    if spec.networks.is_unknown() || spec.ports.is_unknown() {
        port_networks.push(None);
    }
    check_primary_subnet(&spec.primary_subnet, &port_networks, facts, report);
    floating_ip::check_for_machine(&spec.floating_ip, facts, report);
    for group in spec.security_groups.iter() {
        let selection = Selection::new(&group.filter).with_id(&group.uuid).with_name(&group.name);
        selection.check_not_empty::<Tagged>(group.origin, report);
        if !is_yet_to_be_created(&selection, machine) {
            selection.find::<Tagged>(facts, report);
        }
    }
}

fn check_network<'f>(
    machine: &MachineRequest<Spec>,
    entry: &spec::Network,
    facts: &'f Facts,
    report: &mut Report,
) -> Vec<PortNetwork<'f>> {
    let network_selection = Selection::new(&entry.filter).with_id(&entry.uuid);
    let network = network_selection.find_one::<Network>(facts, report);
    let says_which_network = !network_selection.is_empty()
        || entry.subnets.is_unread()
        || entry.subnets.iter().any(|subnet| !select_subnet(subnet).is_empty());
    if !says_which_network && !machine.is_planned() {
        report.add(&INEFFECTIVE, &entry.uuid, "is missing, and no filter or subnet says which network is meant");
    }
    if entry.subnets.is_empty() {
        return vec![network.map(|network| network.tagged.id.as_str())];
    }
    let mut port_networks = Vec::new();
    for subnet in entry.subnets.iter() {
        let selection = select_subnet(subnet);
        if says_which_network && !machine.is_planned() {
            selection.check_not_empty::<Subnet>(subnet.origin, report);
        }
        if is_yet_to_be_created(&selection, machine) {
            port_networks.push(None);
        } else if network.is_none() && !network_selection.is_empty() {
            // The network that was not found might have told several matches apart.
            selection.find::<Subnet>(facts, report);
            port_networks.push(None);
        } else {
            let found = find_subnet(&selection, network, facts, report);
            port_networks.push(found.map(|subnet| subnet.network.as_str()));
        }
    }
    port_networks
}

pub fn select_subnet(subnet: &spec::Subnet) -> Selection<'_> {
    Selection::new(&subnet.filter).with_id(&subnet.uuid)
}

/// The one subnet that is selected on `network`, or on any if none is given.
pub fn find_subnet<'f>(
    selection: &Selection,
    network: Option<&Network>,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f Subnet> {
    let name = selection.main_term()?;
    let found = on_network(selection.find::<Subnet>(facts, report), network, name, report);
    only_match("subnet", name, &found, |subnet| &subnet.tagged.id, report)
}

fn check_port<'f>(port: &spec::Port, facts: &'f Facts, report: &mut Report) -> PortNetwork<'f> {
    let no_filter = Filter::default();
    let network = Selection::new(&no_filter).with_id(&port.network_id).find_one::<Network>(facts, report);
    for fixed_ip in port.fixed_ips.iter() {
        check_fixed_ip(fixed_ip, network, facts, report);
    }
    for id in port.security_groups.iter() {
        let selection = Selection::new(&no_filter).with_id(id);
        selection.check_not_empty::<Tagged>(id.origin, report);
        selection.find::<Tagged>(facts, report);
    }
    network.map(|network| network.tagged.id.as_str())
}

fn check_fixed_ip(fixed_ip: &Field<spec::FixedIp>, network: Option<&Network>, facts: &Facts, report: &mut Report) {
    let no_filter = Filter::default();
    let selection = Selection::new(&no_filter).with_id(&fixed_ip.subnet_id);
    let ip_address = &fixed_ip.ip_address;
    if ip_address.is_blank() {
        selection.check_not_empty::<Subnet>(fixed_ip.origin, report);
    }
    let subnets = on_network(selection.find::<Subnet>(facts, report), network, &fixed_ip.subnet_id, report);
    if let Some(address) = address(ip_address, report)
        && let Some(subnet) = subnets.first()
        && !subnet.cidr.contains(&address)
    {
        report.add(&SUBNET_MISMATCH, ip_address, format!("{ip_address} is outside its subnet, {}", subnet.cidr));
    }
}

fn check_primary_subnet(id: &Text, port_networks: &[PortNetwork], facts: &Facts, report: &mut Report) {
    let Some(subnet) = Selection::new(&Filter::default()).with_id(id).find_one::<Subnet>(facts, report) else { return };
    let may_be_attached = port_networks.iter().any(|network| network.is_none_or(|network| network == subnet.network));
    if !may_be_attached {
        report.add(&SUBNET_MISMATCH, id, format!("subnet {id} is on none of the machine's networks")).warning();
    }
}

fn is_yet_to_be_created(selection: &Selection, machine: &MachineRequest<Spec>) -> bool {
    selection.terms().any(|term| machine.creates.contains(&term.value))
}
