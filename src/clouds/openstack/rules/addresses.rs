//! Whether the allocation pools of existing subnets have an address for each machine.

use std::net::IpAddr;

use super::network::select_subnet;
use super::quota::EXCEEDED;
use super::selection::{BY_ID, BY_NETWORK, Selection};
use crate::clouds::openstack::facts::{Facts, Network, Subnet};
use crate::clouds::openstack::{PlatformConfig, Spec};
use crate::facts::Candidates;
use crate::finding::{Lookup, Report};
use crate::provider::PlannedMachineSet;
use crate::provider::quota::{LimitKind, Quota, QuotaUse};
use crate::yaml::Int;

/// `None` for an IPv6 subnet, which never fills, and for one that hands out no addresses.
fn pool_size(subnet: &Subnet) -> Option<i64> {
    let size = |pool: &(IpAddr, IpAddr)| match pool {
        (IpAddr::V4(first), IpAddr::V4(last)) => Some(i64::from(last.to_bits()) - i64::from(first.to_bits()) + 1),
        _ => None,
    };
    subnet.pools.iter().filter_map(size).reduce(i64::saturating_add)
}

/// Only the project's own ports can be seen.
fn in_use(subnet: &Subnet, facts: &Facts) -> Lookup<i64> {
    let is_of_a_pool = |address: &&IpAddr| subnet.pools.iter().any(|(first, last)| (first..=last).contains(address));
    Ok(facts.port_addresses.get(&subnet.tagged.id)?.into_iter().flatten().filter(is_of_a_pool).count() as i64)
}

/// For a recording. Each subnet takes a request, so a project that sees many records only those that are asked about.
pub fn want_usage(facts: &Facts) {
    const MOST_SUBNETS: usize = 50;
    let subnets = facts.subnets.peek().filter(|subnets| subnets.len() <= MOST_SUBNETS);
    for subnet in subnets.into_iter().flatten().filter(|subnet| pool_size(subnet).is_some()) {
        let _ = in_use(subnet, facts);
    }
}

pub fn taken_by(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let mut subnets: Vec<&Subnet> = Vec::new();
    for entry in spec.networks.iter() {
        subnets.extend(entry.subnets.iter().filter_map(|subnet| select_subnet(subnet).only_at_hand::<Subnet>(facts)));
        if entry.subnets.is_empty()
            && let Some(network) = Selection::new(&entry.filter).with_id(&entry.uuid).only_at_hand::<Network>(facts)
        {
            // Of several, Neutron takes any that has room.
            let own = Candidates::union([facts.subnets.having(BY_NETWORK, &network.tagged.id)]).into_iter();
            let own: Vec<&Subnet> = own.filter(|subnet| pool_size(subnet).is_some()).collect();
            subnets.extend(own.first().filter(|_| own.len() == 1));
        }
    }
    subnets.retain(|subnet| pool_size(subnet).is_some());
    subnets.iter().map(|subnet| QuotaUse::one_place_in(LimitKind::Subnet, &subnet.tagged.id)).collect()
}

pub fn room(id: &str, with_usage: bool, facts: &Facts) -> Lookup<Quota> {
    let subnet = facts.subnets.get().map(|_| facts.subnets.having(BY_ID, id).first())?;
    let Some((subnet, size)) = subnet.zip(subnet.and_then(pool_size)) else { return Ok(Quota::unlimited(id)) };
    let label = format!("the allocation pool of subnet {}", subnet.tagged.name);
    Ok(if with_usage { Quota::new(label, size, in_use(subnet, facts)?) } else { Quota::limit_only(label, size) })
}

/// Every machine, and the bootstrap, has a port on each subnet of the control-plane port.
pub fn check_install(
    platform: &PlatformConfig,
    subnets: &[&Subnet],
    masters: &Int,
    sets: &[PlannedMachineSet<Spec>],
    facts: &Facts,
    report: &mut Report,
) {
    let counts = sets.iter().map(|set| &set.replicas).chain([masters]).filter(|count| !report.is_unresolved_at(*count));
    let needed = 1 + counts.map(|count| count.value).sum::<i64>();
    for subnet in subnets {
        let (Some(size), name) = (pool_size(subnet), &subnet.tagged.name) else { continue };
        let used = report.optional_fact(in_use(subnet, facts), format_args!("the free addresses of subnet {name:?}"));
        let free = (size - used.unwrap_or(0)).max(0);
        if needed > free {
            let text = format!(
                "the allocation pool of subnet {name:?} has {free} free addresses of {size}, for {needed} machines, bootstrap included"
            );
            let draft = report.add(&EXCEEDED, &platform.control_plane_port, text).about(&subnet.tagged.id);
            draft.help("widen the pool, or use fewer machines").may_be_own_if(needed <= size);
        }
    }
}
