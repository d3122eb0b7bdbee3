//! The region, the network, and the other resources that a machine names.

use crate::clouds::azure::Spec;
use crate::clouds::azure::defaults::short_name;
use crate::clouds::azure::facts::{Facts, Network, Resource, Subnet, path};
use crate::clouds::azure::provider_spec::SecurityType;
use crate::finding::{Draft, Reason, Report, Rule, rules, suggest};
use crate::openshift::machine_api::rules::machine::REFUSED;
use crate::provider::MachineRequest;
use crate::yaml::Text;

rules! {
    REGION = Error "azure-region-not-found" {
        class: Reference,
        finds: "A region that the subscription does not have, or that is not the one of the machine's network.",
        breaks: "Nothing can be created there.",
        fix: "Use the region's short name, from `az account list-locations`.",
    }
    NETWORK_NOT_FOUND = Error "azure-network-not-found" {
        class: Reference,
        finds: "A virtual network that does not exist in its resource group.",
        breaks: "The installer refuses it, or the network interface is never created.",
        fix: "Check the name, and the name of its group.",
    }
    SUBNET_NOT_FOUND = Error "azure-subnet-not-found" {
        class: Reference,
        finds: "A subnet that its virtual network does not have.",
        breaks: "The installer refuses it, or the network interface is never created.",
        fix: "Use one of the subnets that the message lists.",
    }
    GROUP = Error "azure-resource-group" {
        finds: "A resource group that does not exist or, for an install, is in another region, is not empty, or belongs to a cluster.",
        breaks: "The installer refuses it, or the VM is never created.",
        fix: "Use an empty group in the region, or let the installer create one.",
    }
    ENCRYPTION_SET = Error "azure-encryption-set" {
        finds: "A disk encryption set that does not exist, is in another region, or is of the wrong type.",
        breaks: "The VM is never created.",
        fix: "Use one from `az disk-encryption-set list` in this region.",
    }
    NOT_FOUND = Error "azure-resource-not-found" {
        class: Existence,
        finds: "A managed identity, load balancer, security group, availability set, capacity reservation group or storage account that does not exist or cannot be used.",
        breaks: "The VM or its network interface is never created.",
        fix: "Create it, or correct the name.",
    }
}

const NO_GROUP: Reason = Reason::Limitation("the providerSpec names no resource group");

/// Returns whether the location can be trusted. If not, what depends on it is left unchecked.
pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) -> bool {
    let spec = machine.spec;
    if !check_region(&spec.location, facts, report) {
        return false;
    }
    let group = match machine.existing(&spec.resource_group) {
        Some(name) => find_group(name, facts, report),
        None => Group::Unknown,
    };
    if !group.is_missing() {
        check_named_resources(machine, facts, report);
    }
    if spec.vnet.is_non_empty() {
        report.require_as(&REFUSED, &spec.subnet, "with `vnet`");
    }
    if let Some(network) = find_machine_network(machine, &group, facts, report) {
        if !check_network_region(machine, network, report) {
            return false;
        }
        if let Some(subnet) = machine.existing(&spec.subnet) {
            find_subnet(network, subnet, report);
        }
    }
    check_encryption_sets(spec, facts, report);
    true
}

/// The machine's existing network: in `networkResourceGroup`, or else in the machine's own `group`.
fn find_machine_network<'f>(
    machine: &MachineRequest<Spec>,
    group: &Group,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f Network> {
    let spec = machine.spec;
    let network_group = if spec.network_resource_group.is_non_empty() {
        &spec.network_resource_group
    } else if group.is_missing() {
        return None;
    } else if spec.resource_group.is_non_empty() && !spec.network_resource_group.is_unread() {
        &spec.resource_group
    } else {
        if spec.vnet.is_non_empty() && !machine.is_planned() {
            report.unverified(format!("virtual network {}", spec.vnet), NO_GROUP, spec.vnet.origin);
        }
        return None;
    };
    find_network(network_group, machine.existing(&spec.vnet)?, facts, report)
}

/// Returns whether the machine's location can still be trusted.
fn check_network_region(machine: &MachineRequest<Spec>, network: &Network, report: &mut Report) -> bool {
    let Spec { location, vnet, .. } = machine.spec;
    if !location.is_non_empty() || network.location == short_name(location) {
        return true;
    }
    // A cluster's region is a decision, and a manifest's is often a leftover from another cluster.
    if machine.is_planned() {
        let text = format!("virtual network {vnet} is in {}, not in {}", network.location, location.value);
        report.add(&REGION, vnet, text).related(location, "the region").help("use a network of the cluster's region");
        return true;
    }
    let text = format!("{location} is not the region of virtual network {vnet}, which is in {}", network.location);
    report.add(&REGION, location, text).related(vnet, "the network");
    false
}

/// Returns whether the region can be trusted.
pub fn check_region(region: &Text, facts: &Facts, report: &mut Report) -> bool {
    // Azure answers with an empty list for a region that it does not know.
    if region.is_non_empty() && facts.sizes.get().is_ok_and(|sizes| sizes.is_empty()) {
        let known = facts.regions.get().ok();
        let help =
            known.map(|known| suggest::choices(region, "the subscription has", known.iter().map(String::as_str)));
        report
            .add(&REGION, region, format!("region {region} does not exist, or has no VM sizes for this subscription"))
            .maybe_help(help);
        return false;
    }
    !region.is_unread()
}

pub enum Group<'f> {
    Found(&'f Resource),
    /// It does not exist, which has been reported.
    Missing,
    /// It was not looked up, or there is no answer.
    Unknown,
}

impl Group<'_> {
    fn is_missing(&self) -> bool {
        matches!(self, Self::Missing)
    }
}

pub fn find_group<'f>(name: &Text, facts: &'f Facts, report: &mut Report) -> Group<'f> {
    match report.require_fact(facts.resources.get(&group_path(name)), "resource group", name) {
        Some(Some(group)) => Group::Found(group),
        Some(None) => {
            report_missing_group(name, report);
            Group::Missing
        }
        None => Group::Unknown,
    }
}

fn report_missing_group(name: &Text, report: &mut Report) {
    report.add(&GROUP, name, format!("resource group {name} does not exist")).unresolved();
}

pub fn group_path(name: &str) -> String {
    path(["resourceGroups", name])
}

pub fn in_group(group: &str, provider: &str, kind: &str, name: &str) -> String {
    path(["resourceGroups", group, "providers", provider, kind, name])
}

/// `None` if the machine does not say which network it is in.
pub fn network_path(spec: &Spec) -> Option<String> {
    let group =
        if spec.network_resource_group.is_blank() { &spec.resource_group } else { &spec.network_resource_group };
    Some(in_group(group.if_non_empty()?, "Microsoft.Network", "virtualNetworks", spec.vnet.if_non_empty()?))
}

pub fn find_network<'f>(group: &Text, name: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Network> {
    let address = in_group(group, "Microsoft.Network", "virtualNetworks", name);
    if let Some(network) = report.require_fact(facts.networks.get(&address), "virtual network", name)? {
        return Some(network);
    }
    // The group is asked about only now: reading a network takes no right to read its group.
    if let Ok(None) = facts.resources.get(&group_path(group)) {
        report_missing_group(group, report);
    } else {
        report
            .add(&NETWORK_NOT_FOUND, name, format!("virtual network {name} does not exist in resource group {group}"))
            .related(group, "the group");
    }
    None
}

pub fn find_subnet<'f>(network: &'f Network, name: &Text, report: &mut Report) -> Option<&'f Subnet> {
    let found = network.subnets.iter().find(|subnet| subnet.name.eq_ignore_ascii_case(name));
    if found.is_none() && name.is_non_empty() {
        report.not_found(&SUBNET_NOT_FOUND, "subnet", name, network.subnets.iter().map(|subnet| subnet.name.as_str()));
    }
    found
}

/// A resource at `address`, of which more is to be checked.
pub fn find<'f>(
    rule: &'static Rule,
    noun: &str,
    name: &Text,
    address: &str,
    facts: &'f Facts,
    report: &mut Report,
) -> Option<&'f Resource> {
    let found = report.require_fact(facts.resources.get(address), noun, name)?;
    if found.is_none() {
        report.add(rule, name, format!("{noun} {name} does not exist")).unresolved();
    }
    found
}

/// A resource at `address` that only has to exist. Returns the finding, if it does not.
pub fn check_exists<'r>(
    noun: &str,
    name: &Text,
    address: &str,
    facts: &Facts,
    report: &'r mut Report,
) -> Option<&'r mut Draft> {
    match report.require_fact(facts.resources.get(address), noun, name)? {
        Some(_) => None,
        None => Some(report.add(&NOT_FOUND, name, format!("{noun} {name} does not exist"))),
    }
}

pub fn id_path(id: &str) -> String {
    path(id.trim_start_matches("azure://").split('/').filter(|part| !part.is_empty()))
}

/// The resources that only have to exist. Each is given by its id, or by its name in the machine's group.
fn check_named_resources(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let mut check = |name: &Text, noun: &str, provider: &str, kind: &str| {
        if machine.existing(name).is_none() {
            return;
        }
        let address = if name.contains("/providers/") {
            id_path(name)
        } else if let Some(group) = spec.resource_group.if_non_empty() {
            in_group(group, provider, kind, name)
        } else {
            return report.unverified(format!("{noun} {name}"), NO_GROUP, name.origin);
        };
        if let Some(missing) = check_exists(noun, name, &address, facts, report)
            && name.origin == spec.public_load_balancer.origin
        {
            missing.help("a private cluster with user-defined routing has none; for such a one, remove the field");
        }
    };
    check(&spec.managed_identity, "managed identity", "Microsoft.ManagedIdentity", "userAssignedIdentities");
    check(&spec.public_load_balancer, "load balancer", "Microsoft.Network", "loadBalancers");
    check(&spec.internal_load_balancer, "load balancer", "Microsoft.Network", "loadBalancers");
    check(&spec.security_group, "security group", "Microsoft.Network", "networkSecurityGroups");
    check(&spec.availability_set, "availability set", "Microsoft.Compute", "availabilitySets");
    let reservations = &spec.capacity_reservation_group_id;
    check(reservations, "capacity reservation group", "Microsoft.Compute", "capacityReservationGroups");
    for name in spec.application_security_groups.iter() {
        check(name, "application security group", "Microsoft.Network", "applicationSecurityGroups");
    }
}

fn check_encryption_sets(spec: &Spec, facts: &Facts, report: &mut Report) {
    let is_confidential = spec.security_type().is_some_and(|kind| kind.value == SecurityType::ConfidentialVM);
    for disk in spec.managed_disks() {
        find_encryption_set(&disk.disk_encryption_set.id, &spec.location, facts, report);
        let id = &disk.security_profile.disk_encryption_set.id;
        let Some(set) = find_encryption_set(id, &spec.location, facts, report) else { continue };
        if is_confidential
            && let Some(kind) = &set.kind
            && !kind.starts_with("ConfidentialVm")
        {
            let text = format!(
                "disk encryption set {id} is of type {kind}; a confidential VM needs \
                 ConfidentialVmEncryptedWithCustomerKey"
            );
            report.add(&ENCRYPTION_SET, id, text);
        }
    }
}

/// Reports a set that does not exist or is in another region, and returns any other.
fn find_encryption_set<'f>(id: &Text, region: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Resource> {
    if !id.is_non_empty() {
        return None;
    }
    let set = find(&ENCRYPTION_SET, "disk encryption set", id, &id_path(id), facts, report)?;
    if region.is_non_empty() && set.location != short_name(region) {
        let text = format!("disk encryption set {id} is in {}, not in {}", set.location, region.value);
        report.add(&ENCRYPTION_SET, id, text);
        return None;
    }
    Some(set)
}
