//! What a machine takes from the quotas of Nova, Cinder and Neutron.

use crate::cloud::openstack::Spec;
use crate::cloud::openstack::facts::Facts;
use crate::facts::{Lookup, Unknown};
use crate::finding::rules;
use crate::plan::quota::{Allowance, Charge};

rules! {
    EXCEEDED = Error "openstack-quota" {
        class: Quota,
        finds: "More cores, memory, instances, volumes, ports or floating IPs than are free at the peak.",
        breaks: "The install or the rollout stops part of the way through.",
        fix: "Have the quota raised to the number in the message, or free some of it.",
    }
}

pub fn charges(spec: &Spec, facts: &Facts) -> Vec<Charge> {
    // Subnets without a network get a port each.
    let ports = spec.networks.iter().map(|it| {
        if it.uuid.is_given() || it.filter.id.is_given() || it.filter.name.is_given() {
            1
        } else {
            it.subnets.len().max(1)
        }
    });
    let mut charges =
        vec![Charge::new("instances", 1), Charge::new("port", (ports.sum::<usize>() + spec.ports.len()) as i64)];
    if let Some(flavor) =
        facts.flavors.get().ok().and_then(|flavors| flavors.iter().find(|it| it.name == spec.flavor.value))
    {
        charges.extend([Charge::new("cores", flavor.vcpus.into()), Charge::new("ram", flavor.ram_mib.into())]);
    }
    let root = spec.root_volume.set().map(|volume| (&volume.volume_type, volume.disk_size.value));
    let devices = spec.additional_block_devices.iter().filter(|device| device.storage.kind.as_str() == "Volume");
    for (kind, size) in root.into_iter().chain(devices.map(|device| (&device.storage.volume.kind, device.size.value))) {
        for (quota, amount) in [("volumes", 1), ("gigabytes", size)] {
            charges.push(Charge::new(quota, amount));
            // Cinder can also limit each volume type.
            let of_type = format!("{quota}_{}", kind.value);
            if facts.volume_quota.get().is_ok_and(|quotas| quotas.contains_key(&of_type)) {
                charges.push(Charge::new(of_type, amount));
            }
        }
    }
    charges
}

pub fn allowance<'f>(quota: &str, facts: &'f Facts) -> Lookup<'f, Allowance> {
    let quotas = match quota.split('_').next() {
        Some("instances" | "cores" | "ram") => &facts.compute_quota,
        Some("volumes" | "gigabytes") => &facts.volume_quota,
        _ => &facts.network_quota,
    };
    let row = quotas.get()?.get(quota).ok_or(Unknown("the cloud's reply has no such quota"))?;
    let label = match quota {
        "ram" => "ram (MiB)",
        "port" => "ports",
        "floatingip" => "floatingip (floating IPs)",
        other => other,
    };
    Ok(Allowance { label: label.to_owned(), limit: row.limit, used: row.used })
}
