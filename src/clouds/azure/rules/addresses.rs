//! Whether existing subnets have an address for each machine.

use std::collections::BTreeMap;

use super::install::SUBNET;
use super::resources::network_path;
use crate::clouds::azure::config::SubnetRole;
use crate::clouds::azure::facts::{Facts, Subnet, path};
use crate::clouds::azure::{Azure, Spec};
use crate::finding::{Lookup, Reason, Report};
use crate::provider::quota::{LimitKind, Quota, QuotaUse};
use crate::provider::{Install, PlannedMachineSet};
use crate::yaml::{Int, Text};

/// The bootstrap machine, and the internal load balancer.
const BESIDE_THE_MASTERS: i64 = 2;
const NO_FIGURE: Reason = Reason::Limitation("the facts do not say how many of its addresses are in use");

/// `id` is the network's address, a space and the subnet's name.
fn find<'f>(id: &str, facts: &'f Facts) -> Option<&'f Subnet> {
    let (network, name) = id.split_once(' ')?;
    facts.networks.peek(network)?.subnets.iter().find(|subnet| subnet.name.eq_ignore_ascii_case(name))
}

pub fn taken_by(spec: &Spec, facts: &Facts) -> Option<QuotaUse> {
    let id = format!("{} {}", network_path(spec)?, spec.subnet.to_ascii_lowercase());
    find(&id, facts).map(|_| QuotaUse::one_place_in(LimitKind::Subnet, &id))
}

pub fn room(id: &str, facts: &Facts) -> Lookup<Quota> {
    let subnet = find(id, facts).ok_or(NO_FIGURE)?;
    let (label, usable) = (format!("subnet {}", subnet.name), subnet.usable_addresses().unwrap_or(-1));
    Ok(match subnet.addresses_in_use {
        Some(used) => Quota::new(label, usable, used),
        None => Quota::limit_only(label, usable),
    })
}

pub fn check_install(install: &Install<Azure>, sets: &[PlannedMachineSet<Spec>], facts: &Facts, report: &mut Report) {
    let platform = install.platform;
    let (group, name) = (&platform.network_resource_group_name, &platform.virtual_network);
    let network = path(["resourceGroups", group, "providers", "Microsoft.Network", "virtualNetworks", name]);
    let count = |replicas: &Int| if report.is_unresolved_at(replicas) { 0 } else { replicas.value };
    let masters = count(&install.config.control_plane.replicas) + BESIDE_THE_MASTERS;
    let of_masters = platform.subnets_for(SubnetRole::ControlPlane).into_iter().map(|name| (name, masters));
    let mut demands: BTreeMap<String, (&Text, i64)> = BTreeMap::new();
    for (name, machines) in of_masters.chain(sets.iter().map(|set| (&set.spec.subnet, count(&set.replicas)))) {
        demands.entry(name.to_ascii_lowercase()).or_insert((name, 0)).1 += machines;
    }
    for (name, needed) in demands.into_values() {
        let Some(subnet) = find(&format!("{network} {}", name.value), facts) else { continue };
        let Some(usable) = subnet.usable_addresses() else { continue };
        let used =
            report.optional_fact(subnet.addresses_in_use.ok_or(NO_FIGURE), format_args!("the room in subnet {name}"));
        let free = (usable - used.unwrap_or(0)).max(0);
        if needed > free {
            let text = format!("subnet {name} has {free} free addresses of {usable}, and the install needs {needed}");
            report.add(&SUBNET, name, text).about("room").help("use a larger subnet").may_be_own_if(needed <= usable);
        }
    }
}
