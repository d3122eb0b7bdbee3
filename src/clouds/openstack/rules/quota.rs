//! What a machine takes from the quotas of Nova, Cinder and Neutron.

use crate::clouds::openstack::Spec;
use crate::clouds::openstack::facts::{Facts, QuotaFigures};
use crate::clouds::openstack::provider_spec::Network;
use crate::finding::{Lookup, Reason, Report, rules};
use crate::provider::quota::{Quota, QuotaUse};
use crate::yaml::Int;

rules! {
    EXCEEDED = Error "openstack-quota" {
        class: Quota,
        finds: "More cores, memory, instances, volumes, ports, floating IPs or server groups than are free at the peak; too large a volume; or more machines than their server group or allocation pool has room for. A warning if only the autoscalers would need them, or the cloud may not enforce the limit.",
        breaks: "The install or the rollout stops part of the way through.",
        fix: "Have the quota raised to the number in the message, or free some of it.",
    }
}

const NO_SUCH_QUOTA: Reason = Reason::Limitation("the cloud's reply has no such quota");

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    let ports = spec.networks.iter().map(|network| port_count(network)).sum::<usize>() + spec.ports.len();
    let mut uses = vec![QuotaUse::new("instances", 1), QuotaUse::new("port", ports as i64)];
    if let Ok(flavors) = facts.flavors.get()
        && let Some(flavor) = flavors.iter().find(|flavor| flavor.name == spec.flavor.value)
    {
        for (quota, amount) in [("cores", flavor.vcpus), ("ram", flavor.ram_mib)] {
            uses.push(
                QuotaUse::new(quota, amount.into()).doubtful_if(flavor.uncounted.iter().any(|name| name == quota)),
            );
        }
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
        Some("instances" | "cores" | "ram" | "server") => &facts.compute_quota,
        Some("volumes" | "gigabytes") => &facts.volume_quota,
        _ => &facts.network_quota,
    };
    let row = quotas.get()?.get(quota).ok_or(NO_SUCH_QUOTA)?;
    let label = match quota {
        "ram" => "ram (MiB)",
        "port" => "ports",
        "floatingip" => "floatingip (floating IPs)",
        other => other,
    };
    // With unified limits, Nova reports 0 for a limit that nobody has registered.
    let allows_instances = compute_figures("instances", facts).is_ok_and(|instances| instances.limit != 0);
    let may_be_unset = row.limit == 0 && ["cores", "ram"].contains(&quota) && allows_instances;
    Ok(Quota::new(label, row.limit, row.used).doubtful_if(may_be_unset))
}

pub fn compute_figures<'f>(quota: &str, facts: &'f Facts) -> Lookup<&'f QuotaFigures> {
    facts.compute_quota.get()?.get(quota).ok_or(NO_SUCH_QUOTA)
}

pub fn check_volume_size(size: &Int, facts: &Facts, report: &mut Report) {
    const PER_VOLUME: &str = "per_volume_gigabytes";
    // The volumes' other quotas tell if there is no answer.
    let figures = facts.volume_quota.get().ok().and_then(|quotas| quotas.get(PER_VOLUME));
    if let Some(limit) = figures.map(|figures| figures.limit).filter(|limit| (0..size.value).contains(limit)) {
        let text = format!("quota {PER_VOLUME} is too low: the volume has {size} GiB, and the limit is {limit}");
        report.add(&EXCEEDED, size, text).about(PER_VOLUME).help("use a smaller volume, or have the quota raised");
    }
}
