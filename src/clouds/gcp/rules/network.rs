//! Networks and subnets, in the machine's own project or in the host of a shared VPC.

use ipnet::IpNet;

use super::project;
use crate::clouds::gcp::facts::{Attachment, Facts, Subnet};
use crate::clouds::gcp::names::regional_name;
use crate::clouds::gcp::provider_spec::Interface;
use crate::clouds::gcp::{Gcp, PlatformConfig, Spec};
use crate::finding::{Report, rules, suggest};
use crate::openshift::install_config::rules::check_in_machine_network;
use crate::provider::quota::{LimitKind, Quota, QuotaUse};
use crate::provider::{Install, MachineRequest, PlannedMachineSet};
use crate::yaml::{Int, Text};

rules! {
    NOT_FOUND = Error "gcp-network-not-found" {
        class: Reference,
        finds: "A VPC network that its project does not have.",
        breaks: "The installer refuses it, or the Machine goes to Failed.",
        fix: "Use one that the message lists. For a shared VPC, name the host project too.",
    }
    SUBNET_NOT_FOUND = Error "gcp-subnet-not-found" {
        class: Reference,
        finds: "A subnet that the network does not have in the region.",
        breaks: "The installer refuses it, or the instance is never created.",
        fix: "Use one of the subnets that the message lists.",
    }
    SUBNET_UNUSABLE = Error "gcp-subnet-unusable" {
        finds: "A subnet that is reserved for proxies or services, lies outside `machineNetwork`, or has fewer addresses than the install has machines.",
        breaks: "The installer refuses it, or the instances are never created.",
        fix: "Use another subnet, or widen `machineNetwork`.",
    }
    NOT_THE_CLUSTERS = Error "gcp-network-not-the-clusters" {
        finds: "In an install directory, a machine in an existing network, when the installer is to create one. For a worker this is a warning.",
        breaks: "Cluster API looks for a master's subnet in the cluster's network. A worker cannot reach the cluster without peering.",
        fix: "Name the network and its subnets in install-config, and create the manifests again.",
    }
    NOT_SHARED = Error "gcp-network-not-shared" {
        finds: "A network in a project that is not the shared-VPC host of the machine's own.",
        breaks: "The instance is never created.",
        fix: "Attach the project with `gcloud compute shared-vpc associated-projects add`, or name its host.",
    }
}

/// In every subnet, for the network, the gateway, future use and broadcasts.
const RESERVED_ADDRESSES: i64 = 4;

pub fn check(machine: &MachineRequest<Spec>, facts: &Facts, report: &mut Report) {
    for (index, interface) in machine.spec.network_interfaces.iter().enumerate() {
        let Interface { network, subnetwork, project, .. } = &interface.value;
        if !network.is_non_empty() || !subnetwork.is_non_empty() || project.is_unread() {
            continue;
        }
        // An install-config that names only one of the two has been told so.
        if machine.is_planned() && network.is_written() != subnetwork.is_written() {
            continue;
        }
        if machine.existing(network).is_none() {
            check_created(interface, machine, report);
            continue;
        }
        check_existing(interface, machine.spec, facts, report);
        if index == 0 && created_subnets(machine).next().is_some() && !report.is_unresolved_at(interface) {
            let text = format!("the installer will create a network for the cluster, and {network} is another");
            let draft = report.add(&NOT_THE_CLUSTERS, network, text);
            draft.warning_if(!machine.role.is_control_plane());
        }
    }
}

/// Those that the installer will create in the machine's region.
fn created_subnets<'m>(machine: &'m MachineRequest<Spec>) -> impl Iterator<Item = &'m str> {
    let in_region = regional_name(&machine.spec.region, "");
    machine.creates.iter().filter_map(move |created| created.strip_prefix(&in_region))
}

/// A network that the installer is to create will have only the subnets that it creates too.
fn check_created(interface: &Interface, machine: &MachineRequest<Spec>, report: &mut Report) {
    let (Interface { network, subnetwork: name, project, .. }, region) = (interface, &machine.spec.region);
    if !created_subnets(machine).any(|created| created == name.as_str()) {
        let text = format!("the installer will not create subnet {name} in {}", region.value);
        let help = suggest::choices(name, "there it creates", created_subnets(machine));
        report.add(&SUBNET_NOT_FOUND, name, text).related(network, "the network").help(help);
    } else if !machine.is_planned() && project.is_non_empty() && *project != machine.spec.project {
        let text = format!("the installer will create network {network} in the cluster's project, not in {project}");
        report.add(&NOT_FOUND, project, text).help("remove it");
    }
}

fn check_existing(interface: &Interface, spec: &Spec, facts: &Facts, report: &mut Report) {
    let Interface { network, subnetwork: name, project: host, .. } = interface;
    let subnets = match report.require_fact(facts.subnets.get(host), "subnet", name) {
        Some(Some(subnets)) => Some(subnets),
        Some(None) => return project::report_missing(host.if_non_empty().unwrap_or(&spec.project), report),
        None => None,
    };
    if host.is_non_empty() && *host != spec.project {
        check_attached(host, facts, report);
    }
    let Some(subnets) = subnets else { return };
    let text = match subnets.get(name.as_str()) {
        Some(subnet) if subnet.network == network.value => return check_purpose(name, subnet, report),
        Some(subnet) => format!("subnet {name} belongs to network {}, not to {network}", subnet.network),
        None => format!("network {network} has no subnet {name} in {}", spec.region.value),
    };
    // Only now: a subnet that is found shows that its network exists.
    if let Ok(Some(networks)) = facts.networks.get(host)
        && !networks.contains(network.as_str())
    {
        let help = suggest::choices(network, "the project has", networks.iter().map(String::as_str));
        report
            .add(&NOT_FOUND, network, format!("network {network} does not exist"))
            .related(host, "its project")
            .help(help);
        return;
    }
    let usable = subnets.iter().filter(|(_, subnet)| subnet.network == network.value && subnet.purpose.is_none());
    let help = suggest::choices(name, "in this region the network has", usable.map(|(name, _)| name.as_str()));
    report.add(&SUBNET_NOT_FOUND, name, text).related(network, "the network").help(help);
}

fn check_purpose(name: &Text, subnet: &Subnet, report: &mut Report) {
    if let Some(purpose) = &subnet.purpose {
        let text = format!("subnet {name} is reserved for {purpose}, and takes no machines");
        report.add(&SUBNET_UNUSABLE, name, text).about("purpose").help("use a subnet whose purpose is PRIVATE");
    }
}

fn check_attached(host: &Text, facts: &Facts, report: &mut Report) {
    let what = format_args!("that the project is attached to {host}");
    let Some(Attachment { project, host: actual }) = report.optional_fact(facts.attachment.get(), what) else { return };
    // A manifest without a project of its own may name that of the credentials here.
    if *actual != host.value && *project != host.value {
        let help = if actual.is_empty() { "it has no host".to_owned() } else { format!("its host is {actual}") };
        report
            .add(&NOT_SHARED, host, format!("project {project:?} is not attached to the shared VPC of {host}"))
            .help(help);
    }
}

/// One of the install's existing subnets. The rules of its machines report one that is not found.
fn own_subnet<'f>(platform: &PlatformConfig, name: &Text, facts: &'f Facts) -> Option<&'f Subnet> {
    let name = name.if_non_empty()?;
    let subnet = facts.subnets.get(&platform.network_project).ok()??.get(name.as_str())?;
    (subnet.network == platform.network.value && subnet.purpose.is_none()).then_some(subnet)
}

/// Whether the install's subnets lie in its machine network, and have an address for each of its machines.
pub fn check_room(install: &Install<Gcp>, sets: &[PlannedMachineSet<Spec>], facts: &Facts, report: &mut Report) {
    let PlatformConfig { control_plane_subnet, compute_subnet, .. } = install.platform;
    let count = |replicas: &Int| if report.is_unresolved_at(replicas) { 0 } else { replicas.value };
    let masters_and_bootstrap = count(&install.config.control_plane.replicas) + 1;
    let workers: i64 = sets.iter().map(|set| count(&set.replicas)).sum();
    let demands = if control_plane_subnet == compute_subnet {
        vec![(control_plane_subnet, masters_and_bootstrap + workers)]
    } else {
        vec![(control_plane_subnet, masters_and_bootstrap), (compute_subnet, workers)]
    };
    for (name, machines) in demands {
        let Some(range) = own_subnet(install.platform, name, facts).and_then(|subnet| subnet.range) else { continue };
        check_in_machine_network(&SUBNET_UNUSABLE, install.config, name, range, report);
        let addresses = usable_addresses(range);
        if machines > addresses {
            let text = format!("subnet {name} ({range}) has {addresses} addresses for {machines} machines");
            report.add(&SUBNET_UNUSABLE, name, text).about("room").help("use a larger subnet");
        }
    }
}

fn usable_addresses(range: IpNet) -> i64 {
    2_i64.saturating_pow(u32::from(range.max_prefix_len() - range.prefix_len())) - RESERVED_ADDRESSES
}

/// A subnet's id is `PROJECT/NAME`.
pub fn places(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let ids = spec.network_interfaces.iter().map(|it| format!("{}/{}", it.project.value, it.subnetwork.value));
    ids.filter(|id| range_of(id, facts).is_some()).map(|id| QuotaUse::one_place_in(LimitKind::Subnet, &id)).collect()
}

/// Compute Engine does not say how many of its addresses are taken.
pub fn room(id: &str, facts: &Facts) -> Quota {
    Quota::limit_only(
        format!("subnet {}", id.trim_start_matches('/')),
        range_of(id, facts).map_or(-1, usable_addresses),
    )
}

fn range_of(id: &str, facts: &Facts) -> Option<IpNet> {
    let (project, name) = id.split_once('/')?;
    facts.subnets.peek(project)?.get(name)?.range
}
