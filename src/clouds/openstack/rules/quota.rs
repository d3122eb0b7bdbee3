//! What a machine takes from the quotas of Nova, Cinder and Neutron.

use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::Facts;
use crate::clouds::openstack::provider_spec::Network;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "openstack-quota" {
        class: Quota,
        finds: "More cores, memory, instances, volumes, ports or floating IPs than are free at the peak. A warning if only the autoscalers would need them.",
        breaks: "The install or the rollout stops part of the way through.",
        fix: "Have the quota raised to the number in the message, or free some of it.",
    }
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let ports = spec.networks.iter().map(|network| port_count(network)).sum::<usize>() + spec.ports.len();
    let mut uses = vec![QuotaUse::new("instances", 1), QuotaUse::new("port", ports as i64)];
    if let Ok(flavors) = facts.flavors.get()
        && let Some(flavor) = flavors.iter().find(|flavor| flavor.name == spec.flavor.value)
    {
        uses.push(QuotaUse::new("cores", flavor.vcpus.into()));
        uses.push(QuotaUse::new("ram", flavor.ram_mib.into()));
    }
    if let Some(root) = spec.root_volume.if_present() {
        uses.extend(volume_uses(&root.volume_type, root.disk_size.value, facts));
    }
    for device in spec.volume_devices() {
        uses.extend(volume_uses(&device.storage.volume.volume_type, device.size.value, facts));
    }
    uses
}

/// Subnets without a network get a port each.
fn port_count(network: &Network) -> usize {
    let is_named =
        network.uuid.is_non_empty() || network.filter.id.is_non_empty() || network.filter.name.is_non_empty();
    if is_named { 1 } else { network.subnets.len().max(1) }
}

fn volume_uses(volume_type: &str, size_gib: i64, facts: &Facts) -> Vec<QuotaUse> {
    let mut uses = Vec::new();
    for (quota, amount) in [("volumes", 1), ("gigabytes", size_gib)] {
        uses.push(QuotaUse::new(quota, amount));
        // Cinder can also limit each volume type.
        let quota_of_type = format!("{quota}_{volume_type}");
        if facts.volume_quota.get().is_ok_and(|quotas| quotas.contains_key(&quota_of_type)) {
            uses.push(QuotaUse::new(quota_of_type, amount));
        }
    }
    uses
}

pub fn find(quota: &str, facts: &Facts) -> Lookup<Quota> {
    let quotas = match quota.split('_').next() {
        Some("instances" | "cores" | "ram") => &facts.compute_quota,
        Some("volumes" | "gigabytes") => &facts.volume_quota,
        _ => &facts.network_quota,
    };
    let row = quotas.get()?.get(quota).ok_or(Reason::Limitation("the cloud's reply has no such quota"))?;
    let label = match quota {
        "ram" => "ram (MiB)",
        "port" => "ports",
        "floatingip" => "floatingip (floating IPs)",
        other => other,
    };
    Ok(Quota::new(label, row.limit, row.used))
}
