//! What a machine takes from the project's quotas, in its region and in all regions together.

use std::collections::BTreeMap;

use super::disk::{LEAST_GIB, MOST_GIB};
use crate::clouds::gcp::facts::{Facts, Type, Usage};
use crate::clouds::gcp::names::out_of_reach;
use crate::clouds::gcp::series::{CpuQuota, HYPERDISK, PD_BALANCED, PD_SSD, PD_STANDARD, Series};
use crate::clouds::gcp::{Gcp, Spec};
use crate::facts::Fact;
use crate::finding::{Lookup, Reason, rules};
use crate::provider::Install;
use crate::provider::quota::{Quota, QuotaUse};

rules! {
    EXCEEDED = Error "gcp-quota" {
        class: Quota,
        finds: "More vCPUs, GPUs, disk space, instances, addresses or parts of a network than are free at the peak, in the region or in all regions together; or more machines than their subnet has room for. A warning if only the autoscalers would need them.",
        breaks: "The installer leaves the bootstrap, disks and GPUs out of its own count, so the install fails part of the way through, or workers never appear.",
        fix: "Request the quota and number in the message, on the console's Quotas page.",
    }
}

const CPUS_ALL_REGIONS: &str = "CPUS_ALL_REGIONS";
const GPUS_ALL_REGIONS: &str = "GPUS_ALL_REGIONS";
const OF_A_NEW_NETWORK: [(&str, i64); 4] = [("NETWORKS", 1), ("SUBNETWORKS", 2), ("ROUTERS", 1), ("FIREWALLS", 6)];
/// The series follows, in capitals.
const PER_FAMILY: &str = "CPUS_PER_VM_FAMILY ";

pub fn uses(spec: &Spec, facts: &Facts) -> Vec<QuotaUse> {
    if facts.is_nowhere() || !spec.region.is_non_empty() || out_of_reach(&spec.project, &spec.region).is_some() {
        return Vec::new();
    }
    // Asking beside the machine type, not after it, saves a round trip.
    facts.region_quotas.want();
    facts.project_quotas.want();
    let mut uses = vec![QuotaUse::new("INSTANCES", 1)];
    for disk in spec.disks.iter().filter(|disk| (LEAST_GIB..=MOST_GIB).contains(&disk.size.value)) {
        uses.extend(disk_quota(&disk.disk_type).map(|quota| QuotaUse::new(quota, disk.size.value)));
    }
    if let Some(offered) = spec.machine_type.if_non_empty().and_then(|name| facts.offered_type(name)) {
        uses.extend(cpu_uses(spec, &offered, facts));
        uses.extend(gpu_uses(spec, &offered, facts));
    }
    // Only some projects have a limit across regions.
    let is_unlimited = |name: &str| facts.project_quotas.peek().is_some_and(|quotas| !quotas.contains_key(name));
    uses.retain(|taken| !(is_across_regions(&taken.quota) && is_unlimited(&taken.quota)));
    uses
}

/// What an install takes besides its machines, at the least.
pub fn of_install(install: &Install<Gcp>, facts: &Facts) -> Vec<QuotaUse> {
    let mut uses = Vec::new();
    if install.platform.network.is_blank() {
        uses.extend(OF_A_NEW_NETWORK.map(|(quota, amount)| QuotaUse::new(quota, amount)));
    }
    if install.config.is_external() {
        // Those of the bootstrap machine and of ingress.
        uses.push(QuotaUse::new("IN_USE_ADDRESSES", 2));
    }
    // If the list could not be read, the machines' own quotas say so.
    uses.retain(|taken| list_of(&taken.quota, facts).peek().is_some_and(|quotas| quotas.contains_key(&taken.quota)));
    uses
}

fn list_of<'f>(quota: &str, facts: &'f Facts) -> &'f Fact<BTreeMap<String, Usage>> {
    if is_across_regions(quota) { &facts.project_quotas } else { &facts.region_quotas }
}

pub fn is_across_regions(quota: &str) -> bool {
    [CPUS_ALL_REGIONS, GPUS_ALL_REGIONS].contains(&quota) || OF_A_NEW_NETWORK.iter().any(|(name, _)| *name == quota)
}

fn disk_quota(disk_type: &str) -> Option<&'static str> {
    match disk_type {
        PD_SSD | PD_BALANCED => Some("SSD_TOTAL_GB"),
        PD_STANDARD => Some("DISKS_TOTAL_GB"),
        HYPERDISK => Some("HDB_TOTAL_GB"),
        _ => None,
    }
}

fn cpu_uses(spec: &Spec, offered: &Type, facts: &Facts) -> Vec<QuotaUse> {
    let series = Series::of(&spec.machine_type);
    let capitals = series.name.to_ascii_uppercase();
    let ordinary = match series.cpu_quota() {
        CpuQuota::Shared => "CPUS".to_owned(),
        CpuQuota::Own => format!("{capitals}_CPUS"),
        CpuQuota::PerFamily => format!("{PER_FAMILY}{capitals}"),
        CpuQuota::None => return Vec::new(),
    };
    let quota = preemptible_quota(spec, "CPUS", facts).unwrap_or(ordinary);
    vec![QuotaUse::new(quota, offered.vcpus), QuotaUse::new(CPUS_ALL_REGIONS, offered.vcpus)]
}

fn gpu_uses(spec: &Spec, offered: &Type, facts: &Facts) -> Vec<QuotaUse> {
    let built_in = offered.gpus.iter().map(|(model, count)| (model, *count));
    let added = spec.gpus.iter().filter(|gpu| gpu.model.is_non_empty()).map(|gpu| (&gpu.model.value, gpu.count.max(1)));
    let mut uses = Vec::new();
    for (model, count) in built_in.chain(added) {
        let ordinary = gpu_quota(model);
        uses.push(QuotaUse::new(preemptible_quota(spec, &ordinary, facts).unwrap_or(ordinary), count));
        uses.push(QuotaUse::new(GPUS_ALL_REGIONS, count));
    }
    uses
}

fn gpu_quota(model: &str) -> String {
    format!("{}_GPUS", model.replace("tesla-", "").replace('-', "_").to_ascii_uppercase())
}

/// A spot or preemptible machine draws on this only where the project has been given some.
fn preemptible_quota(spec: &Spec, of: &str, facts: &Facts) -> Option<String> {
    let name = format!("PREEMPTIBLE_{of}");
    let is_granted = facts.region_quotas.peek()?.get(&name)?.limit != 0;
    (spec.is_interruptible() && is_granted).then_some(name)
}

/// Those of the region, and the project's that bear on a cluster.
pub fn names(facts: &Facts) -> Lookup<Vec<String>> {
    let of_project =
        facts.project_quotas.get().into_iter().flat_map(BTreeMap::keys).filter(|name| is_across_regions(name));
    let of_families =
        facts.family_limits.get().into_iter().flat_map(BTreeMap::keys).map(|name| format!("{PER_FAMILY}{name}"));
    let of_region = facts.region_quotas.get()?.keys().filter(|name| !is_across_regions(name));
    Ok(of_region.chain(of_project).cloned().chain(of_families).collect())
}

pub fn find(name: &str, facts: &Facts) -> Lookup<Quota> {
    const NOT_LISTED: Reason = Reason::Limitation("Google's list of quotas has no such row");
    if let Some(family) = name.strip_prefix(PER_FAMILY) {
        return Ok(Quota::limit_only(name, *facts.family_limits.get()?.get(family).ok_or(NOT_LISTED)?));
    }
    let usage = list_of(name, facts).get()?.get(name).ok_or(NOT_LISTED)?;
    Ok(Quota::new(name, usage.limit, usage.used))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gpu_model_names_its_quota() {
        let models = ["nvidia-tesla-t4", "nvidia-tesla-a100", "nvidia-a100-80gb", "nvidia-l4"];
        let quotas = ["NVIDIA_T4_GPUS", "NVIDIA_A100_GPUS", "NVIDIA_A100_80GB_GPUS", "NVIDIA_L4_GPUS"];
        assert_eq!(models.map(gpu_quota), quotas);
    }
}
