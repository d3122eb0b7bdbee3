//! What a machine takes from the quotas of Nova, Cinder and Neutron.

use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::Facts;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "openstack-quota" {
        class: Quota,
        finds: "More cores, memory, instances, volumes, ports or floating IPs than are free at the peak.",
        breaks: "The install or the rollout stops part of the way through.",
        fix: "Have the quota raised to the number in the message, or free some of it.",
    }
}

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    // Subnets without a network get a port each.
    let ports = spec.networks.iter().map(|it| {
        if it.uuid.is_non_empty() || it.filter.id.is_non_empty() || it.filter.name.is_non_empty() {
            1
        } else {
            it.subnets.len().max(1)
        }
    });
    let mut quota_uses =
        vec![QuotaUse::new("instances", 1), QuotaUse::new("port", (ports.sum::<usize>() + spec.ports.len()) as i64)];
    if let Some(flavor) =
        facts.flavors.get().ok().and_then(|flavors| flavors.iter().find(|it| it.name == spec.flavor.value))
    {
        quota_uses.extend([QuotaUse::new("cores", flavor.vcpus.into()), QuotaUse::new("ram", flavor.ram_mib.into())]);
    }
    let root = spec.root_volume.if_present().map(|volume| (&volume.volume_type, volume.disk_size.value));
    let devices = spec.additional_block_devices.iter().filter(|device| device.storage.kind.as_str() == "Volume");
    for (kind, size) in root.into_iter().chain(devices.map(|device| (&device.storage.volume.kind, device.size.value))) {
        for (quota, amount) in [("volumes", 1), ("gigabytes", size)] {
            quota_uses.push(QuotaUse::new(quota, amount));
            // Cinder can also limit each volume type.
            let of_type = format!("{quota}_{}", kind.value);
            if facts.volume_quota.get().is_ok_and(|quotas| quotas.contains_key(&of_type)) {
                quota_uses.push(QuotaUse::new(of_type, amount));
            }
        }
    }
    quota_uses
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
