//! The region, the network, and the other resources that a machine names.

use crate::clouds::azure::Spec;
use crate::clouds::azure::defaults::short_name;
use crate::clouds::azure::facts::{Facts, Network, Resource, Subnet, path};
use crate::clouds::azure::provider_spec::SecurityType;
use crate::finding::{Reason, Report, Rule, rules, suggest};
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

/// Returns whether the location can be trusted. If not, what depends on it is left unjudged.
pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) -> bool {
    let spec = machine.spec;
    if !check_region(&spec.location, facts, report) {
        return false;
    }
    let group = &spec.resource_group;
    let group_missing =
        machine.existing(group).is_some_and(|group| matches!(find_group(group, facts, report), Some(None)));
    if !group_missing {
        check_named(machine, facts, report);
    }
    if spec.vnet.is_non_empty() {
        report.require_as(&REFUSED, &spec.subnet, "with `vnet`");
    }
    let network_group = spec
        .network_resource_group
        .if_non_empty()
        .or(group.if_non_empty().filter(|_| !group_missing && !spec.network_resource_group.is_unread()));
    let network = machine
        .existing(&spec.vnet)
        .zip(network_group)
        .and_then(|(name, group)| find_network(group, name, facts, report));
    if let Some(network) = network {
        let elsewhere = spec.location.is_non_empty() && network.location != short_name(&spec.location);
        // A cluster's region is a decision, and a manifest's is often a leftover from another cluster.
        if elsewhere && machine.is_planned() {
            let text =
                format!("virtual network {} is in {}, not in {}", spec.vnet, network.location, spec.location.value);
            report
                .add(&REGION, &spec.vnet, text)
                .related(&spec.location, "the region")
                .help("use a network of the cluster's region");
        } else if elsewhere {
            let text = format!(
                "{} is not the region of virtual network {}, which is in {}",
                spec.location, spec.vnet, network.location
            );
            report.add(&REGION, &spec.location, text).related(&spec.vnet, "the network");
            return false;
        }
        machine.existing(&spec.subnet).and_then(|name| find_subnet(network, name, report));
    } else if spec.vnet.is_non_empty() && network_group.is_none() && !group_missing && !machine.is_planned() {
        report.unverified(
            format!("virtual network {}", spec.vnet),
            Reason::Limitation("the providerSpec names no resource group"),
            spec.vnet.origin,
        );
    }
    check_encryption_sets(spec, facts, report);
    true
}

pub fn check_region(region: &Text, facts: &Facts, report: &mut Report) -> bool {
    // Azure answers with an empty list for a region that it does not know.
    if region.is_non_empty() && facts.sizes.get().is_ok_and(|sizes| sizes.is_empty()) {
        let known = facts.regions.get().into_iter().flatten().map(String::as_str);
        let help = facts.regions.peek().map(|_| suggest::choices(region, "the subscription has", known));
        report
            .add(&REGION, region, format!("region {region} does not exist, or has no VM sizes for this subscription"))
            .maybe_help(help);
        return false;
    }
    !region.is_unread()
}

/// `Some(None)` when the group does not exist, which has then been reported.
pub fn find_group<'f>(name: &Text, facts: &'f Facts, report: &mut Report) -> Option<Option<&'f Resource>> {
    let found = report.require_fact(facts.resources.get(&path(["resourceGroups", name])), "resource group", name)?;
    if found.is_none() {
        report.add(&GROUP, name, format!("resource group {name} does not exist")).unresolved();
    }
    Some(found)
}

pub fn in_group(group: &str, provider: &str, kind: &str, name: &str) -> String {
    path(["resourceGroups", group, "providers", provider, kind, name])
}

pub fn find_network<'f>(group: &Text, name: &Text, facts: &'f Facts, report: &mut Report) -> Option<&'f Network> {
    let found = report.require_fact(
        facts.networks.get(&in_group(group, "Microsoft.Network", "virtualNetworks", name)),
        "virtual network",
        name,
    )?;
    // The group is asked about only now: reading a network takes no right to read its group.
    if found.is_none() && matches!(facts.resources.get(&path(["resourceGroups", group])), Ok(None)) {
        find_group(group, facts, report);
    } else if found.is_none() {
        report
            .add(&NETWORK_NOT_FOUND, name, format!("virtual network {name} does not exist in resource group {group}"))
            .related(group, "the group");
    }
    found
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

/// A resource at `address` that only has to exist.
pub fn check_exists(noun: &str, name: &Text, address: &str, facts: &Facts, report: &mut Report) {
    if let Some(None) = report.require_fact(facts.resources.get(address), noun, name) {
        report.add(&NOT_FOUND, name, format!("{noun} {name} does not exist"));
    }
}

pub fn id_path(id: &str) -> String {
    path(id.trim_start_matches("azure://").split('/').filter(|part| !part.is_empty()))
}

fn check_named(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    let spec = machine.spec;
    let named = [
        (&spec.managed_identity, "managed identity", "Microsoft.ManagedIdentity", "userAssignedIdentities"),
        (&spec.public_load_balancer, "load balancer", "Microsoft.Network", "loadBalancers"),
        (&spec.internal_load_balancer, "load balancer", "Microsoft.Network", "loadBalancers"),
        (&spec.security_group, "security group", "Microsoft.Network", "networkSecurityGroups"),
        (&spec.availability_set, "availability set", "Microsoft.Compute", "availabilitySets"),
        (
            &spec.capacity_reservation_group_id,
            "capacity reservation group",
            "Microsoft.Compute",
            "capacityReservationGroups",
        ),
    ];
    let groups = spec
        .application_security_groups
        .iter()
        .map(|name| (name, "application security group", "Microsoft.Network", "applicationSecurityGroups"));
    for (name, noun, provider, kind) in
        named.into_iter().chain(groups).filter(|(name, ..)| machine.existing(name).is_some())
    {
        match spec.resource_group.if_non_empty() {
            _ if name.contains("/providers/") => check_exists(noun, name, &id_path(name), facts, report),
            Some(group) => check_exists(noun, name, &in_group(group, provider, kind, name), facts, report),
            None => report.unverified(
                format!("{noun} {name}"),
                Reason::Limitation("the providerSpec names no resource group"),
                name.origin,
            ),
        }
    }
}

fn check_encryption_sets(spec: &Spec, facts: &Facts, report: &mut Report) {
    let confidential = spec.security_type().is_some_and(|kind| kind.value == SecurityType::ConfidentialVM);
    let sets = spec.managed_disks().flat_map(|disk| {
        [(&disk.disk_encryption_set.id, false), (&disk.security_profile.disk_encryption_set.id, confidential)]
    });
    for (id, confidential) in sets.filter(|(id, _)| id.is_non_empty()) {
        let Some(found) = find(&ENCRYPTION_SET, "disk encryption set", id, &id_path(id), facts, report) else {
            continue;
        };
        if spec.location.is_non_empty() && found.location != short_name(&spec.location) {
            report.add(
                &ENCRYPTION_SET,
                id,
                format!("disk encryption set {id} is in {}, not in {}", found.location, spec.location.value),
            );
        } else if let Some(kind) =
            found.kind.as_ref().filter(|kind| confidential && !kind.starts_with("ConfidentialVm"))
        {
            report.add(&ENCRYPTION_SET, id, format!("disk encryption set {id} is of type {kind}; a confidential VM needs ConfidentialVmEncryptedWithCustomerKey"));
        }
    }
}
